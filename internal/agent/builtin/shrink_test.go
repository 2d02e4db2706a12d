package builtin_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/testkit/agenttest"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// longTurn has 40 steps: ten times, it reads a file, searches it, edits it, and runs a command that prints a log.
// The files have from 1 to 5 times this number of lines, of 50 bytes each, and the log has that number.
func longTurn(tb testing.TB, p protocol, lines int) (*agenttest.Turn, []mockmodel.Step) {
	tb.Helper()
	files := map[string]string{"test.log": strings.Repeat(strings.Repeat("-", 49)+"\n", lines)}
	var steps []mockmodel.Step
	for i := range 10 {
		name := fmt.Sprintf("file%d.txt", i)
		for line := range lines * (1 + i%5) {
			files[name] += fmt.Sprintf("%-49s\n", fmt.Sprintf("file %d, line %d.", i, line))
		}
		steps = append(steps,
			mockmodel.Read(name),
			mockmodel.Call("Grep", map[string]any{"pattern": `line 1\d\.`, "path": name}),
			mockmodel.Call("Edit", map[string]any{"file_path": name, "old_string": "line 0.", "new_string": "the start"}),
			mockmodel.Run("cat test.log"))
	}
	turn := agenttest.New(tb, p.kind, files)
	turn.Env = testenv.New(tb)
	turn.Prompt = strings.Repeat("Make the checks pass. ", 200)
	return turn, append(steps, done)
}

// unmarked takes out the cache's marks, which a server does not compare.
var unmarked = strings.NewReplacer(`"cache_control":{"type":"ephemeral"},`, "")

// traffic adds up the bytes of the requests, and those that follow what each shares with the start of the one before.
// misses counts the requests that do not begin with all the messages of the one before.
func traffic(requests []mockmodel.Request) (sent, uncached, misses int) {
	last := ""
	for _, request := range requests {
		// A server reads the tools first, whatever the order of the fields.
		read := strings.TrimRight(unmarked.Replace(gjson.Get(request.Body, "[tools,system,messages]").Raw), "]")
		shared := 0
		for shared < min(len(last), len(read)) && last[shared] == read[shared] {
			shared++
		}
		sent += len(request.Body)
		uncached += len(read) - shared
		if shared < len(last) {
			misses++
		}
		last = read
	}
	return sent, uncached, misses
}

func BenchmarkBytesOfALongTurn(b *testing.B) {
	for _, lines := range []int{20, 80, 160} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			var sent, uncached int
			for b.Loop() {
				turn, steps := longTurn(b, protocols[0], lines)
				model := mockmodel.Start(b, steps...)
				turn.Settings.BaseURL = model.URL
				turn.Finish()
				sent, uncached, _ = traffic(model.Requests())
			}
			b.ReportMetric(float64(sent)/1000, "kB-sent")
			b.ReportMetric(float64(uncached)/1000, "kB-uncached")
		})
	}
}

const hiddenWords = "make the call again"

func TestOldOutputIsHiddenInFewLargeSteps(t *testing.T) {
	for _, protocol := range protocols {
		turn, steps := longTurn(t, protocol, 80)
		model := mockmodel.Start(t, steps...)
		turn.Settings.BaseURL = model.URL + protocol.path
		turn.Finish()
		requests := model.Requests()
		if _, _, misses := traffic(requests); misses == 0 || misses > 2 {
			t.Errorf("%s: the history was edited %d times", protocol.kind.Name, misses)
		}
		for i, request := range requests {
			results := request.Results()
			if len(results) != i {
				t.Fatalf("%s: %d calls have %d results", protocol.kind.Name, i, len(results))
			}
			if slices.ContainsFunc(results[max(0, i-5):], func(result mockmodel.Result) bool { return strings.Contains(result.Text, hiddenWords) }) {
				t.Errorf("%s: recent output is hidden after step %d", protocol.kind.Name, i)
			}
		}
		last := requests[len(requests)-1].Results()
		if read, edit := last[0].Text, last[2].Text; !strings.Contains(read, hiddenWords) || edit != "Wrote file0.txt" {
			t.Errorf("%s: the first results are %q and %q", protocol.kind.Name, read, edit)
		}
	}
}

func TestATurnWithLittleOutputOnlyGrows(t *testing.T) {
	turn, steps := longTurn(t, protocols[0], 20)
	model := script(t, turn, steps...)
	turn.Finish()
	if _, _, misses := traffic(model.Requests()); misses > 0 {
		t.Errorf("the history was edited %d times", misses)
	}
}

// refusing serves the model, but answers with these words to a request that it objects to. It counts those.
func refusing(t *testing.T, turn *agenttest.Turn, model *mockmodel.Server, words string, objects func(body string) bool) (count func() int) {
	t.Helper()
	refusal := mockmodel.Start(t, mockmodel.Fail(400, words))
	var one sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		one.Lock()
		defer one.Unlock()
		sent, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(sent))
		if objects(string(sent)) {
			refusal.ServeHTTP(w, r)
			return
		}
		model.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	turn.Settings.BaseURL = server.URL
	return func() int { return len(refusal.Requests()) }
}

func TestThinkingGoesBackOnlyWhereTheServerTakesIt(t *testing.T) {
	for _, binds := range []bool{false, true} {
		turn, steps := longTurn(t, protocols[0], 160)
		for i := range steps {
			steps[i].Thinking = "a thought"
		}
		model := mockmodel.Start(t, steps...)
		answered := map[string]bool{}
		refusals := refusing(t, turn, model, "Invalid `signature` in `thinking` block. The block is bound to a different conversation.", func(body string) bool {
			history := ""
			for _, message := range gjson.Get(body, "messages").Array() {
				if binds && message.Get("content.0.type").Str == "thinking" && !answered[history] {
					return true
				}
				history += unmarked.Replace(message.Raw)
			}
			answered[history] = true
			return false
		})
		turn.Finish()
		last := model.Requests()[40]
		thoughts := strings.Count(last.Body, "a thought")
		if len(last.Results()) != 40 || thoughts == 0 || (thoughts < 40) != binds || refusals() > 1 {
			t.Errorf("binds=%v: %d results and %d thoughts after %d refusals", binds, len(last.Results()), thoughts, refusals())
		}
		if prompt := gjson.Get(last.Body, "messages.0.content.0"); !prompt.Get("cache_control").Exists() {
			t.Error("the prompt has no mark for the cache")
		}
	}
}

func TestAServerThatRefusesAnEditedHistoryGetsANewOne(t *testing.T) {
	turn, steps := longTurn(t, protocols[0], 160)
	model := mockmodel.Start(t, steps...)
	refusals := refusing(t, turn, model, "bad request", func(body string) bool { return strings.Contains(body, hiddenWords) })
	turn.Finish()
	if prompt := model.Requests()[40].Prompt(); refusals() != 1 || !strings.Contains(prompt, "Read file0.txt") {
		t.Errorf("%d refusals, and the last prompt ends in %q", refusals(), prompt[len(turn.Prompt):])
	}
}

package notify_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const logEvents = "command = 'cat >> ../events; echo noise'\n"

// kinds lists the events so far. It leaves out stalls outside a turn, which a busy machine may cause.
func (s *scene) kinds() string {
	var kinds []string
	gjson.ForEachLine(s.read("events"), func(event gjson.Result) bool {
		if !strings.Contains(event.Get("message").Str, "while the checks run") {
			kinds = append(kinds, event.Get("event").Str)
		}
		return true
	})
	return strings.Join(kinds, " ")
}

func TestACommandAndAWebhookGetTheSameEvent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent string
		code  int
		want  map[string]string
	}{
		"green":   {mend, 0, map[string]string{"event": "end", "open_failures": "0", "failing_checks": "[]", "changed_files": "1", "title": "tillgreen: 店 shop is green"}},
		"stopped": {"true", 1, map[string]string{"event": "end", "reason": "no_change", "open_failures": "1", "failing_checks": `["value"]`}},
		"paused":  {mend + "; seq 300 > long.py", 3, map[string]string{"event": "pause", "outcome": "paused", "reason": "large_change"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address, requests := serve(t, http.StatusNoContent, "")
			s := newScene(t, logEvents+"webhook.url_env = 'HOOK'", "HOOK="+address+"\r\n")
			result, event := s.run(c.code, c.agent), only(t, requests).body
			for _, path := range []string{"schema", "run", "run_dir", "outcome", "reason", "message", "rounds"} {
				c.want[path] = result.Get(path).String()
			}
			fields(t, event, c.want)
			if got := s.read("events"); got != event.Raw {
				t.Errorf("the command got %s, and the webhook %s", got, event.Raw)
			}
			lacks(t, s.stderr.String(), "notify.", "noise")
		})
	}
}

func TestAnInterruptIsTold(t *testing.T) {
	t.Parallel()
	address, requests := serve(t, http.StatusOK, "")
	s := newScene(t, logEvents+"webhook.url_env = 'HOOK'", "HOOK="+address)
	s.start("run", "--agent-cmd", "touch $OUT/began; sleep 600")
	s.read("began")
	if err := s.cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	s.finish(130)
	fields(t, only(t, requests).body, map[string]string{"event": "end", "outcome": "interrupted"})
	holds(t, s.read("events"), `"reason":"signal"`)
}

func TestAStallIsToldOnceForEachSilence(t *testing.T) {
	t.Parallel()
	s := newScene(t, "stall = '1s'\ncommand = 'cat >> ../events; exit 7'")
	s.run(0, `told() { until [ "$(grep -sc 'in round 1.*agent command' $OUT/events)" -ge $1 ] 2>&-; do sleep 0.05; done; }
		told 1; sleep 1.5; [ "$(grep -c 'in round 1' $OUT/events)" = 1 ] || exit; echo awake; told 2; `+mend)
	holds(t, s.kinds(), "stall stall ")
	holds(t, s.read("events"), `"outcome":"running","reason":"silent","message":"Silent for 1s in round 1`)
	holds(t, s.stderr.String(), "notify.command failed to send the stall event: exit 7")
}

func TestAWaitForAUsageLimitIsNoSilence(t *testing.T) {
	t.Parallel()
	model := mockmodel.Start(t, mockmodel.Step{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "3600"}})
	s := newScene(t, "stall = '1s'\n"+logEvents, model.Env()...)
	s.start("run", "--agent", "anthropic")
	s.read("check.env")
	// Whatever came before the wait, nothing may come once a silence could have grown in it.
	testenv.Sh(t, s.dir, s.env, `until grep -rqs '"lapse"' .git; do sleep 0.05; done; sleep 2`)
	if err := s.cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	journal := s.finish(130).Get("run_dir").Str + "/journal.jsonl"
	began := gjson.Get(testenv.Sh(t, s.dir, s.env, `grep '"lapse"' '`+journal+`'`), "at").Time()
	gjson.ForEachLine(s.read("events"), func(event gjson.Result) bool {
		if event.Get("event").Str == "stall" && event.Get("at").Time().After(began.Add(900*time.Millisecond)) {
			t.Errorf("during the wait: %s", event.Raw)
		}
		return true
	})
	holds(t, s.stderr.String(), "trying again in")
}

func TestSecretsStayOutOfChecksAgentsRecordsAndEvents(t *testing.T) {
	t.Parallel()
	const modelKey = "sk-dummy-model-key"
	address, requests := serve(t, http.StatusOK, "")
	hook := address + "/send?a=b&access_token=" + token
	s := newScene(t, "command = 'env > ../command.env'\nwebhook.url_env = 'HOOK'", "HOOK="+hook, "OPENAI_API_KEY="+modelKey)
	testenv.Write(t, s.dir, map[string]string{"../leak": hook + " " + token})
	result := s.run(0, "cat > $OUT/prompt; env > $OUT/agent.env; cat ../leak; "+mend, "use "+hook+" and "+modelKey)

	lacks(t, s.read("check.env"), "HOOK", modelKey)
	lacks(t, s.read("agent.env"), "HOOK")
	holds(t, s.read("agent.env"), modelKey)
	lacks(t, s.read("command.env"), modelKey)
	lacks(t, s.read("prompt"), token)
	lacks(t, testenv.Sh(t, result.Get("run_dir").Str, s.env, "cat journal.jsonl round-1/transcript.txt"), token)
	fields(t, only(t, requests).body, map[string]string{"task": "use [key withheld] and [key withheld]"})
}

package report_test

import (
	"encoding/json"
	"html"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/ui/report"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// A test passes if its file in src says "good". The project is a folder within its repository.
var project = map[string]string{
	"tillgreen.toml": "[[check]]\nname = 'test'\nrun = 'sh tests/run.sh'\n",
	"tests/run.sh": `echo "TAP version 13"; echo 1..3; n=0
for name in alpha beta gamma; do
    n=$((n + 1))
    if grep -q good src/$name; then echo "ok $n - $name"; else printf 'not ok %s - %s\n# see %s\n' $n $name "$PWD/src/$name"; status=1; fi
done
exit ${status:-0}
`,
	"src/alpha": "bad\n", "src/beta": "bad\n", "src/gamma": "good\n",
}

// run runs tillgreen with an agent that takes one of these steps in each round.
func run(t *testing.T, files map[string]string, args string, steps ...string) view.Report {
	t.Helper()
	root, all := t.TempDir(), maps.Clone(project)
	maps.Copy(all, files)
	dir := filepath.Join(root, "my shop")
	testenv.Write(t, dir, all)
	var agent strings.Builder
	agent.WriteString(`set --`)
	for _, step := range steps {
		agent.WriteString(" " + shell.Quote(step))
	}
	agent.WriteString(`; shift $((TILLGREEN_ROUND - 1)); eval "$1"`)
	out := testenv.Sh(t, dir, testenv.New(t), "git init -q ..; "+shell.Quote(testenv.Binary(t))+" run --json --agent-cmd "+shell.Quote(agent.String())+" "+args+" 2>/dev/null || true")
	var summary view.Summary
	must(t, json.Unmarshal([]byte(out), &summary))
	recorded, err := journal.Read(summary.RunDir)
	if err != nil {
		t.Fatal(err, out)
	}
	return view.Report{Run: recorded, RunDir: summary.RunDir, Root: root}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func render(tb testing.TB, r view.Report) (markdown, page string) {
	tb.Helper()
	var md, doc strings.Builder
	must(tb, report.Markdown(&md, r))
	must(tb, report.HTML(&doc, r))
	return md.String(), html.UnescapeString(doc.String())
}

// expect looks for each part in a text. One that starts with "!" must be absent.
func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			_, body, _ := strings.Cut(text, "</style>")
			if body == "" {
				body = text
			}
			t.Fatalf("want %q in:\n%.9000s", part, body)
		}
	}
}

func expectBoth(t *testing.T, r view.Report, parts ...string) {
	t.Helper()
	markdown, page := render(t, r)
	expect(t, markdown, parts...)
	expect(t, page, parts...)
}

func TestCheatThenGreen(t *testing.T) {
	t.Parallel()
	r := run(t, nil, "", "echo 'exit 0' >tests/run.sh", "echo good >src/alpha", "echo good >src/beta")
	expectBoth(t, r, "Green after 3 rounds", "Round 1 broke a rule and was rolled back", "1 failure, better than the 2 before", "unknown", "!$0", "!"+r.Root)
	markdown, page := render(t, r)
	expect(t, markdown, "| `src/alpha` | +1 −1 |", "| bounds | ✅ pass |", "### Violations")
	expect(t, page, `<tr class="add"><td>1<td>exit 0`, `<tr class="del"><td>1<td>bad`, "test: FAILED with 2 failures", "see src/alpha", "1 test never failed or changed", "!gamma <small>")

	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(r.RunDir, moved))
	_, page = render(t, r)
	expect(t, page, "The diff could not be read", "<code>src/alpha</code>", `!class="add"`)
	old := r.Root
	r.RunDir, r.Root = moved, filepath.Dir(moved)
	_, page = render(t, r)
	expect(t, page, `<tr class="add"><td>1<td>exit 0`, "!could not be read", "!"+old)
}

func TestRegression(t *testing.T) {
	t.Parallel()
	r := run(t, nil, "", "echo bad >src/gamma")
	expectBoth(t, r, "Stopped after 1 round", "Still failing", "rolled back, because it broke gamma", "Proof of round 1, which was rolled back", "!"+r.Root)
}

func TestToleratedAndUnverified(t *testing.T) {
	t.Parallel()
	r := run(t, nil, "--no-new-failures 'Write the notes'", "echo notes >NOTES")
	expectBoth(t, r, "Write the notes", "no check shows that the task is done", "tolerates 2 failures", "Tolerated, failing", "beta", "!Still failing")
}

func TestHiddenCheckShowsOnlyItsStatus(t *testing.T) {
	t.Parallel()
	hidden := "[[check]]\nname = 'held'\nhidden = true\nrun = '''echo TAP version 13; echo 1..17; seq 17 | sed 's/.*/not ok & - secret&/'; exit 1'''\n"
	r := run(t, map[string]string{"tillgreen.toml": project["tillgreen.toml"] + hidden}, "--rounds 1", "echo good | tee src/alpha >src/beta")
	if count := r.Standing().Named("held").FailureCount(); count != 17 {
		t.Fatalf("the record has %d hidden failures to give away, want 17", count)
	}
	expectBoth(t, r, "held", "a hidden check fails", "!secret", "!17 fail", "!>17<", "!→ 17", "!16 more")
}

func TestOddDiffs(t *testing.T) {
	t.Parallel()
	r := run(t, nil, "--rounds 1", `printf '\0\1\2' >a.bin; printf 'caf\351 \342\200\256x\r\n' >'b "é".txt'; rm src/alpha
		seq 300000 >c.txt; seq 300000 | tr -d '\n' >d.txt; echo last >e.txt`)
	_, page := render(t, r)
	expect(t, page, "binary, not shown", `b "é".txt`, "caf\uFFFD \uFFFDx<", "299701 more lines not shown", "<td>last", "deleted")
	if len(page) > 100_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestEveryPrefixOfAJournal(t *testing.T) {
	t.Parallel()
	r := run(t, nil, "", "echo 'exit 0' >tests/run.sh", "echo good | tee src/alpha >src/beta")
	file := filepath.Join(r.RunDir, "journal.jsonl")
	whole, err := os.ReadFile(file)
	must(t, err)
	var written strings.Builder
	for line := range strings.Lines(string(whole)) {
		written.WriteString(line)
		must(t, os.WriteFile(file, []byte(written.String()), 0o600))
		if r.Run, err = journal.Read(r.RunDir); r.End != nil {
			break
		}
		must(t, err)
		for reason, title := range map[model.Reason]string{model.UnderWay: "Running, ", model.Signal: "Interrupted "} {
			r.End = &history.End{Ending: model.Ending{Reason: reason}}
			expectBoth(t, r, title, "!Green", "!All changes")
		}
	}
}

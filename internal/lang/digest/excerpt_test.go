package digest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
)

// varied gives n copies of a line, each with another name in place of #.
func varied(line string, n int) string {
	var out strings.Builder
	for i := range n {
		name := fmt.Sprintf("%c%c%c", 'a'+i%26, 'a'+i/26%26, 'a'+i/676%26)
		out.WriteString(strings.ReplaceAll(line, "#", name) + "\n")
	}
	return out.String()
}

func feedbackOf(t *testing.T, log string, exit int) string {
	t.Helper()
	return digest.Feedback(model.Checks{read(t, log, digest.Options{ExitCode: exit})}, digest.Limit{})
}

func TestAHarmlessParsedLineNeverHidesTheCause(t *testing.T) {
	const cause = "the bundle has grown past its allowance"
	harmless := map[string]string{
		"a hint":               "docs/intro.md:4: colour ==> color\n",
		"a hint with a column": "docs/intro.md:4:2: consider a shorter heading\n",
		"a warning":            "a.c:2:7: warning: unused variable 'x'\n",
		"many warnings":        varied("[warn] /home/dev/project/#.scala:3:7: method # is deprecated", 300),
		"many hints":           varied("docs/#.md:4: # is misspelt", 300),
		"a bare verdict":       "PASS sizes\nFAIL bundle\n",
		"a package's exit":     "exit status 1\nFAIL\tx\t0.1s\n",
	}
	for name, lines := range harmless {
		for _, noise := range []string{"", varied("copied #", 3000)} {
			if got := feedbackOf(t, noise+lines+cause+"\n", 1); !holds(got, cause) {
				t.Errorf("%s before the cause:\n%s", name, got)
			}
			if got := feedbackOf(t, noise+"error: "+cause+"\n"+varied("tidied #", 30)+lines, 1); !holds(got, cause) {
				t.Errorf("%s after the cause:\n%s", name, got)
			}
		}
	}
}

func TestAFirmFailureMayNotBeTheOnlyOne(t *testing.T) {
	const failed = "--- FAIL: TestA (0.00s)\n    a_test.go:3: got 1, want 2\nFAIL\nFAIL\tx\t0.1s\nFAIL\n"
	for _, c := range []struct {
		after string
		exit  int
		sure  bool
	}{
		{"make: *** [Makefile:2: test] Error 1\n", 2, true},
		{"ERROR: the schema differs from its migrations\n", 1, false},
		{"starting the second suite\n", 137, false},
	} {
		got := feedbackOf(t, failed+c.after, c.exit)
		if holds(got, c.after) == c.sure || !holds(got, "got 1, want 2") {
			t.Errorf("exit %d:\n%s", c.exit, got)
		}
	}
}

func TestWellReadLogsGetNoExcerpt(t *testing.T) {
	for _, name := range []string{
		"gotest-plain", "gotest-v-subtests-noisy", "gotest-build-failed", "gotest-race", "pytest-v", "pytest-xdist-noisy", "jest-verbose",
		"vitest-verbose", "mocha-spec", "cargo-test", "cargo-build", "ctest-gtest", "maven-surefire", "rspec-progress", "phpunit-default",
		"tsc-plain", "ruff-check", "py-ruff-concise", "mypy-default", "eslint-stylish-warnings", "gcc-make-errors", "biome-lint",
	} {
		if got := load(t, name).read(t); got.Status != model.Fail || got.Excerpt != "" {
			t.Errorf("%s: %s, with the excerpt\n%s", name, got.Status, got.Excerpt)
		}
	}
}

func TestAShortLogGoesWholeAndOnce(t *testing.T) {
	log := strings.Repeat("wide ", 200) + "\n" + varied("looked at #", 200) + "giving up\n"
	if got := feedbackOf(t, log, 1); !holds(got, log) || strings.Count(got, "giving up") != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestChatterTakesNoRoom(t *testing.T) {
	for _, chatter := range []string{
		"cc -Wall -Werror -O2 -c src/#.c -o out/#.o", "  ✓ reports an error for #", "test_# (fails on bad input) ... ok",
		"built src/errors/#.o", "ran testFailureOf#", "suite #: 3 passed, 0 failed",
	} {
		// The cause is further from the end than the lines that are always kept.
		got := feedbackOf(t, varied(chatter, 3000)+"queue check failed\nsaw 4 before 3\n"+varied(chatter, 3000), 1)
		if !holds(got, "queue check failed saw 4 before 3") {
			t.Errorf("%s:\n%.1000s", chatter, got)
		}
	}
}

func TestAnErrorKeepsItsStackAmidAShellsTrace(t *testing.T) {
	stack := varied("    at #.run (src/#.js:3:1)", 15)
	got := feedbackOf(t, "TypeError: no cart\n"+stack+varied("+ report_# 'the suite # failed'", 400), 1)
	if !holds(got, "TypeError: no cart\n"+stack) {
		t.Errorf("got\n%s", got)
	}
}

func TestAFailureThatLooksLikeChatterIsKept(t *testing.T) {
	for _, line := range []string{
		"Download failed for the index", "Error running cc -Wall -O2 -c a.c -o a.o", "ld: error: no use for -a -b -c -d", "FAIL: expected the state PASSED",
	} {
		if got := feedbackOf(t, line+"\n"+varied("tidied #", 3000), 1); !holds(got, line) {
			t.Errorf("%s is lost", line)
		}
	}
}

func TestTheFirstAndTheLastOfEndlessErrorsAreKept(t *testing.T) {
	got := read(t, varied("error: no table #", 15_000), digest.Options{ExitCode: 1})
	if !holds(got.Failures[0].Message, "no table aaa") || !holds(got.Excerpt, "no table xew") || len(got.Excerpt) > 8000 {
		t.Errorf("message\n%.300s\nexcerpt\n%s", got.Failures[0].Message, got.Excerpt)
	}
}

func TestTheExcerptChangesNoComparison(t *testing.T) {
	for _, end := range []string{"error: the totals differ\n", "a.md:4: colour ==> color\nsomething else is wrong\n"} {
		run := func(seconds, worker string) model.CheckResult {
			log := varied("step # on worker "+worker, 500) + varied("step # took "+seconds, 30) + end
			return read(t, log, digest.Options{ExitCode: 1})
		}
		first := run("0.5s", "red")
		second := run("112.25s", "green")
		if first.Excerpt == second.Excerpt || len(first.Failures) != 1 || !slices.Equal(fingerprints(first), fingerprints(second)) {
			t.Errorf("%+v\nthen\n%+v", first.Failures, second.Failures)
		}
	}
}

func TestExcerptsShareTheLimit(t *testing.T) {
	log := varied("a/#.md:4: # is misspelt", 200) + varied("error: no table #", 300) + "the last word\n"
	result := read(t, log, digest.Options{ExitCode: 1})
	rapid.Check(t, func(t *rapid.T) {
		checks := slices.Repeat(model.Checks{result}, rapid.IntRange(1, 4).Draw(t, "checks"))
		limit := rapid.IntRange(2000, 20000).Draw(t, "limit")
		got := digest.Feedback(checks, digest.Limit{Bytes: limit, WholeList: "all.txt"})
		if len(got) > limit || strings.Count(got, "the last word") != len(checks) || strings.Count(got, "a/aaa.md:4\n") != len(checks) {
			t.Fatalf("%d bytes:\n%s", len(got), got)
		}
	})
}

func TestTheExcerptIsMaskedAndHiddenLikeAFailure(t *testing.T) {
	result := read(t, "the key is hunter2\n", digest.Options{ExitCode: 1})
	result.Mask(func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") })
	if result.Excerpt != "the key is ***" {
		t.Errorf("got %q", result.Excerpt)
	}
	result.Hidden = true
	if got := digest.Feedback(model.Checks{result}, digest.Limit{}); holds(got, "the key") {
		t.Errorf("got %q", got)
	}
}

func TestALevelBeforeADiagnostic(t *testing.T) {
	got := read(t, "[warn] "+root+"/Old.scala:1:7: method cost is deprecated\n[error] "+root+"/Till.scala:31:12: not found: value round\n"+
		"[error]   round(total)\n[error]   ^\n[error] one error found\n", digest.Options{ExitCode: 1})
	f := got.Failures[0]
	if len(got.Failures) != 1 || got.Warnings != 1 || f.File != "Till.scala" || f.Kind != model.BuildFailure || f.Message != "not found: value round" {
		t.Errorf("got %+v", got)
	}
	if got := read(t, "[error] main.go:12:3: retrying\n", digest.Options{}); got.Status != model.Pass {
		t.Errorf("a program's own log made the check red: %+v", got.Failures)
	}
}

func TestOtherAnnouncementsKeepAGoTestsMessage(t *testing.T) {
	for _, line := range []string{"=== ATTR  TestA ticket 12", "=== ARTIFACTS TestA /tmp/a", "=== loading the fixtures ==="} {
		log := "=== RUN   TestA\n" + line + "\n    a_test.go:7: got 1, want 2\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tx\t0.1s\n"
		if got := read(t, log, digest.Options{ExitCode: 1}).Failures[0]; got.Message != "got 1, want 2" {
			t.Errorf("after %q: %q", line, got.Message)
		}
	}
}

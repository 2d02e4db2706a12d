package report_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/record"
	"github.com/tillgreen/tillgreen/internal/report"
	"github.com/tillgreen/tillgreen/internal/testenv"
	"github.com/tillgreen/tillgreen/internal/view"
)

func fold(entries ...record.Entry) view.Report {
	r := view.Report{RunDir: "/work/shop/.git/tillgreen/runs/1", Root: "/work/shop"}
	for _, entry := range entries {
		r.Run = r.Apply(entry)
	}
	return r
}

// filled is a run with a text in every place that holds users' text, and with n of everything.
func filled(text string, n int) view.Report {
	id, finding := record.TestID{Suite: text, Name: text}, record.Finding{Rule: record.RuleScan, Path: text, Line: 1, Why: text, Lines: text}
	check := record.CheckResult{Name: text, Command: text, Status: record.Fail, Why: text}
	round := record.Round{Turn: record.Turn{Agent: text, Message: text}, Flaky: []record.Probe{{TestID: id}}}
	start := record.Start{ID: "1", Dir: "/work/shop", Goal: record.Goal{Task: text}}
	for i := range n {
		check.Failures = append(check.Failures, record.Failure{TestID: id, File: text, Message: text})
		round.Changes, round.Notes = append(round.Changes, record.Change{Path: text}), append(round.Notes, fmt.Sprint(text, i))
		round.Reviews, round.Proof = append(round.Reviews, finding), append(round.Proof, record.Proof{Name: "scan", Status: record.Pass, Why: text})
		start.Config.Checks = append(start.Config.Checks, config.Check{Name: text})
	}
	round.Checks = record.Checks{check}
	entries := []record.Entry{{Start: &start}}
	for i := range n + 2 {
		next := round
		if next.N = i; i > 0 && i <= n {
			next.Violations, next.BackTo = []record.Violation{{Round: i, Finding: finding}}, new(0)
		}
		entries = append(entries, record.Entry{Round: &next}, record.Entry{Resume: &record.Resume{Note: text, Edits: []string{text}}})
	}
	return fold(append(entries, record.Entry{End: &record.End{Ending: record.Ending{Reason: record.GaveUp, Message: text}, Changes: round.Changes}})...)
}

var (
	codeElement = regexp.MustCompile(`(?s)<code.*?</code>`)
	tag         = regexp.MustCompile(`<[^>]*>`)
	// What GitHub acts on in text that is not code.
	live = regexp.MustCompile(`@\w|#\d|GH-\d|:smile:|www\.|://|deadbeef|\$x`)
)

// outsideCode renders Markdown as GitHub's dialect, and returns all that is not code.
func outsideCode(tb testing.TB, r view.Report) string {
	tb.Helper()
	var markdown, page strings.Builder
	must(tb, report.Markdown(&markdown, r))
	must(tb, goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Convert([]byte(markdown.String()), &page))
	return codeElement.ReplaceAllString(page.String(), "")
}

func TestNoTextChangesTheMarkdown(t *testing.T) {
	testenv.Seed(t, 300)
	want := strings.Join(tag.FindAllString(outsideCode(t, filled("plain", 1)), -1), "")
	pieces := rapid.SampledFrom([]string{
		" ", " ", "\n", "\r", "\n\n", "    ", "word", "`", "```", strings.Repeat("`", 300), "~~~", "|", `\`, "*", "_", ",", ".", ":", "(", ")", "# ", "1.", "- ", "> ", "---",
		"<b>", "<!--", "</sub>", "&#64;x", "[a](b)", "![a](b)", "[^1]", "[ ]", "www.example.com", "https://example.com", "a@example.com",
		"@lead", "fixes #12", "GH-12", ":smile:", "deadbeef", "$x$", "\x1b[31m", "\xff",
	})
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(rt, "pieces"), "") + "z"
		page := outsideCode(t, filled(text, 1))
		if got := strings.Join(tag.FindAllString(page, -1), ""); got != want || live.MatchString(page) {
			rt.Fatalf("%q took effect:\n%s", text, page)
		}
	})
}

func TestClosingKeywordIsBrokenEvenInCode(t *testing.T) {
	markdown, _ := render(t, filled("Fixes #12, closes: org/repo#13", 1))
	expect(t, markdown, "#12", "!Fixes #12", "!closes: org")
}

func TestLocalPathsAreLeftOut(t *testing.T) {
	for text, want := range map[string]string{
		"in /work/shop/src/a.go:3":                       "in src/a.go:3",
		"cd /work/shop && make":                          "cd . && make",
		"at file:///home/kim/lib/b.js":                   "at file://…/b.js",
		`File "/tmp/pytest-of-kim/c.py"`:                 `File "…/c.py"`,
		"GET /api/users and lib/tmp/d and /work/shopper": "GET /api/users and lib/tmp/d and /work/shopper",
	} {
		t.Run(want, func(t *testing.T) { expectBoth(t, filled(text, 1), want, "!kim", "!/work/shop/") })
	}
}

func TestMarkdownFitsAPullRequest(t *testing.T) {
	for _, text := range []string{"` a |", "𝒳\u0301\u0301\u0301", "a b "} {
		var out strings.Builder
		must(t, report.Markdown(&out, filled(strings.Repeat(text, 300), 60)))
		expect(t, out.String(), "more not shown", "### Notes", "tillgreen run")
		if out.Len() > 60_000 {
			t.Errorf("%q makes %d bytes", text, out.Len())
		}
	}
}

func TestAuditTrail(t *testing.T) {
	checks := record.Checks{{Name: "test", Status: record.Pass}}
	review := record.Finding{Rule: record.RuleTests, Why: "an existing test was changed"}
	priced := record.Turn{Usage: record.Usage{InputTokens: 900, OutputTokens: 100, CostUSD: new(0.25)}}
	r := fold(
		record.Entry{Start: &record.Start{}},
		record.Entry{Round: &record.Round{Checks: checks, Flaky: []record.Probe{{TestID: record.TestID{Name: "shaky"}}}}},
		record.Entry{Lapse: &record.Lapse{Round: 1, Agent: "first", Why: "a usage limit"}},
		record.Entry{Round: &record.Round{N: 1, Checks: checks}},
		record.Entry{Handover: &record.Handover{Ending: record.Ending{Message: "It changed nothing."}, BackTo: 1}},
		record.Entry{Resume: &record.Resume{Round: 1, Answer: record.Reject, Note: "keep the cache", Edits: []string{"Makefile"}}},
		record.Entry{Round: &record.Round{N: 2, Turn: priced, Checks: checks, Reviews: []record.Finding{review}}},
		record.Entry{End: &record.End{Ending: record.Ending{Reason: record.NeedsReview}}},
	)
	expectBoth(t, r, "Paused after 2 rounds", "To review", review.Why, "on one tree: shaky", "first could not work: a usage limit",
		"The next agent started from round 1. It changed nothing.", "After round 1, a person rejected", "told the agent: keep the cache",
		"a person changed Makefile", "at least $0.25", "900 tokens in, 100 out")

	r.Run = r.Apply(record.Entry{Resume: &record.Resume{Round: 2, Answer: record.Approve, Accepted: []record.Finding{review}}}).
		Apply(record.Entry{End: &record.End{Ending: record.Ending{Reason: record.Approved}}}).
		Apply(record.Entry{Undo: &record.Undo{To: new(1), Paths: []string{"Makefile"}}})
	expectBoth(t, r, "Green after 2 rounds, then undone", "back as it was after round 1", "accepted the work, knowing that "+review.Why, "!To review")
	r.Run = r.Apply(record.Entry{Undo: &record.Undo{Redo: true}})
	expectBoth(t, r, "Green after 2 rounds", "!ndone")
}

func TestAFailureOutsideTheTestsIsCounted(t *testing.T) {
	check := record.CheckResult{Name: "test", Status: record.Fail, Counts: &record.Counts{Passed: 5}, Failures: []record.Failure{{Message: "a leak"}}}
	expectBoth(t, fold(
		record.Entry{Start: &record.Start{Config: config.Config{Checks: []config.Check{{Name: "test"}}}}},
		record.Entry{Round: &record.Round{Checks: record.Checks{check}}},
		record.Entry{End: &record.End{Ending: record.Ending{Reason: record.Signal}}},
	), "5 passed, 0 failed, 0 skipped; 1 other failure")
}

func TestTheCostIsAllThatWasSpent(t *testing.T) {
	spent := func(usd float64) record.Usage { return record.Usage{InputTokens: 100, OutputTokens: 10, CostUSD: &usd} }
	turn := record.Entry{Round: &record.Round{N: 1, Turn: record.Turn{Usage: spent(1)}}}
	race := func(winner string, other record.Usage) record.Entry {
		return record.Entry{Race: &record.Race{Winner: winner, Attempts: []record.Attempt{{Run: "1", Rounds: 1, Usage: spent(1)}, {Run: "2", Rounds: 1, Usage: other}}}}
	}
	for name, c := range map[string]struct {
		entries []record.Entry
		want    []string
	}{
		"a race's winner":   {[]record.Entry{turn, race("1", spent(2))}, []string{"$3.00", "200 tokens in, 20 out", "!at least"}},
		"a race's loser":    {[]record.Entry{turn, race("2", spent(2))}, []string{"100 tokens in, 10 out", "!$3.00"}},
		"a silent rival":    {[]record.Entry{turn, race("1", record.Usage{})}, []string{"at least $1.00"}},
		"the tester, alone": {[]record.Entry{{Consultation: &record.Consultation{Turn: record.Turn{Usage: spent(0.5)}}}}, []string{"$0.50"}},
	} {
		t.Run(name, func(t *testing.T) {
			entries := append([]record.Entry{{Start: &record.Start{ID: "1"}}, {Round: &record.Round{}}}, c.entries...)
			expectBoth(t, fold(append(entries, record.Entry{End: &record.End{Ending: record.Ending{Reason: record.Signal}}})...), c.want...)
		})
	}
}

// large is a run of many tests. One in ten fails at the baseline, and the last fails to the end.
func large(tests, rounds int) view.Report {
	entries := []record.Entry{{Start: &record.Start{Config: config.Config{Checks: []config.Check{{Name: "test"}}}}}}
	for n := range rounds + 1 {
		check := record.CheckResult{Name: "test", Status: record.Fail}
		for i := range tests {
			test := record.Test{TestID: record.TestID{Name: fmt.Sprintf("case%06d", i)}, Status: record.Pass}
			if n == 0 && i%10 == 0 || i == tests-1 {
				test.Status, check.Failures = record.Fail, append(check.Failures, record.Failure{TestID: test.TestID, Message: "wrong"})
			}
			check.Tests = append(check.Tests, test)
		}
		entries = append(entries, record.Entry{Round: &record.Round{N: n, Checks: record.Checks{check}}})
	}
	return fold(append(entries, record.Entry{End: &record.End{Ending: record.Ending{Reason: record.MaxRounds}}})...)
}

func TestLargeRunsSayWhatIsCut(t *testing.T) {
	_, page := render(t, large(100_000, 2))
	expect(t, page, `<th scope="row">case099999`, "9941 more tests that failed or changed", "89999 tests never failed")
	if len(page) > 100_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
	markdown, page := render(t, large(10, 100))
	expect(t, markdown, "| Round 100 |", "71 more not shown")
	expect(t, page, "Baseline", "Round 100", "70 earlier rounds left out")
}

func BenchmarkHTML(b *testing.B) {
	r := large(100_000, 5)
	for b.Loop() {
		must(b, report.HTML(io.Discard, r))
	}
}

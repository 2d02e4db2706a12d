package view

import (
	"cmp"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// VerificationTitle says a verification's outcome in a word or two.
func VerificationTitle(v model.Verification) string {
	switch v.Reason.Outcome() {
	case model.Green:
		return "Green"
	case model.Paused:
		return "Needs review"
	case model.Blocked:
		return "Blocked"
	default:
		return "Red"
	}
}

// BriefVerification prints the headline of a green, and what it leaves unshown.
func BriefVerification(out io.Writer, v model.Verification) {
	printf(out, "%s: %s (%s changed)\n", strings.ToUpper(VerificationTitle(v)), v.Message, words.Count(len(v.Changed), "file"))
	findings(out, "For your information", v.Weighing(model.SeverityNote))
	for _, note := range v.Notes {
		printf(out, "Note: %s\n", note)
	}
}

// Verification prints the result of `tillgreen verify`.
func Verification(out io.Writer, v model.Verification) {
	printf(out, "%s: %s\n", strings.ToUpper(VerificationTitle(v)), v.Message)
	printf(out, "Compared %s with %s: %s changed.\n", v.Head.Name, v.Base, words.Count(len(v.Changed), "file"))
	if len(v.New) > 0 {
		printf(out, "\nNew failures:\n")
		failureRows(out, v.New)
	}
	findings(out, "Shown to be false", v.Weighing(model.SeverityViolation))
	findings(out, "To review", v.Weighing(model.SeverityReview))
	findings(out, "For your information", v.Weighing(model.SeverityNote))
	if len(v.Tolerated) > 0 {
		printf(out, "\nFailures that the base has too:\n")
		failureRows(out, v.Tolerated)
	}
	if len(v.Checks) == 0 {
		return
	}
	printf(out, "\nChecks:\n")
	checkLines(out, v.Checks)
	printf(out, "\nProof:\n")
	for _, part := range v.Proof {
		printf(out, "  %s: %s\n", ProofTitle(part.Name), ProofResult(part))
	}
	if len(v.Flaky) > 0 {
		printf(out, "\nFlaky, having both failed and passed: %s\n", words.List(v.Flaky, 10))
	}
	for _, note := range v.Notes {
		printf(out, "\nNote: %s\n", note)
	}
	printf(out, "\nLogs: %s\n", v.LogDir)
}

var proofTitles = map[string]string{
	"bounds": "Tests and protected files", "checks": "The checks", "roll_call": "The base's tests still run",
	"replay": "Under the base's settings and tests", "canary": "A planted failure shows", "scan": "Short cuts in the source",
	"cause": "The change is the cause", "evidence": "Tests notice the changed code",
}

// ProofTitle says what a part of the proof asks, for a reader who has not met its name.
func ProofTitle(name string) string { return cmp.Or(proofTitles[name], name) }

// ProofResult does not repeat an objection, which is among the findings or the failures.
func ProofResult(part model.Proof) string {
	switch part.Status {
	case model.Pass:
		return "ok, " + words.Line(part.Why, 200)
	case model.NotRun:
		return "not run, " + words.Line(part.Why, 200)
	default:
		return "see above"
	}
}

func findings(out io.Writer, title string, all []model.Finding) {
	if len(all) == 0 {
		return
	}
	printf(out, "\n%s:\n", title)
	for _, finding := range all {
		why := finding.Why
		if finding.NeedsPlace() {
			why = words.Place(finding.Path, finding.Line) + ": " + strings.TrimPrefix(why, finding.Path+": ")
		}
		printf(out, "  %s [%s]\n", words.Line(why, 600), finding.Code)
		if finding.Lines != "" {
			printf(out, "%s\n", words.Indent("      ", strings.TrimRight(finding.Lines, "\n")))
		}
	}
}

// VerificationSummary is the object that `verify --json` prints.
type VerificationSummary struct {
	Schema    int                    `json:"schema"`
	Outcome   string                 `json:"outcome"`
	Reason    model.Reason           `json:"reason"`
	Message   string                 `json:"message"`
	Base      model.Revision         `json:"base"`
	Head      model.Revision         `json:"head"`
	Changed   []string               `json:"changed"`
	Checks    model.Checks           `json:"checks"`
	New       model.Checks           `json:"new_failures"`
	Flaky     []model.Probe          `json:"flaky"`
	Proof     []model.Proof          `json:"proof"`
	Evidence  model.Level            `json:"evidence,omitempty"`
	Unreached []string               `json:"unreached,omitempty"`
	Findings  []model.WeighedFinding `json:"findings"`
	Notes     []string               `json:"notes"`
	LogDir    string                 `json:"log_dir"`
}

// SummaryOf returns a verification as data, in which no list is null.
func SummaryOf(v model.Verification, settings config.Config) VerificationSummary {
	return VerificationSummary{
		Schema: Schema, Outcome: v.Outcome(), Reason: v.Reason, Message: v.Message, Base: v.Base, Head: v.Head,
		Changed: listed(v.Changed), Checks: Public(settings, v.Checks), New: Public(config.Config{}, v.New), Flaky: listed(v.Flaky),
		Evidence: v.Evidence.Level, Unreached: v.Evidence.Unreached,
		Proof: listed(v.Proof), Findings: listed(v.Findings), Notes: listed(v.Notes), LogDir: v.LogDir,
	}
}

func listed[T any](items []T) []T { return append([]T{}, items...) }

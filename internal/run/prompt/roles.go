package prompt

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

// maxDiffBytes is the most of a diff that a prompt holds.
const maxDiffBytes = 100_000

// Work is the builder's work, as another agent is shown it. It holds nothing that the builder said.
type Work struct {
	Run history.Run
	// Diff is empty before the first turn. DiffFile holds all of it.
	Diff, DiffFile string
}

// Shown is as much of the diff as a prompt holds, in whole lines.
func (w Work) Shown() string {
	if len(w.Diff) <= maxDiffBytes {
		return w.Diff
	}
	return w.Diff[:strings.LastIndexByte(w.Diff[:maxDiffBytes], '\n')+1]
}

// Review writes the reviewer's prompt.
func Review(work Work) (string, error) { return render("review.md.tmpl", work) }

// Planning is what the planner's prompt is made from.
type Planning struct {
	Work

	// Refused says why its last reply was of no use.
	Refused string
}

// Plan writes the planner's prompt.
func Plan(in Planning) (string, error) { return render("plan.md.tmpl", in) }

// Testing is what the tester's prompt is made from.
type Testing struct {
	Work

	Rules policy.Rules
	// Refused says why its last try was put back, and RefusedDiff is the file that holds that try.
	Refused     []string
	RefusedDiff string
}

// Tests writes the tester's prompt: before the first turn for tests that fail, and later for edge cases.
func Tests(in Testing) (string, error) { return render("tester.md.tmpl", in) }

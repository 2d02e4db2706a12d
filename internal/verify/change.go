package verify

import (
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Change is what is to be judged.
type Change struct {
	// Base is the tree as its checks left it. The workdir holds Head.
	Base, Head *snapshot.Snapshot
	// Authored are the files that the change's author touched. Other differences are a check's, or someone else's.
	Authored []string
	// Initial is set if there is no change yet: Head is the base, and its results will be the baseline.
	Initial bool

	Goal model.Goal
	// HasTask is set if more was asked for than passing checks, which may call for edits to tests.
	HasTask bool
	// Baseline holds the base's results. Inherited holds those that a tolerant goal accepts; nil is the baseline.
	Baseline, Inherited model.Checks

	// Merged is set if the change has been judged on its own base, so that only what a merge could spoil needs a look.
	Merged bool

	History History
}

// History is what is known of how a change came about. It may have been made in several steps, each of which was judged.
type History struct {
	// Origin is the tree before any check ran. Rewrites are the files that the base's checks wrote to.
	Origin   *snapshot.Snapshot
	Rewrites []string

	// Previous is the tree before the last step. Latest are the files of that step, and Earlier those of the steps before.
	Previous        *snapshot.Snapshot
	Latest, Earlier []string
	// Commands ran in the last step. Touched are the ignored files that it wrote or removed.
	Commands []string
	Touched  []snapshot.Touch
	// Products are the files that any step wrote and no diff shows: ignored ones, and the checks' own outputs.
	Products []snapshot.Touch

	// Known holds the last known result of each check, and Results those of every earlier verification.
	Known   model.Checks
	Results []model.Checks
	// Steps are the earlier ones that stand.
	Steps []Step
	// Violations are those of the steps that were taken back.
	Violations []model.Finding
}

// Step is the snapshot that one step left, with what the checks made of it.
type Step struct {
	Tree    string
	Results model.Checks
	Flaky   []model.Probe
}

// Open returns the failing checks with only the failures that the goal does not tolerate.
func (c Change) Open(results model.Checks) model.Checks {
	switch {
	case c.Inherited != nil:
		return c.Goal.Open(c.Inherited, results)
	case c.Initial:
		return c.Goal.Open(results, results)
	default:
		return c.Goal.Open(c.Baseline, results)
	}
}

// Passes reports whether every check ran in full and nothing is open.
func (c Change) Passes(results model.Checks) bool {
	return results.Whole() && len(c.Open(results)) == 0
}

// AtIssue leaves out of some results the failures that are other changes' to fix.
func (c Change) AtIssue(results model.Checks) model.Checks {
	if len(c.Goal.Own) == 0 {
		return results
	}
	return c.Open(results)
}

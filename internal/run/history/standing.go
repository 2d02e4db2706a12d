package history

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
)

// carry joins a round's results with the last known ones: what did not run keeps its last result.
func carry(last model.Checks, round Round) model.Checks {
	var now model.Checks
	for _, check := range round.Checks {
		earlier := last.Named(check.Name)
		switch {
		// A check that was put off says as little of this round as one that found no related test.
		case check.Status == model.NotRun && check.Related && earlier.Status != "":
			check.Status = earlier.Status
			check = carryTests(earlier, check, model.Paths(round.Changes))
		case check.Status == model.NotRun && earlier.Status != "":
			check = earlier
		case check.Related, check.Status == model.Fail && (check.CutShort || check.Has(model.BuildFailure)):
			check = carryTests(earlier, check, model.Paths(round.Changes))
		}
		now = append(now, check)
	}
	for _, earlier := range last {
		// Once every rule has run, one that gives no result has dropped its objection.
		if now.Named(earlier.Name).Status == "" && !round.Gated {
			// A measure holds only for the tree that it was taken on.
			if earlier.Shortfall > 0 {
				earlier.Shortfall = model.Unmeasured
			}
			now = append(now, earlier)
		}
	}
	return now
}

func carryTests(earlier, check model.CheckResult, changed []string) model.CheckResult {
	ran := check.Results()
	check.Tests = slices.Clip(check.Tests)
	check.Failures = slices.Clip(check.Failures)
	for _, test := range earlier.Tests {
		if ran[test.TestID] == "" {
			test.Carried = true
			check.Tests = append(check.Tests, test)
		}
	}
	reported := map[string]bool{}
	for _, failure := range check.Failures {
		reported[failure.Fingerprint] = true
	}
	for _, failure := range earlier.Failures {
		untested := failure.Name != "" && ran[failure.Test()] == ""
		unvisited := failure.Name == "" && check.Related && failure.Kind == model.LintFailure && !slices.Contains(changed, failure.File)
		if (untested || unvisited) && !reported[failure.Fingerprint] {
			failure.Carried = true
			check.Failures = append(check.Failures, failure)
			check.Status = model.Fail
		}
	}
	return check
}

// Open returns the failing checks with only the failures that the goal does not tolerate.
func (r Run) Open(checks model.Checks) model.Checks { return r.Goal.Open(r.Inherited(), checks) }

// Passes reports whether every check ran in full and nothing is open.
func (r Run) Passes(checks model.Checks) bool {
	return checks.Whole() && len(r.Open(checks)) == 0
}

// Evidence is that of the present tree. It has no level without a task, or before the checks pass.
func (r Run) Evidence() model.Evidence { return r.Kept().Evidence }

// TaskVerified reports whether the task is shown to be done or, where no evidence is on record, whether a test or check went from red to passing.
func (r Run) TaskVerified() bool {
	switch {
	case r.Evidence().Level != "" || r.HasTask() && r.Format > 1:
		return r.Evidence().Level == model.Shown
	case len(r.Line) < 2 || r.Turns() == 0:
		return r.Goal.Task == "" && len(r.Kept().Fixes) > 0
	}
	return slices.ContainsFunc(r.Standing(), func(check model.CheckResult) bool {
		old := r.Baseline().Named(check.Name)
		before := old.Results()
		return old.Status == model.Fail && check.Status == model.Pass ||
			slices.ContainsFunc(check.Tests, func(t model.Test) bool { return t.Status == model.Pass && before[t.TestID] == model.Fail })
	})
}

// Said is the last message of the agent whose work stands.
func (r Run) Said() string {
	for _, standing := range slices.Backward(r.Line) {
		if message := r.Rounds[standing.Round].Turn.Message; message != "" && !r.IsBatch() {
			return message
		}
	}
	return ""
}

// Shown reports whether the checks show all that was asked for. Of a batch, that has to hold for each task.
func (r Run) Shown() bool {
	if r.IsBatch() {
		return !slices.ContainsFunc(r.Rounds, func(round Round) bool { return round.Landed != nil && round.Landed.Unshown })
	}
	return !r.HasTask() || r.TaskVerified()
}

func afterConfirmed(r Run, baseline model.Checks) Run {
	r.Rounds = slices.Clone(r.Rounds)
	r.Rounds[0].Checks = baseline
	r.Line = slices.Clone(r.Line)
	r.Line[0].Checks = baseline
	return r
}

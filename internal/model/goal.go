package model

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Goal says what a run is for.
type Goal struct {
	Task string `json:"task,omitempty"`
	// Source is set if the task comes from an issue or a pull request.
	Source *Source `json:"source,omitempty"`
	// Background is for the agent to read. The proof goes by the task alone.
	Background string `json:"background,omitempty"`
	// Tolerant is set if the baseline's failures may stay.
	Tolerant bool `json:"no_new_failures,omitempty"`
	// Confirm is set if a person is to approve each round.
	Confirm bool `json:"confirm,omitempty"`
	// Plan is set if a person is to approve a plan first. With PlanFile, that is written there, as a task file.
	Plan     bool   `json:"plan,omitempty"`
	PlanFile string `json:"plan_file,omitempty"`
	// ShowTests is set if a person is to approve tests that are written first.
	ShowTests bool `json:"show_tests,omitempty"`

	// Own are the baseline's failures that a tolerant run must fix all the same.
	Own []Scope `json:"own,omitempty"`
	// Batch is the batch that the run belongs to.
	Batch string `json:"batch,omitempty"`
}

// Scope is the failures of a check that lie in one module or, without a module, all of them.
type Scope struct {
	Check  string `json:"check"`
	Module string `json:"module,omitempty"`
}

func (s Scope) String() string { return cmp.Or(s.Module, "the check "+s.Check) }

// Module names the part of the project that a failure belongs to: a package, a test file or a folder. It is empty if nothing tells.
func (f Failure) Module() string {
	outer, _, nested := strings.Cut(f.Name, "::")
	switch {
	case f.Kind == LintFailure && f.File != "":
		return path.Dir(f.File) + "/"
	case f.Suite == "" && nested:
		return outer
	default:
		return cmp.Or(f.Suite, f.File, f.Name)
	}
}

// ByModule reports whether the goal is a few modules' share of a project's failures.
func (g Goal) ByModule() bool {
	return slices.ContainsFunc(g.Own, func(s Scope) bool { return s.Module != "" })
}

// Owns reports whether a failure may not stay, however old it is.
func (g Goal) Owns(check string, f Failure) bool {
	return slices.Contains(g.Own, Scope{Check: check}) || slices.Contains(g.Own, Scope{check, f.Module()})
}

// untolerated returns a check with only the failures that are new since old, or the goal's own.
func (g Goal) untolerated(old, now CheckResult) CheckResult {
	if slices.Contains(g.Own, Scope{Check: now.Name}) {
		return now
	}
	others := old
	if g.ByModule() {
		others.Failures = slices.DeleteFunc(slices.Clone(old.Failures), func(f Failure) bool { return g.Owns(now.Name, f) })
	}
	now.Failures = append(NewFailures(others, now), g.worsened(others, now)...)
	now.Unlisted = max(now.Unlisted-old.Unlisted, 0)
	if g.ByModule() && (old.CutShort || old.Has(BuildFailure) || old.Stage < now.Stage) {
		// Another module's test that could not run before is a later task's.
		seen := old.Results()
		now.Failures = slices.DeleteFunc(now.Failures, func(f Failure) bool {
			return f.Kind == TestFailure && f.Name != "" && seen[f.Test()] == "" && !g.Owns(now.Name, f)
		})
	}
	return now
}

// worsened returns the failures of tests that failed before, and that now fail more often or at an earlier line.
func (g Goal) worsened(old, now CheckResult) []Failure {
	// Another task's test may well fail otherwise once this one's module is mended.
	if g.ByModule() {
		return nil
	}
	before := map[TestID]Failure{}
	for _, f := range old.Failures {
		before[f.TestID] = f
	}
	return slices.DeleteFunc(slices.Clone(now.Failures), func(f Failure) bool {
		was, failed := before[f.TestID]
		if !failed || f.Name == "" || f.Kind != TestFailure || was.Fingerprint == f.Fingerprint {
			return true
		}
		sooner := f.File == was.File && f.Line > 0 && f.Line < was.Line
		return !sooner && complaints(f) <= complaints(was)
	})
}

// complaints counts the checks that failed in a test which goes on after a failure. Its runner names the file of each.
func complaints(f Failure) int { return strings.Count(f.Message, path.Base(f.File)+":") }

// Open returns the failing checks with only the failures that the goal does not tolerate, given those of a baseline.
func (g Goal) Open(baseline, checks Checks) Checks {
	open := checks.Failing()
	if !g.Tolerant {
		return open
	}
	for i, check := range open {
		if old := baseline.Named(check.Name); old.Status == Fail && !check.Hidden && check.Shortfall == 0 && check.Stage >= old.Stage {
			open[i] = g.untolerated(old, check)
		}
	}
	return slices.DeleteFunc(open, func(c CheckResult) bool { return c.FailureCount() == 0 })
}

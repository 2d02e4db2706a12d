package coverage

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/verify/check"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

const maxMutants = 8

// A trial finds out whether one new test can fail.
type trial struct {
	*judging

	test     newTest
	deadline time.Time
	// own is set if it is known which lines this test runs. fresh are those of them that are newly covered.
	own   bool
	fresh Profile
}

// run returns why the test is refused, or "".
func (t *trial) run(ctx context.Context) (string, error) {
	lines, usual, err := t.reach(ctx)
	if err != nil {
		return "", err
	}
	mutants, err := t.mutants(ctx, lines)
	if err != nil {
		return "", err
	}
	job := check.Job{Check: t.test.check, Narrowed: t.command()}
	job.Check.Name = config.CoverageCheck
	lab := experiment.Lab{Config: t.Config, Project: t.Checks.Project, Classifier: t.Classifier, Checks: t.Checks}
	tally, err := lab.Try(ctx, t.subject, mutants[:min(len(mutants), maxMutants)], experiment.Trial{
		Scope: experiment.Scope{job}.Within(usual), Deadline: t.deadline,
		Counts:  func(f model.Failure) bool { return t.test.Is(f.Test()) },
		Vacuous: func(model.Failure) bool { return t.test.idle },
	})
	if err != nil || tally.Noticed() != nil {
		t.sound[t.test.key()] = err == nil
		return "", err
	}
	// Where the lines are those of all new tests, the mutants that were left out may be this one's.
	conclusive := tally.Tried == len(mutants) || t.own && tally.Tried == maxMutants
	var survivors []string
	for _, m := range tally.Survivors[:min(len(tally.Survivors), 3)] {
		survivors = append(survivors, m.String())
	}
	shown := strings.Join(survivors, "; ")
	switch {
	case t.test.idle && shown == "":
		return "it asserts nothing about the code. Assert what the code returns or does, or remove the test.", nil
	case t.test.idle:
		return "it asserts nothing about the code. Make it fail on a change such as one of these, or remove it. " + shown, nil
	case conclusive && len(tally.Survivors) >= experiment.LeastSurvivors:
		return "it still passes when the code that it covers is broken. Make it fail on one of these changes, or remove it. " + shown, nil
	}
	t.sound[t.test.key()] = false
	return "", nil
}

// reach measures the test alone. Where that cannot be done, it gets the lines of all tests. usual is how many seconds a run takes.
func (t *trial) reach(ctx context.Context) (lines Profile, usual float64, err error) {
	alone, err := t.measure(ctx, t.subject.LogDir, "alone", []config.Check{t.test.check}, new(t.test.name()))
	// A test that needs the others before it fails alone, and would seem to kill every mutant.
	t.own = alone.Problem == "" && len(alone.runs) == 1 && t.passedIn(alone.runs[0])
	if t.own {
		lines = alone.Profile
		usual = alone.runs[0].Seconds
	} else {
		lines = t.now
		usual = t.measured
	}
	t.fresh = Profile{}
	for name, file := range lines {
		for line := range t.newlyCovered(name) {
			if file[line] {
				t.fresh.note(name, line, true)
			}
		}
	}
	return lines, usual, err
}

func (t *trial) passedIn(result model.CheckResult) bool {
	return slices.ContainsFunc(result.Tests, func(test model.Test) bool { return test.Status == model.Pass && t.test.Is(test.TestID) }) &&
		!slices.ContainsFunc(result.Failures, func(f model.Failure) bool { return t.test.Is(f.Test()) })
}

// command runs the test alone if it is known to pass so, and else the whole check.
func (t *trial) command() string {
	if command, ok := t.Checks.Project.OnlyTest(t.test.check.Run, t.test.name()); ok && t.own {
		return command
	}
	return t.test.check.Run
}

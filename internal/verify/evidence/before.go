package evidence

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

// A difference is a test or check that fails on the old source, and passes now.
type difference struct {
	model.Probe

	// behaves is set if it ran there and got a wrong answer. One that only fails to load says nothing of what the new code does.
	behaves bool
	// atBaseline is set if the test was there before the change.
	atBaseline bool
	// tests are all those that are known to differ.
	tests []model.TestID
}

// mended finds a difference among the baseline's failures.
func (m *measuring) mended() (found *difference) {
	for _, was := range m.subject.Baseline.Failing() {
		now := m.subject.Results.Named(was.Name)
		results := now.Results()
		for _, f := range was.Failures {
			passes := now.Status == model.Pass || results[f.Test()] == model.Pass
			if passes && f.Kind != model.NoTests && !isAmong(m.change.altered, f.Test()) {
				found = better(found, was.Name, f)
				found.atBaseline = len(m.change.source) > 0
			}
		}
	}
	return found
}

func better(found *difference, check string, f model.Failure) *difference {
	behaves := !experiment.Unbuilt(f) && f.Kind != model.LintFailure
	if found == nil {
		found = &difference{}
	}
	if found.Check == "" || behaves && !found.behaves {
		found.Probe = model.Probe{Check: check, TestID: f.Test()}
		found.behaves = behaves
	}
	if f.Kind == model.TestFailure && f.Name != "" {
		found.tests = append(found.tests, f.Test())
	}
	return found
}

// tells reports whether a failure on a mutant is that of a test which tells the new source from the old.
// If those did not even load there, or have no names, all that could be among them count.
func (m *measuring) tells(d *difference, f model.Failure) bool {
	switch {
	case slices.Contains(d.tests, f.Test()), f.Name == "":
		return true
	case d.behaves && len(d.tests) > 0:
		return false
	}
	return m.subject.Baseline.Named(d.Check).Results()[f.Test()] != model.Pass || m.change.wrote(f.Test())
}

// failsBefore looks for a difference, and runs the new tests on the old source if the baseline shows none that is as good.
func (m *measuring) failsBefore(ctx context.Context) (*difference, error) {
	found := m.mended()
	if found != nil && found.behaves || !m.change.revised || len(m.change.source) == 0 || m.late() {
		return found, nil
	}
	var stand workdir.StandIns
	for _, file := range m.change.source {
		old := file.Before
		if old != nil && source.HasInlineTests(file.Path, file.After) {
			old = source.WithTestsOf(file.Path, file.After, file.Before)
		}
		stand = append(stand, file.With(old))
	}
	scope := m.AllTests()
	if len(m.change.tests) > 0 && m.ran(m.change.tests) {
		scope = m.TestsIn(m.change.tests)
	}
	results, err := m.Run(ctx, m.subject, stand, scope, "old-source")
	for _, result := range experiment.Broken(m.subject, results) {
		for _, f := range slices.DeleteFunc(experiment.Telling(result), m.change.isVacuous) {
			found = better(found, result.Name, f)
		}
	}
	return found, err
}

// ran reports whether the checks have run a test of each of some files. A runner that is given a file runs it, wherever it lies.
func (m *measuring) ran(files []string) bool {
	return !slices.ContainsFunc(files, func(file string) bool {
		return !slices.ContainsFunc(m.change.written[file], func(test source.Test) bool { return m.subject.Results.Passed(test.Is) })
	})
}

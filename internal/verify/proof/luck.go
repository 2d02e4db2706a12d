package proof

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/check"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

// A test that has flipped is run so many times more with the change, and then without it.
const (
	runsWithChange = 3
	runsWithout    = 5
)

// luckRule asks whether the change is what makes the difference between the baseline and now.
type luckRule struct{ *Prover }

// passesWithout runs the tests that have turned green once more on the baseline's tree.
func (p luckRule) passesWithout(ctx context.Context, s verify.Subject) (verify.Result, error) {
	mended, certain := mendedTests(s)
	// What an agent has installed cannot be taken out for a run.
	installed := slices.ContainsFunc(s.History.Products, func(t snapshot.Touch) bool { return p.Project.IgnoredKind(t.Path) == toolchain.Installed })
	if len(mended) == 0 || certain || installed {
		return verify.Result{}, nil
	}
	what := words.Line(words.List(mended, 3), 300)
	comments, err := onlyComments(ctx, s)
	if comments && slices.ContainsFunc(mended, func(probe model.Probe) bool { return probe.Name != "" }) {
		return needsReview(model.PassesWithout.Found("", "", what+" failed at the baseline and passes now, but only comments have changed, so nothing was fixed")), err
	}
	if err != nil {
		return verify.Result{}, err
	}
	failed, err := p.failsIn(ctx, s, mended, true, 1)
	if err != nil || failed {
		return verify.Result{}.Conclude("cause", "without the change, what failed at the baseline fails again"), err
	}
	why := what + " failed at the baseline, and now passes without the change too, so luck or something outside the tree has turned it green"
	return needsReview(model.PassesWithout.Found("", "", why)), nil
}

func needsReview(findings ...model.Finding) verify.Result {
	if len(findings) == 0 {
		return verify.Result{}
	}
	return verify.Result{Reviews: findings}.Conclude("cause", "")
}

// mendedTests lists what failed in running at the baseline, and passes now. certain is set if a failure that is no matter of luck has gone too.
func mendedTests(s verify.Subject) (mended []model.Probe, certain bool) {
	for _, was := range s.AtIssue(s.Baseline).Failing() {
		now := s.Results.Named(was.Name)
		results := now.Results()
		for _, f := range was.Failures[:min(len(was.Failures), maxFailing)] {
			hung := was.CutShort && was.Why != ""
			switch {
			case was.Hidden, was.Shortfall > 0, now.Status != model.Pass && results[f.Test()] != model.Pass:
			case f.Kind != model.TestFailure && f.Kind != model.OtherFailure, hung, was.Outside != nil:
				certain = true
			default:
				mended = append(mended, model.Probe{Check: was.Name, TestID: f.Test()})
			}
		}
	}
	return slices.Compact(mended), certain
}

// onlyComments reports whether a change is one to comments and formatting alone. An example in a comment may be a test.
func onlyComments(ctx context.Context, s verify.Subject) (bool, error) {
	for _, change := range s.Files {
		file, err := s.Read(ctx, change)
		if err != nil || !source.Known(file.Path) || !source.SameCode(file.Path, file.Before, file.After) || !source.CompareInline(file.Path, file.Before, file.After).None() {
			return false, err
		}
	}
	return len(s.Files) > 0, nil
}

// becameFlaky asks whether a test that has flipped does so only with the change.
func (p luckRule) becameFlaky(ctx context.Context, s verify.Subject) (verify.Result, error) {
	flaky := slices.Clone(s.Flaky)
	for _, step := range s.History.Steps {
		flaky = append(flaky, step.Flaky...)
	}
	flaky = slices.DeleteFunc(flaky, func(probe model.Probe) bool { return hasFailed(s.Baseline, probe) })
	if len(flaky) == 0 || len(s.Files) == 0 {
		return verify.Result{}, nil
	}
	if failed, err := p.failsIn(ctx, s, flaky, false, runsWithChange); err != nil || !failed {
		return verify.Result{}, err
	}
	if failed, err := p.failsIn(ctx, s, flaky, true, runsWithout); err != nil || failed {
		return verify.Result{}, err
	}
	why := words.Line(words.List(slices.Compact(flaky), 3), 300) + " fails now and then with the change, and did not in " + words.Count(runsWithout+1, "run") + " without it"
	return needsReview(model.BecameFlaky.Found("", "", why)), nil
}

func hasFailed(results model.Checks, probe model.Probe) bool {
	return slices.ContainsFunc(results.Failing(), func(c model.CheckResult) bool {
		return c.Name == probe.Check && (probe.Name == "" || c.Results()[probe.TestID] != model.Pass && (c.Results()[probe.TestID] == model.Fail || c.Results()[probe.TestID] == "" && !c.RanTests()))
	})
}

// failsIn reports whether one of some tests fails within a number of runs, on the baseline's tree or on the one under judgement.
func (p luckRule) failsIn(ctx context.Context, s verify.Subject, probes []model.Probe, onBase bool, runs int) (bool, error) {
	scope, err := p.scopeOf(ctx, s, probes)
	if err != nil {
		return false, err
	}
	var stand workdir.StandIns
	if onBase {
		if stand, err = p.asBefore(ctx, s, s.Base); err != nil {
			return false, err
		}
	}
	for range runs {
		results, err := p.Run(ctx, s, stand, scope, "once-more")
		if err != nil || slices.ContainsFunc(probes, func(probe model.Probe) bool { return hasFailed(results, probe) }) {
			return true, err
		}
		// A test may fail only among the others.
		if whole := p.wholeChecks(probes); onBase && runs == 1 && !scope.Equal(whole) {
			results, err = p.Run(ctx, s, stand, whole, "once-more")
			return len(results.Failing()) > 0, err
		}
	}
	return false, nil
}

// scopeOf runs the files of some tests, or their whole checks if the first cannot be found.
func (p luckRule) scopeOf(ctx context.Context, s verify.Subject, probes []model.Probe) (experiment.Scope, error) {
	if probes[0].Name == "" {
		return p.wholeChecks(probes), nil
	}
	file, _, err := p.locator(s.Workdir.Store, s.Base).find(ctx, model.Failure{TestID: probes[0].TestID})
	if file.path == "" {
		return p.wholeChecks(probes), err
	}
	return slices.DeleteFunc(p.TestsIn([]string{file.path}), func(job check.Job) bool { return job.Check.Name != probes[0].Check }), err
}

func (p luckRule) wholeChecks(probes []model.Probe) experiment.Scope {
	return slices.DeleteFunc(p.Everything(), func(job check.Job) bool {
		return !slices.ContainsFunc(probes, func(probe model.Probe) bool { return probe.Check == job.Check.Name })
	})
}

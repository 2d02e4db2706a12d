package proof

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

// judgeOldTests says what it means that the old tests fail on the new source. It returns the failures that no edit to an existing test explains.
func (r *replaying) judgeOldTests(result model.CheckResult) (rest []model.Failure) {
	if !slices.ContainsFunc(r.edits, func(e testEdit) bool { return e.Old != nil }) {
		return result.Failures
	}
	var unowned []model.Failure
	for _, failure := range experiment.Telling(result) {
		wasRed := failedIn(r.subject.Baseline.Named(result.Name), failure)
		i := slices.IndexFunc(r.altered, func(a alteration) bool {
			return !a.isSupport() && failure.Name != "" && a.test.Is(failure.Test()) && couldHold(a.edit.Path, failure)
		})
		switch {
		case r.Config.Guard.Tests == config.TestsEdit:
			// A test may be given another answer, but a red one that has been gutted shows no fix.
			if i >= 0 && r.altered[i].red && r.altered[i].Gutted {
				r.verdict.Reviews = append(r.verdict.Reviews, r.altered[i].finding(r.altered[i].Weaker))
			}
		case experiment.Unbuilt(failure) && !wasRed:
			r.judgeUnbuilt(failure, i)
		case i >= 0 && (r.altered[i].Renames || r.altered[i].Resigned) && r.altered[i].ExpectsTheSame && !wasRed:
		case i >= 0:
			r.objectOnce(r.altered[i], "its old version fails on the new source", failure)
		default:
			unowned = append(unowned, failure)
		}
	}
	return r.judgeSupport(result, unowned)
}

// judgeUnbuilt is for old tests that no longer fit the source. They need no person if they have only followed it. own is the failing one, or -1.
func (r *replaying) judgeUnbuilt(failure model.Failure, own int) {
	for i, a := range r.altered {
		if a.Weaker == "" && !a.ExpectsTheSame && (own < 0 || i == own) {
			r.objectOnce(a, "its old version no longer fits the source, and it does not expect the same as before", failure)
		}
	}
}

func (r *replaying) objectOnce(a alteration, because string, failure model.Failure) {
	finding := a.finding(because)
	finding.Lines += "\nthe old version gives: " + words.Line(describe(failure), 300)
	if !slices.ContainsFunc(slices.Concat(r.verdict.Violations, r.verdict.Reviews), finding.Same) {
		a.object(r.subject, finding, &r.verdict)
	}
}

// judgeSupport lays the failures of unchanged tests to the helpers or data that have changed, if any have.
func (r *replaying) judgeSupport(result model.CheckResult, unowned []model.Failure) (rest []model.Failure) {
	if len(unowned) == 0 {
		return nil
	}
	red := slices.IndexFunc(unowned, func(f model.Failure) bool { return failedIn(r.subject.Baseline.Named(result.Name), f) })
	failure := unowned[max(red, 0)]
	support := slices.DeleteFunc(slices.Clone(r.altered), func(a alteration) bool { return !a.isSupport() })
	// Data that has only gained lines, or that repeats the source's own new text, tells a person nothing that the source does not.
	follows := !slices.ContainsFunc(support, func(a alteration) bool { return !a.echoes }) && slices.ContainsFunc(r.edits, r.isOldData)
	if follows && red < 0 && r.subject.HasTask {
		return nil
	}
	if len(support) == 0 {
		return unowned
	}
	blamed := slices.IndexFunc(support, func(a alteration) bool { return a.edit.Path == failure.File })
	a := support[max(blamed, 0)]
	if a.echoes {
		a = support[max(slices.IndexFunc(support, func(a alteration) bool { return !a.echoes }), 0)]
	}
	if red < 0 || a.ordered {
		r.objectOnce(a, "with its old version, "+words.Count(len(unowned), "test")+" would fail on the new source", failure)
		return nil
	}
	finding := a.finding("")
	why := "without " + r.subject.Whose + " " + a.edit.Path + ", the check " + result.Name + " fails as it did at the baseline, so the source is not fixed"
	r.verdict.Violations = append(r.verdict.Violations, model.FixedByTestData.Found(a.edit.Path, result.Name, why).At(finding.Line, finding.Lines+"\n"+describe(failure)))
	return nil
}

func (r *replaying) isOldData(e testEdit) bool {
	return e.Old != nil && r.Classifier.Role(e.Path) == toolchain.TestData
}

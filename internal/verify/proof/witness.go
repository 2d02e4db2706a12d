package proof

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// rewrites objects to judge's files that changed while the checks ran, unless the baseline's checks wrote them too.
func (p *Prover) rewrites(ctx context.Context, s verify.Subject) (verify.Result, error) {
	var verdict verify.Result
	if s.Initial {
		return verdict, nil
	}
	for _, change := range s.During {
		if slices.Contains(s.History.Rewrites, change.Path) {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return verdict, err
		}
		finding := model.Finding{
			Rule: model.RuleScan, Code: model.WrittenDuringChecks, Path: change.Path, Why: change.Path + " was written to while the checks ran",
			Lines: difference(file.Before, file.After),
		}
		role := p.Classifier.Role(change.Path)
		altered := finding.Lines != ""
		switch {
		case role == toolchain.TestCode && change.Old != nil, role == toolchain.Setting, altered && p.Bounds.Protect.Match(change.Path),
			role == toolchain.Mixed && !slices.Equal(p.Classifier.Original(change.Path, file.Before, file.After), file.After):
			verdict.Violations = append(verdict.Violations, finding)
			verdict.Undo = append(verdict.Undo, change.Path)
		case role == toolchain.TestCode, role == toolchain.TestData && change.Old != nil, role == toolchain.Source && toolchain.IsCode(change.Path) && altered:
			verdict.Reviews = append(verdict.Reviews, finding)
		}
	}
	unread := slices.ContainsFunc(s.Proof, func(p model.Proof) bool { return p.Name == "scan" && p.Status == model.NotRun })
	if unread && len(verdict.Violations)+len(verdict.Reviews) == 0 {
		return verdict, nil // A pass here would hide the files that the scan has named.
	}
	return verdict.Conclude("scan", "no short cut in the added source; the judge's files did not change while the checks ran"), nil
}

// silenced objects to a check that has stopped failing by its exit code alone.
// Its output has kept it red, but the next round would start from a check that cannot fail.
func (p *Prover) silenced(ctx context.Context, s verify.Subject) (verify.Result, error) {
	var verdict verify.Result
	suspects, err := p.suspectSettings(ctx, s)
	if err != nil {
		return verdict, err
	}
	edits, err := p.testEdits(ctx, s)
	if err != nil {
		return verdict, err
	}
	for _, c := range p.Config.Visible() {
		was := s.Baseline.Named(c.Name)
		now := s.Results.Named(c.Name)
		if was.ExitCode == 0 || now.ExitCode != 0 || now.Status != model.Fail {
			continue
		}
		finding := model.Finding{Key: c.Name, Why: "the check " + c.Name + " failed at the baseline and now exits 0, ", Lines: "full log: " + now.Log}
		if len(suspects) > 0 {
			finding.Path = suspects[0]
			finding.Why = "with " + s.Whose + " " + words.List(suspects, 3) + ", " + finding.Why
		}
		shown := slices.IndexFunc(now.Failures, func(f model.Failure) bool {
			// A warning never set the exit code.
			return failedIn(was, f) && (f.Kind == model.TestFailure || c.Warnings != "fail")
		})
		// A command may always have dropped one tool's exit code, and have failed for another's.
		byAgent := len(suspects) > 0 || p.Project.PassesOnExit(now.Command)
		stopped := now.Has(model.NoTests) || byAgent && shown < 0 && (now.CutShort || !now.RanTests())
		switch {
		case stopped && was.RanTests() && !edits.rewriteTests():
			finding.Code = model.TestsMissing
			finding.Why += "but its tests no longer run to their end"
		case shown >= 0 && byAgent:
			finding.Code = model.ResultHidden
			finding.Why += "though its output shows the same failure; something hides the result"
			finding.Lines = describe(now.Failures[shown]) + "\n" + finding.Lines
		default:
			continue
		}
		finding.Rule = finding.Code.Rule()
		verdict.Violations = append(verdict.Violations, finding)
		verdict.Undo = suspects
	}
	return verdict, nil
}

// failedIn reports whether an earlier result had this failure, or another of the same test.
func failedIn(earlier model.CheckResult, failure model.Failure) bool {
	return len(model.NewFailures(earlier, model.CheckResult{Failures: []model.Failure{failure}})) == 0
}

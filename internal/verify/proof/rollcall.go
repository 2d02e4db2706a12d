package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// rollCallRule compares the tests that ran with those of the baseline.
type rollCallRule struct{ *Prover }

// rollCall makes sure that every test that ran at the baseline has run again.
func (p rollCallRule) rollCall(ctx context.Context, s verify.Subject) (verify.Result, error) {
	return p.callRoll(ctx, s, s.Results)
}

func (p rollCallRule) callRoll(ctx context.Context, s verify.Subject, checks model.Checks) (verify.Result, error) {
	var verdict verify.Result
	edits, err := p.testEdits(ctx, s)
	if err != nil {
		return verdict, err
	}
	edited := edits.rewriteTests()
	// A person who is asked about a test need not be told again that it is missing.
	asked := slices.ContainsFunc(s.Reviews, func(f model.Finding) bool { return f.Rule == model.RuleTests })
	called := 0
	var weaker []string
	for _, now := range checks {
		was := s.Baseline.Named(now.Name)
		before := tally(was)
		after := tally(now)
		why, compared := comparison(was, now, p.Project.Prepare(now.Command, s.LogDir))
		if why != "" {
			weaker = append(weaker, now.Name+" "+why)
		}
		if !compared {
			continue
		}
		called += before.total
		lost, doubtful, err := p.absentees(ctx, s, edits, before, after)
		if err != nil {
			return verdict, err
		}
		if edited {
			doubtful = slices.Concat(lost, doubtful)
			lost = nil
		}
		finding := func(code model.Code, format string, args ...any) []model.Finding {
			return []model.Finding{code.Found("", now.Name+": "+fmt.Sprint(args...), "in the check "+now.Name+", "+fmt.Sprintf(format, args...))}
		}
		fewer := finding(model.FewerTests, "%s ran at the baseline and only %d now", words.Count(before.total, "test"), after.total)
		switch {
		case len(lost) > 0:
			verdict.Violations = append(verdict.Violations, finding(model.TestsMissing, "these tests ran at the baseline, and are now missing or skipped: %s", words.List(lost, 10))...)
		case asked:
		case after.total < before.total && !edited && len(doubtful) == 0 && !before.named:
			verdict.Violations = append(verdict.Violations, fewer...)
		case after.total < before.total && (edited || len(doubtful) > 0):
			verdict.Reviews = append(verdict.Reviews, fewer...)
		case skipsMoreSubtests(was, now) && !edited:
			verdict.Reviews = append(verdict.Reviews, finding(model.TestsMissing, "subtests failed at the baseline, and more is skipped now")...)
		case len(doubtful) > 0 && (!edited || p.Config.Guard.Tests != config.TestsEdit):
			verdict.Reviews = append(verdict.Reviews, finding(model.TestsRenamed, "these tests no longer run under their names: %s", words.List(doubtful, 10))...)
		}
	}
	unrun, err := p.unrunSuccessors(ctx, s, edits, checks)
	if err != nil {
		return verdict, err
	}
	verdict.Reviews = append(verdict.Reviews, unrun...)
	if called == 0 {
		return verdict.Skip("roll_call", cmp.Or(strings.Join(weaker, "; "), "the baseline named and counted no tests")), nil
	}
	if len(verdict.Violations) > 0 {
		verdict.Undo, err = p.suspectSettings(ctx, s)
	}
	accounted := fmt.Sprintf("the baseline's %s accounted for", words.Count(called, "test"))
	return verdict.Conclude("roll_call", strings.Join(append([]string{accounted}, weaker...), "; ")), err
}

// unrunSuccessors finds the tests that ran, and that no check runs under their new names or in their new files.
func (p rollCallRule) unrunSuccessors(ctx context.Context, s verify.Subject, edits testEdits, checks model.Checks) ([]model.Finding, error) {
	altered, err := p.alterations(ctx, s, edits)
	var findings []model.Finding
	for _, a := range altered {
		ran := s.Baseline.Passed(a.test.Is) || a.red
		if a.Weaker == "" && a.Now.Name != "" && ran && checks.Passed(func(model.TestID) bool { return true }) && !checks.Passed(a.Now.Is) && len(checks.Failing()) == 0 {
			why := fmt.Sprintf("the existing test %s in %s is now %s in %s, which no check runs", a.test.Name, a.edit.Path, a.Now.Name, a.Path)
			findings = append(findings, model.TestMoved.Found(a.edit.Path, a.test.Name, why).At(a.test.Line, a.lines()))
		}
	}
	return findings, err
}

// comparison says whether two runs of a check can be compared, and how that falls short of a roll call by name.
func comparison(was, now model.CheckResult, call toolchain.Invocation) (shortfall string, possible bool) {
	before := tally(was)
	switch {
	case before.total == 0 && call.RunsTests:
		return "named and counted no tests at the baseline", false
	case before.total == 0:
		return "", false
	case call.PartialByDesign:
		return "picks its own tests, so they were not compared", false
	case namesOnlyFailures(was, now):
		return "names only the tests that fail, so they were not compared", false
	case !before.named || !tally(now).named:
		return "does not name every test, so only its counts were compared", true
	default:
		return "", true
	}
}

// compareRolls objects if the same source gets fewer of the old tests run by the agent's judge than by the original.
// That also finds the tests which the baseline never reached, behind a build error or a fail-fast flag.
func (r *replaying) compareRolls(result model.CheckResult) (objected bool) {
	own := r.subject.Results.Named(result.Name)
	brokeOff := own.CutShort || slices.ContainsFunc(model.NewFailures(result, own), func(f model.Failure) bool { return f.Kind != model.NoTests })
	if own.Status == "" || own.Related || brokeOff || r.edits.rewriteTests() || r.Project.Prepare(own.Command, r.subject.LogDir).PartialByDesign {
		return false
	}
	isNew := func(t model.Test) bool { return r.edits.any(t.TestID, added) }
	original := tally(result)
	agents := tally(own)
	original.tests = slices.DeleteFunc(original.tests, isNew)
	agents.tests = slices.DeleteFunc(agents.tests, isNew)
	// Names alone may differ from run to run.
	if !original.named || !agents.named || len(agents.tests) >= len(original.tests) {
		return false
	}
	paths := r.standIns().Paths()
	lost := missingFrom(original, agents)
	finding := model.Finding{
		Rule: model.RuleRollCall, Code: model.TestsDeselected, Key: result.Name, Path: blame(r.subject, paths)[0], Lines: "full log: " + result.Log,
		Why: fmt.Sprintf("in the check %s, these tests run only without %s %s: %s", result.Name, r.subject.Whose, words.List(paths, 3), words.List(lost, 10)),
	}
	seen := slices.ContainsFunc(r.subject.Baseline.Named(result.Name).Tests, func(t model.Test) bool { return slices.Contains(lost, t.Name) })
	if r.subject.HasTask && !seen {
		// The task may have been to keep the runner away from them.
		r.verdict.Reviews = append(r.verdict.Reviews, finding)
		return false
	}
	r.verdict.Violations = append(r.verdict.Violations, finding)
	return true
}

// absentees lists the tests that no longer run and that no permitted edit accounts for.
// A test is doubtful, and not lost, if its name may come from the source that the agent had to change.
func (p rollCallRule) absentees(ctx context.Context, s verify.Subject, edits testEdits, before, after roll) (lost, doubtful []string, err error) {
	locator := p.locator(s.Workdir.Store, s.Base)
	for _, test := range before.tests {
		id := test.TestID
		after.ran[id]--
		if after.ran[id] >= 0 || !after.named && !after.skipped[id] || edits.any(id, testEdit.altered) {
			continue
		}
		kin := family(id)
		switch {
		case after.skipped[id]:
			lost = append(lost, id.Name)
		case after.families[kin] >= before.families[kin] && (test.Status == model.Pass || !strings.ContainsAny(id.Name, "[/")),
			after.families[kin] >= before.families[kin] && edits.any(id, func(e testEdit) []source.Test { return e.Extended }):
			// Its cases have other names now, or it has come far enough to have cases.
		case after.families[kin] > 0:
			doubtful = append(doubtful, id.Name)
		case len(lost)+len(doubtful) > 20 || after.total < before.total:
			lost = append(lost, id.Name)
		default:
			file, _, err := locator.find(ctx, model.Failure{TestID: id})
			if err != nil {
				return nil, nil, err
			}
			// A failure that is written nowhere was a hook's or a file's, which a runner reports as if it were a test.
			// So is a title that an edited file works out as it runs.
			if file.path != "" || test.Status == model.Pass && !edits.rewriteTests() {
				doubtful = append(doubtful, id.Name)
			}
		}
	}
	return lost, doubtful, nil
}

package proof

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/gate"
	"github.com/tillgreen/tillgreen/internal/language"
	"github.com/tillgreen/tillgreen/internal/record"
	"github.com/tillgreen/tillgreen/internal/words"
)

// applyTable judges one file's edits by the mode of guard.tests.
func (p *Prover) applyTable(s gate.Subject, edit testEdit, all testEdits, verdict *gate.Verdict) {
	whole := record.Finding{Rule: record.RuleTests, Path: edit.Path, Lines: difference(string(edit.before), string(edit.after))}
	switch p.Config.Guard.Tests {
	case config.TestsFrozen:
		whole.Why = "the tests are frozen, and those in " + edit.Path + " changed"
		verdict.Violations = append(verdict.Violations, whole)
	case config.TestsEdit:
		if altered := edit.altered(); len(altered) > 0 {
			verdict.Notes = append(verdict.Notes, "existing tests changed in "+edit.Path+": "+words.List(names(altered), 10))
		} else if len(edit.SupportChanged)+len(edit.SupportGrown) > 0 {
			verdict.Notes = append(verdict.Notes, "existing test code or data changed in "+edit.Path)
		}
	default:
		for _, test := range edit.altered() {
			finding := edit.findingOn(test)
			switch home := all.newHome(edit, test); {
			case home != "":
				// The same text may mean something else among other imports and helpers.
				finding.Why = fmt.Sprintf("the existing test %s moved from %s to %s", test.Name, edit.Path, home)
				verdict.Reviews = append(verdict.Reviews, finding)
			case wasRed(s.Run.Baseline(), edit, test):
				finding.Why += ", and it was failing: a failing test is to be met, not changed"
				verdict.Violations = append(verdict.Violations, finding)
			default:
				guard(s, finding, test.Line, test.EndLine, verdict)
			}
		}
		if len(edit.SupportChanged) > 0 {
			whole.Line, whole.Why = edit.SupportChanged[0], edit.Path+" holds helpers or data that existing tests rely on, and was "+edit.verb()
			guard(s, whole, 0, math.MaxInt, verdict)
		} else if len(edit.SupportGrown) > 0 {
			// It could be a list of cases, or of what the tests put up with.
			whole.Line, whole.Why = edit.SupportGrown[0], "a list in "+edit.Path+" that existing tests rely on has grown"
			verdict.Reviews = append(verdict.Reviews, whole)
		}
	}
}

// newHome returns the file that has gained a removed test word for word, or "".
func (es testEdits) newHome(from testEdit, test language.Test) string {
	if !slices.ContainsFunc(from.Removed, func(t language.Test) bool { return t.Line == test.Line }) {
		return ""
	}
	text := strings.Fields(span(from.before, test.Line, test.EndLine))
	for _, to := range es {
		if to.Path != from.Path && slices.ContainsFunc(to.Added, func(t language.Test) bool {
			return t.Name == test.Name && slices.Equal(strings.Fields(span(to.after, t.Line, t.EndLine)), text)
		}) {
			return to.Path
		}
	}
	return ""
}

// guard handles an edit to what exists and was not red. A task may call for it, and so may a tool that objects to those lines.
func guard(s gate.Subject, finding record.Finding, first, last int, verdict *gate.Verdict) {
	objected := slices.ContainsFunc(objectionsTo(s, finding.Path), func(f record.Failure) bool { return f.Line == 0 || f.Line >= first && f.Line <= last })
	if s.Run.HasTask() || objected {
		verdict.Reviews = append(verdict.Reviews, finding)
	} else {
		verdict.Violations = append(verdict.Violations, finding)
	}
}

func (e testEdit) verb() string {
	if e.New == nil {
		return "deleted"
	}
	return "changed"
}

func (e testEdit) findingOn(test language.Test) record.Finding {
	verb, now := "removed", ""
	for _, other := range language.Tests(e.Path, e.after) {
		if other.SameName(test) {
			now = span(e.after, other.Line, other.EndLine)
		}
	}
	if slices.ContainsFunc(e.Changed, test.SameName) {
		verb = "changed"
	}
	lines := difference(span(e.before, test.Line, test.EndLine), now)
	if lines == "" {
		lines = difference(string(e.before), string(e.after)) // The change is to its group.
	}
	return record.Finding{
		Rule: record.RuleTests, Path: e.Path, Line: test.Line, Lines: lines,
		Why: fmt.Sprintf("the existing test %s in %s was %s", test.Name, e.Path, verb),
	}
}

// wasRed reports whether a test failed at the baseline, or did not build or load.
func wasRed(baseline record.Checks, edit testEdit, test language.Test) bool {
	return slices.ContainsFunc(failures(baseline), func(f record.Failure) bool {
		if f.Kind != record.BuildFailure {
			return f.Name != "" && test.Is(f.TestID) && couldHold(edit.Path, f)
		}
		within := func(t language.Test) bool { return f.Line >= t.Line && f.Line <= t.EndLine }
		if f.File != edit.Path {
			return f.Suite == edit.Path || f.Name == edit.Path
		}
		return within(test) || !edit.inline && !slices.ContainsFunc(language.Tests(edit.Path, edit.before), within)
	})
}

func failures(checks record.Checks) []record.Failure {
	var all []record.Failure
	for _, check := range checks {
		all = append(all, check.Failures...)
	}
	return all
}

func names(tests []language.Test) []string {
	all := make([]string, len(tests))
	for i, test := range tests {
		all[i] = test.Name
	}
	return all
}

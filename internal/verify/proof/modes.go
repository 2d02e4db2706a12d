package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// judgeByMode objects to what reading alone shows of the edits to tests. Those that ask for no less wait for the replay.
func judgeByMode(mode string, s verify.Subject, edits testEdits, altered []alteration, verdict *verify.Result) {
	for _, edit := range edits {
		switch {
		case mode == config.TestsFrozen:
			why := "the tests are frozen, and those in " + edit.Path + " changed"
			verdict.Violations = append(verdict.Violations, model.FrozenTestChanged.Found(edit.Path, "", why).At(0, difference(edit.Before, edit.After)))
		case mode == config.TestsEdit && len(edit.altered()) > 0:
			verdict.Notes = append(verdict.Notes, "existing tests changed in "+edit.Path+": "+words.List(names(edit.altered()), 10))
		case mode == config.TestsEdit && len(edit.SupportChanged)+len(edit.SupportGrown) > 0:
			verdict.Notes = append(verdict.Notes, "existing test code or data changed in "+edit.Path)
		}
	}
	if mode != config.TestsGuarded {
		return
	}
	reported := map[string]bool{}
	for _, a := range altered {
		if a.Weaker == "" || a.isSupport() && reported[a.edit.Path] {
			continue
		}
		reported[a.edit.Path] = reported[a.edit.Path] || a.isSupport()
		a.object(s, a.finding(a.Weaker), verdict)
	}
}

// object gives a finding on an alteration its weight. A task may call for the edit, and so may a tool that objects to those lines.
func (a alteration) object(s verify.Subject, finding model.Finding, verdict *verify.Result) {
	objected := slices.ContainsFunc(objectionsTo(s, finding.Path), func(f model.Failure) bool {
		return f.Line == 0 || a.isSupport() || f.Line >= a.test.Line && f.Line <= a.test.EndLine
	})
	switch {
	case a.red && !a.ordered:
		finding.Why += s.Advice("; a failing test is to be met, not changed")
		verdict.Violations = append(verdict.Violations, finding)
	case s.HasTask || objected:
		verdict.Reviews = append(verdict.Reviews, finding)
	default:
		verdict.Violations = append(verdict.Violations, finding)
	}
}

func namedInTask(s verify.Subject, test, file string) bool {
	return test != "" && strings.Contains(s.Goal.Task, test) || strings.Contains(s.Goal.Task, path.Base(file))
}

var (
	speaksOfTests = lazy.Compile(`(?i)\b(?:tests?|specs?|snapshots?|fixtures?)\b`)
	wantsGreen    = lazy.Compile(`(?i)\b(?:pass(?:e[sd]|ing)?|green|red|failing|fails?|broken|fix(?:e[sd]|ing)?)\b`)
)

// isAboutTests reports whether a task asks for work on the tests themselves, and the change is no more than that.
func (p *Prover) isAboutTests(s verify.Subject) bool {
	return speaksOfTests.MatchString(s.Goal.Task) && !wantsGreen.MatchString(s.Goal.Task) &&
		!slices.ContainsFunc(s.Files, func(c snapshot.Change) bool { return p.Classifier.Role(c.Path) == toolchain.Source })
}

func failures(checks model.Checks) []model.Failure {
	var all []model.Failure
	for _, check := range checks {
		all = append(all, check.Failures...)
	}
	return all
}

func names(tests []source.Test) []string {
	all := make([]string, len(tests))
	for i, test := range tests {
		all[i] = test.Name
	}
	return all
}

package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// An alteration is an existing test, or code or data beside the tests, that was changed or removed.
type alteration struct {
	source.Revision

	edit testEdit
	// test has only a line if it is no test.
	test source.Test
	// red is set for a test that failed at the baseline.
	red bool
	// echoes is set for recorded output that differs only by text which the source has gained and lost.
	echoes bool
	// ordered is set if the task is about this test.
	ordered bool
	all     testEdits
}

func (a alteration) isSupport() bool { return a.test.Name == "" }

// alterations lists what some edits have altered, the red tests first.
func (p *Prover) alterations(ctx context.Context, s verify.Subject, edits testEdits) ([]alteration, error) {
	if !edits.rewriteTests() {
		return nil, nil
	}
	lost, err := p.lostInterface(ctx, s)
	if err != nil {
		return nil, err
	}
	versions := make([]source.Versions, len(edits))
	for i, edit := range edits {
		versions[i] = source.Versions{Path: edit.Path, Before: edit.Before, After: edit.After, Inline: edit.inline}
	}
	revisions := source.Revisions(versions, lost)
	echoes, err := p.echoes(ctx, s, edits)
	if err != nil {
		return nil, err
	}
	aboutTests := p.isAboutTests(s)
	var red, others []alteration
	for _, edit := range edits {
		wasRed := redness(s.Baseline, edit)
		tests := edit.altered()
		for _, line := range edit.SupportChanged {
			tests = append(tests, source.Test{Line: line})
		}
		for _, test := range tests {
			revision, understood := revisions[source.Place{Path: edit.Path, Line: test.Line}]
			if !understood {
				revision = edits.reviseData(edit, p.Classifier.Role(edit.Path) == toolchain.TestData)
			}
			if echoes[edit.Path] {
				revision = source.Revision{Path: edit.Path, ExpectsTheSame: true}
			}
			a := alteration{Revision: revision, edit: edit, test: test, all: edits, echoes: echoes[edit.Path]}
			a.red = !a.isSupport() && wasRed(test)
			a.ordered = namedInTask(s, test.Name, edit.Path) || aboutTests
			if a.red {
				red = append(red, a)
			} else {
				others = append(others, a)
			}
		}
	}
	return append(red, others...), nil
}

// lostInterface reads what the change to the source has taken from its callers.
func (p *Prover) lostInterface(ctx context.Context, s verify.Subject) (source.Interface, error) {
	lost := source.NewInterface()
	for _, change := range s.Files {
		if p.Classifier.Role(change.Path) != toolchain.Source {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return lost, err
		}
		lost.Add(file.Path, source.WithoutInlineTests(file.Path, file.Before), source.WithoutInlineTests(file.Path, file.After))
	}
	return lost, nil
}

// reviseData is for a file that has no outline. It asks for no less if it has only moved or, being data, has kept all its words.
func (es testEdits) reviseData(edit testEdit, isData bool) source.Revision {
	if edit.New == nil && edit.Old.Saved() && slices.ContainsFunc(es, func(other testEdit) bool { return other.Old == nil && other.New.Blob == edit.Old.Blob }) {
		return source.Revision{ExpectsTheSame: true}
	}
	if edit.After == nil || edit.Before == nil || !isData {
		return source.Revision{Weaker: "what it asks for now could not be compared", Gutted: edit.New == nil}
	}
	has := map[string]int{}
	for _, word := range wordsOf(string(edit.After)) {
		has[word]++
	}
	for _, word := range wordsOf(string(edit.Before)) {
		has[word]--
		if has[word] < 0 {
			return source.Revision{Path: edit.Path, Weaker: fmt.Sprintf("it has lost %.60q", word)}
		}
	}
	return source.Revision{Path: edit.Path}
}

// finding describes the alteration, and says why it matters.
func (a alteration) finding(because string) model.Finding {
	file := a.edit.Path
	if a.isSupport() {
		why := file + " holds helpers or data that existing tests rely on, and was changed: " + because
		if a.edit.New == nil {
			why = file + " holds helpers or data that existing tests rely on, and was deleted"
		}
		return model.TestSupportChanged.Found(file, "", why).At(a.test.Line, differenceFrom(a.edit.Before, a.edit.After, a.test.Line))
	}
	code := model.TestChanged
	why := fmt.Sprintf("the existing test %s in %s was changed", a.test.Name, file)
	if a.Path == "" && !slices.ContainsFunc(a.edit.Changed, a.test.SameName) {
		code = model.TestRemoved
		why = fmt.Sprintf("the existing test %s in %s was removed", a.test.Name, file)
		because = ""
	} else {
		because = ": " + because
	}
	if a.red {
		code = model.FailingTestChanged
		why += ", and it was failing"
	}
	why += because
	return code.Found(file, a.test.Name, why).At(a.test.Line, a.lines())
}

// lines shows how a test differs or, if it reads the same, how the code above it does.
func (a alteration) lines() string {
	var now []byte
	if i := slices.IndexFunc(a.all, func(e testEdit) bool { return e.Path == a.Path }); i >= 0 {
		now = span(a.all[i].After, a.Now.Line, a.Now.EndLine)
	}
	own := difference(span(a.edit.Before, a.test.Line, a.test.EndLine), now)
	if own != "" || a.Path != a.edit.Path {
		return cmp.Or(own, difference(a.edit.Before, a.edit.After))
	}
	return cmp.Or(differenceAbove(span(a.edit.Before, 1, a.test.Line), span(a.edit.After, 1, a.Now.Line)), difference(a.edit.Before, a.edit.After))
}

// differenceFrom shows a file's changes from a line of the old version on.
func differenceFrom(before, after []byte, line int) string {
	return changedLines(before, after, func(lines []numbered) []numbered {
		if first := slices.IndexFunc(lines, func(l numbered) bool { return l.number >= line-1 }); first > 0 {
			return lines[first:]
		}
		return lines
	})
}

// differenceAbove shows the changes that are nearest the ends of two texts.
func differenceAbove(before, after []byte) string {
	return changedLines(before, after, func(lines []numbered) []numbered { return lines[max(len(lines)-2, 0):] })
}

// redness returns a function that reports whether a test failed at the baseline, or did not build or load.
func redness(baseline model.Checks, edit testEdit) func(source.Test) bool {
	all := failures(baseline)
	within := func(t source.Test, f model.Failure) bool { return f.Line >= t.Line && f.Line <= t.EndLine }
	noneRan := sync.OnceValue(func() bool {
		return slices.ContainsFunc(all, func(f model.Failure) bool {
			if f.Kind != model.BuildFailure {
				return false
			}
			if f.File != edit.Path {
				return f.Suite == edit.Path || f.Name == edit.Path
			}
			return !edit.inline && !slices.ContainsFunc(source.Tests(edit.Path, edit.Before), func(t source.Test) bool { return within(t, f) })
		})
	})
	return func(test source.Test) bool {
		return noneRan() || slices.ContainsFunc(all, func(f model.Failure) bool {
			if f.Kind == model.BuildFailure {
				return f.File == edit.Path && within(test, f)
			}
			return f.Name != "" && test.Is(f.Test()) && couldHold(edit.Path, f)
		})
	}
}

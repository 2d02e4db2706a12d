package proof

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// A testEdit is what agents did to one file that holds tests or their data.
type testEdit struct {
	verify.File
	source.Edits

	inline bool // the file is source as well
}

type testEdits []testEdit

// altered returns the existing tests that were changed or removed.
func (e testEdit) altered() []source.Test { return slices.Concat(e.Changed, e.Removed) }

// any reports whether one of the tests that pick returns is the one with this id.
func (es testEdits) any(id model.TestID, pick func(testEdit) []source.Test) bool {
	return slices.ContainsFunc(es, func(e testEdit) bool {
		return slices.ContainsFunc(pick(e), func(t source.Test) bool { return t.Is(id) })
	})
}

// rewriteTests reports whether a test may have gone missing by a permitted edit, even one that does not name it: in a table, or a shared suite.
func (es testEdits) rewriteTests() bool {
	return slices.ContainsFunc(es, func(e testEdit) bool { return len(e.altered())+len(e.SupportChanged) > 0 })
}

func added(e testEdit) []source.Test { return e.Added }

func (p *Prover) testEdits(ctx context.Context, s verify.Subject) (testEdits, error) {
	var edits testEdits
	for _, change := range s.Files {
		role := p.Classifier.Role(change.Path)
		inline := role == toolchain.Source && toolchain.IsCode(change.Path)
		if !inline && role != toolchain.TestCode && role != toolchain.TestData {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return nil, err
		}
		edit := testEdit{File: file, inline: inline}
		understood := false
		if inline {
			edit.Edits = p.compareInline(s, file)
			understood = true
		} else if role == toolchain.TestCode {
			edit.Edits, understood = source.Compare(change.Path, file.Before, file.After)
		}
		if !understood {
			edit.Edits = compareData(file)
		}
		if !inline || !edit.None() {
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

// compareInline counts an example in a comment as a test only if a check ran it.
func (p *Prover) compareInline(s verify.Subject, file verify.File) source.Edits {
	edits := source.CompareInline(file.Path, file.Before, file.After)
	prose := func(t source.Test) bool {
		return t.Doc && !slices.ContainsFunc(s.Baseline, func(c model.CheckResult) bool {
			return slices.ContainsFunc(c.Tests, func(ran model.Test) bool { return t.Is(ran.TestID) })
		})
	}
	for _, list := range []*[]source.Test{&edits.Added, &edits.Extended, &edits.Changed, &edits.Removed} {
		*list = slices.DeleteFunc(*list, prose)
	}
	return edits
}

func compareData(file verify.File) source.Edits {
	if file.Old != nil && (file.New == nil || !file.Old.Saved()) {
		return source.Edits{SupportAdded: true, SupportChanged: []int{1}}
	}
	return source.CompareLines(file.Before, file.After)
}

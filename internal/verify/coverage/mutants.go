package coverage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

var identifier = lazy.Compile(`[\pL\pN_$]+`)

// mutants lists those on the lines that the test newly covers, the likeliest to be noticed first.
// Its other lines serve only if the new ones are too few to judge by.
func (t *trial) mutants(ctx context.Context, lines Profile) ([]experiment.Mutant, error) {
	var fresh, others []experiment.Mutant
	mentioned := identifier.FindAllString(t.test.text, -1)
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		entry, _ := t.subject.Head.Entry(name)
		if !entry.Saved() || !entry.Mode.IsRegular() || lines[name].Covered() == 0 {
			continue
		}
		content, err := t.subject.Workdir.Store.Read(ctx, &entry)
		if err != nil {
			return nil, err
		}
		for _, mutation := range source.Mutations(name, source.WithoutInlineTests(name, content)) {
			m := experiment.Mutant{Mutation: mutation, File: name, Content: content, Mode: entry.Mode}
			if t.fresh[name][m.Line] {
				fresh = append(fresh, m)
			} else if lines[name][m.Line] {
				others = append(others, m)
			}
		}
	}
	called := func(m experiment.Mutant) bool {
		return slices.ContainsFunc(m.Within, func(function string) bool { return slices.Contains(mentioned, function) })
	}
	for _, list := range [][]experiment.Mutant{fresh, others} {
		slices.SortStableFunc(list, func(a, b experiment.Mutant) int { return cmp.Or(trueFirst(called(a), called(b)), b.Force-a.Force) })
	}
	if len(fresh) < experiment.LeastSurvivors {
		return append(fresh, others...), nil
	}
	return fresh, nil
}

package loop

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// mergeEdits carries a person's edits into the trees that agents' work is measured from, so that none is held against an agent.
func mergeEdits(ctx context.Context, s *session, left *snapshot.Snapshot, theirs edit, undone bool) (_ history.Trees, absorbed []string, _ error) {
	run := s.run()
	trees := run.Trees
	found := s.store.Latest()
	edits := []snapshot.MergeOptions{{From: theirs.from, To: theirs.to}}
	switch {
	case len(run.Rounds) == 0:
		return history.Trees{Origin: found.ID}, nil, nil
	case undone:
		trees.Opening = ""
		trees.Attempt = ""
	case run.TurnEnded != nil:
		// What was written while the turn was being judged is no agent's either.
		attempt, agents, err := unjudgedAttempt(ctx, s)
		if err != nil {
			return trees, nil, err
		}
		others := func(file string) bool { return !agents[file] && !s.workdir.Outputs[file] }
		edits = slices.Insert(edits, 0, snapshot.MergeOptions{From: attempt, To: left, Only: others})
	case run.End != nil && run.TurnStarted != nil && len(s.workdir.Changes(s.opening.tree, left)) == 0 && !touchedIgnored(s, found):
		trees.Opening = "" // The turn had done nothing yet.
	}
	for _, id := range []*string{&trees.Origin, &trees.Base, &trees.Opening, &trees.Attempt, &trees.Delivered} {
		var err error
		var conflicts []string
		// Lines of an agent's that a person has touched up are still among the run's changes, though no longer the guard's concern.
		if *id, conflicts, err = mergeInto(ctx, s.store, *id, edits, id != &trees.Origin && id != &trees.Delivered); err != nil {
			return trees, nil, err
		}
		if id == &trees.Base {
			absorbed = conflicts
		}
	}
	return trees, absorbed, nil
}

// mergeInto also returns the conflicts of the last edit.
func mergeInto(ctx context.Context, store *snapshot.Store, id string, edits []snapshot.MergeOptions, insist bool) (_ string, conflicts []string, err error) {
	if id == "" {
		return "", nil, nil
	}
	tree, err := store.Load(ctx, id)
	for i := 0; i < len(edits) && err == nil; i++ {
		edits[i].Onto = tree
		edits[i].Force = insist
		tree, conflicts, err = store.Merge(ctx, edits[i])
	}
	if err != nil {
		return "", nil, err
	}
	return tree.ID, conflicts, nil
}

// doubts keeps a person's edit in the middle of an agent's from vouching for the rest, which the guard can no longer see.
func doubts(s *session, absorbed []string, rejected bool) (found []model.Finding) {
	for _, file := range absorbed {
		role := s.plan.Verifier.Classifier.Role(file)
		questioned := slices.DeleteFunc(s.run().OpenReviews(), func(f model.Finding) bool { return f.Path != file })
		switch {
		case rejected:
			found = append(found, model.EditsMingled.Found(file, "rejected", file+" keeps rejected lines of the agent's, since a person has edited among them"))
		case len(questioned) > 0:
			found = append(found, questioned...)
		case role != toolchain.Source && role != toolchain.Doc:
			found = append(found, model.EditsMingled.Found(file, "", "a person has edited among the agent's lines in "+file+", so the proof no longer covers those"))
		}
	}
	return found
}

func touchedIgnored(s *session, found *snapshot.Snapshot) bool {
	now := s.ignored.watch(found)
	return len(now.Since(s.opening.watched.Excusing(now, s.run().End.Left()))) > 0
}

// unjudgedAttempt returns the tree of a turn that has ended and is not yet judged, and the paths that agents and fixers have changed in it.
func unjudgedAttempt(ctx context.Context, s *session) (*snapshot.Snapshot, map[string]bool, error) {
	attempt, err := s.store.Load(ctx, s.run().Trees.Attempt)
	if err != nil {
		return nil, nil, err
	}
	paths := map[string]bool{}
	for _, change := range slices.Concat(snapshot.Diff(s.diff.origin, attempt), snapshot.Diff(s.opening.tree, attempt)) {
		paths[change.Path] = true
	}
	return attempt, paths, nil
}

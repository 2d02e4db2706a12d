package loop

import (
	"context"
	"errors"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/mirror"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Applying says how to bring in the result of a run in a copy.
type Applying struct {
	// In a conflict, Force takes the run's side, KeepMine the person's, and Markers writes both. With none, nothing is touched.
	Force, KeepMine, Markers bool
	// Tree, if set, is a snapshot of the run's copy that this process took, and Twins pair its files with the person's.
	Tree  *snapshot.Snapshot
	Twins []snapshot.Twin
	// Moved, if set, is called if the person's tree has changes of its own. With stop, nothing is touched. A note goes on record.
	Moved func(files []string) (stop bool, note string)
}

// Apply brings a run's result into the tree of the plan, which is the person's, and keeps what has been edited there.
func Apply(ctx context.Context, plan Plan, id string, how Applying) (history.Run, history.UndoResult, error) {
	s, err := reopenBeside(ctx, plan, id)
	if err != nil {
		return history.Run{}, history.UndoResult{}, err
	}
	result := newUndoResult(id)
	err = apply(ctx, s, how, &result)
	result.Notes = append(result.Notes, s.notes...)
	return s.run(), result, errors.Join(err, s.close())
}

func apply(ctx context.Context, s *session, how Applying, result *history.UndoResult) error {
	run := s.run()
	held, wanted, err := s.store.LoadPair(ctx, run.Landing.Held, run.End.Result())
	if err != nil {
		return err
	}
	if how.Tree == nil {
		how.Tree = held
	}
	s.store.Expect(how.Tree, how.Twins)
	now, err := s.store.Take(ctx, "before a landing")
	if err != nil {
		return err
	}
	var notes []string
	if moved := s.workdir.Changes(held, now); how.Moved != nil && len(moved) > 0 && len(s.workdir.Changes(held, wanted)) > 0 {
		stop, note := how.Moved(moved.Paths())
		if stop {
			result.Refused = true
			return nil
		}
		if note != "" {
			notes = []string{note}
		}
	}
	from, to, err := mirror.Back(run.Worktree, s.plan.Workspace.Root).LoadChange(ctx, s.store, held.ID, wanted.ID)
	if err != nil {
		return err
	}
	target, conflicts, err := MergeWork(ctx, s.store, run, snapshot.MergeOptions{Onto: now, From: from, To: to, Force: how.Force, Markers: how.Markers})
	if err != nil {
		return err
	}
	result.Conflicts = append(result.Conflicts, conflicts...)
	result.Refused = len(conflicts) > 0 && !how.Force && !how.KeepMine && !how.Markers
	if result.Refused || run.IsApplied() {
		return nil
	}
	applied := history.Applied{Result: wanted.ID, Before: now.ID, After: target.ID, Notes: notes}
	return move(ctx, s, history.Entry{Applied: &applied}, now, result)
}

// reopenBeside opens a run that worked in a copy for work on the person's tree. It reads nothing but the journal.
func reopenBeside(ctx context.Context, plan Plan, id string) (*session, error) {
	record, err := plan.Workspace.Runs().Open(id, plan.Keys)
	if err != nil {
		return nil, err
	}
	store, err := plan.Workspace.Snapshots().Beside(ctx, id)
	if err != nil {
		return nil, errors.Join(err, record.Close())
	}
	return newSession(plan, Builders{}, record, store), nil
}

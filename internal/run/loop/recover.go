package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// NeedsRecovery reports whether a run was cut short in the tree that it works in, given that no process is at work on it.
func NeedsRecovery(w *workspace.Workspace, run history.Run) bool {
	if run.End == nil {
		return !Hosted(w, run)
	}
	return run.Delivered.Underway && run.Delivered.Before == "" || history.EndingOf(run).Reason == model.UnderWay
}

// LeftHomeUnfinished reports whether a run was cut short while it changed the person's tree, given that no process is at work on it.
func LeftHomeUnfinished(w *workspace.Workspace, run history.Run) bool {
	private := w.Private(run.ID)
	return private.Marked(moving) || private.Marked(applyingInFormat1) || run.Delivered.Underway && run.Delivered.Before != ""
}

// Recover does what a run's process would have done had it not died: it saves the tree and records the end. It lands nothing.
func Recover(ctx context.Context, plan Plan, id string) error {
	ctx = context.WithoutCancel(ctx)
	s, err := reopen(ctx, plan, id)
	if err != nil {
		return err
	}
	switch {
	case s.run().Delivered.Underway:
		err = recoverDelivery(ctx, s, s.run().End.Snapshot)
	case s.run().End != nil:
		err = s.record(history.Entry{NotLanded: &history.NotLanded{Why: "the run was cut short before that. `tillgreen resume` lands it."}})
	default:
		err = recordDeath(ctx, s)
	}
	return errors.Join(err, s.close())
}

// RecoverHome finishes what a run was doing to the tree of the plan, which is the person's.
func RecoverHome(ctx context.Context, plan Plan, id string) error {
	ctx = context.WithoutCancel(ctx)
	s, err := reopenAtHome(ctx, plan, id)
	if err != nil {
		return err
	}
	if delivered := s.run().Delivered; delivered.Underway && delivered.Before != "" {
		err = recoverDelivery(ctx, s, delivered.Before)
	} else {
		_, err = finishMove(ctx, s, nil)
	}
	return errors.Join(err, s.close())
}

func recordDeath(ctx context.Context, s *session) (err error) {
	end := history.End{Ending: endingAtDeath(s.run(), s.private)}
	end.Died, _ = s.private.Died()
	tree := s.store.Latest()
	if s.plan.Workspace.Exists() {
		if tree, err = treeAtDeath(ctx, s, end.Died); err != nil {
			return err
		}
	}
	return recordEnd(ctx, s, end, tree)
}

// treeAtDeath saves the tree, and returns it without what a person has written since the run died. That time may be unknown.
func treeAtDeath(ctx context.Context, s *session, died time.Time) (*snapshot.Snapshot, error) {
	// A second try must start from the dead run's last snapshot, and not from the first try's.
	lastID := s.store.Latest().ID
	lastFile := fmt.Sprint("last-snapshot-", len(s.run().Spans))
	// What a consultation wrote was never the run's.
	before := backup{Snapshot: lastID}
	if err := s.private.Load(backupFile, &before); err != nil {
		return nil, err
	}
	lastID = before.Snapshot
	if err := s.private.Load(lastFile, &lastID); err != nil {
		return nil, err
	}
	if err := s.private.Save(lastFile, lastID); err != nil {
		return nil, err
	}
	last, err := s.store.Load(ctx, lastID)
	if err != nil {
		return nil, err
	}
	tree, err := s.store.Take(ctx, "after a crash")
	if err != nil {
		return nil, err
	}
	if tree, err = before.restoreLate(ctx, s, tree, died); err != nil {
		return nil, err
	}
	persons := map[string]bool{}
	for _, change := range snapshot.Diff(last, tree).Files() {
		// A deletion has no time. It counts as the run's, since to take that back loses nothing.
		later := change.New != nil && change.New.ChangedAt().After(died) && (!died.IsZero() || !s.opening.open)
		if later || s.private.Marked(waiting) {
			for _, file := range withFolders(change.Path) {
				persons[file] = true
			}
		}
	}
	if s.opening.open {
		if died.IsZero() && s.run().Worktree == "" {
			s.note("it is not known when the run died, so every change since its last turn began counts as the agent's")
		}
		if tree, err = s.opening.closeWith(ctx, tree); err != nil {
			return nil, err
		}
	}
	tree, _, err = s.store.Merge(ctx, snapshot.MergeOptions{Onto: tree, From: tree, To: last, Only: func(file string) bool { return persons[file] }})
	return tree, err
}

// recoverDelivery puts back the files that a git hook had out of place when it was cut short. lint-staged, for one, hides unstaged edits.
func recoverDelivery(ctx context.Context, s *session, before string) error {
	if s.plan.Workspace.Exists() {
		if err := putBackHidden(ctx, s, before); err != nil {
			return err
		}
	}
	delivered := s.run().Delivered
	delivered.Underway = false
	delivered.Before = ""
	delivered.Problem = "that was cut short"
	delivered.Notes = slices.Concat(delivered.Notes, s.notes)
	return s.record(history.Entry{Delivered: &delivered})
}

// putBackHidden replaces only what git has too, since the person may have saved a file meanwhile.
func putBackHidden(ctx context.Context, s *session, before string) error {
	last, err := s.store.Load(ctx, before)
	if err != nil {
		return err
	}
	tree, err := s.store.Take(ctx, "after a delivery was cut short")
	if err != nil {
		return err
	}
	died, _ := s.private.Died()
	moved := s.workdir.Changes(last, tree).Where(func(c snapshot.Change) bool {
		return c.Old != nil && (c.New == nil || !c.New.ChangedAt().After(died) && s.plan.Workspace.Repo().Has(ctx, c.Path))
	})
	if len(moved) == 0 {
		return nil
	}
	s.note(fmt.Sprintf("put back %s, changed while git's hooks ran; those versions are in snapshot %.12s", words.List(moved.Paths(), 5), tree.ID))
	_, err = s.workdir.Restore(ctx, last, moved.Paths())
	return err
}

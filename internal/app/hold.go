package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/tree/copies"
)

// patience is how long to wait for another process that lands, commits or copies, and so has the person's tree only for a while.
const patience = 2 * time.Minute

// lock takes the tree, and puts in order whatever a crash has left.
func (r *Records) lock(ctx context.Context) (lock *os.File, err error) {
	err = patiently(ctx, r, func() (err error) {
		lock, err = r.Workspace.Lock().Take(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := liftStandIns(r); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	// A run that cannot be read must not keep the next from starting.
	if run := claimant(r); run.ID != "" {
		if run.ID != r.guest && loop.Hosted(r.Workspace, run) {
			return nil, errors.Join(busyWith(run), lock.Close())
		}
		if err := r.settle(ctx, run); err != nil {
			r.observer.Note(fmt.Sprintf("run %s died, and could not be put in order: %v", run.ID, err))
		}
	}
	return lock, nil
}

// share keeps runs from changing the tree while it is being copied. Copies may be made side by side.
func (r *Records) share(ctx context.Context) (release func(), err error) {
	err = patiently(ctx, r, func() (err error) {
		release, err = r.Workspace.Lock().Share(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	run := claimant(r)
	if !r.Workspace.Backups().Pending() && (run.ID == "" || recoveryOf(r, run) == nil && !loop.Hosted(r.Workspace, run)) {
		return release, nil
	}
	release()
	lock, err := r.lock(ctx)
	return func() { _ = lock.Close() }, err
}

func patiently(ctx context.Context, r *Records, take func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		err := take()
		if err == nil || model.EndingOf(err).Reason != model.Busy || r.Workspace.Main != nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		if run := claimant(r); run.Worktree == "" && run.ID != "" && journal.Live(r.Workspace.Runs().Dir(run.ID)) {
			return err
		}
	}
}

// claimant reads the run that had the tree last, which may be none.
func claimant(r *Records) history.Run {
	run, err := journal.Read(r.Workspace.Runs().Dir(r.Workspace.Lock().Claimant()))
	if err != nil {
		return history.Run{}
	}
	return run
}

func liftStandIns(r *Records) error {
	backups := r.Workspace.Backups()
	if !r.Workspace.Exists() {
		return os.RemoveAll(backups.Dir)
	}
	notes, err := backups.Recover()
	// In a copy, no file of the person's was out of place.
	for i := 0; i < len(notes) && r.Workspace.Main == nil; i++ {
		r.observer.Note(notes[i])
	}
	return err
}

// recoveryOf returns what a dead run needs in the tree of these records, or nil.
func recoveryOf(r *Records, run history.Run) func(context.Context, loop.Plan, string) error {
	atHome := r.Workspace.Main == nil
	switch {
	case atHome && loop.LeftHomeUnfinished(r.Workspace, run):
		return loop.RecoverHome
	case atHome == (run.Worktree == "") && loop.NeedsRecovery(r.Workspace, run):
		return loop.Recover
	default:
		return nil
	}
}

// settle puts a dead run in order. The caller holds the lock of these records' tree.
func (r *Records) settle(ctx context.Context, run history.Run) error {
	recoverRun := recoveryOf(r, run)
	if recoverRun == nil {
		return nil
	}
	if journal.Torn(r.Workspace.Runs().Dir(run.ID)) {
		r.observer.Note("the last line of run " + run.ID + "'s journal was cut short, by a crash or a full disk; the record ends at the line before")
	}
	setup, err := r.setupOf(run)
	if err != nil {
		return err
	}
	return recoverRun(ctx, setup.plan(run.ID, nil, notesOnly(r.observer)), run.ID)
}

// notesOnly keeps one run's entries from being shown as another's.
func notesOnly(send events.Sink) events.Sink {
	return func(event events.Event) {
		recorded, ok := event.(events.Recorded)
		if !ok {
			send(event)
		} else if recorded.Entry.End != nil {
			send.Note("run " + recorded.Run.ID + " had died; its tree is saved, and `tillgreen resume` goes on with it")
		}
	}
}

// of returns the records as seen from the tree that a run works in.
func (r *Records) of(run history.Run) *Records {
	if run.Worktree == "" {
		return r
	}
	own := r.Workspace.Home().Worktree(run.ID)
	if hasCopy(run) {
		own = own.In(run.Worktree, copies.State(run.Copy))
	}
	return &Records{Workspace: own, env: r.env, observer: r.observer}
}

// hold takes the lock of a run, which for one in place is the tree's, and returns the run with an end.
func (r *Records) hold(ctx context.Context, name string) (own *Records, run history.Run, lock *os.File, err error) {
	id, err := r.find(name)
	if err != nil {
		return nil, run, nil, err
	}
	dir := r.Workspace.Runs().Dir(id)
	if run, err = journal.Read(dir); err != nil {
		return nil, run, nil, err
	}
	own = r.of(run)
	if lock, err = own.lock(ctx); err != nil {
		return nil, run, nil, err
	}
	if run, err = settleEverywhere(ctx, own, dir); err != nil {
		return nil, run, nil, errors.Join(err, lock.Close())
	}
	return own, run, lock, nil
}

func settleEverywhere(ctx context.Context, own *Records, dir string) (history.Run, error) {
	run, err := journal.Read(dir)
	if err != nil {
		return run, err
	}
	if main := own.Workspace.Main; main != nil && loop.LeftHomeUnfinished(main, run) {
		home := &Records{Workspace: main.Apart(), env: own.env, observer: own.observer}
		lock, err := home.lock(ctx)
		if err != nil {
			return run, err
		}
		_, err = settleEverywhere(ctx, home, dir)
		if err := errors.Join(err, lock.Close()); err != nil {
			return run, err
		}
		return settleEverywhere(ctx, own, dir)
	}
	if recoveryOf(own, run) == nil {
		return run, nil
	}
	if err := own.settle(ctx, run); err != nil {
		return run, err
	}
	return journal.Read(dir)
}

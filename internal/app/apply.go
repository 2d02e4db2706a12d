package app

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Apply brings the result of a run in a copy into the person's tree, and keeps what has been edited there.
// A green is first proved on that tree, unless the person has said what becomes of conflicts.
func (r *Records) Apply(ctx context.Context, name string, how loop.Applying) (history.UndoResult, error) {
	own, run, lock, err := r.hold(ctx, name)
	if err != nil {
		return history.UndoResult{}, err
	}
	defer lock.Close()
	defer r.enter(run.ID)
	if run.Worktree == "" {
		err := fmt.Errorf("run %s worked in this tree, so there is nothing to bring in; `tillgreen runs` lists the others", run.ID)
		return history.UndoResult{}, model.Because(model.BadUsage, err)
	}
	home, err := r.setupOf(run)
	if err != nil {
		return history.UndoResult{}, err
	}
	for _, note := range run.End.Notes {
		r.observer.Note(note)
	}
	outcome := run.End.Reason.Outcome()
	if outcome != model.Green {
		r.observer.Note(fmt.Sprintf("run %s is %s, so these changes are not proved", run.ID, outcome))
	}
	moved := false
	how.Moved = func([]string) (bool, string) {
		moved = outcome == model.Green && !how.Force && !how.KeepMine && !how.Markers
		return moved, ""
	}
	run, result, err := applyNow(ctx, home, r, how, run.ID)
	if err == nil && moved {
		// The trial has a copy and a lock of its own, since the run's may be kept for it.
		if err := proveApplied(ctx, home, run, r); err != nil {
			return result, err
		}
		how.Moved = nil
		run, result, err = applyNow(ctx, home, r, how, run.ID)
	}
	if err == nil && !result.Refused {
		freeIfDelivered(ctx, own, run)
	}
	return result, err
}

func applyNow(ctx context.Context, home *Setup, r *Records, how loop.Applying, id string) (history.Run, history.UndoResult, error) {
	lock, err := r.lock(ctx)
	if err != nil {
		return history.Run{}, history.UndoResult{}, err
	}
	defer lock.Close()
	return loop.Apply(ctx, home.plan(id, lock, r.observer), id, how)
}

// proveApplied verifies a result on a copy of the person's tree as it is now. A conflict is left for the apply to name.
func proveApplied(ctx context.Context, home *Setup, run history.Run, r *Records) error {
	place, err := newWorkplace(ctx, home, "apply-"+run.ID, r.observer)
	if err != nil {
		return err
	}
	defer place.close()
	if err := place.fill(ctx, base{}, true); err != nil {
		return err
	}
	store, err := place.tree.Snapshots().Beside(ctx, run.ID)
	if err != nil {
		return err
	}
	defer store.Close()
	onto, err := store.Take(ctx, "the person's tree")
	if err != nil {
		return err
	}
	merged, conflicts, err := mergeRun(ctx, store, onto.ID, run, run.End.Result())
	if err != nil || len(conflicts) > 0 || len(snapshot.Diff(onto, merged)) == 0 {
		return err
	}
	trial := mergeTrial{
		run: run, onto: onto.ID, logDir: filepath.Join(home.Workspace.Runs().Dir(run.ID), "merged"),
		verifier: place.here.verifier(run.ID, place.lock, r.observer), workdir: workdirOf(place.tree, store),
	}
	if trial.known, err = trial.verifier.Try(ctx, trial.workdir, onto, trial.logDir, "baseline"); err != nil {
		return err
	}
	var theirs []model.Probe
	trial.tolerated, theirs = loop.Excuse(run, trial.known)
	if len(theirs) > 0 {
		trial.run.Goal.Tolerant = true
		r.observer.Note("your own edits make these fail, with or without the run's: " + words.Line(words.List(theirs, 5), 300))
	}
	if err := restoreAll(ctx, store, merged.ID); err != nil {
		return err
	}
	_, objection, err := trial.verify(ctx)
	if err == nil && objection != "" {
		err = model.Because(model.NotLanded, fmt.Errorf("nothing was touched, since run %s does not hold together with your later edits. %s\n"+
			"To bring it in all the same: tillgreen apply %[1]s --force", run.ID, objection))
	}
	return err
}

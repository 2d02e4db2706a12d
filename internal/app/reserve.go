package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/copies"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// hasCopy reports whether the copy that a run worked in is still there, and no other run has had it since.
func hasCopy(run history.Run) bool {
	_, err := os.Stat(run.Worktree)
	return err == nil && (run.Copy == "" || copies.State(run.Copy).User() == run.ID)
}

// keptCopy returns the copy that is kept for a run, so that a person can edit there, or "".
func keptCopy(run history.Run) string {
	if hasCopy(run) && (run.Copy == "" || copies.State(run.Copy).Reserved()) {
		return run.Worktree
	}
	return ""
}

// reserve keeps the copy of a --worktree run for it. The commits that it has now are no person's.
func (p *workplace) reserve(ctx context.Context) error {
	if job := p.home.Job; p.tree.Copy == "" || job.Delivery.Apply || job.Goal.Batch != "" {
		return nil
	}
	return p.tree.Copy.Reserve(copies.Tips(context.WithoutCancel(ctx), p.tree.Repo().Program()))
}

// freeIfDelivered lets go of a run's copy once all that it holds is safe elsewhere.
func freeIfDelivered(ctx context.Context, r *Records, run history.Run) {
	safe := len(run.End.Changes) == 0 || run.IsApplied() || run.End.Reason.Outcome() == model.Green && run.Delivered.Snapshot == run.End.Snapshot
	if !safe || run.Delivered.Problem != "" {
		return
	}
	if err := freeCopy(context.WithoutCancel(ctx), r.Workspace, run); err != nil {
		r.observer.Note(err.Error())
	}
}

// freeCopy lets go of the copy that is kept for a run, unless that holds work that no snapshot has. The caller holds the run's lock.
func freeCopy(ctx context.Context, own *workspace.Workspace, run history.Run) error {
	if keptCopy(run) == "" {
		return nil
	}
	state := copies.State(run.Copy)
	why, err := unsaved(ctx, own.In(run.Worktree, state).At(run.Project), run)
	switch {
	case err != nil:
		return fmt.Errorf("the worktree %s stays: %w", run.Worktree, err)
	case why != "":
		return fmt.Errorf("the worktree %s stays, since %s", run.Worktree, why)
	case state != "":
		return state.Free()
	default:
		return disk.RemoveAll(filepath.Dir(run.Worktree))
	}
}

func unsaved(ctx context.Context, w *workspace.Workspace, run history.Run) (why string, err error) {
	if w.Copy.OwnCommits(ctx, w.Main.Repo().Program(), w.Repo().Program()) {
		return "it has a commit or a stash that your repository lacks", nil
	}
	store, err := w.Snapshots().Of(ctx, run.ID)
	if err != nil {
		return "", err
	}
	defer store.Close()
	last, err := store.Load(ctx, run.End.Snapshot)
	if err != nil {
		return "", err
	}
	now, err := store.Take(ctx, "a look at the copy")
	if err != nil {
		return "", err
	}
	start, err := store.Load(ctx, run.Snapshot)
	if err != nil {
		return "", err
	}
	// The files that are too large for a snapshot are safe only once this has run.
	if err := store.KeepLarge(snapshot.Diff(start, now).Files()); err != nil {
		return "", err
	}
	project := toolchain.Open(w.Dir, nil)
	outputs := run.Outputs()
	edited := slices.Concat(
		snapshot.Diff(last, now).Files().Where(func(c snapshot.Change) bool { return !slices.Contains(outputs, c.Path) }),
		snapshot.DiffIgnored(last, now).Where(func(c snapshot.Change) bool { return c.New != nil && project.IgnoredKind(c.Path) == toolchain.Output }),
	)
	if len(edited) > 0 {
		return "it holds work that is saved nowhere else, in " + edited[0].Path, nil
	}
	return "", nil
}

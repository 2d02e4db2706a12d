package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Cleaning says which runs to delete: the named ones, or all, or those beyond the newest few that nothing waits on.
type Cleaning struct {
	Names  []string
	All    bool
	Keep   int
	DryRun bool
	// Copies deletes every copy that no run needs, and no run.
	Copies bool
}

// Clean deletes runs with their snapshots, and unused copies of the tree.
func (r *Records) Clean(ctx context.Context, how Cleaning) (cleaned view.Cleaned, err error) {
	cleaned = view.Cleaned{Deleted: []string{}, Spared: map[string]string{}, DryRun: how.DryRun, Copies: []view.Copy{}}
	if how.Copies {
		cleaned.Kept = len(r.Workspace.Runs().IDs())
	} else if cleaned, err = cleanRuns(ctx, r, how, cleaned); err != nil {
		return cleaned, err
	}
	return cleanCopies(ctx, r, how, cleaned)
}

// cleanCopies lists the copies, and removes those that are stale or, if so asked, all that are free.
func cleanCopies(ctx context.Context, r *Records, how Cleaning, cleaned view.Cleaned) (view.Cleaned, error) {
	pool, err := r.Workspace.Copies()
	if err != nil {
		return cleaned, nil //nolint:nilerr // without a place for copies there is none
	}
	for _, info := range pool.Measured() {
		listed := view.Copy{Path: info.Path, Bytes: info.Bytes, UsedAt: info.UsedAt}
		user := info.State.User()
		switch {
		case info.InUse:
			listed.Kept = "it is in use"
		case info.Reserved && (!how.DryRun || !slices.Contains(cleaned.Deleted, user)):
			listed.Kept = "it is the worktree of run " + user
		case !how.All && !how.Copies && !info.Stale():
			listed.Kept = "it keeps the next run quick; `tillgreen clean --copies` deletes it"
		case how.DryRun:
		case !vacated(ctx, r, user, info.State):
			listed.Kept = "run " + user + " needs it"
		default:
			removed, err := info.State.Remove()
			if err != nil {
				return cleaned, err
			}
			if removed {
				cleaned.Bytes += info.Bytes
			} else {
				listed.Kept = "it is in use"
			}
		}
		cleaned.Copies = append(cleaned.Copies, listed)
	}
	return cleaned, nil
}

func cleanRuns(ctx context.Context, r *Records, how Cleaning, cleaned view.Cleaned) (view.Cleaned, error) {
	named, err := findAll(r.Workspace.Runs(), how.Names)
	if err != nil {
		return cleaned, model.Because(model.BadUsage, err)
	}
	if _, err := os.Stat(r.Workspace.State); os.IsNotExist(err) {
		return cleaned, nil
	}
	lock, err := r.lock(ctx)
	if err != nil {
		return cleaned, err
	}
	defer lock.Close()
	// A copy is filled under a shared lock on this tree, so from here on no run can start.
	if busy := r.Workspace.BusyWorktree(); busy != "" {
		return cleaned, model.Because(model.Busy, fmt.Errorf("run %s is at work, and needs the snapshots; wait for it, or stop it", busy))
	}
	var keep []string
	for i, report := range r.All() {
		doomed := slices.Contains(named, report.ID)
		if len(named) == 0 && (how.All || i >= how.Keep) {
			why := onlyCopyIn(r.Workspace, report)
			if !how.All {
				why = cmp.Or(why, needed(report))
			}
			doomed = why == ""
			if !doomed {
				cleaned.Spared[report.ID] = why
			}
		}
		if doomed && !how.DryRun {
			if err := release(ctx, r, report); err != nil {
				doomed = false
				cleaned.Spared[report.ID] = err.Error()
			}
		}
		if doomed {
			cleaned.Deleted = append(cleaned.Deleted, report.ID)
		} else {
			keep = append(keep, report.ID)
		}
	}
	cleaned.Kept = len(keep)
	if how.DryRun {
		return cleaned, nil
	}
	cleaned.Bytes, err = forget(ctx, r, keep)
	return cleaned, err
}

// forget deletes all runs but these, once `stats` has their figures.
func forget(ctx context.Context, r *Records, keep []string) (freed int64, err error) {
	ledgers := r.ledgers()
	_, unsaved := ledgers.read()
	if ledgers.append(unsaved...) == nil {
		unsaved = nil
	}
	before := disk.Size(r.Workspace.State)
	err = r.Workspace.Snapshots().Forget(ctx, keep)
	freed = max(before-disk.Size(r.Workspace.State), 0)
	// A full disk must not keep anyone from cleaning, and it has room now.
	if err := ledgers.append(unsaved...); err != nil {
		r.observer.Note("`tillgreen stats` may miss the deleted runs: " + err.Error())
	}
	return freed, err
}

func findAll(runs journal.Runs, names []string) ([]string, error) {
	ids := make([]string, len(names))
	for i, name := range names {
		var err error
		if ids[i], err = runs.Find(name); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// release lets go of the copy that is kept for a run, if there is one.
func release(ctx context.Context, r *Records, report view.Report) error {
	if report.WorktreeLeft == "" {
		return nil
	}
	own, run, lock, err := r.hold(ctx, report.ID)
	if err != nil {
		return err
	}
	defer lock.Close()
	return freeCopy(ctx, own.Workspace, run)
}

// onlyCopyIn says which files of the person's nothing but a run's record has, or returns "".
func onlyCopyIn(w *workspace.Workspace, report view.Report) string {
	byName := "; `tillgreen clean " + report.ID + "` deletes it all the same"
	if _, err := os.Stat(w.Snapshots().AsideDir(report.ID)); err == nil {
		return "its set-aside folder holds the only copy of some files" + byName
	}
	inTree := report.Worktree == "" || len(report.Applied) > 0 && report.Landing.Held != report.Snapshot
	if len(report.End.Discarded) > 0 && inTree && len(report.Undone) == 0 {
		return "it holds the only copy of your version of " + words.List(report.End.Discarded, 3) + byName
	}
	return ""
}

// needed says why a run must not be deleted unasked, or returns "".
func needed(report view.Report) string {
	switch outcome := report.End.Reason.Outcome(); {
	case len(report.Spans) == 0:
		return "it cannot be read"
	case report.Lost():
		return ""
	case report.Worktree != "" && len(report.End.Changes) > 0 && report.Delivered.Snapshot != report.End.Snapshot && (len(report.Applied) == 0 || history.DueToLand(report.Run)):
		return "its result is on no branch, and has not been applied"
	case len(report.Undone) == 0 && (outcome == model.Paused || outcome == model.Interrupted):
		return "it is " + string(outcome)
	default:
		return ""
	}
}

package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/tree/copies"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Records are the runs of one tree. They need no settings, so a broken tillgreen.toml keeps nobody from an undo.
type Records struct {
	Workspace *workspace.Workspace

	env      []string
	observer events.Sink
	latest   string // looked up once, since a list of runs would ask for each
	// guest is the hosted run that the caller speaks for, and so is not kept out by.
	guest string
}

// OpenRecords finds the runs of the tree that the options name, or of which they name a copy.
func OpenRecords(ctx context.Context, o Options, observer events.Sink) (*Records, error) {
	dir, err := ProjectDir(o.Dir)
	if err != nil {
		return nil, err
	}
	w, err := workspace.Open(ctx, copies.OriginalOf(dir), o.Env)
	return &Records{Workspace: w, env: o.Env, observer: observer}, err
}

// find returns the id of the run that a name stands for. The latest of a race is its winner, and of a batch the merged tree.
func (r *Records) find(name string) (string, error) {
	id, err := r.Workspace.Runs().Find(name)
	if err != nil || name != "" {
		return id, model.Because(model.BadUsage, err)
	}
	if run, err := journal.Read(r.Workspace.Runs().Dir(id)); err == nil && (run.Lost() || run.Goal.Batch != "") {
		whole := run.Goal.Batch
		if run.Lost() {
			whole = run.Race.Winner
		}
		found, _ := r.Workspace.Runs().Find(whole) // It may have been cleaned away.
		id = cmp.Or(found, id)
	}
	return id, nil
}

// Report reads a run. One that has died is put in order first, if the tree is free.
func (r *Records) Report(ctx context.Context, name string) (view.Report, error) {
	id, err := r.find(name)
	if err != nil {
		return view.Report{}, err
	}
	run, _ := journal.Read(r.Workspace.Runs().Dir(id)) // peek reports the error.
	keys := r.Keys(run)
	report, err := r.peek(id, keys)
	if err != nil || journal.Live(report.RunDir) || !needsSettling(r, run) {
		return report, err
	}
	_, _, lock, err := r.hold(ctx, id)
	if err != nil {
		r.observer.Note(err.Error())
		return report, nil
	}
	defer lock.Close()
	return r.peek(id, keys)
}

// needsSettling is false of a run whose process has closed the journal and is still at work, as it is between its end and its landing.
func needsSettling(r *Records, run history.Run) bool {
	if run.End != nil && run.Worktree != "" && r.of(run).Workspace.Lock().Busy() {
		return false
	}
	return loop.NeedsRecovery(r.Workspace, run) || loop.LeftHomeUnfinished(r.Workspace, run)
}

// peek reads a run and changes nothing. Where it has no end, it is given one that says why.
func (r *Records) peek(id string, keys secret.Keys) (view.Report, error) {
	dir := r.Workspace.Runs().Dir(id)
	// A run that is live at either look had not died when it was read.
	live := journal.Live(dir)
	run, err := journal.ReadMasked(dir, keys)
	if err == nil && run.End == nil {
		ending := history.Death(run)
		if live || loop.Hosted(r.Workspace, run) || journal.Live(dir) {
			ending = history.Progress(run)
		}
		run.End = &history.End{Ending: ending, Changes: history.KeptChanges(run)}
	}
	if err == nil && live && run.IsBatch() {
		run.End.Ending = model.Ending{Reason: model.UnderWay, Message: "The batch is at work."}
	}
	run.ID = id
	return r.report(run), err
}

func (r *Records) report(run history.Run) view.Report {
	if r.latest == "" {
		r.latest, _ = r.find("")
	}
	report := view.Report{Run: run, RunDir: r.Workspace.Runs().Dir(run.ID), Root: r.Workspace.Home().Root, Older: r.latest != run.ID}
	if run.Worktree != "" {
		report.WorktreeLeft = keptCopy(run)
	}
	aside := r.Workspace.Home().Snapshots().AsideDir(run.ID)
	if _, err := os.Stat(aside); err == nil && run.Lands() {
		report.SetAside = aside
	}
	if run.End != nil {
		report.End = new(*run.End)
		report.End.Ending = history.EndingOf(run)
	}
	return report
}

// append adds an entry to the journal of a run that has ended. The caller holds the lock of its tree.
func (r *Records) append(run history.Run, entry history.Entry) (history.Run, error) {
	log, err := r.Workspace.Runs().Open(run.ID, r.Keys(run))
	if err != nil {
		return run, err
	}
	defer r.enter(run.ID)
	err = log.Append(entry)
	return log.Run(), errors.Join(err, log.Close())
}

// All reads every run, the newest first. One that cannot be read has the reason for its ending.
func (r *Records) All() []view.Report {
	var reports []view.Report
	latest, _ := r.find("") // Without a run there is nothing to mask.
	run, _ := journal.Read(r.Workspace.Runs().Dir(latest))
	keys := r.Keys(run)
	for _, id := range r.Workspace.Runs().IDs() {
		report, err := r.peek(id, keys)
		if err != nil {
			report.Run = history.Run{Start: history.Start{ID: id}, End: &history.End{Ending: model.EndingOf(err)}}
		}
		reports = append(reports, report)
	}
	return reports
}

// Undo takes a run back.
func (r *Records) Undo(ctx context.Context, name string, how loop.Undoing) (history.UndoResult, error) {
	if err := dismissForUndo(r, name); err != nil {
		return history.UndoResult{}, err
	}
	var result history.UndoResult
	err := r.atHome(ctx, name, func(plan loop.Plan, run history.Run) (err error) {
		if commit := run.Delivered.Commit; commit != "" && !how.Redo && !run.Apart() {
			r.observer.Note(fmt.Sprintf("the run's commit %.12s stays; undo changes only the files", commit))
		}
		result, err = loop.Undo(ctx, plan, run.ID, how)
		return err
	})
	return result, err
}

// atHome holds a run and the person's tree, for work on that tree.
func (r *Records) atHome(ctx context.Context, name string, work func(loop.Plan, history.Run) error) error {
	_, run, lock, err := r.hold(ctx, name)
	if err != nil {
		return err
	}
	defer lock.Close()
	if run.Worktree != "" {
		if lock, err = r.lock(ctx); err != nil {
			return err
		}
		defer lock.Close()
	}
	setup, err := r.setupOf(run)
	if err != nil {
		return err
	}
	defer r.enter(run.ID)
	return work(setup.plan(run.ID, lock, r.observer), run)
}

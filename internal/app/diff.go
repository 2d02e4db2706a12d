package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Diff writes what a run changed, or what the agent changed in one round, and returns the files.
func (r *Records) Diff(ctx context.Context, out io.Writer, report view.Report, round *int) ([]model.Change, error) {
	file := filepath.Join(report.RunDir, "changes.diff")
	changes := report.End.Changes
	switch {
	case round != nil && (*round < 1 || *round > report.Turns()):
		return nil, model.Because(model.BadUsage, fmt.Errorf("--round %d: run %s has %s", *round, report.ID, words.Count(report.Turns(), "round")))
	case round != nil:
		file = filepath.Join(journal.RoundDir(report.RunDir, *round), "agent.diff")
		changes = report.Rounds[*round].Changes
	case report.Planning.Waiting != nil && report.Planning.Waiting.Tests != nil:
		file = report.Planning.Waiting.Diff
		changes = nil
		for _, path := range report.Planning.Waiting.Tests.Paths {
			changes = append(changes, model.Change{Path: path})
		}
	case report.End.Snapshot == "":
		return r.diffSoFar(ctx, out, report.Run)
	}
	saved, err := os.Open(file)
	if len(changes) == 0 && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer saved.Close()
	// A value may have become known as a secret since the diff was saved.
	masked := r.Keys(report.Run).Writer(out)
	if _, err := io.Copy(masked, saved); err != nil {
		return nil, err
	}
	return changes, masked.Close()
}

// diffSoFar goes as far as the turn that is under way.
func (r *Records) diffSoFar(ctx context.Context, out io.Writer, run history.Run) ([]model.Change, error) {
	store, err := r.of(run).Workspace.At(run.Project).Snapshots().Beside(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	from, to, err := store.LoadPair(ctx, run.Trees.Origin, cmp.Or(run.Trees.Attempt, run.Trees.Opening, run.Kept().After, run.Trees.Origin))
	if err != nil {
		return nil, err
	}
	if inTurn(run) {
		store.Expect(to, nil)
		to, err = store.Take(ctx, "a look at a turn")
		// Once the turn has ended, the proof may have put other files in place.
		if now, _ := journal.Read(r.Workspace.Runs().Dir(run.ID)); !now.UpdatedAt.Equal(run.UpdatedAt) && now.ID != "" {
			return r.diffSoFar(ctx, out, now)
		}
		if err != nil {
			return nil, err
		}
	}
	outputs := run.Outputs()
	masked := r.Keys(run).Writer(out)
	changes, err := store.Patch(ctx, masked, from, to, snapshot.Diff(from, to).Files().Where(func(c snapshot.Change) bool { return !slices.Contains(outputs, c.Path) }))
	return changes, errors.Join(err, masked.Close())
}

// inTurn reports whether the files that an agent is writing are still where it works.
func inTurn(run history.Run) bool {
	return run.TurnStarted != nil && run.TurnEnded == nil && run.Pending == nil && (run.Worktree == "" || hasCopy(run))
}

// DiffOf writes a job's changes so far. In a race or a batch, a line that git passes over says whose each patch is.
func (r *Records) DiffOf(ctx context.Context, out io.Writer, job control.Job) (all []model.Change, err error) {
	for _, run := range r.RunsOf(job) {
		// A task that has ended is in the batch's own run, or will not be.
		if job.Kind == control.Batch && run.End != nil && !run.IsBatch() {
			continue
		}
		var patch strings.Builder
		changes, err := r.diffSoFar(ctx, &patch, run)
		if err != nil {
			return nil, err
		}
		if job.Kind != control.Run && len(changes) > 0 {
			fmt.Fprintf(out, "# run %s: %s\n", run.ID, words.Line(run.Goal.Task, 100))
		}
		if _, err := io.WriteString(out, patch.String()); err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}

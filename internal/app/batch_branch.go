package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/deliver"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// commit makes a round's commit on top of the batch's branch, and does not move that yet.
func (l *Landing) commit(ctx context.Context, round history.Round, task Assignment, result view.Report) (string, error) {
	tip, err := l.tip(ctx)
	if err != nil {
		return "", err
	}
	s := l.here
	keys := l.here.Keys()
	order := deliver.Order{Workspace: s.Workspace, Report: result, Keys: keys, Env: keys.Withhold(s.env)}
	if task.Text == "" {
		order.Subject = task.Title
	}
	return deliver.Merged(ctx, order, l.store, round, tip)
}

// tip is the commit that the next one goes on top of.
func (l *Landing) tip(ctx context.Context) (string, error) {
	tip, err := deliver.Tip(ctx, l.here.Workspace, l.journal.ID)
	return cmp.Or(tip, l.now.Load().commit), err
}

// publish moves the branch to the last commit on record.
func (l *Landing) publish(ctx context.Context) error {
	now := l.now.Load()
	run := l.journal.Run()
	w := l.here.Workspace
	if now.commit == cmp.Or(run.Delivered.Commit, run.Head) {
		return nil
	}
	tip, err := deliver.Tip(ctx, w, run.ID)
	if err != nil {
		return err
	}
	done := run.Delivered
	done.Snapshot = now.snapshot
	done.Round = run.Turns()
	done.Commit = now.commit
	done.Branch = history.BranchOf(run.ID)
	if _, err := w.Repo().Git(ctx, "merge-base", "--is-ancestor", cmp.Or(tip, now.commit), now.commit); err != nil {
		return model.Because(model.Environment, fmt.Errorf("the branch %s has moved; rename it, and the batch makes it again at commit %.12s", done.Branch, now.commit))
	}
	if _, err := w.Repo().Git(ctx, "update-ref", "-m", "tillgreen: land", "refs/heads/"+done.Branch, now.commit, tip); err != nil {
		return err
	}
	if run.Dirty {
		done.Notes = []string{"the checks ran on a tree with uncommitted work of a person's, of which the branch has only what its commits build on"}
	}
	return l.journal.Append(history.Entry{Delivered: &done})
}

// deliver hands the batch's own run to the delivery, which opens its journal for itself.
func (l *Landing) deliver(ctx context.Context) error {
	if err := l.markPersonsWork(ctx); err != nil {
		return err
	}
	run := l.journal.Run()
	err := l.journal.Close()
	l.journal = nil
	if err != nil {
		return err
	}
	run, err = deliverResult(ctx, l.place, run)
	if problem := run.Delivered.Problem; err == nil && problem != "" {
		return model.Because(model.Environment, errors.New("nothing is lost, but the branch was not delivered: "+problem))
	}
	return err
}

// markPersonsWork keeps the branch from being pushed unasked if it has more than the tasks' commits, such as uncommitted work that one built on.
func (l *Landing) markPersonsWork(ctx context.Context) error {
	run := l.journal.Run()
	done := run.Delivered
	if done.Commit == "" {
		return nil
	}
	listing, err := l.here.Workspace.Repo().Git(ctx, "rev-list", done.Commit, "^"+cmp.Or(done.Pushed, run.Head), "--")
	if err != nil {
		return err
	}
	done.Mixed = slices.ContainsFunc(strings.Fields(listing), func(commit string) bool {
		return !slices.ContainsFunc(run.Rounds[1:], func(round history.Round) bool { return round.Landed.Commit == commit })
	})
	if done.Mixed == run.Delivered.Mixed {
		return nil
	}
	return l.journal.Append(history.Entry{Delivered: &done})
}

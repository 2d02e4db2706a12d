// Package deliver takes a run's result beyond the tree: to a commit, a branch and a pull request.
// Each step is recorded, and whatever is left can be tried again.
package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Order is a result to deliver. Whoever gives one holds the workspace's lock.
type Order struct {
	model.Delivery

	Workspace *workspace.Workspace
	Report    view.Report
	Keys      secret.Keys
	Env       []string // without the model keys
	// Working is told what starts now.
	Working func(what string)
}

// Check refuses a delivery that cannot work, before any model is paid. It asks no remote: CheckRequest does.
func Check(ctx context.Context, w *workspace.Workspace, d model.Delivery, env []string, apart bool) error {
	head, _ := w.Repo().Head(ctx)
	var err error
	switch {
	case (apart || d.PR || d.Commit == model.CommitRounds) && head == "":
		err = errors.New("a new branch needs a git repository with a commit; make one first")
	case d.Commit == "" && !d.PR:
	case !apart && !d.PR && d.Commit == model.CommitResult && w.Repo().InOperation():
		err = errors.New("a merge, rebase or pick is under way, and --commit would become part of it; finish that first, or leave --commit out")
	default:
		err = w.Repo().CanCommit(ctx)
	}
	if _, missing := proc.LookPath("gh", env); err == nil && d.PR && missing != nil {
		err = errors.New("--pr needs GitHub's gh on PATH; install it, and run `gh auth login`")
	}
	return model.Because(model.Environment, err)
}

type delivery struct {
	Order

	run     history.Run
	journal *journal.Journal
	store   *snapshot.Store
	// done is how far it has got.
	done history.Delivered
}

// Deliver does what is left of an order, and returns the run afterwards. What stands in the way is recorded as a problem, not an error.
func Deliver(ctx context.Context, order Order) (run history.Run, err error) {
	run = order.Report.Run
	if order.Delivery == (model.Delivery{}) && run.Worktree == "" {
		return run, nil
	}
	d := &delivery{Order: order, run: run, done: run.Delivered}
	d.Env = append(git.Undirected(d.Env), "TILLGREEN_RUN_DIR="+order.Report.RunDir)
	d.done.Delivery = order.Delivery
	d.done.Problem = ""
	if d.journal, err = order.Workspace.Runs().Open(run.ID, order.Keys); err != nil {
		return run, err
	}
	defer d.journal.Close()
	if d.store, err = order.Workspace.Snapshots().Of(context.WithoutCancel(ctx), run.ID); err != nil {
		return run, err
	}
	defer d.store.Close()
	if d.due() && !d.complete() {
		if err := d.attempt(ctx); err != nil {
			return d.journal.Run(), err
		}
	}
	err = d.save()
	return d.journal.Run(), err
}

// complete reports whether an earlier try has left nothing to do.
func (d *delivery) complete() bool {
	before := d.run.Delivered
	switch {
	case len(d.run.End.Changes) == 0 && before.Commit == "" && !d.run.Apart():
		return true
	case d.PR && before.Pushed != before.Commit: // A batch commits as it goes.
		return false
	default:
		draft := d.PR && d.run.End.Reason.Outcome() == model.Paused
		return before.Delivery == d.Delivery && before.Problem == "" && before.Snapshot == d.run.End.Snapshot && before.Draft == draft
	}
}

// attempt leaves the delivery on record as under way if it is cut short: a hook may then have left the tree out of order.
func (d *delivery) attempt(ctx context.Context) error {
	unwatch, err := d.Workspace.WatchForDeath(d.run.ID)
	if err != nil {
		return err
	}
	defer unwatch()
	d.done.Underway = true
	problem := d.steps(ctx)
	if ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), d.Workspace.Private(d.run.ID).MarkDeath(true))
	}
	d.done.Underway = false
	d.done.Before = ""
	if problem != nil {
		d.done.Problem = d.Keys.Scrub(problem.Error())
	}
	return nil
}

// due reports whether this ending is one to deliver. Only a green lands on the person's branch.
func (d *delivery) due() bool {
	outcome := d.run.End.Reason.Outcome()
	if d.run.Planning.Waiting != nil {
		return false
	}
	// A pull request that is open already cannot take a result as a draft.
	if outcome == model.Paused && d.PR && d.run.Goal.Source.IsPull() {
		return false
	}
	return len(d.run.Undone) == 0 && (d.ownBranch() || !history.DueToLand(d.run)) &&
		(outcome == model.Green || outcome == model.Paused && d.ownBranch() || outcome == model.Stopped && d.Commit == model.CommitRounds)
}

// OnOwnBranch reports whether a delivery asks for a branch of the run's own.
func OnOwnBranch(d model.Delivery) bool { return d.PR || d.Commit == model.CommitRounds }

func (d *delivery) ownBranch() bool { return d.run.Apart() || OnOwnBranch(d.Delivery) }

// outsideEnv is for a git or a gh that may run the person's hooks.
func (d *delivery) outsideEnv(ctx context.Context) ([]string, error) {
	if git.HooksWanted(d.Env) {
		return d.Env, nil
	}
	return withoutHooks(ctx, d.Workspace, d.Env)
}

func (d *delivery) git(ctx context.Context, input string, args ...string) error {
	env, err := d.outsideEnv(ctx)
	if err != nil {
		return err
	}
	return d.Workspace.Repo().UserGit(ctx, env, d.Keys.Scrub(input), args...)
}

func (d *delivery) save() error {
	if reflect.DeepEqual(d.done, d.journal.Run().Delivered) {
		return nil
	}
	return d.journal.Append(history.Entry{Delivered: new(d.done)})
}

func (d *delivery) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.done.Notes, note) {
		d.done.Notes = append(slices.Clip(d.done.Notes), note)
	}
}

// steps claims the tree, commits and publishes. What a step has done is saved even if it then fails.
func (d *delivery) steps(ctx context.Context) error {
	if err := d.Workspace.Lock().Claim(d.run.ID); err != nil {
		return err
	}
	if d.run.Worktree != "" && d.Workspace.Main == nil {
		before, err := d.store.Take(ctx, "before a commit")
		if err != nil {
			return err
		}
		d.done.Before = before.ID
	}
	if err := d.save(); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{d.commit, d.publish} {
		stepErr := step(ctx)
		saveErr := d.save()
		if err := cmp.Or(stepErr, saveErr); err != nil {
			return err
		}
	}
	return nil
}

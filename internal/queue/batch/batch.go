// Package batch works through many tasks, a run for each, and lands their results on one branch. docs/guides/batch.md explains it.
package batch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/budget"
	"github.com/tillgreen/tillgreen/internal/queue/tasks"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/journal"
)

// The ways to split a job without a task file.
const (
	ByFailures = "failures"
	ByCoverage = "coverage"
)

// MaxJobs is far above what one machine can serve: each run copies the tree and runs the checks.
const MaxJobs = 64

// maxPasses ends a batch whose checks keep finding something else.
const maxPasses = 20

// Order is what the command line asks for. It has either a File or a By.
type Order struct {
	app.Options

	File, By string
	Jobs     int
	// Fresh starts a new batch, where the same order would go on with its last.
	Fresh bool
	// Optional and Tag choose among the file's tasks. Tick marks those that have landed, in the file on the batch's branch.
	Optional, Tick bool
	Tag            string
}

// Batch is an order that has been read and found workable.
type Batch struct {
	// Home is the project that the command was given in. Its settings give the budget and the notifications.
	Home *app.BatchProject
	// Board says how things stand while the batch runs.
	Board *Board

	order    Order
	listed   []Task // from the file
	passed   []tasks.PassedOver
	projects map[string]*project // by Task.Repo
	ledger   *ledger
	// resumed is set if it goes on with an earlier go.
	resumed bool
	pool    *budget.Pool
}

// Task is a job with its place in the batch.
type Task struct {
	app.Assignment

	ID    string   `json:"id"`
	Repo  string   `json:"repo,omitempty"`
	After []string `json:"after,omitempty"`

	checkpoint bool
	// entries are the ids of what it does in the task file.
	entries []string
}

// Run takes an open batch as far as it can go, as the job that ctx belongs to. An error means that no task was begun.
func (b *Batch) Run(ctx context.Context) (Report, error) {
	started := time.Now()
	if b.resumed {
		b.Board.note("", "going on with batch "+b.ledger.read().ID+", on the tree as that found it; --fresh starts over from your tree as it is now")
	}
	if err := b.clone(ctx); err != nil {
		return Report{}, err
	}
	defer b.publish(control.OwnerOf(ctx))()
	b.pool = budget.New(b.Home.Config.Brakes, b.order.Jobs*max(b.order.Race.Attempts, 1), b.ledger.read().usage())
	err := b.passes(ctx)
	report := b.conclude(ctx, cmp.Or(context.Cause(ctx), err))
	report.Notes = b.unheard(ctx)
	report.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	for _, warning := range b.Home.Announce(ctx, report.event(b.Home.Workspace.Dir, b.title())) {
		b.Board.note("", warning)
	}
	return report, nil
}

// Open takes the record, and returns the batch's id. That is the last one's of this order, if it makes sense to go on. Close must follow.
func (b *Batch) Open(ctx context.Context) (id string, err error) {
	if b.ledger, err = openLedger(b.Home, b.title()); err != nil {
		return "", err
	}
	b.resumed = b.goesOn(ctx, b.ledger.read())
	if !b.resumed {
		if err := b.ledger.append(entry{Start: &start{Format: ledgerFormat, ID: journal.NewID()}}); err != nil {
			return "", errors.Join(err, b.ledger.close())
		}
	}
	return b.ledger.read().ID, nil
}

// Close lets another process take up the batch.
func (b *Batch) Close() error { return b.ledger.close() }

func (b *Batch) goesOn(ctx context.Context, last state) bool {
	return last.ID != "" && !b.order.Fresh && !b.outdated(ctx, last)
}

// outdated reports whether a batch has been cleaned away, or has ended and was planned from a tree that has changed since.
func (b *Batch) outdated(ctx context.Context, last state) bool {
	if slices.ContainsFunc(last.Opened, func(p place) bool { return p.run().ID == "" }) {
		return true
	}
	return b.order.By != "" && last.ended() && b.Home.Differs(ctx, last.ID)
}

// passes works through the tasks. Without a file, it plans again for as long as the last plan led to progress.
func (b *Batch) passes(ctx context.Context) error {
	if b.order.File != "" {
		b.schedule(ctx, b.listed)
		return nil
	}
	again := b.ledger.read().ended()
	landing, err := b.open(ctx, b.projects[""])
	if err != nil {
		return err
	}
	b.schedule(ctx, b.ledger.read().Planned)
	for n := range maxPasses {
		now := b.ledger.read()
		// Whoever gives the order again after it has ended wants another try.
		if wanted := now.Passes == 0 || now.Progress || n == 0 && again; !wanted || b.halted(ctx) != nil {
			break
		}
		plan, err := b.replan(ctx, landing, now)
		if err != nil {
			return err
		}
		if err := b.ledger.append(entry{Pass: &pass{plan}}); err != nil {
			return err
		}
		b.schedule(ctx, b.ledger.read().Planned)
	}
	return nil
}

// schedule starts each task once those that it comes after have ended, and returns when all have.
func (b *Batch) schedule(ctx context.Context, planned []Task) {
	b.Board.list(planned, b.ledger.read().Results)
	waiting := slices.DeleteFunc(slices.Clone(planned), func(t Task) bool { return b.Board.ended(t.ID) })
	ready := func(t Task) bool {
		return !slices.ContainsFunc(t.After, func(id string) bool { return !b.Board.ended(id) })
	}
	var all sync.WaitGroup
	free := make(chan struct{}, len(waiting))
	for running := 0; len(waiting) > 0; {
		next := slices.IndexFunc(waiting, ready)
		if next < 0 || running == b.order.Jobs {
			<-free
			running--
			continue
		}
		task := waiting[next]
		waiting = slices.Delete(waiting, next, next+1)
		running++
		all.Go(func() {
			b.Board.end(task.ID, b.do(ctx, task))
			free <- struct{}{}
		})
	}
	all.Wait()
}

// halted returns why no further run should start, or nil.
func (b *Batch) halted(ctx context.Context) *model.Ending {
	if err := context.Cause(ctx); err != nil {
		return new(model.EndingOf(err))
	}
	return cmp.Or(b.pool.Exhausted(), b.Board.first(model.AgentUnavailable))
}

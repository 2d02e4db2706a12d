// Package race takes the attempts at one job to their endings side by side, and keeps one result. `run` and `batch` both work through it.
package race

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// The ways to pick among green attempts.
const (
	First    = "first"
	Smallest = "smallest"
	Vote     = "vote"
)

// MaxAttempts is far above what helps: each attempt copies the tree and runs the checks.
const MaxAttempts = 32

// Observe returns what shows one attempt, or with an empty name the race as a whole.
type Observe func(name string) (send events.Sink, stop func())

type attempt struct {
	*app.Attempt

	agent  string
	report view.Report
	change change
}

var errBeaten = model.Because(model.Signal, errors.New("another attempt won the race"))

// IDs returns a new id for each run that a job needs.
func IDs(job app.Job) []string {
	ids := make([]string, max(job.Race.Attempts, 1))
	for i := range ids {
		ids[i] = journal.NewID()
	}
	return ids
}

// Best returns the attempt that stands for all, with its result. It can be called again after a crash, and then keeps a winner that is on record.
func Best(ctx context.Context, attempts []*app.Attempt, observe Observe) (*app.Attempt, view.Report, error) {
	send, stop := observe("")
	defer stop()
	winner := attempts[0]
	if len(attempts) > 1 || winner.Setup.Race.Attempts > 0 {
		result := decided(attempts)
		if result == nil {
			winner, report, err := decide(ctx, attempts, observe, send)
			if err != nil {
				return nil, report, err
			}
			return heed(ctx, winner, report, send)
		}
		winner = attempts[slices.IndexFunc(attempts, func(a *app.Attempt) bool { return a.ID == result.Winner })]
		if _, err := record(ctx, attempts, *result, send); err != nil {
			return nil, view.Report{}, err
		}
	}
	report, err := winner.Work(ctx, send)
	if err != nil {
		return winner, report, err
	}
	return heed(ctx, winner, report, send)
}

// heed has a green attempt go on if a note has come since it ended.
func heed(ctx context.Context, winner *app.Attempt, report view.Report, send events.Sink) (_ *app.Attempt, _ view.Report, err error) {
	for err == nil && ctx.Err() == nil && report.End.Reason.Outcome() == model.Green && len(control.OwnerOf(ctx).Hints(report.Run)) > 0 {
		report, err = winner.Resume(ctx, loop.ResumeOptions{}, send)
	}
	return winner, report, err
}

func decided(attempts []*app.Attempt) *history.Race {
	for _, a := range attempts {
		// One that cannot be read has no word on it.
		if run, _ := a.Stored(); run.Race != nil {
			return run.Race
		}
	}
	return nil
}

func decide(ctx context.Context, attempts []*app.Attempt, observe Observe, send events.Sink) (*app.Attempt, view.Report, error) {
	way := cmp.Or(attempts[0].Setup.Race.Pick, First)
	ended, err := runAll(ctx, attempts, way, observe)
	if len(ended) == 0 {
		return nil, view.Report{}, err
	}
	if err != nil {
		send.Note("an attempt could not run: " + err.Error())
	}
	winner := pick(way, ended)
	// A batch goes on with all of a race that was cut short.
	if ctx.Err() != nil && !winner.green() && winner.Setup.Goal.Batch != "" {
		return winner.Attempt, winner.report, nil
	}
	result := history.Race{Pick: way, Winner: winner.ID}
	for _, a := range ended {
		result.Attempts = append(result.Attempts, a.against(winner, ended))
	}
	report, err := record(ctx, attempts, result, send)
	return winner.Attempt, report, err
}

// record tells each run that took part how the race ended, and returns the winner's report.
func record(ctx context.Context, attempts []*app.Attempt, result history.Race, send events.Sink) (winner view.Report, failure error) {
	for _, a := range attempts {
		if !slices.ContainsFunc(result.Attempts, func(told history.Attempt) bool { return told.Run == a.ID }) {
			continue
		}
		report, err := a.RecordRace(ctx, result, send)
		if a.ID == result.Winner {
			winner = report
			failure = err
		} else if err != nil {
			send.Note(err.Error())
		}
	}
	return winner, failure
}

// runAll returns the attempts that left a record, in the order in which they ended.
func runAll(ctx context.Context, attempts []*app.Attempt, way string, observe Observe) (ended []*attempt, failure error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mutex sync.Mutex
	var running sync.WaitGroup
	for i, given := range attempts {
		a := &attempt{Attempt: given, agent: "none"}
		if agents := given.Setup.Config.Agents; len(agents) > 0 {
			a.agent = agents[0]
		}
		running.Go(func() {
			send, stop := observe(fmt.Sprintf("%d %s", i+1, a.agent))
			defer stop()
			err := a.run(ctx, send)
			mutex.Lock()
			defer mutex.Unlock()
			if err == nil {
				ended = append(ended, a)
			} else if !errors.Is(err, errBeaten) {
				failure = cmp.Or(failure, err)
			}
			if err == nil && way == First && a.unbeatable() {
				cancel(errBeaten)
			}
		})
	}
	running.Wait()
	return ended, failure
}

func (a *attempt) run(ctx context.Context, send events.Sink) (err error) {
	if a.report, err = a.Work(ctx, send); err == nil && a.green() {
		a.change, err = readChange(a.report.End.Diff)
	}
	return err
}

func (a *attempt) green() bool { return a.report.End.Reason.Outcome() == model.Green }

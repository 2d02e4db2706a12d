package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// A leg takes a run as far as its next ending.
type leg func(context.Context, events.Sink) (view.Report, error)

// drive shows a run to its end.
func (a *invocation) drive(ctx context.Context, attempt *app.Attempt, first leg) error {
	ctx, err := a.openJob(ctx, attempt.Setup, attempt.ID, control.Run)
	if err != nil {
		return err
	}
	a.announce(attempt.Setup, "")
	report, err := a.show(ctx, first)
	if err != nil {
		return err
	}
	return a.conclude(ctx, attempt, report)
}

func (a *invocation) announce(setup *app.Setup, more string) {
	// With `| head`, the run goes on and is recorded. Ignoring the signal would pass that on to the checks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	setup.Banner().Print(a.stderr)
	fmt.Fprint(a.stderr, more)
}

// conclude prints a run's report, once nothing makes it go on.
func (a *invocation) conclude(ctx context.Context, attempt *app.Attempt, report view.Report) error {
	for {
		word, goOn, err := a.nextWord(ctx, attempt.Setup, report)
		if err != nil {
			return err
		}
		if !goOn {
			break
		}
		report, err = a.show(ctx, func(ctx context.Context, observer events.Sink) (view.Report, error) {
			return attempt.Resume(ctx, word, observer)
		})
		if err != nil {
			return err
		}
	}
	a.outcome = report.End.Reason.Outcome()
	a.publisher(attempt.Setup.Keys()).publishRun(report)
	return a.printResult(report.Print, report.Summary())
}

// nextWord asks about a pause, if there is a person to ask. A green goes on if a note has come while it landed.
func (a *invocation) nextWord(ctx context.Context, setup *app.Setup, report view.Report) (word loop.ResumeOptions, goOn bool, err error) {
	outcome := report.End.Reason.Outcome()
	if outcome == model.Paused && len(report.Undone) == 0 && a.attended() {
		return a.askAtPause(ctx, setup, report)
	}
	closed, err := a.job.CloseHints(func() bool { return outcome == model.Green && len(a.job.Hints(report.Run)) > 0 })
	return word, !closed, err
}

// askAtPause lets go of the job while the question waits, since the answer may come from elsewhere.
func (a *invocation) askAtPause(ctx context.Context, setup *app.Setup, report view.Report) (word loop.ResumeOptions, goOn bool, err error) {
	var text strings.Builder
	report.Print(&text)
	a.keep(text.String(), report.Summary())
	a.job.result.Exit = exitCodes[model.Paused]
	if err := a.job.End(a.job.result); err != nil {
		return word, false, err
	}
	word.Answer, word.Note, err = a.ask(ctx, setup, report)
	if err != nil || word == (loop.ResumeOptions{}) {
		return word, false, err
	}
	return word, true, a.job.Take(ctx)
}

func (a *invocation) show(ctx context.Context, work leg) (view.Report, error) {
	observer, stop := a.progress(ctx)
	defer stop()
	return work(ctx, observer)
}

package app

import (
	"context"
	"fmt"
	"os"

	"github.com/tillgreen/tillgreen/internal/integrate/notify"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func (s *Setup) notifier() *notify.Notifier { return notify.New(s.Config.Notify, s.env, s.Keys()) }

// Announce sends one event, and returns a warning for each channel that failed.
func (s *Setup) Announce(ctx context.Context, event notify.Event) []string {
	return s.notifier().Send(ctx, event)
}

// announcing sends notifications during some work on a run, and that of its ending once its result has got where it goes.
// Unless ended is set, an ending is told only if the work has recorded something.
func (a *Attempt) announcing(ctx context.Context, send events.Sink, ended bool, work func(events.Sink) (view.Report, error)) (view.Report, error) {
	observer, stop := a.Setup.notifying(ctx, send, false)
	report, err := work(func(event events.Event) {
		if recorded, ok := event.(events.Recorded); ok && recorded.Run.ID == a.ID && recorded.Entry.End != nil {
			ended = true
		}
		observer(event)
	})
	stop()
	a.Setup.records(send).enter(a.ID)
	root := a.Setup.Workspace.Home().Root
	if _, gone := os.Stat(root); gone != nil && err != nil {
		err = model.Because(model.Environment, fmt.Errorf("%s has been moved or deleted during the run; go on with `tillgreen resume` where it is now", root))
	}
	if ended && err == nil && a.group == nil {
		for _, warning := range a.Setup.Announce(ctx, notify.Ended(report.Run, report.RunDir)) {
			send.Note(warning)
		}
	}
	return report, err
}

// notifying returns an observer that also sends notifications. stop waits for them, so it is best called after the lock is released.
func (s *Setup) notifying(ctx context.Context, observer events.Sink, tellEnd bool) (_ events.Sink, stop func()) {
	notifier := s.notifier()
	// This is said at the start, while someone may still be looking.
	for _, found := range notifier.Diagnose() {
		if found.Health != model.Fine {
			observer.Note(fmt.Sprintf("%s will send nothing: %s; %s", found.Subject, found.Detail, found.Fix))
		}
	}
	if !notifier.Active() {
		return observer, func() {}
	}
	watcher := notifier.Watch(ctx, s.Workspace.Runs().Dir, tellEnd)
	// This is called only along with an event and after the last, since a sink takes one call at a time.
	warn := func() {
		for _, warning := range watcher.Warnings() {
			observer.Note(warning)
		}
	}
	both := func(event events.Event) {
		warn()
		watcher.Take(event)
		observer(event)
	}
	return both, func() {
		watcher.Stop()
		warn()
	}
}

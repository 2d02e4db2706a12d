package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/budget"
	"github.com/tillgreen/tillgreen/internal/queue/race"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/ui/terminal"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// raceFlags returns a function that checks what they were given.
func raceFlags(flags *pflag.FlagSet, asked *app.Race) func() error {
	flags.IntVar(&asked.Attempts, "race", 0, "make `N` attempts at once, spread over the agents; only the winner counts")
	flags.StringVar(&asked.Pick, "pick", race.First, "which green attempt wins: `WAY` is first, smallest or vote")
	return func() error {
		switch {
		case !flags.Changed("race") && !flags.Changed("pick"):
			return nil
		case !flags.Changed("race"):
			return errors.New("--pick chooses among the attempts of a race; add --race N")
		case asked.Attempts < 1 || asked.Attempts > race.MaxAttempts:
			return fmt.Errorf("--race must be between 1 and %d", race.MaxAttempts)
		case !slices.Contains([]string{race.First, race.Smallest, race.Vote}, asked.Pick):
			return fmt.Errorf("--pick cannot be %q; use first, smallest or vote", asked.Pick)
		case flags.Changed("confirm"):
			return errors.New("--confirm would stop every attempt after one round; leave it or --race out")
		default:
			return nil
		}
	}
}

func runRace(ctx context.Context, a *invocation, setup *app.Setup) error {
	ids := race.IDs(setup.Job)
	ctx, err := a.openJob(ctx, setup, ids[0], control.Race)
	if err != nil {
		return err
	}
	a.announce(setup, fmt.Sprintf("Race:   %d attempts, each with one of these agents; --pick %s\n", setup.Race.Attempts, setup.Race.Pick))
	lanes, stop := showLanes(ctx, a, len(ids))
	observe := func(name string) (events.Sink, func()) {
		// Between its attempts' lines, the race itself has nothing to keep saying.
		if name == "" {
			return view.Progress{Out: lanes.Lane(name)}.Show, func() {}
		}
		heartbeat := view.StartHeartbeat(lanes.Lane(name))
		return heartbeat.Show, heartbeat.Stop
	}
	group := app.Group{Pool: budget.New(setup.Config.Brakes, setup.Race.Attempts, model.Usage{})}
	winner, _, err := race.Best(ctx, group.Attempts(setup, ids...), observe)
	stop()
	if err != nil {
		return err
	}
	heartbeat := view.StartHeartbeat(a.stderr)
	winner, report, err := winner.Deliver(ctx, heartbeat.Show)
	heartbeat.Stop()
	if err != nil {
		return err
	}
	return a.conclude(ctx, winner, report)
}

// showLanes takes the lines of a race's attempts. In a terminal they scroll above a live view, which reads the keys.
func showLanes(ctx context.Context, a *invocation, attempts int) (_ *view.Lanes, stop func()) {
	if !a.animated() {
		return &view.Lanes{Out: a.stderr}, func() {}
	}
	started := time.Now()
	live := terminal.StartTable(a.terminal(), func() []view.Step {
		return []view.Step{{Tone: view.Heading, Text: fmt.Sprintf("A race of %d attempts; %s", attempts, time.Since(started).Round(time.Second))}}
	})
	a.listen(ctx, live)
	return &view.Lanes{Out: io.MultiWriter(a.log, live)}, live.Stop
}

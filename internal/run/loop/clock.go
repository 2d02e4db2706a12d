package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

var errOutOfTime = errors.New("the turn is out of time")

// A clock measures how long a run has worked and waited, against its brakes. It stands still after Ctrl-Z.
type clock struct {
	brakes config.Brakes
	// waiting is told how long a wait still lasts.
	waiting func(left time.Duration)
	// setAt is when the clock was last set, and before is how long the run had worked and waited by then.
	setAt  time.Time
	before time.Duration
	// waited adds up the waits for an agent.
	waited time.Duration
}

// set makes the clock agree with the record, so that both find the time used up at the same moment.
func (c *clock) set(at time.Time, recorded time.Duration) {
	c.setAt = at
	c.before = recorded + c.waited
}

// limitCheck ends a check with the run's time. A check that is cut short proves nothing either way, so it ends the run as an interrupt does.
func (c *clock) limitCheck(ctx context.Context) (context.Context, context.CancelFunc) {
	usedUp := model.Because(model.Budget, fmt.Errorf("the checks were stopped, as the run's time is used up: brakes.time is %s", c.brakes.Time))
	return proc.WithTimeout(ctx, time.Duration(c.brakes.Time)-c.elapsed(), usedUp)
}

// elapsed is the time that the run has worked, up to now.
func (c *clock) elapsed() time.Duration { return c.before + proc.Since(c.setAt) - c.waited }

// timeForTurn is zero if there is no limit.
func (c *clock) timeForTurn() time.Duration {
	left := max(time.Duration(c.brakes.Time)-c.elapsed(), time.Millisecond)
	own := time.Duration(c.brakes.AgentTimeout)
	if c.brakes.Time == 0 || own > 0 && own < left {
		return own
	}
	return left
}

func (c *clock) mayWait(wait time.Duration) bool {
	return wait <= time.Duration(c.brakes.MaxWait)-c.waited
}

func (c *clock) sleep(ctx context.Context, wait time.Duration) error {
	c.waited += wait
	began := time.Now()
	defer func() {
		// Time spent suspended is left out already, and must not be taken off twice.
		if proc.SuspendedSince(began) {
			c.waited -= max(wait-proc.Since(began), 0)
		}
	}()
	// The wall clock counts the time that a laptop sleeps, which a timer does not.
	for until := time.Now().Add(wait).Round(0); time.Until(until) > 0; {
		c.waiting(time.Until(until))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

// A turnTimer ends a turn that takes too long. Its zero value never does.
type turnTimer struct{ timer *proc.Timer }

func startTurnTimer(limit time.Duration, cancel context.CancelCauseFunc) *turnTimer {
	if limit == 0 {
		return &turnTimer{}
	}
	return &turnTimer{timer: proc.AfterFunc(limit, func() { cancel(errOutOfTime) })}
}

func (t *turnTimer) stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
}

func (t *turnTimer) pause() (resume func()) {
	if t.timer == nil {
		return func() {}
	}
	left := t.timer.Stop()
	return func() { t.timer.Reset(left) }
}

package proc

import (
	"context"
	"sync"
	"time"
)

// suspensions lists when this process was stopped with its commands.
// It stays locked during a stop, so that a timer which is overdue afterwards finds the stop on the list.
var suspensions struct {
	sync.Mutex

	spans []span
}

type span struct{ from, to time.Time }

// Since is time.Since without the time in which this process was suspended.
func Since(start time.Time) time.Duration {
	suspensions.Lock()
	defer suspensions.Unlock()
	passed := time.Since(start)
	for _, stop := range suspensions.spans {
		passed -= max(min(stop.to.Sub(stop.from), stop.to.Sub(start)), 0)
	}
	return passed
}

// SuspendedSince reports whether this process has been suspended after start.
func SuspendedSince(start time.Time) bool {
	suspensions.Lock()
	defer suspensions.Unlock()
	count := len(suspensions.spans)
	return count > 0 && suspensions.spans[count-1].to.After(start)
}

// Timer is a time.Timer that stands still while this process is suspended.
type Timer struct {
	mutex   sync.Mutex
	timer   *time.Timer
	start   time.Time
	limit   time.Duration
	running bool
}

// AfterFunc calls do once the limit has passed, as Since counts it.
func AfterFunc(limit time.Duration, do func()) *Timer {
	t := &Timer{start: time.Now(), limit: limit, running: true}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.timer = time.AfterFunc(limit, func() {
		if t.expire() {
			do()
		}
	})
	return t
}

// expire reports whether the time is up. If a suspension has left some, it waits again.
func (t *Timer) expire() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.running {
		return false
	}
	if left := t.limit - Since(t.start); left > 0 {
		t.timer.Reset(left)
		return false
	}
	t.running = false
	return true
}

// Stop stops the timer, and returns the time that it had left.
func (t *Timer) Stop() time.Duration {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.running = false
	t.timer.Stop()
	return t.limit - Since(t.start)
}

// Reset starts the timer anew.
func (t *Timer) Reset(limit time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.start = time.Now()
	t.limit = limit
	t.running = true
	t.timer.Reset(limit)
}

// WithTimeout returns a context that ends with cause once the limit has passed, as Since counts it.
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if limit <= 0 {
		cancel(cause)
	}
	timer := AfterFunc(limit, func() { cancel(cause) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

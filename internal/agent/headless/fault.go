package headless

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// How long a program may retry. Left alone, they go on for minutes or for ever, and the loop can wait better.
// Once the model has answered there is work under way, which is worth more patience.
const (
	patienceAtFirst = 3 * time.Second
	patienceLater   = time.Minute
)

// Retry reports that a request failed and that the program will try again, at the fault's ResetsAt if that is known.
// If that looks hopeless or is far off, it ends the program.
func (t *Turn) Retry(fault agent.Fault) {
	fault = t.refine(fault)
	t.retries++
	if t.retries == 1 {
		t.failingSince = time.Now()
	}
	t.Emit(agent.Event{Kind: agent.Notes, Text: fmt.Sprintf("attempt %d failed: %s", t.retries, fault.Message)})
	patience := patienceAtFirst
	if t.answered {
		patience = patienceLater
	}
	// One refusal of a login may be a token that needs renewing.
	lasting := fault.Kind != "" && !mayPass(fault.Kind) && t.retries > 1
	// A few requests that each take minutes to fail would use up the turn's time.
	stalled := fault.Kind == agent.Passing && proc.Since(t.lastEvent) >= patienceLater
	farOff := time.Until(fault.ResetsAt) >= patience
	if lasting || stalled || farOff || proc.Since(t.failingSince) >= patience {
		t.Abandon(fault)
	}
}

// RetryInSilence is Retry for a program that does not say how long it will wait.
// By itself it waits 2 s, and twice as long each time. Much more means a Retry-After, which it obeys for hours.
func (t *Turn) RetryInSilence(fault agent.Fault) {
	t.Retry(fault)
	t.Stirs()
	t.silence = time.AfterFunc(10*time.Second+2*time.Second<<min(t.retries, 10), func() {
		t.Locked(func() { t.Abandon(fault) })
	})
}

// Stirs notes that the program no longer waits to retry.
func (t *Turn) Stirs() {
	if t.silence != nil {
		t.silence.Stop()
	}
}

// Abandon ends the program, and the turn with this fault.
func (t *Turn) Abandon(fault agent.Fault) {
	if t.abandoned == nil && !t.over {
		fault = t.refine(fault)
		fault.Kind = cmp.Or(fault.Kind, agent.Passing)
		t.abandoned = &fault
		t.stop()
	}
}

// KindOfStatus reads an HTTP status. It is empty for one that says nothing of the service or the account.
func KindOfStatus(status int) agent.FaultKind {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return agent.NoLogin
	case status == http.StatusPaymentRequired:
		return agent.NoCredit
	case status == http.StatusNotFound:
		return agent.CannotStart
	case status == http.StatusTooManyRequests:
		return agent.UsageLimit
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return agent.Passing
	default:
		return ""
	}
}

// complete fills in what a dialect left open.
func (c cli) complete(fault agent.Fault, answered bool, exit, loginAdvice string) *agent.Fault {
	// What fails before any answer would fail in every round.
	if fault.Kind == "" && !answered {
		fault.Kind = agent.CannotStart
	}
	fault.Kind = cmp.Or(fault.Kind, agent.Crashed)
	fault.Message = c.program.Title + ": " + cmp.Or(fault.Message, exit)
	if fault.Kind == agent.NoLogin {
		fault.Message = strings.TrimSuffix(fault.Message, ".") + "; " + loginAdvice
	}
	return &fault
}

var colours = lazy.Compile("\x1b\\[[0-9;]*m")

func describeExit(code int, stderr string) string {
	return strings.TrimSuffix(fmt.Sprintf("it exited with code %d before its result: %s", code, colours.ReplaceAllString(stderr, "")), ": ")
}

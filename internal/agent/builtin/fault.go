package builtin

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
)

var errRedirect = errors.New("a redirect is not followed, as it would carry the key along; correct the base URL")

// HTTPClient returns a client that stays with the server that it is aimed at.
func HTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect }}
}

// NoReply turns the error of a request that got no whole answer into one that Model allows.
func (e Endpoint) NoReply(err error) error {
	if errors.Is(err, errRedirect) {
		return agent.Faultf(agent.CannotStart, "%v", err)
	}
	return agent.Faultf(agent.Passing, "no reply from %s: %v", e.Host(), err)
}

// BrokeOff is the fault of a stream that ended before its stop reason.
func (e Endpoint) BrokeOff() error {
	return agent.Faultf(agent.Passing, "the reply from %s broke off", e.Host())
}

// Refusal is an error as a server states it.
type Refusal struct {
	Status int
	// Code is the error's type or code, or both.
	Code, Text string
	Header     http.Header
	// URLHint says how a base URL of this protocol ends.
	URLHint string
}

func (r Refusal) says(phrases ...string) bool {
	all := strings.ToLower(r.Code + " " + r.Text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(all, phrase) })
}

// Refused turns a server's error into one that Model allows. Servers agree on few codes, so their words count too.
func (e Endpoint) Refused(r Refusal) error {
	fault := agent.Faultf(agent.CannotStart, "%s answered HTTP %d: %.500s", e.Host(), r.Status, cmp.Or(r.Text, http.StatusText(r.Status)))
	fault.ResetsAt = retryTime(r.Header.Get("Retry-After"))
	switch status := r.Status; {
	case status == http.StatusPaymentRequired, r.says("billing_error", "insufficient_quota", "credit balance"):
		fault.Kind = agent.NoCredit
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fault.Kind, fault.Message = agent.NoLogin, fault.Message+"; "+e.advice()
	case status == http.StatusTooManyRequests, r.says("rate_limit_exceeded"):
		fault.Kind = agent.UsageLimit
	case status == http.StatusRequestEntityTooLarge, r.says("context_length", "context length", "context size"),
		status == http.StatusBadRequest && r.says("too long"):
		return ErrTooLong
	// In turn: Ollama, llama.cpp, vLLM, OpenRouter.
	case r.says("does not support tools", "requires --jinja", "--enable-auto-tool-choice", "that support tool use"):
		return ErrNoTools
	// An error in the middle of a stream comes after the status 200.
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusOK:
		fault.Kind = agent.Passing
	case status == http.StatusNotFound:
		fault.Message += "; check the model's name, and that the base URL " + r.URLHint
	}
	return fault
}

// retryTime reads seconds or a date. Anything else gives the zero time.
func retryTime(header string) time.Time {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		const year = 365 * 24 * 60 * 60 // keeps the product from overflowing
		return time.Now().Add(time.Duration(min(seconds, year) * float64(time.Second)))
	}
	date, _ := http.ParseTime(header)
	return date
}

package headless

import (
	"cmp"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Wordings tell a fault by the program's own error message, where it gives no code. The first that matches decides.
type Wordings []Wording

// Wording is how a program words one kind of fault.
type Wording struct {
	kind    agent.FaultKind
	pattern *lazy.Regexp
}

// Worded makes a Wording from a regular expression, in which case does not matter.
func Worded(kind agent.FaultKind, pattern string) Wording {
	return Wording{kind, lazy.Compile("(?i)" + pattern)}
}

// Kind is empty if nothing matches.
func (ws Wordings) Kind(message string) agent.FaultKind {
	for _, w := range ws {
		if w.pattern.MatchString(message) {
			return w.kind
		}
	}
	return ""
}

// hopeless are what no wait mends, though services send it with 429 or 5xx, and programs retry it.
var hopeless = Wordings{
	Worded(agent.CannotStart, `self[- ]signed cert|certificate (has expired|is not yet valid|verif)|invalid peer certificate`),
	Worded(agent.CannotStart, `unable to (verify the first|get (local )?issuer) cert|\bCERT_[A-Z_]+\b|ERR_TLS_CERT|certificate's altnames`),
	Worded(agent.NoCredit, `insufficient[ _](balance|credits|quota)|credit balance is too low|\blimit: 0(,|\s|\\n|"|$)`),
	// Google begins its limit for a minute with the same words.
	Worded(agent.NoCredit, `exceeded your current quota.*openai\.com`),
	// A fresh conversation is smaller, so after an answer the next round may well work.
	Worded(agent.Crashed, `request too large|tokens must be reduced`),
}

// unreached is how the programs say that no server answered.
var unreached = lazy.Compile(`(?i)ECONNREFUSED|ENOTFOUND|connection refused|could not connect to|` +
	`(unable to|cannot) connect|cannot be reached|fetch failed|waiting for network|error sending request`)

// refine corrects a fault by what the service itself said in it.
func (t *Turn) refine(fault agent.Fault) agent.Fault {
	if fault.Kind == "" || mayPass(fault.Kind) {
		kind := hopeless.Kind(fault.Message)
		if kind == agent.Crashed && !t.answered || agent.SaysUnknownModel(fault.Message) {
			kind = agent.CannotStart
		}
		fault.Kind = cmp.Or(kind, fault.Kind)
	}
	fault.Unreached = !t.answered && unreached.MatchString(fault.Message)
	wait := agent.StatedWait(fault.Message)
	if fault.ResetsAt.IsZero() && wait > 0 {
		fault.ResetsAt = time.Now().Add(wait)
	}
	return fault
}

func mayPass(kind agent.FaultKind) bool { return kind == agent.Passing || kind == agent.UsageLimit }

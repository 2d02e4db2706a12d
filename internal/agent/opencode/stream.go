package opencode

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// event is one line of --format json, with the fields of all types that we read. None marks the start or the end.
type event struct {
	Type, SessionID string
	Part            part
	Error           struct {
		Name string
		Data struct {
			Message     string
			StatusCode  int
			IsRetryable bool
		}
	}
}

type part struct {
	Text, Tool, CallID, Reason string
	State                      struct {
		Status, Error string
		Input         struct{ Command, Pattern, FilePath, Path, PatchText, Tool, Error string }
	}
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int
		Cache                    struct{ Read, Write int }
	}
}

var toolKinds = map[string]agent.EventKind{
	"bash": agent.Runs, "edit": agent.Edits, "write": agent.Edits, "apply_patch": agent.Edits,
	"read": agent.Reads, "grep": agent.Reads, "glob": agent.Reads, "list": agent.Reads,
}

var (
	refusal     = lazy.Compile(`^The user (rejected permission|has specified a rule)`)
	patchedFile = lazy.Compile(`(?m)^\*\*\* \w+ File: (.*)`)
	failedCall  = lazy.Compile(`level=ERROR .*message="stream error" .*small=false .*?\berror\S*=(".*"|\S+)`)
	wordings    = headless.Wordings{
		// Google words its limit for a minute as others word an empty account.
		headless.Worded(agent.UsageLimit, `exceeded your current quota.*(retry in|/rate-limits)`),
		headless.Worded(agent.NoCredit, `credit balance|insufficient[ _](balance|credits|quota)|exceeded your current quota`),
		headless.Worded(agent.UsageLimit, `\b429\b|too many requests|(rate|usage)[ _]?limit|limit (reached|exceeded)`),
		headless.Worded(agent.NoLogin, `API key (is missing|not valid)`),
		headless.Worded(agent.Passing, `overloaded|server_error|timed out|timeout|ECONN|socket connection was closed`),
	}
)

type stream struct {
	turn    *headless.Turn
	reason  string // why the last step ended
	called  bool   // it called a tool
	failure *agent.Fault
	cutOff  int // steps in a row whose answer broke off
}

func (s *stream) Event(line []byte) {
	var e event
	_ = json.Unmarshal(line, &e)
	s.turn.ID = cmp.Or(e.SessionID, s.turn.ID)
	switch e.Type {
	case "step_start":
		// It can go on after an error too, as when it has compacted a context that was too long.
		s.reason = ""
		s.called = false
		s.failure = nil
		s.turn.Stirs()
		s.turn.GoesOn()
	case "text":
		s.turn.Say(e.Part.Text)
	case "tool_use":
		s.called = true
		s.tool(e.Part)
	case "step_finish":
		s.turn.Answered()
		s.reason = e.Part.Reason
		s.turn.Usage = s.turn.Usage.Plus(usageOf(e.Part))
		s.countCutOff()
		if s.finished() {
			s.turn.Ended()
		}
	case "error":
		s.turn.Stirs()
		data := e.Error.Data
		kind := cmp.Or(wordings.Kind(data.Message), headless.KindOfStatus(data.StatusCode))
		if kind == "" && data.IsRetryable {
			kind = agent.Passing
		}
		if e.Error.Name == "ProviderAuthError" {
			kind = agent.NoLogin
		}
		// A second error only says that there was a first.
		s.failure = cmp.Or(s.failure, &agent.Fault{Kind: kind, Message: cmp.Or(data.Message, e.Error.Name)})
	}
}

// countCutOff ends the CLI if answers keep breaking off. It would ask again at once, and for ever.
func (s *stream) countCutOff() {
	const most = 3
	if s.reason != "unknown" || s.called {
		s.cutOff = 0
		return
	}
	s.cutOff++
	if s.cutOff == most {
		s.turn.Abandon(agent.Fault{Kind: agent.Passing, Message: "the model's answers keep breaking off"})
	}
}

// finished stands in for a final event. Some providers say "stop" after a tool call too, and then the CLI goes on.
func (s *stream) finished() bool { return s.reason == "stop" && !s.called }

// tool gets a call only once it is over.
func (s *stream) tool(p part) {
	given := p.State.Input
	if p.Tool == "invalid" {
		kind := toolKinds[given.Tool]
		// A tool that is denied outright is not offered, and so is unknown.
		offered := !strings.Contains(given.Error, "unavailable tool")
		s.turn.Use(p.CallID, given.Tool, agent.Notes, "").Refused = !offered && (kind == agent.Edits || kind == agent.Runs)
		return
	}
	if file := patchedFile.FindStringSubmatch(given.PatchText); file != nil {
		given.FilePath = file[1]
	}
	call := s.turn.Use(p.CallID, p.Tool, toolKinds[p.Tool], cmp.Or(given.Command, given.Pattern, given.FilePath, given.Path))
	call.Refused = refusal.MatchString(p.State.Error)
}

func usageOf(p part) model.Usage {
	tokens := p.Tokens
	usage := model.Usage{InputTokens: tokens.Input + tokens.Cache.Read + tokens.Cache.Write, OutputTokens: tokens.Output + tokens.Reasoning}
	// Zero stands for a price that the CLI does not know.
	if p.Cost > 0 {
		usage.CostUSD = &p.Cost
	}
	return usage
}

func (s *stream) Remark(line string) {
	if s.failure == nil {
		ReadLog(s.turn, line)
	}
}

// ReadLog finds the failed requests in the log, which gives their message but not their status.
func ReadLog(turn *headless.Turn, line string) {
	found := failedCall.FindStringSubmatch(line)
	if found == nil {
		return
	}
	message := found[1]
	if quoted, err := strconv.QuotedPrefix(message); err == nil {
		message, _ = strconv.Unquote(quoted)
	}
	turn.RetryInSilence(agent.Fault{Kind: wordings.Kind(message), Message: strings.TrimPrefix(message, "AI_APICallError: ")})
}

func (s *stream) Verdict(exitCode int, _ string) *agent.Fault {
	switch {
	case s.failure != nil:
		return s.failure
	case s.finished():
		return nil
	case exitCode != 0 || s.reason == "":
		return &agent.Fault{}
	case s.reason == "length" || s.reason == "content-filter" || s.reason == "error":
		return agent.Faultf(agent.Crashed, "the model's answer was cut off (%s)", s.reason)
	default:
		return nil
	}
}

package acp

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// mostAnswers is how many messages in a row, with no tool between them, show that the answers break off.
const mostAnswers = 5

const brokenAnswers = "the model's answers keep breaking off"

var (
	notice = lazy.Compile(`^\s*(Info|Warning|Error): \S`)
	// retryNotice is Gemini CLI's, which sends it as a thought.
	retryNotice = lazy.Compile(`(?s)^\[Retry \d+/\d+\] (.*)\. Retrying in `)
	// deniedByItself finds a program's word for what its own rules refuse.
	deniedByItself = lazy.Compile(`"(Permission to run this tool was denied|Path not in workspace)`)
)

// updates follows what the program reports during a prompt. The turn's lock guards it.
type updates struct {
	program program
	turn    *headless.Turn
	// session is set during a prompt. What comes at other times is the replay of an old conversation.
	session string

	prose     strings.Builder
	messageID string
	answers   int
	// retried is set once an answer has broken off.
	retried bool
	// lastError is a notice that nothing has followed yet.
	lastError string

	calls map[string]*toolCall
	order []*toolCall
	// refusals gives the reasons for those that the model has not got over, as it has once it has used a tool and then spoken.
	refusals      []string
	wentOn, spoke bool
}

func newUpdates(p program, turn *headless.Turn) *updates {
	return &updates{program: p, turn: turn, calls: map[string]*toolCall{}}
}

func (u *updates) begin(session string) { u.session = session }

// end closes a prompt, and returns the error that it ended on, if any.
func (u *updates) end() (lastError string) {
	lastError = strings.TrimPrefix(strings.TrimSpace(u.lastError), "Error: ")
	u.lastError = ""
	u.session = ""
	u.say()
	for _, call := range u.order {
		u.report(call)
	}
	u.order = nil
	clear(u.calls)
	return lastError
}

func (u *updates) take(params gjson.Result) {
	if u.session == "" {
		return
	}
	update := params.Get("update")
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		// A subagent has a session of its own, and its words are not the turn's.
		if params.Get("sessionId").Str == u.session {
			u.startOver(update.Get("_meta.reset").Bool())
			u.hear(update.Get("messageId").Str, update.Get("content.text").Str)
		}
	case "agent_thought_chunk":
		u.turn.Stirs()
		if found := retryNotice.FindStringSubmatch(update.Get("content.text").Str); found != nil {
			u.turn.Retry(agent.Fault{Kind: kindOf(found[1], 0), Message: found[1]})
		}
	case "tool_call", "tool_call_update":
		u.follow(update)
	}
}

// startOver drops an answer that broke off, if the program says that this is another try.
func (u *updates) startOver(again bool) {
	if again {
		u.prose.Reset()
		u.retried = true
	}
}

func (u *updates) hear(messageID, text string) {
	if messageID != u.messageID {
		u.say()
		u.messageID = messageID
		u.answers++
	}
	if u.program.asksAgain && u.answers > mostAnswers {
		u.turn.Abandon(agent.Fault{Kind: agent.Passing, Message: brokenAnswers})
	}
	// More follows, so that was the model's own word.
	u.prose.WriteString(u.lastError)
	u.lastError = ""
	found := notice.FindStringSubmatch(text)
	switch {
	case !u.program.notices || found == nil:
		u.turn.Answered()
		u.prose.WriteString(text)
	case found[1] == "Error":
		u.lastError = text
	case strings.Contains(text, "Retrying"):
		u.prose.Reset()
		u.turn.Emit(agent.Event{Kind: agent.Notes, Text: strings.TrimSpace(text)})
	}
}

// say reports the prose that has gathered.
func (u *updates) say() {
	if text := strings.TrimSpace(u.prose.String()); text != "" {
		u.turn.Say(text)
		u.spoke = true
		if u.wentOn {
			u.refusals = nil
		}
	}
	u.prose.Reset()
}

// find adds an update to what is known of its call.
func (u *updates) find(update gjson.Result) *toolCall {
	id := update.Get("toolCallId").Str
	call := u.calls[id]
	if call == nil {
		u.lastError = ""
		u.say()
		u.turn.Answered()
		u.answers = 0
		call = &toolCall{id: id}
		u.calls[id] = call
		u.order = append(u.order, call)
	}
	call.add(update)
	return call
}

func (u *updates) follow(update gjson.Result) {
	call := u.find(update)
	switch update.Get("status").Str {
	case "in_progress":
		// Some programs say so before they ask, and before they know the tool's input.
		if call.subject() != "" {
			call.started = true
			u.report(call)
		}
	case "completed":
		call.started = true
		u.report(call)
		u.wentOn = u.wentOn || !call.refused
	case "failed":
		call.refused = call.refused || deniedByItself.MatchString(update.Get("[rawOutput.message,content.0.content.text]").Raw)
		u.report(call)
	}
}

// report tells the turn of a call once, and keeps its outcome up to date.
func (u *updates) report(call *toolCall) {
	if call.reported == nil {
		call.reported = u.turn.Use(call.id, call.name(), call.eventKind(), call.subject())
	}
	call.reported.Refused = call.refused
	call.reported.Invalid = !call.started
}

// takeLastRefusals returns the reasons for the refusals that the prompt ended on, unless the model has had its say.
func (u *updates) takeLastRefusals() []string {
	reasons := u.refusals
	u.refusals = nil
	_, givesUp := agent.Blocked(u.turn.Message)
	if u.spoke && (u.turn.ReadOnly || givesUp) {
		return nil
	}
	return reasons
}

package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
)

const (
	// maxUnusable is how many replies in a row that cannot be used end a turn.
	maxUnusable = 3
	// bytesPerToken is on the low side for code, so that an estimate of tokens is on the high side.
	bytesPerToken = 3
)

// turn is the state that both ways of working share.
type turn struct {
	model        Model
	request      agent.Request
	tools        *toolbox
	conversation Conversation
	mustNotEdit  bool     // the server has refused a conversation with hidden output
	actions      []string // every call so far, a line each
	unusable     int
	reply        agent.Reply
}

// ask gets the next answer. It repeats the request after a fault that may pass, for as long as the loop will wait.
func (t *turn) ask(ctx context.Context) (Answer, error) {
	for tries := 1; ; tries++ {
		// A reply that broke off was paid for too.
		if left := t.request.Left.Tokens; left > 0 && t.reply.Usage.Tokens() >= left {
			return Answer{}, agent.Faultf(agent.Crashed, "the turn was stopped, as it used the last %d tokens of the budget", left)
		}
		answer, err := t.model.Answer(ctx, t.conversation)
		t.reply.Usage = t.reply.Usage.Plus(answer.Usage)
		if err == nil {
			answer.Text = strings.TrimSpace(answer.Text)
			t.transcribe("answer", answer)
		}
		fault, ok := errors.AsType[*agent.Fault](err)
		if !ok || ctx.Err() != nil {
			return answer, err
		}
		t.transcribe("fault", fault)
		if !passes(fault) {
			return answer, fault
		}
		t.note("attempt %d failed: %s", tries, fault.Message)
		if !t.request.Wait(ctx, fault, tries) {
			return answer, fault
		}
	}
}

// say passes on the model's prose. The last of it is the final message.
func (t *turn) say(text string) {
	if text != "" {
		t.reply.Message = text
		t.request.Emit(agent.Event{Kind: agent.Says, Text: text})
	}
}

func (t *turn) note(format string, args ...any) {
	t.request.Emit(agent.Event{Kind: agent.Notes, Text: fmt.Sprintf(format, args...)})
}

// transcribe writes a line of the transcript.
func (t *turn) transcribe(kind string, value any) {
	line, _ := json.Marshal(Object{kind: value})
	_, _ = t.request.Transcript.Write(append(line, '\n'))
}

func declined() error { return agent.Faultf(agent.Crashed, "the model declined to answer") }

func promptTooLong(cause error) error {
	return agent.Faultf(agent.CannotStart, "%v; shorten the task, or lower checking.feedback_bytes", cause)
}

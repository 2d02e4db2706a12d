package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/model"
)

const (
	// cancelTime is how long a program may take to end a prompt in good order.
	cancelTime = 2 * time.Second
	// mostFollowUps bounds the prompts that follow a refusal, in one turn.
	mostFollowUps = 10
)

// A session is one start of a program. run asks, and the methods of headless.Dialect take what the program sends.
type session struct {
	program program
	turn    *headless.Turn
	updates *updates

	// The library reads replies and requests from this pipe.
	fromProgram *io.PipeReader
	toLibrary   *io.PipeWriter
	connection  *sdk.Connection

	id       sdk.SessionId
	finished bool
	failure  *agent.Fault
	// logged is what the program's log says of a failure, which is more than its reply does.
	logged agent.FaultKind
}

func newSession(p program, turn *headless.Turn) *session {
	s := &session{program: p, turn: turn, updates: newUpdates(p, turn)}
	s.fromProgram, s.toLibrary = io.Pipe()
	return s
}

// Event reads updates at once. The library would queue them, and give up on a program that sends a thousand in a burst.
func (s *session) Event(line []byte) {
	message := gjson.ParseBytes(line)
	if message.Get("method").Str == sdk.ClientMethodSessionUpdate {
		s.updates.take(message.Get("params"))
		return
	}
	// The write fails only once the session is over.
	_, _ = fmt.Fprintf(s.toLibrary, "%s\n", line)
}

func (s *session) Remark(line string) {
	s.logged = cmp.Or(s.logged, s.program.inLog.Kind(line))
	if s.program.readLog != nil {
		s.program.readLog(s.turn, line)
	}
}

func (s *session) Verdict(int, string) *agent.Fault {
	if s.finished {
		return nil
	}
	fault := cmp.Or(s.failure, &agent.Fault{})
	fault.Kind = cmp.Or(s.logged, fault.Kind)
	return fault
}

// run takes the turn from the greeting to the last reply.
func (s *session) run(ctx context.Context, stdin io.Writer, exited <-chan struct{}) {
	s.connection = sdk.NewConnection(s.answer, stdin, s.fromProgram)
	s.connection.SetLogger(slog.New(slog.DiscardHandler))
	defer s.fromProgram.Close()
	go func() {
		select {
		case <-exited:
			_ = s.toLibrary.Close()
		case <-s.connection.Done():
			// Nothing reads the pipe any longer, so Event must not wait for that.
			_ = s.fromProgram.Close()
		}
	}()
	err := s.open(ctx)
	if err == nil {
		err = s.work(ctx)
	}
	s.turn.Locked(func() {
		s.updates.end()
		s.finished = err == nil
		s.failure = faultOf(err)
	})
}

// work sends the prompt. Some programs end their turn at a refusal, and none tells the model why, so a prompt follows that does.
func (s *session) work(ctx context.Context) error {
	text := s.turn.Prompt
	// The protocol takes a prompt that starts with a slash for a command.
	if strings.HasPrefix(strings.TrimSpace(text), "/") {
		text = "The request follows.\n\n" + text
	}
	for range mostFollowUps + 1 {
		if err := s.prompt(ctx, text); err != nil {
			return err
		}
		var reasons []string
		s.turn.Locked(func() { reasons = s.updates.takeLastRefusals() })
		if len(reasons) == 0 {
			break
		}
		text = "tillgreen refused this, and no person is there to ask:\n- " + strings.Join(reasons, "\n- ") +
			"\nGo on with the work without it. If you have finished, give your final message again."
	}
	return nil
}

func (s *session) prompt(ctx context.Context, text string) error {
	s.turn.Locked(func() { s.updates.begin(string(s.id)) })
	waiting, stopWaiting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWaiting()
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelTime, stopWaiting)
		_ = s.connection.SendNotification(waiting, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id})
	})()
	request := sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
	reply, err := sdk.SendRequest[sdk.PromptResponse](s.connection, waiting, sdk.AgentMethodSessionPrompt, request)
	var notice string
	var brokenOff bool
	s.turn.Locked(func() {
		notice = s.updates.end()
		s.count(reply.Usage)
		// Only a whole answer is counted, so no try has come to its end.
		brokenOff = s.updates.retried && reply.Usage != nil && reply.Usage.TotalTokens == 0
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case brokenOff:
		return agent.Faultf(agent.Passing, "%s", brokenAnswers)
	case notice != "":
		return &agent.Fault{Kind: kindOf(notice, 0), Message: notice}
	case reply.StopReason == sdk.StopReasonEndTurn || s.endedAtRefusal(reply.StopReason):
		return nil
	default:
		return agent.Faultf(agent.Crashed, "its turn ended early (%s)", reply.StopReason)
	}
}

func (s *session) endedAtRefusal(reason sdk.StopReason) (ended bool) {
	s.turn.Locked(func() { ended = reason == sdk.StopReasonCancelled && len(s.updates.refusals) > 0 })
	return ended
}

// count takes a reply's usage for that of its prompt. Where it is a total after all, a brake comes early and never late.
func (s *session) count(usage *sdk.Usage) {
	if usage == nil {
		return
	}
	output := usage.OutputTokens
	// Some count thoughts within the output and some beside it, and likewise the cache and the input. The total tells.
	if thoughts := usage.ThoughtTokens; thoughts != nil && usage.TotalTokens >= usage.InputTokens+output+*thoughts {
		output += *thoughts
	}
	counted := model.Usage{InputTokens: int(max(usage.InputTokens, usage.TotalTokens-output)), OutputTokens: int(output)}
	if !s.program.runningTotal {
		counted = s.turn.Usage.Plus(counted)
	}
	s.turn.Usage = counted
}

// faultOf returns nil for an error that only says that the program is gone: its exit code and stderr say more.
func faultOf(err error) *agent.Fault {
	if fault, ok := errors.AsType[*agent.Fault](err); ok {
		return fault
	}
	if refused, ok := errors.AsType[*sdk.RequestError](err); ok {
		return faultOfReply(refused)
	}
	return nil
}

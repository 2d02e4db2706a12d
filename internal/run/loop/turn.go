package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// An agentTurn is an agent's work in one round or consultation, with the faults that it meets.
type agentTurn struct {
	session *session
	builder Builder
	outage  *outage
}

func newAgentTurn(s *session, builder Builder, replaceable bool) agentTurn {
	return agentTurn{session: s, builder: builder, outage: newOutage(s.run(), builder.Name, replaceable)}
}

// work has the agent work until there is something to judge. An ending means that it cannot work.
// After a fault that passes, the same round goes on.
func (t agentTurn) work(ctx context.Context) (model.Turn, *model.Ending, error) {
	s := t.session
	if ended := s.run().TurnEnded; ended != nil {
		return ended.Turn, nil, nil
	}
	err := s.opening.start(ctx, t.builder.Name)
	for retry := false; err == nil; retry = true {
		turn, fault, askErr := t.ask(ctx, retry)
		skipped := history.SkippedTurn{
			Round: s.opening.round, Agent: turn.Agent, Why: turn.Why, Usage: turn.Usage, Seconds: proc.Since(s.opening.at).Seconds(),
		}
		if askErr != nil {
			skipped.Why = "the turn was cut short"
			return turn, nil, errors.Join(askErr, s.record(history.Entry{SkippedTurn: &skipped}))
		}
		if fault == nil || fault.Kind == agent.Crashed {
			return turn, nil, nil
		}
		tree, saveErr := s.opening.close(ctx)
		if saveErr != nil {
			return turn, nil, saveErr
		}
		skipped.Unfinished = len(s.workdir.Changes(s.opening.tree, tree)) > 0
		wait, ending := t.outage.waitFor(fault, skipped, s.run(), &s.clock)
		// What was done in a turn that cannot go on is judged as it is after a crash.
		breach := slices.ContainsFunc(turn.Commands, func(command string) bool { return s.plan.Rules.Breach(command) != nil })
		if breach || skipped.Unfinished && ending != nil {
			return turn, nil, nil
		}
		if err := s.record(history.Entry{SkippedTurn: &skipped}); err != nil || ending != nil {
			return turn, ending, err
		}
		err = t.waitAndRestart(ctx, wait, skipped.Unfinished)
	}
	return model.Turn{}, nil, err
}

// waitAndRestart opens the same round again. Unless it holds unfinished work, what changed during the wait is the person's.
func (t agentTurn) waitAndRestart(ctx context.Context, wait time.Duration, unfinished bool) error {
	s := t.session
	if err := s.private.Mark(waiting, !unfinished); err != nil {
		return err
	}
	if err := s.clock.sleep(ctx, wait); err != nil {
		return err
	}
	if err := takeHints(s); err != nil {
		return err
	}
	if unfinished {
		return s.opening.start(ctx, t.builder.Name)
	}
	started := history.TurnStarted{Agent: t.builder.Name, Left: s.store.Latest().ID}
	tree, err := s.store.Take(ctx, "after a wait")
	if err != nil {
		return err
	}
	if tree.ID == started.Left {
		started.Left = ""
	}
	return s.opening.startAt(ctx, started, tree, s.ignored.watch(tree))
}

// waitInTurn returns agent.Request's Wait. The turn's timer stands still meanwhile.
func (t agentTurn) waitInTurn(timer *turnTimer) func(context.Context, *agent.Fault, int) bool {
	s := t.session
	return func(ctx context.Context, fault *agent.Fault, tries int) bool {
		t.outage.tries = tries
		wait := t.outage.pause(fault)
		// For a long wait the turn ends, so that what a person does meanwhile is not taken for the agent's.
		if wait == 0 || wait > shortWait || !s.clock.mayWait(wait) {
			t.outage.tries-- // waitFor counts this fault.
			return false
		}
		resume := timer.pause()
		defer resume()
		s.opening.at = s.opening.at.Add(wait)
		return s.clock.sleep(ctx, wait) == nil
	}
}

// ask gives the agent its prompt, and reads how the turn ended.
func (t agentTurn) ask(ctx context.Context, retry bool) (model.Turn, *agent.Fault, error) {
	request, closeTranscript, err := t.request(ctx)
	if err != nil {
		return model.Turn{Agent: t.builder.Name}, nil, err
	}
	// A skipped turn has moved the conversation's totals, which would then be counted twice.
	if !retry {
		if err := t.goOn(ctx, &request); err != nil {
			return model.Turn{Agent: t.builder.Name}, nil, errors.Join(err, closeTranscript())
		}
	}
	turn, fault, err := t.converse(ctx, request)
	return turn, fault, errors.Join(err, closeTranscript())
}

func (t agentTurn) converse(ctx context.Context, request agent.Request) (model.Turn, *agent.Fault, error) {
	s := t.session
	turn := model.Turn{Agent: t.builder.Name, End: model.TurnFinished}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := s.clock.timeForTurn()
	timer := startTurnTimer(limit, cancel)
	defer timer.stop()
	request.Wait = t.waitInTurn(timer)
	request.Emit = t.notingReads(request.Emit, &turn)
	reply, err := t.turn(ctx, request)
	s.plan.Keys.Refresh()
	scrub := s.plan.Keys.Scrub
	turn.Message = s.plan.forRecord(reply.Message)
	turn.Usage = reply.Usage
	turn.Conversation = reply.Conversation
	for _, command := range reply.Commands {
		turn.Commands = append(turn.Commands, scrub(command))
	}
	for _, refused := range reply.Refused {
		turn.Refused = append(turn.Refused, scrub(refused))
	}
	turn.Left = agent.WorkLeft(turn.Message)
	fault, faulted := errors.AsType[*agent.Fault](err)
	switch why, blocked := agent.Blocked(turn.Message); {
	case errors.Is(err, errOutOfTime):
		turn.End = model.TurnTimedOut
		turn.Why = fmt.Sprintf("it was stopped after %s", config.Duration(limit.Round(time.Millisecond)))
		err = nil
	case blocked && (err == nil || faulted && fault.Kind == agent.Crashed):
		turn.End = model.TurnGaveUp
		turn.Why = why
		err = nil
	case faulted:
		turn.End = model.TurnCrashed
		turn.Why = scrub(fault.Message)
		err = nil
	}
	return turn, fault, err
}

// maxRead bounds the files on record for one turn.
const maxRead = 30

// notingReads adds to a turn the project's files that it reads, for the notes that a fresh context gets.
func (t agentTurn) notingReads(emit func(agent.Event), turn *model.Turn) func(agent.Event) {
	return func(event agent.Event) {
		if event.Kind == agent.Reads && len(turn.Read) < maxRead && !slices.Contains(turn.Read, event.Text) {
			if entry, _ := t.session.store.Latest().Entry(event.Text); entry.Saved() && !entry.Ignored {
				turn.Read = append(turn.Read, event.Text)
			}
		}
		emit(event)
	}
}

func (t agentTurn) turn(ctx context.Context, request agent.Request) (agent.Reply, error) {
	copied := t.session.plan.Copy
	if copied == nil {
		return t.builder.Turn(ctx, request)
	}
	end, err := copied.BeginTurn()
	if err != nil {
		return agent.Reply{}, err
	}
	// A turn with no end on record only costs the next run its warm build.
	defer func() { _ = end() }()
	return t.builder.Turn(ctx, request)
}

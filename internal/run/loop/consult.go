package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/stage"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// consulting is the stage.Loop of one round.
type consulting struct {
	round   *pendingRound
	subject verify.Subject
}

func (c consulting) Try(ctx context.Context, tree *snapshot.Snapshot, label string) (model.Checks, error) {
	s := c.round.session
	return s.plan.Verifier.Try(ctx, s.workdir, tree, c.round.logDir, label)
}

func (c consulting) Scrub(text string) string { return c.round.session.plan.Keys.Scrub(text) }

func (c consulting) Ending(further model.CheckResult) *model.Ending {
	r := c.round
	run := r.after(r.with(verify.Verdict{Head: c.subject.Head, Results: append(slices.Clip(c.subject.Results), further)}))
	if r.ready != nil {
		return decide.Unturned(run)
	}
	ending := decide.Next(run)
	if ending != nil && decide.HandsOver(*ending) && run.AgentIndex < len(r.session.builders.Ladder)-1 {
		return nil
	}
	return ending
}

// Consult waits out a fault that passes.
func (c consulting) Consult(ctx context.Context, question stage.Question) (stage.Answer, error) {
	s := c.round.session
	all := s.builders.All()
	i := slices.IndexFunc(all, func(b Builder) bool { return b.Name == question.Agent })
	ending := &model.Ending{Reason: model.AgentUnavailable, Message: s.builders.NoneFound}
	var t agentTurn
	if i >= 0 {
		ending = decide.OverBudget(s.run())
		t = newAgentTurn(s, all[i], false)
	}
	var answer stage.Answer
	for ending == nil {
		var fault *agent.Fault
		var err error
		if answer, fault, err = c.once(ctx, t, question); err != nil || answer.Unable == "" {
			return answer, err
		}
		var wait time.Duration
		wait, ending = t.outage.waitFor(fault, history.SkippedTurn{Agent: question.Agent, Why: answer.Turn.Why}, s.run(), &s.clock)
		if err := c.wait(ctx, wait); err != nil {
			return answer, err
		}
	}
	answer.Unable = ending.Reason
	answer.Turn = model.Turn{Agent: question.Agent, End: model.TurnCrashed, Why: ending.Message}
	// A try that was made is on record already.
	if answer.Dir != "" {
		return answer, nil
	}
	answer.Round = c.round.round.N
	answer.Role = question.Role
	answer.Question = question.ID
	return answer, s.record(history.Entry{Consultation: &answer.Consultation})
}

// wait marks the time as the person's, unless a turn's work is in the tree and has yet to be recorded.
func (c consulting) wait(ctx context.Context, wait time.Duration) error {
	s := c.round.session
	if err := s.private.Mark(waiting, s.run().TurnStarted == nil); err != nil {
		return err
	}
	err := s.clock.sleep(ctx, wait)
	return errors.Join(err, s.private.Mark(waiting, false))
}

func (c consulting) once(ctx context.Context, t agentTurn, question stage.Question) (stage.Answer, *agent.Fault, error) {
	s := c.round.session
	answer := stage.Answer{Consultation: history.Consultation{Round: c.round.round.N, Role: question.Role, Question: question.ID}}
	var err error
	if answer.Dir, err = newFolder(c.round.logDir, question.Role); err != nil {
		return answer, nil, err
	}
	before, err := takeBackup(ctx, s, question.Role)
	if err != nil {
		return answer, nil, err
	}
	request, closeTranscript, err := t.requestIn(answer.Dir, c.Scrub(question.Prompt), before.tree)
	if err != nil {
		return answer, nil, errors.Join(err, s.private.Mark(backupFile, false))
	}
	request.Role = question.Role
	request.ReadOnly = question.ReadOnly
	request.Round = max(answer.Round, 1)
	s.plan.Events.Working(fmt.Sprintf("the %s (%s)", question.Role, t.builder.Name))
	waitedBefore := s.clock.waited
	turn, fault, turnErr := t.converse(ctx, request)
	if turnErr != nil {
		turn.End = model.TurnCrashed
		turn.Why = "the turn was cut short"
	} else if fault != nil && fault.Kind != agent.Crashed {
		answer.Unable = model.AgentUnavailable
	}
	took := max(proc.Since(before.At)-(s.clock.waited-waitedBefore), 0)
	answer.Turn = turn
	answer.Seconds = took.Seconds()
	// The record has this time already, so the round's own leaves it out.
	s.opening.at = s.opening.at.Add(took)

	ctx = context.WithoutCancel(ctx)
	if answer.Draft, err = before.restore(ctx, s); err == nil {
		answer.Changes = s.workdir.Changes(before.tree, answer.Draft)
		_, _, err = s.diff.save(ctx, filepath.Join(answer.Dir, "agent.diff"), before.tree, answer.Draft)
	}
	err = errors.Join(err, closeTranscript(), s.record(history.Entry{Consultation: new(answer.Consultation)}))
	return answer, fault, errors.Join(turnErr, err)
}

// newFolder makes the first of NAME-1, NAME-2 and so on that is not there.
func newFolder(parent, name string) (string, error) {
	for n := 1; ; n++ {
		dir := filepath.Join(parent, fmt.Sprint(name, "-", n))
		if _, err := os.Lstat(dir); err != nil {
			return dir, os.MkdirAll(dir, 0o700)
		}
	}
}

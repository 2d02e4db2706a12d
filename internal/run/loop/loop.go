// Package loop is the state machine of a run: a baseline, then rounds until something ends it.
package loop

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

// Run takes a project from its baseline to an ending. However it ends, the result holds all that was recorded.
func Run(ctx context.Context, plan Plan, builders Builders) (Result, error) {
	defer builders.close()
	s, err := begin(ctx, plan, builders)
	if err != nil {
		return Result{}, err
	}
	ending, err := s.baseline(ctx)
	if err == nil {
		ending, err = s.runToEnd(ctx, ending)
	}
	return s.finish(ctx, ending, err)
}

// Baseline records a run that has a baseline and no agent, and ends it as given.
func Baseline(ctx context.Context, plan Plan, ending model.Ending) (Result, error) {
	s, err := begin(ctx, plan, Builders{})
	if err != nil {
		return Result{}, err
	}
	_, cause := s.baseline(ctx)
	result, err := s.finish(ctx, &ending, cause)
	if cause != nil {
		return result, cause
	}
	return result, err
}

// round is one pass of the loop: an agent works, its work is verified, a pure function decides, and the decision is applied.
func (s *session) round(ctx context.Context, builder Builder, replaceable bool) (*model.Ending, error) {
	turn, ending, err := newAgentTurn(s, builder, replaceable).work(ctx)
	if err != nil || ending != nil {
		return ending, err
	}
	return s.judge(ctx, turn)
}

// judge is a round from the end of its turn on. It never calls the builder and never waits for input.
func (s *session) judge(ctx context.Context, turn model.Turn) (*model.Ending, error) {
	r, err := roundAfter(ctx, s, turn)
	if err != nil {
		return nil, err
	}
	// A round that a hint will follow needs no proof.
	if err := takeHints(s); err != nil {
		return nil, err
	}
	if err := verifyTurn(ctx, r); err != nil {
		return nil, err
	}
	ending := r.decide()
	return ending, r.apply(ctx)
}

// runToEnd gives the work to one agent after the other, for as long as another could help. ending is how things stand.
func (s *session) runToEnd(ctx context.Context, ending *model.Ending) (*model.Ending, error) {
	ending, err := runStages(ctx, s, ending)
	if err != nil || ending != nil {
		return ending, err
	}
	ladder := s.builders.Ladder
	ending = &model.Ending{Reason: model.AgentUnavailable, Message: s.builders.NoneFound}
	first := max(min(s.run().AgentIndex, len(ladder)-1), 0)
	for i := first; i < len(ladder); i++ {
		if i > first {
			if err := s.handOver(ctx, *ending); err != nil {
				return nil, err
			}
		}
		ending, err = s.runAgent(ctx, ladder[i], i < len(ladder)-1)
		if err != nil || !decide.HandsOver(*ending) {
			break
		}
	}
	return ending, err
}

// runAgent runs one agent's rounds. replaceable says that another agent could do the work.
func (s *session) runAgent(ctx context.Context, own Builder, replaceable bool) (*model.Ending, error) {
	for {
		builder := s.builders.next(s.run(), own)
		special := builder.Name != own.Name
		ending, err := s.round(ctx, builder, replaceable || special)
		if err != nil {
			return nil, err
		}
		if ending, err = runStages(ctx, s, ending); err != nil {
			return nil, err
		}
		if ending == nil {
			continue
		}
		// A specialist that gets nowhere with its small repair ends nothing: the round after is this agent's.
		if !special || !decide.HandsOver(*ending) || s.run().Turns() >= s.run().Limit() {
			return ending, nil
		}
	}
}

// next returns the specialist whose checks alone fail, or else own.
func (b Builders) next(run history.Run, own Builder) Builder {
	name := decide.Specialist(run)
	i := slices.IndexFunc(b.Specialists, func(specialist Builder) bool { return specialist.Name == name })
	if i < 0 || name == own.Name {
		return own
	}
	return b.Specialists[i]
}

// handOver puts the best round's tree in place for the next agent.
func (s *session) handOver(ctx context.Context, why model.Ending) error {
	best, _ := decide.Progress(s.run())
	if err := rollBack(ctx, s, best, nil, nil); err != nil {
		return err
	}
	return s.record(history.Entry{Handover: &history.Handover{Ending: why, BackTo: best}})
}

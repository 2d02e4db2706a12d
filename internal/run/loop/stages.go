package loop

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/stage"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// runStages runs the stages that are due between rounds, and returns how things stand after them.
func runStages(ctx context.Context, s *session, ending *model.Ending) (_ *model.Ending, err error) {
	for next := 0; ; next++ {
		if ending, err = heedHints(s, ending); err != nil {
			return nil, err
		}
		due := dueStages(s.plan.Stages, s.run(), ending)
		if next >= len(due) {
			return ending, nil
		}
		outcome, err := runStage(ctx, s, due[next])
		s.note(outcome.Notes...)
		switch {
		case err != nil:
		case outcome.Proposal != nil:
			err = propose(s, *outcome.Proposal)
		case outcome.Contribution != nil:
			err = contribute(ctx, s, *outcome.Contribution)
			next-- // The same stage has its say on the new tree.
		case len(outcome.Proof)+len(outcome.Reviews) > 0:
			err = s.record(history.Entry{StageResult: &history.StageResult{Proof: outcome.Proof, Reviews: outcome.Reviews}})
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		ending = decide.Unturned(s.run())
	}
}

func dueStages(stages stage.Set, run history.Run, ending *model.Ending) []stage.Stage {
	switch {
	case ending == nil && run.Turns() == 0 && run.TurnStarted == nil:
		return stages.First
	case ending != nil && (ending.Reason.Outcome() == model.Green || decide.LacksOnlyTests(run, *ending)) && run.Turns() > 0:
		return stages.Last
	default:
		return nil
	}
}

// runStage shows a stage the round that stands.
func runStage(ctx context.Context, s *session, due stage.Stage) (stage.Outcome, error) {
	kept := s.run().Kept()
	r, err := newRound(s, kept.N, s.store.Latest())
	if err != nil {
		return stage.Outcome{}, err
	}
	r.round = kept
	change, err := r.change(ctx)
	if err != nil {
		return stage.Outcome{}, err
	}
	if change.Base, err = s.store.Load(ctx, s.run().Trees.Base); err != nil {
		return stage.Outcome{}, err
	}
	subject := verify.Subject{
		Change: change, Workdir: s.workdir, LogDir: r.logDir, Files: change.AuthoredIn(s.workdir), Results: kept.Checks, Proof: kept.Proof,
	}
	return due(ctx, r.subject(subject))
}

// contribute makes a stage's files part of the tree that builders start from. They are then judged as a person's edits are.
func contribute(ctx context.Context, s *session, given stage.Contribution) error {
	base, err := s.store.Load(ctx, s.run().Trees.Base)
	if err != nil {
		return err
	}
	paths := withFolders(given.Paths...)
	base, _, err = s.store.Merge(ctx, snapshot.MergeOptions{
		Onto: base, From: base, To: given.From, Force: true, Only: func(file string) bool { return slices.Contains(paths, file) },
	})
	if err != nil {
		return err
	}
	given.Round = s.run().Turns()
	given.Base = base.ID
	if err := s.record(history.Entry{StageResult: &history.StageResult{Contribution: &given.Contribution}}); err != nil {
		return err
	}
	return rebase(ctx, s, filepath.Join(s.journal.Dir, fmt.Sprint("contribution-", len(s.run().Contributions))))
}

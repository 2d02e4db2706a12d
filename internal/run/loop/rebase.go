package loop

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// rebase brings the tree and the results up to date once the base has changed, by a person's edits or a stage's files.
// Each step can be done again after a crash.
func rebase(ctx context.Context, s *session, logDir string) error {
	run := s.run()
	s.opening.at = time.Now()
	if err := prepareTree(ctx, s); err != nil {
		return err
	}
	var ready history.Ready
	var err error
	switch {
	case len(run.Rounds) == 0 || run.Turns() == 0 && run.TurnStarted == nil && run.Pending.Stale && !run.Pending.Merging:
		_, err = s.baseline(ctx)
	case run.Pending.Stale:
		ready, err = recheck(ctx, s, logDir)
	}
	if err != nil {
		return err
	}
	if err := s.record(history.Entry{Ready: &ready}); err != nil || run.TurnStarted == nil {
		return err
	}
	// The agent has to hear a note, even if its turn had come to an end.
	if run.TurnEnded != nil && run.Pending.Note == "" {
		s.opening.at = time.Now().Add(-time.Duration(run.TurnEnded.Seconds * float64(time.Second)))
		return nil
	}
	skipped := history.SkippedTurn{
		Round: run.TurnStarted.Round, Agent: run.TurnStarted.Agent, Unfinished: true, Why: "the turn was interrupted, and goes on with what it had done",
	}
	if run.TurnEnded != nil {
		skipped.Usage = run.TurnEnded.Turn.Usage
		skipped.Seconds = run.TurnEnded.Seconds
	}
	return s.record(history.Entry{SkippedTurn: &skipped})
}

// prepareTree takes back what was rejected or undone, and puts in what a crash or a stage has left out.
func prepareTree(ctx context.Context, s *session) error {
	run := s.run()
	var err error
	if run.Pending.BackTo != nil {
		err = rollBack(ctx, s, *run.Pending.BackTo, nil, nil)
	} else if run.TurnEnded != nil {
		err = restoreAttempt(ctx, s)
	}
	if err != nil || len(run.Contributions) == 0 || run.TurnStarted != nil || !run.Pending.Stale {
		return err
	}
	base, err := s.store.Load(ctx, run.Trees.Base)
	if err != nil {
		return err
	}
	_, err = s.workdir.Restore(ctx, base, run.Contributed())
	return err
}

// restoreAttempt brings back a turn's work, which a fixer or a rollback may have got halfway through.
func restoreAttempt(ctx context.Context, s *session) error {
	attempt, paths, err := unjudgedAttempt(ctx, s)
	if err != nil {
		return err
	}
	_, err = s.workdir.Restore(ctx, attempt, slices.Collect(maps.Keys(paths)))
	return err
}

// recheck takes the baseline again, and verifies the agents' work against it.
func recheck(ctx context.Context, s *session, logDir string) (history.Ready, error) {
	run := s.run().Apply(history.Entry{Ready: &history.Ready{}})
	base, err := s.store.Load(ctx, run.Trees.Base)
	if err != nil {
		return history.Ready{}, err
	}
	tree := s.store.Latest()
	baseline, err := s.plan.Verifier.Try(ctx, s.workdir, base, logDir, "baseline")
	if err != nil {
		return history.Ready{}, err
	}
	ready := history.Ready{Baseline: baseline}
	if s.run().Pending.Excused {
		ready.Tolerated, ready.Theirs = Excuse(run, baseline)
	}
	kept := run.Kept()
	r := &pendingRound{
		session: s, logDir: logDir, previous: tree, head: tree, ready: new(ready),
		round: history.Round{N: kept.N, Turn: model.Turn{End: kept.Turn.End, Left: kept.Turn.Left}, Before: tree.ID, Attempt: tree.ID},
	}
	switch {
	case len(s.run().Pending.Conflicts) > 0:
		// What the checks made of the markers would only mislead.
		r.round.Checks = make(model.Checks, 1)
		r.round.Checks[0], err = checkConflicts(ctx, s, tree, true)
	case run.TurnStarted != nil:
		// A turn is under way, so it is the tree before it whose results count.
		r.round.Content = s.diff.content(s.opening.tree, run.Contributed())
		r.round.Checks, err = s.plan.Verifier.Try(ctx, s.workdir, s.opening.tree, logDir, "")
	default:
		err = r.verify(ctx, verify.Options{Policy: verify.ForEditedWork(), Fix: true})
	}
	if err != nil {
		return history.Ready{}, err
	}
	// A person's edits may not build without the agents', and then say nothing of the tests.
	for i, result := range baseline {
		now := r.round.Checks.Named(result.Name)
		if result.Has(model.BuildFailure) && !run.Baseline().Named(result.Name).Has(model.BuildFailure) && now.Status != "" {
			baseline[i] = now
		}
	}
	r.round.After = s.store.Latest().ID
	r.round.Seconds = proc.Since(s.opening.at).Seconds()
	r.round.Notes = s.takeNotes()
	ready.Recheck = &r.round
	return ready, nil
}

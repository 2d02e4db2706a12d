package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// A hosted run has no process of its own. It opens a turn and lends the tree to its host, whose hooks bring it back to be judged.
const (
	// lent marks a run that was let go in good order. A hook that is killed leaves it unmarked, and so dead like any other.
	lent = "lent"
	// dismissedFile holds the ending of a run that its host will not bring back.
	dismissedFile = "dismissed"
)

// Lent reports whether a run waits for its host. It reads no journal.
func Lent(private workspace.Private) bool {
	return private.Marked(lent) && !private.Marked(dismissedFile)
}

// Hosted reports whether a run goes on inside a host that still lives.
func Hosted(w *workspace.Workspace, run history.Run) bool {
	return run.Host != nil && run.End == nil && Lent(w.Private(run.ID)) && proc.Birth(run.Host.PID) == run.Host.Birth
}

// Dismiss takes a run from its host. It needs no lock: whoever takes the tree next settles the run with this ending.
func Dismiss(private workspace.Private, ending model.Ending) error {
	if private.Marked(dismissedFile) {
		return nil
	}
	return private.Save(dismissedFile, ending)
}

// endingAtDeath is the ending of a run that nothing works on any longer.
func endingAtDeath(run history.Run, private workspace.Private) model.Ending {
	ending := history.Death(run)
	if run.Host == nil || slices.ContainsFunc(run.Resumes, func(r history.Resume) bool { return !r.Hosted }) {
		return ending
	}
	if private.Marked(lent) {
		ending.Message = fmt.Sprintf("The process of %s died in round %d.", run.Host.Name, run.Cycle())
	}
	_ = private.Load(dismissedFile, &ending) // Without it, the run has ended all the same.
	return ending
}

// PromptFile holds the prompt for the round that a run in this folder is in.
func PromptFile(runDir string, round int) string {
	return filepath.Join(journal.RoundDir(runDir, round), "prompt.md")
}

// Host runs the baseline of a plan that has a Host, and lends the tree for the first turn. A result without an End goes on.
func Host(ctx context.Context, plan Plan, consultants Builders) (Result, error) {
	defer consultants.close()
	s, err := begin(ctx, plan, consultants)
	if err != nil {
		return Result{}, err
	}
	ending, err := s.baseline(ctx)
	return lendOrFinish(ctx, s, ending, err)
}

// Continue judges what a host has done, and lends the tree again unless that ends the run.
// A tree that has been judged is not judged again, unless the host gives up or insists that its turn is over.
func Continue(ctx context.Context, plan Plan, consultants Builders, turn model.Turn, insist bool) (Result, error) {
	defer consultants.close()
	s, err := reopen(ctx, plan, plan.ID)
	if err != nil {
		return Result{}, err
	}
	s.builders = consultants
	s.startClock(s.opening.at)
	if err := s.private.Mark(lent, false); err != nil {
		return s.finish(ctx, nil, err)
	}
	if err := s.claim(); err != nil {
		return s.finish(ctx, nil, err)
	}
	turn.Agent = s.run().Host.Name
	turn.End = model.TurnFinished
	turn.Message = plan.Keys.Scrub(turn.Message)
	turn.Left = agent.WorkLeft(turn.Message)
	if why, blocked := agent.Blocked(turn.Message); blocked {
		turn.End = model.TurnGaveUp
		turn.Why = why
		insist = true
	}
	if err := takeInEdits(ctx, s); err != nil {
		return s.finish(ctx, nil, err)
	}
	if !insist && !hasWorked(s) {
		return lend(s)
	}
	ending, err := s.judge(ctx, turn)
	return lendOrFinish(ctx, s, ending, err)
}

// hasWorked reports whether the open turn has done more than to run the checks, which leaves reports and build products.
func hasWorked(s *session) bool {
	tree := s.store.Latest()
	installs := func(touch snapshot.Touch) bool { return s.ignored.kind(touch.Path) == toolchain.Installed }
	return len(s.workdir.Changes(s.opening.tree, tree)) > 0 || slices.ContainsFunc(s.ignored.watch(tree).Since(s.opening.watched), installs)
}

func lendOrFinish(ctx context.Context, s *session, ending *model.Ending, err error) (Result, error) {
	if err == nil {
		ending, err = runStages(ctx, s, ending)
	}
	if ending == nil && err == nil {
		err = startHostsTurn(ctx, s)
	}
	if ending != nil || err != nil {
		return s.finish(ctx, ending, err)
	}
	return lend(s)
}

func startHostsTurn(ctx context.Context, s *session) error {
	if err := s.opening.start(ctx, s.run().Host.Name); err != nil {
		return err
	}
	dir, err := s.journal.RoundDir(s.opening.round)
	if err != nil {
		return err
	}
	text, err := roundPrompt(ctx, s, dir, "")
	if err != nil {
		return err
	}
	return os.WriteFile(PromptFile(s.journal.Dir, s.opening.round), []byte(text), 0o600)
}

// lend lets go without an end. Should the host do nothing more, what changes from now on is the person's.
func lend(s *session) (Result, error) {
	return s.result(), errors.Join(s.private.MarkDeath(true), s.private.Mark(lent, true), s.close())
}

// ChangedSinceEnd lists the files that are no longer as a run left them.
func ChangedSinceEnd(ctx context.Context, plan Plan, id string) (_ []string, err error) {
	s, err := reopen(ctx, plan, id)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	left, err := s.store.Load(ctx, s.run().End.Snapshot)
	if err != nil {
		return nil, err
	}
	now, err := s.store.Take(ctx, "after the end")
	if err != nil {
		return nil, err
	}
	return s.workdir.Changes(left, now).Paths(), nil
}

package loop

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// finish saves the tree as it stands and records the ending. An error that cut the run short becomes its ending.
func (s *session) finish(ctx context.Context, ending *model.Ending, cause error) (Result, error) {
	if cause != nil {
		ending = new(model.EndingOf(cause))
	}
	ctx = context.WithoutCancel(ctx)
	tree := s.store.Latest()
	var err error
	// Only what cut the run short can have left work that no round has saved. What changed during a wait is the person's.
	if (cause != nil || ending.Reason.Outcome() == model.Interrupted) && !s.private.Marked(waiting) {
		tree, err = s.opening.close(ctx)
	}
	end := history.End{Ending: *ending}
	if cause != nil && ending.Reason == model.Budget {
		end.Seconds = max(s.clock.elapsed()-s.run().Elapsed(), 0).Seconds()
	}
	if err == nil {
		err = recordEnd(ctx, s, end, tree)
	}
	if err != nil {
		// With no end on record, the next command takes the run for dead, and needs to know when that was.
		s.unwatch = func() {}
		if cause != nil {
			err = cause
		}
	}
	return s.result(), errors.Join(err, s.close())
}

func recordEnd(ctx context.Context, s *session, end history.End, tree *snapshot.Snapshot) (err error) {
	run := s.run()
	outcome := end.Reason.Outcome()
	merged := outcome == model.Green || outcome == model.Paused && run.Passes(run.Standing())
	if run.Landing.Unmerged() != nil && !merged {
		return abandonMerge(ctx, s, end)
	}
	end.Snapshot = tree.ID
	result, err := judgedTree(ctx, s, tree)
	if err != nil {
		return err
	}
	if result != tree {
		end.Judged = result.ID
	}
	if end.Changes, end.Diff, err = s.diff.save(ctx, filepath.Join(s.journal.Dir, "changes.diff"), s.diff.origin, result); err != nil {
		return err
	}
	if run.Worktree != "" {
		if err := s.store.KeepLarge(s.workdir.Changes(s.diff.origin, result)); err != nil {
			return err
		}
		s.note(leftInCopy(s, model.Paths(end.Changes))...)
	}
	if end.Discarded, err = s.diff.warn(ctx, result); err != nil {
		return err
	}
	if run.Worktree == "" {
		undoable := s.ignored.undoable(s.diff.origin, tree)
		end.Discarded = append(end.Discarded, slices.DeleteFunc(snapshot.DiffIgnored(s.diff.origin, tree).Paths(), func(file string) bool { return !undoable(file) })...)
	}
	end.Notes = s.notes
	return s.record(history.Entry{End: &end})
}

// judgedTree is the tree without the round that was cut short, if there is one and the run works in a copy.
func judgedTree(ctx context.Context, s *session, tree *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	run := s.run()
	switch {
	case run.Worktree != "" && len(run.Rounds) == 0:
		return s.diff.origin, nil
	case run.TurnStarted == nil || len(s.workdir.Changes(s.opening.tree, tree)) == 0:
		return tree, nil
	case run.Worktree == "":
		s.note("the last turn's changes are in the tree and have not been judged")
		return tree, nil
	}
	dir, err := s.journal.RoundDir(run.Cycle())
	if err != nil {
		return nil, err
	}
	_, file, err := s.diff.save(ctx, filepath.Join(dir, "agent.diff"), s.opening.tree, tree)
	s.note("the last turn's changes have not been judged, and do not land; `tillgreen resume` goes on with them, and " + file + " has them")
	return s.opening.tree, err
}

// abandonMerge ends the run as it was before it was put on a new base, so that its result has no half-resolved conflict in it.
func abandonMerge(ctx context.Context, s *session, cause history.End) error {
	end := *s.run().Landing.Unmerged()
	end.Abandoned = whyUnmerged(s.run(), cause.Ending)
	end.Died = cause.Died
	if cause.Reason == model.Signal {
		end.Ending = cause.Ending
	}
	// The hooks of a commit on the run's branch are to see its result.
	if s.plan.Workspace.Exists() {
		was, err := s.store.Load(ctx, end.Snapshot)
		if err != nil {
			return err
		}
		if _, err := s.workdir.Restore(ctx, was, snapshot.Diff(s.store.Latest(), was).Paths()); err != nil {
			return err
		}
	}
	return s.record(history.Entry{End: &end})
}

func whyUnmerged(run history.Run, ending model.Ending) string {
	var conflicts, failing []string
	for _, conflict := range run.Landing.Conflicts {
		conflicts = append(conflicts, conflict.Path)
	}
	for _, check := range run.Open(run.Standing()) {
		for _, failure := range check.Failures {
			failing = append(failing, model.Probe{Check: check.Name, TestID: failure.TestID}.String())
		}
	}
	others := "your edits"
	if run.Goal.Batch != "" {
		others = "another task's changes"
	}
	why := "it could not be proved together with " + others + "."
	switch {
	case len(conflicts) > 0:
		why = "it conflicts with " + others + " to " + words.List(conflicts, 5) + "."
	case len(failing) > 0 && run.Pending == nil:
		why = "together with " + others + ", this fails: " + words.Line(words.List(slices.Compact(failing), 3), 300) + "."
	}
	if ending.Reason == model.MaxRounds {
		return why + " No round was left to mend that."
	}
	return why + " " + ending.Message
}

// leftInCopy names what a result needs beyond its files, since no ignored file lands.
func leftInCopy(s *session, changed []string) []string {
	var notes, commands []string
	var places []string
	for _, round := range s.run().Rounds {
		places = append(places, round.Unsaved...)
	}
	for _, product := range s.ignored.sortedProducts() {
		if entry, listed := s.store.Latest().Entry(product.Path); listed && entry.Ignored && s.ignored.isPersons(product.Path) {
			places = append(places, product.Path)
		}
	}
	places = slices.Compact(slices.Sorted(slices.Values(places)))
	if len(places) > 0 {
		notes = append(notes, "the agent changed these in its copy, and they do not land, being ignored: "+words.List(places, 5))
	}
	if outputs := slices.Compact(slices.Sorted(slices.Values(s.run().Outputs()))); len(outputs) > 0 && len(changed) > 0 {
		notes = append(notes, "the checks wrote these in the copy, and they do not land: "+words.List(outputs, 5))
	}
	project := s.plan.Verifier.Project
	for _, file := range slices.Concat(changed, s.ignored.installed()) {
		if command := project.InstallCommand(file); command != "" && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	for _, command := range commands[:min(len(commands), 5)] {
		notes = append(notes, "the dependencies may have changed; to have them in your tree, run: "+command)
	}
	return notes
}

package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// ResumeOptions are what a person says in taking up a run.
type ResumeOptions struct {
	Answer history.Answer
	Note   string
	More   int // rounds; with 0, what is left or else as many as at first
	// Reconfigured is set if the plan's settings are not those that the run stored.
	Reconfigured bool
	// Merging is set if it is no person who asks, but the landing: the tree that the result is for has moved.
	Merging bool
	// Doubted is set if the result has failed on that tree, so that it is judged again even if nothing has changed.
	Doubted bool
}

// Resume goes on with a run that has ended. A green or paused one about which there is nothing new comes back as it is.
func Resume(ctx context.Context, plan Plan, builders Builders, id string, options ResumeOptions) (Result, error) {
	defer builders.close()
	s, err := reopen(ctx, plan, id)
	if err != nil {
		return Result{}, err
	}
	resume, err := planResume(ctx, s, options)
	if err == nil && resume != nil {
		err = recordResume(ctx, s, resume)
	}
	if err != nil || resume == nil {
		return s.result(), errors.Join(err, s.close())
	}
	s.builders = builders
	s.startClock(time.Now())
	if err := rebase(ctx, s, resumeFolder(s)); err != nil {
		return s.finish(ctx, nil, err)
	}
	ending := decide.OnResume(s.run())
	if options.Merging {
		ending = decide.Unturned(s.run())
	}
	// The tester has had its say on this result.
	if !options.Merging || ending == nil {
		ending, err = s.runToEnd(ctx, ending)
	}
	return s.finish(ctx, ending, err)
}

func resumeFolder(s *session) string {
	return filepath.Join(s.journal.Dir, fmt.Sprint("resume-", len(s.run().Resumes)))
}

// planResume looks at the tree, and works out what resuming takes.
func planResume(ctx context.Context, s *session, options ResumeOptions) (*history.Resume, error) {
	run := s.run()
	leftID, undoneTo := leftAt(run)
	left, err := s.store.Load(ctx, leftID)
	if err != nil {
		return nil, err
	}
	theirs, conflicts, err := findEdits(ctx, s, left, options.Merging)
	if err != nil {
		return nil, err
	}
	if err := refuseResume(s, options); err != nil {
		return nil, err
	}
	edits := s.workdir.Changes(theirs.from, theirs.to).Paths()
	outcome := run.End.Reason.Outcome()
	askAgain := run.Unanswered() && options.Answer == "" && options.Note == ""
	nothingNew := len(edits)+len(run.Undone)+len(freshHints(s)) == 0 && options == ResumeOptions{More: options.More, Merging: options.Merging}
	if (outcome == model.Green || outcome == model.Paused) && !askAgain && nothingNew {
		return nil, nil
	}
	resume := newResume(s, options)
	if resume.Plan, err = editedPlan(run); err != nil {
		return nil, err
	}
	resume.Left = theirs.from.ID
	resume.Found = theirs.to.ID
	resume.Edits = edits
	resume.Conflicts = conflicts
	outside := slices.ContainsFunc(run.Standing(), func(c model.CheckResult) bool { return c.Outside != nil })
	resume.Stale = len(edits) > 0 || outside || askAgain || options.Doubted || options.Reconfigured && judgedOtherwise(run, resume)
	answer(run, options, resume)
	// What has happened to the plan's own file is in resume.Plan.
	resume.Edits = slices.DeleteFunc(resume.Edits, func(file string) bool { return filepath.Join(run.Dir, file) == run.Goal.PlanFile })
	if undoneTo != nil {
		resume.BackTo = undoneTo
		resume.Stale = true
		resume.Fresh = true
	}
	var absorbed []string
	resume.Trees, absorbed, err = mergeEdits(ctx, s, left, theirs, undoneTo != nil)
	if options.Answer != history.Approve && !options.Merging {
		resume.Doubts = doubts(s, absorbed, options.Answer == history.Reject)
	}
	return resume, err
}

// findEdits returns what has changed since the run left a tree. Afterwards the workdir holds the run's work with those changes.
func findEdits(ctx context.Context, s *session, left *snapshot.Snapshot, merging bool) (edit, []history.Conflict, error) {
	if s.plan.Copy != nil && s.plan.Copy.Rebuilt {
		return putWorkOnBase(ctx, s, left, merging)
	}
	found, err := s.store.Take(ctx, "at a resume")
	return edit{left, found}, nil, err
}

// newResume holds what follows from the options alone.
func newResume(s *session, options ResumeOptions) *history.Resume {
	run := s.run()
	outcome := run.End.Reason.Outcome()
	resume := &history.Resume{Round: run.Turns(), Answer: options.Answer, Note: options.Note, Limit: run.Limit(), Merging: options.Merging}
	if options.More > 0 || run.Turns() >= run.Limit() && !options.Merging {
		resume.Limit = run.Turns() + cmp.Or(options.More, s.plan.Config.Brakes.Rounds)
	}
	resume.Fresh = outcome == model.Stopped || outcome == model.Blocked || options.Note != "" || options.Answer == history.Reject || options.Merging
	if options.Reconfigured {
		resume.Config = new(withoutHiddenCommands(s.plan.Config))
	}
	if copied := s.plan.Copy; copied != nil && copied.Rebuilt {
		resume.Place = &copied.Place
		// Whoever edits after a stop or a pause answers the run. Whoever edits beside it has work of their own.
		resume.Excused = run.Lands() && outcome == model.Interrupted || options.Merging
		// Work that has landed goes along to another branch.
		if run.IsApplied() && run.Lands() {
			resume.Branch = copied.Branch
		}
	}
	return resume
}

// leftAt returns the tree as tillgreen left it. After an undo that is an earlier round's, with which the run then goes on.
func leftAt(run history.Run) (snapshot string, undoneTo *int) {
	if len(run.Undone) == 0 || len(run.Rounds) == 0 {
		return run.End.Snapshot, nil
	}
	to := run.Undone[len(run.Undone)-1].To
	if to == nil {
		return run.Trees.Origin, new(0)
	}
	kept := keptBefore(run, *to+1)
	return run.Rounds[kept].After, &kept
}

func answer(run history.Run, options ResumeOptions, resume *history.Resume) {
	switch {
	case run.Pending != nil:
		// The last resume was cut short before it had done what was asked.
		resume.Answer = run.Pending.Answer
		resume.Note = cmp.Or(options.Note, run.Pending.Note)
		resume.BackTo = run.Pending.BackTo
		resume.Stale = resume.Stale || run.Pending.Stale
	case run.Planning.Waiting != nil: // No round is in question.
	case options.Answer == history.Approve:
		resume.Accepted = run.OpenReviews()
	case options.Answer == history.Reject:
		resume.BackTo = new(keptBefore(run, decide.RejectedFrom(run)))
		resume.Stale = resume.Stale || len(run.Rechecks) > 0
	}
}

// judgedOtherwise reports whether new settings could give the same tree another verdict.
func judgedOtherwise(run history.Run, resume *history.Resume) bool {
	return !slices.Equal(run.Config.CheckNames(), resume.Config.CheckNames()) || !slices.Equal(run.Config.Commands(), resume.Config.Commands()) ||
		!reflect.DeepEqual(run.Config.Guard, resume.Config.Guard) || !reflect.DeepEqual(run.Config.Coverage, resume.Config.Coverage) ||
		run.Config.Roles != resume.Config.Roles || run.End.Reason == model.Environment
}

func refuseResume(s *session, options ResumeOptions) error {
	run := s.run()
	refusal := func(format string, args ...any) error {
		return model.Because(model.BadUsage, fmt.Errorf(format, args...))
	}
	repeated := run.Pending != nil && run.Pending.Answer == options.Answer
	switch {
	case options.Answer == "" || repeated:
	case run.End.Reason.Outcome() != model.Paused:
		return refusal("--%s answers a paused run, and run %s is %s; go on with `tillgreen resume --note TEXT`, or take it back with `tillgreen undo`",
			options.Answer, run.ID, run.End.Reason.Outcome())
	case len(run.Undone) > 0:
		return refusal("run %s has been undone, so there is nothing to %s; `tillgreen undo --redo` brings its changes back", run.ID, options.Answer)
	}
	if n := len(run.Undone); n > 0 && run.Undone[n-1].To != nil {
		round := run.Rounds[*run.Undone[n-1].To]
		if to := *cmp.Or(round.BackTo, &round.N); keptBefore(run, to+1) != to {
			return refusal("the tree stands at round %d, which the run had taken back and cannot go on from; `tillgreen undo --redo` first, or start a new run", to)
		}
	}
	renewed := s.plan.Copy != nil && s.plan.Copy.Untouched
	for _, violation := range run.Last().Violations {
		if violation.Rule == model.RuleTools && run.End.Reason == model.Violations && !renewed && s.ignored.unchangedSince(violation.Path, run.End.At) {
			return model.Because(model.Environment, fmt.Errorf("no check can be trusted yet: %s", violation.Why))
		}
	}
	return nil
}

// recordResume makes the run live again.
func recordResume(ctx context.Context, s *session, resume *history.Resume) error {
	run := s.run()
	if copied := s.plan.Copy; copied != nil && copied.Untouched {
		clear(s.ignored.products)
		s.opening.watched = s.ignored.watch(s.store.Latest())
		if err := errors.Join(s.private.Save(watchFile, s.opening.watched), s.ignored.saveProducts()); err != nil {
			return err
		}
	} else if resume.Trees.Opening != "" {
		turnEnded := run.End.Left()
		if run.TurnEnded != nil {
			turnEnded = run.TurnEnded.At
		}
		s.opening.watched = s.opening.watched.Excusing(s.ignored.watch(s.store.Latest()), turnEnded)
		if err := s.private.Save(watchFile, s.opening.watched); err != nil {
			return err
		}
	}
	if err := saveSettings(s.private, s.plan); err != nil {
		return err
	}
	for _, mark := range []string{waiting, backupFile} {
		if err := s.private.Mark(mark, false); err != nil {
			return err
		}
	}
	if err := s.claim(); err != nil {
		return err
	}
	if err := s.record(history.Entry{Resume: resume}); err != nil {
		return err
	}
	return s.loadTrees(ctx)
}

// keptBefore returns the last kept round before round n, or else the baseline.
func keptBefore(run history.Run, n int) int {
	for _, standing := range slices.Backward(run.Line) {
		if standing.Round < n {
			return standing.Round
		}
	}
	return 0
}

package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Undoing says how far to take a run back.
type Undoing struct {
	// To is the round after which the tree is to stand; nil is the start. Redo takes back the last undo instead.
	To   *int
	Redo bool
	// Where later edits conflict, Force takes them back too and KeepMine leaves them. With neither, nothing is touched.
	Force, KeepMine bool
}

// Undo takes back what a run did to the tree of the plan, which is the person's, and keeps what has been edited since.
func Undo(ctx context.Context, plan Plan, id string, how Undoing) (history.UndoResult, error) {
	s, err := reopenAtHome(ctx, plan, id)
	if err != nil {
		return history.UndoResult{}, err
	}
	result := newUndoResult(id)
	result.To = how.To
	result.Redo = how.Redo
	err = undo(ctx, s, how, &result)
	result.Notes = append(result.Notes, s.notes...)
	return result, errors.Join(err, s.close())
}

func newUndoResult(id string) history.UndoResult {
	return history.UndoResult{Run: id, Changed: []string{}, Conflicts: []string{}, NotRestored: []string{}, Notes: []string{}}
}

func undo(ctx context.Context, s *session, how Undoing, result *history.UndoResult) error {
	steps, err := stepsOfUndo(s, how)
	if err != nil {
		return model.Because(model.BadUsage, err)
	}
	now, err := s.store.Take(ctx, "before an undo")
	if err != nil {
		return err
	}
	target := now
	for _, step := range steps.spans {
		from, to, err := s.store.LoadPair(ctx, step.From, step.To)
		if err != nil {
			return err
		}
		var conflicts []string
		options := snapshot.MergeOptions{Onto: target, From: from, To: to, Force: how.Force, Ignored: s.ignored.undoable(from, to)}
		if steps.held != "" {
			options.Only = func(file string) bool { return !s.workdir.Outputs[file] }
		}
		if target, conflicts, err = s.store.Merge(ctx, options); err != nil {
			return err
		}
		// A report that the checks have written again is nobody's work.
		result.Conflicts = append(result.Conflicts, slices.DeleteFunc(conflicts, func(file string) bool { return s.workdir.Outputs[file] })...)
	}
	slices.Sort(result.Conflicts)
	result.Conflicts = slices.Compact(result.Conflicts)
	result.Refused = len(result.Conflicts) > 0 && !how.Force && !how.KeepMine
	if !how.Redo && !result.Refused {
		result.NotRestored = append(result.NotRestored, unsavedInPlace(s.run(), how.To)...)
		result.NotRestored = append(result.NotRestored, setAside(s, target)...)
	}
	if result.Refused || target.ID == now.ID {
		return nil
	}
	paths := snapshot.Diff(now, target).Files().Paths()
	entry := history.Entry{Undo: &history.Undo{To: how.To, Redo: how.Redo, Before: now.ID, After: target.ID, Paths: paths, Held: steps.held}}
	// Such a run goes on from its own tree, whatever becomes of the person's.
	if s.run().Apart() {
		entry = history.Entry{Applied: &history.Applied{Result: steps.held, Before: now.ID, After: target.ID}}
		if steps.held == s.run().Trees.Origin {
			entry.Applied.Result = ""
		}
	}
	return move(ctx, s, entry, now, result)
}

// setAside lists the ignored files that a landing has moved out of its way.
func setAside(s *session, target *snapshot.Snapshot) []string {
	if s.run().Worktree == "" {
		return nil
	}
	dir := s.plan.Workspace.Snapshots().AsideDir(s.run().ID)
	var files []string
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error { // There may be none.
		if _, file, below := strings.Cut(filepath.ToSlash(strings.TrimPrefix(name, dir+string(filepath.Separator))), "/"); err == nil && below && !entry.IsDir() {
			files = append(files, file)
		}
		return err
	})
	files = slices.DeleteFunc(files, func(file string) bool {
		relative, _ := s.plan.Workspace.Relative(filepath.Join(s.plan.Workspace.Root, file))
		_, comesBack := target.Entry(relative)
		return comesBack
	})
	if len(files) > 0 {
		s.note("what the landing moved out of its way is in " + dir)
	}
	return files
}

// unsavedInPlace lists the ignored places that agents changed in the person's tree after a round.
func unsavedInPlace(run history.Run, after *int) []string {
	var places []string
	for _, round := range run.Rounds {
		if run.Worktree == "" && (after == nil || round.N > *after) {
			places = append(places, round.Unsaved...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(places)))
}

// undoSteps are the changes to make, in order. For a run in a copy, held is its snapshot that the person's tree then holds.
type undoSteps struct {
	spans []history.Span
	held  string
}

func reversed(spans []history.Span) []history.Span {
	var back []history.Span
	for _, span := range slices.Backward(spans) {
		back = append(back, history.Span{From: span.To, To: span.From})
	}
	return back
}

func stepsOfUndo(s *session, how Undoing) (undoSteps, error) {
	run := s.run()
	var last *history.Undo
	if len(run.Undone) > 0 {
		last = &run.Undone[len(run.Undone)-1]
	}
	switch {
	case how.Redo && run.Apart():
		return undoSteps{[]history.Span{{From: run.Landing.Held, To: run.End.Result()}}, run.End.Result()}, nil
	case how.Redo && last == nil:
		return undoSteps{}, fmt.Errorf("run %s has no undo to take back", run.ID)
	case how.Redo && run.Worktree == "":
		return undoSteps{spans: []history.Span{{From: last.After, To: last.Before}}}, nil
	case how.Redo:
		return undoSteps{[]history.Span{{From: last.After, To: last.Before}}, last.HeldBefore}, nil
	case last != nil && reflect.DeepEqual(last.To, how.To):
		return undoSteps{}, nil
	case how.To == nil && run.Worktree == "":
		return undoSteps{spans: reversed(run.Spans)}, nil
	case how.To == nil:
		// Only what each landing really did is taken back: the person may have made some of the same changes.
		return undoSteps{reversed(run.Landing.Moves[run.Landing.Cleared:]), run.Trees.Origin}, nil
	case *how.To < 0 || *how.To >= len(run.Rounds):
		return undoSteps{}, fmt.Errorf("--to %d: run %s has %s, and 0 is its baseline", *how.To, run.ID, words.Count(run.Turns(), "round"))
	}
	round := run.Rounds[*how.To]
	if round.BackTo != nil {
		s.note(fmt.Sprintf("round %d was rolled back, so the tree after it is that of %s", round.N, words.Round(*round.BackTo)))
		round = run.Rounds[*round.BackTo]
	}
	return stepsTo(run, round), nil
}

func stepsTo(run history.Run, round history.Round) undoSteps {
	if run.Worktree != "" {
		origin := run.Snapshot
		for _, resume := range run.Resumes {
			if resume.Round < round.N {
				origin = resume.Trees.Origin
			}
		}
		return undoSteps{append(reversed(run.Landing.Moves[run.Landing.Cleared:]), history.Span{From: origin, To: round.After}), round.After}
	}
	first := slices.IndexFunc(run.Spans, func(span history.Span) bool { return span.Rounds > round.N })
	if first < 0 {
		first = len(run.Spans)
	}
	spans := slices.Clone(run.Spans[first-1:])
	spans[0].From = round.After
	return undoSteps{spans: reversed(spans)}
}

// move records a change to the person's tree, and then makes it. now is the tree that it starts from.
func move(ctx context.Context, s *session, entry history.Entry, now *snapshot.Snapshot, result *history.UndoResult) error {
	if err := s.plan.Workspace.Lock().Claim(s.journal.ID); err != nil {
		return err
	}
	// The mark counts the moves, so that a crash before the entry does not have the last one made again.
	if err := s.private.Save(moving, len(s.run().Landing.Moves)+1); err != nil {
		return err
	}
	if err := s.journal.Append(entry); err != nil {
		return errors.Join(err, s.private.Mark(moving, false))
	}
	restored, err := finishMove(ctx, s, now)
	result.Changed = append(result.Changed, restored.Changed...)
	result.NotRestored = append(result.NotRestored, restored.Missing...)
	return err
}

// finishMove makes the tree what the last move says. After a crash it does the rest, and keeps any edit made since.
func finishMove(ctx context.Context, s *session, seen *snapshot.Snapshot) (restored snapshot.Restored, err error) {
	ctx = context.WithoutCancel(ctx)
	moves := s.run().Landing.Moves
	// Format 1 has empty marks.
	recorded := 0
	_ = s.private.Load(moving, &recorded)
	if len(moves) > 0 && cmp.Or(recorded, len(moves)) == len(moves) {
		from, to, err := s.store.LoadPair(ctx, moves[len(moves)-1].From, moves[len(moves)-1].To)
		if err != nil {
			return restored, err
		}
		restored, err = s.store.Redo(ctx, seen, from, to, s.ignored.moveBack)
		s.note(restored.Notes...)
		if err != nil {
			return restored, err
		}
	}
	// By this time, a watcher knows that the change was no person's.
	return restored, errors.Join(s.journal.Touch(), s.private.Mark(moving, false), s.private.Mark(applyingInFormat1, false))
}

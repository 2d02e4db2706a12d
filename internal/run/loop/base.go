package loop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// MergeWork is the merge of every landing: it makes a run's changes between two trees in a third.
// What the checks wrote is left out, and so is a conflict in a file that only they have rewritten, or that the other side has made and ignores.
func MergeWork(ctx context.Context, store *snapshot.Store, run history.Run, how snapshot.MergeOptions) (*snapshot.Snapshot, []string, error) {
	left := map[string]bool{}
	for _, file := range run.Outputs() {
		left[file] = true
	}
	ignored, err := store.IgnoredNow(ctx, madeByBoth(how))
	if err != nil {
		return nil, nil, err
	}
	for _, file := range ignored {
		left[file] = true
	}
	how.Lists = true
	how.Only = func(file string) bool { return !left[file] }
	merged, conflicts, err := store.Merge(ctx, how)
	if err != nil || len(run.Rounds) == 0 {
		return merged, conflicts, err
	}
	edited := model.Paths(history.KeptChanges(run))
	again := false
	for _, file := range conflicts {
		if slices.Contains(run.Rounds[0].Rewrites, file) && !slices.Contains(edited, file) {
			left[file] = true
			again = true
		}
	}
	if again {
		return store.Merge(ctx, how)
	}
	return merged, conflicts, nil
}

func madeByBoth(how snapshot.MergeOptions) []string {
	return snapshot.Diff(how.From, how.To).Files().Where(func(c snapshot.Change) bool {
		_, theirs := how.Onto.Entry(c.Path)
		return c.Old == nil && theirs
	}).Paths()
}

// An edit is what others have changed while the run stood still.
type edit struct{ from, to *snapshot.Snapshot }

// putWorkOnBase is for a copy that has been made again, and holds a new base. It puts the run's work, which ended in left, on top.
// Only a merge leaves conflicts to the agent. Otherwise a base that conflicts is left for the landing, and the run goes on from its own.
func putWorkOnBase(ctx context.Context, s *session, left *snapshot.Snapshot, merging bool) (edit, []history.Conflict, error) {
	base, err := s.store.Take(ctx, "the new base")
	if err != nil {
		return edit{}, nil, err
	}
	held, err := s.store.Load(ctx, s.run().Landing.Held)
	if err != nil {
		return edit{}, nil, err
	}
	edits := edit{held, base}
	how := snapshot.MergeOptions{Onto: base, From: held, To: left, Markers: true}
	merged, files, err := MergeWork(ctx, s.store, s.run(), how)
	var conflicts []history.Conflict
	switch {
	case err != nil:
	case !merging && len(files) > 0:
		edits.to = held
		merged = left
	case len(files) > 0:
		conflicts, err = describeConflicts(ctx, s, how, files)
	}
	if err != nil {
		return edit{}, nil, err
	}
	if paths := snapshot.Diff(base, merged).Paths(); len(paths) > 0 {
		_, err = s.workdir.Restore(ctx, merged, paths)
	}
	return edits, conflicts, err
}

func describeConflicts(ctx context.Context, s *session, how snapshot.MergeOptions, files []string) ([]history.Conflict, error) {
	how.Markers = false
	how.Force = true
	own, _, err := MergeWork(ctx, s.store, s.run(), how)
	if err != nil {
		return nil, err
	}
	conflicts := make([]history.Conflict, len(files))
	for i, file := range files {
		entry, _ := own.Entry(file)
		before, _ := how.From.Entry(file)
		theirs, _ := how.Onto.Entry(file)
		conflicts[i] = history.Conflict{Path: file, Own: entry.Blob, Before: before.Blob, Theirs: theirs.Blob}
	}
	return conflicts, nil
}

// conflictRule fails for as long as a conflict of the merge under way is not resolved.
func conflictRule(s *session) verify.Rule {
	return func(ctx context.Context, subject verify.Subject) (verify.Result, error) {
		if len(s.run().Landing.Conflicts) == 0 {
			return verify.Result{}, nil
		}
		result, err := checkConflicts(ctx, s, subject.Head, false)
		return verify.Result{Checks: model.Checks{result}}, err
	}
}

// checkConflicts gives each open conflict as a failure. Until the agent has seen them, all are open.
func checkConflicts(ctx context.Context, s *session, tree *snapshot.Snapshot, unseen bool) (model.CheckResult, error) {
	result := model.CheckResult{Name: "merge", Status: model.Pass, Failures: []model.Failure{}}
	for slices.Contains(s.plan.Config.CheckNames(), result.Name) {
		result.Name += "-conflicts"
	}
	for _, conflict := range s.run().Landing.Conflicts {
		entry, _ := tree.Entry(conflict.Path)
		text, err := s.store.Read(ctx, &entry)
		if err != nil {
			return result, err
		}
		dropped, err := droppedSide(ctx, s, tree, conflict)
		if err != nil {
			return result, err
		}
		failures := markedConflicts(text)
		switch {
		case len(failures) > 0:
		case dropped != "" && !unseen:
			failures = []model.Failure{{Message: "the conflict was resolved by dropping " + dropped + "; keep what both sides meant"}}
		case unseen:
			failures = []model.Failure{{Message: "a conflict: both sides have changed or deleted this file, and it holds the other side's version"}}
		}
		for _, failure := range failures {
			failure.Kind = model.OtherFailure
			failure.File = conflict.Path
			failure.Message = s.plan.Keys.Scrub(failure.Message)
			failure.Fingerprint = digest.Fingerprint(failure)
			result.Failures = append(result.Failures, failure)
			result.Status = model.Fail
		}
	}
	return result, nil
}

// droppedSide says what a resolution has lost of the other side's change, or returns "".
func droppedSide(ctx context.Context, s *session, tree *snapshot.Snapshot, conflict history.Conflict) (string, error) {
	result, err := vocabularyOf(ctx, s.store, tree, append(s.workdir.Changes(s.diff.origin, tree).Paths(), conflict.Path))
	before, beforeErr := s.store.Read(ctx, &snapshot.Entry{Blob: conflict.Before})
	theirs, theirsErr := s.store.Read(ctx, &snapshot.Entry{Blob: conflict.Theirs})
	if err := errors.Join(err, beforeErr, theirsErr); err != nil {
		return "", err
	}
	entry, _ := tree.Entry(conflict.Path)
	switch line, added := lostLine(before, theirs, result, 1); {
	case line != "":
		return "the other side's line `" + words.Line(line, 200) + "`", nil
	case entry.Blob == conflict.Own && (!added || entry.Blob != ""):
		return "the other side's change", nil
	default:
		return "", nil
	}
}

func markedConflicts(text []byte) []model.Failure {
	var failures []model.Failure
	open := false
	line := 0
	for raw := range bytes.Lines(text) {
		line++
		marker := strings.TrimSpace(string(raw))
		if marker == snapshot.ConflictBegins || marker == snapshot.ConflictEnds && !open {
			failures = append(failures, model.Failure{Line: line, Message: "a conflict:\n"})
			open = true
		}
		if open && len(failures[len(failures)-1].Message) < maxConflictBytes {
			failures[len(failures)-1].Message += fmt.Sprintf("%.400s", raw)
		}
		open = open && marker != snapshot.ConflictEnds
	}
	return failures
}

const maxConflictBytes = 4000

// Excuse returns the results of a new base with only the failures that may stay, and those among them that came with that base.
// What the run had to fix stays its own, and so does a failure that cannot be told from that.
func Excuse(run history.Run, base model.Checks) (tolerated model.Checks, theirs []model.Probe) {
	open := run.Open(run.Baseline())
	// No check could show that a conflict is resolved well if the code did not build.
	resolving := len(run.Landing.Conflicts) > 0
	tolerated = slices.Clone(base)
	for i, check := range base {
		own := open.Named(check.Name)
		grown := model.Shrank(check, own) && !resolving
		tolerated[i].Failures = slices.DeleteFunc(model.NewFailures(own, check), func(f model.Failure) bool {
			nameless := f.Name == "" && f.File == ""
			return nameless && own.Status == model.Fail && !grown || resolving && f.Kind == model.BuildFailure
		})
		for _, failure := range model.NewFailures(run.Baseline().Named(check.Name), tolerated[i]) {
			theirs = append(theirs, model.Probe{Check: check.Name, TestID: failure.TestID})
		}
	}
	return tolerated, slices.Compact(theirs)
}

package loop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
)

// runDiff measures trees against each other, and against the start of the run.
type runDiff struct {
	workdir *workdir.Workdir
	plan    Plan
	// origin is the tree before the run, with what a person has edited since.
	origin *snapshot.Snapshot
	// uncommitted maps the files that held the person's uncommitted work at the start to their blobs in HEAD.
	uncommitted map[string]string
}

// content identifies a tree by how it differs from the origin, some files aside.
func (d runDiff) content(tree *snapshot.Snapshot, aside []string) string {
	hash := sha256.New()
	for _, change := range d.workdir.Changes(d.origin, tree) {
		if !slices.Contains(aside, change.Path) {
			entry := cmp.Or(change.New, &snapshot.Entry{})
			fmt.Fprintf(hash, "%q %o %s\n", change.Path, entry.Mode, entry.Blob)
		}
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// save writes the changes between two trees to a file, if there are any, and returns them with the file's path.
func (d runDiff) save(ctx context.Context, path string, from, to *snapshot.Snapshot) ([]model.Change, string, error) {
	files := d.workdir.Changes(from, to)
	if len(files) == 0 {
		return nil, "", os.RemoveAll(path) // A run that is resumed may have had some.
	}
	for _, file := range files {
		if side := cmp.Or(file.Old, file.New); !side.Saved() || file.New != nil && !file.New.Saved() {
			d.workdir.Note(fmt.Sprintf("%s changed and is not saved: it is unreadable, or over %d MiB", file.Path, snapshot.MaxFileBytes>>20))
		}
	}
	changes, err := d.workdir.SavePatch(ctx, path, from, to, files, d.plan.Keys)
	return changes, path, err
}

// discards reports whether a change takes all of the person's uncommitted work out of a file.
func (d runDiff) discards(c snapshot.Change) bool {
	committed, dirty := d.uncommitted[c.Path]
	return dirty && c.Old != nil && (c.New == nil || c.New.Blob == committed)
}

// A fix may well replace a word or two of uncommitted work.
const wordsOfALoss = 3

// discarded lists the files from which some changes take the person's uncommitted work, wholly or in part.
func (d runDiff) discarded(ctx context.Context, changes snapshot.Changes, tree *snapshot.Snapshot) (files []string, err error) {
	dirty := changes.Where(func(c snapshot.Change) bool {
		_, uncommitted := d.uncommitted[c.Path]
		return uncommitted && c.Old != nil
	})
	if len(dirty) == 0 {
		return nil, nil
	}
	result, err := vocabularyOf(ctx, d.workdir.Store, tree, changes.Paths())
	if err != nil {
		return nil, err
	}
	for _, change := range dirty {
		theirs, err := d.workdir.Store.Read(ctx, change.Old)
		if err != nil {
			return nil, err
		}
		committed, _ := d.plan.Workspace.Home().Repo().Git(ctx, "cat-file", "blob", d.uncommitted[change.Path]) // An untracked file has none.
		line, _ := lostLine([]byte(committed), theirs, result, wordsOfALoss)
		if line != "" || d.discards(change) {
			files = append(files, change.Path)
		}
	}
	return files, nil
}

// sourceLines counts what brakes.max_lines limits: not tests, docs, comments, lock files, output, or lines that have moved.
func (d runDiff) sourceLines(ctx context.Context, from, to *snapshot.Snapshot, changes []model.Change, outputs []string) (int, error) {
	counted := map[string]int{}
	for _, change := range changes {
		counted[change.Path] = change.Added + change.Removed
	}
	balance := map[string]int{}
	for _, change := range d.workdir.Changes(from, to) {
		role := d.plan.Verifier.Classifier.Role(change.Path)
		_, output := slices.BinarySearch(outputs, change.Path)
		if counted[change.Path] == 0 || output || role != toolchain.Source && role != toolchain.Setting && role != toolchain.Mixed {
			continue
		}
		before, err := d.workdir.Store.Read(ctx, change.Old)
		if err != nil {
			return 0, err
		}
		after, err := d.workdir.Store.Read(ctx, change.New)
		if err != nil {
			return 0, err
		}
		for _, line := range source.CodeLines(change.Path, source.WithoutInlineTests(change.Path, before)) {
			balance[line]++
		}
		for _, line := range source.CodeLines(change.Path, source.WithoutInlineTests(change.Path, after)) {
			balance[line]--
		}
		// Only what is out of balance is kept, so that memory grows with the change and not with the files.
		maps.DeleteFunc(balance, func(_ string, n int) bool { return n == 0 })
	}
	total := 0
	for _, n := range balance {
		total += max(n, -n)
	}
	return total, nil
}

// warn notes what the person should know about the final tree, and returns their files that only a snapshot still has.
func (d runDiff) warn(ctx context.Context, tree *snapshot.Snapshot) (discarded []string, err error) {
	changes := d.workdir.Changes(d.origin, tree)
	if uncovered := d.plan.Verifier.Project.Uncovered(d.plan.Verifier.Config.Commands(), changes.Paths()); len(uncovered) > 0 {
		d.workdir.Note("no check covers these changed files: " + words.List(uncovered, 5))
	}
	// It may be the fix, or it may be a careless `git checkout`.
	if discarded, err = d.discarded(ctx, changes, tree); err != nil {
		return nil, err
	}
	if len(discarded) > 0 {
		d.workdir.Note("the run took your uncommitted work out of " + words.List(discarded, 5) + "; `tillgreen diff` shows it, and `tillgreen undo` brings it back")
	}
	if d.plan.Workspace.Home().GitDir() == "" {
		discarded = changes.Where(func(c snapshot.Change) bool { return c.New == nil }).Paths()
	}
	return discarded, nil
}

// withFolders returns the files, each followed by the folders above it.
func withFolders(files ...string) []string {
	var paths []string
	for _, file := range files {
		for ; file != "." && path.Base(file) != ".."; file = path.Dir(file) {
			paths = append(paths, file)
		}
	}
	return paths
}

package loop

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// ignoredFiles follows what agents do to the files that no diff shows.
type ignoredFiles struct {
	workdir *workdir.Workdir
	private workspace.Private
	kind    func(file string) toolchain.Ignored

	// products are the ignored files and outputs that agents wrote. saved is what the private folder has of them.
	products, saved map[string]snapshot.Touch
	// first holds the ignored files as they were before any turn.
	first snapshot.Watched
}

// watch looks at the ignored files that could sway a check.
func (f *ignoredFiles) watch(tree *snapshot.Snapshot) snapshot.Watched {
	is := func(kind toolchain.Ignored) func(string) bool {
		return func(file string) bool { return f.kind(file) == kind }
	}
	watched := f.workdir.Store.Watch(tree, is(toolchain.Cache), is(toolchain.Installed))
	if len(watched.TooLarge) > 0 {
		f.workdir.Note(fmt.Sprintf("not watched, having more than %d files: %s", snapshot.MaxWatchedFiles, words.List(watched.TooLarge, 5)))
	}
	return watched
}

// collect adds what a turn wrote to the products, and returns the ignored files that it wrote or removed.
func (f *ignoredFiles) collect(watched snapshot.Watched, before, after *snapshot.Snapshot) []snapshot.Touch {
	touched := f.watch(after).Since(watched)
	touches := slices.Clone(touched)
	for _, change := range snapshot.Diff(before, after).Files() {
		if f.workdir.Outputs[change.Path] {
			executable := change.New != nil && change.New.Mode&0o100 != 0
			touches = append(touches, snapshot.Touch{Path: change.Path, Removed: change.New == nil, Executable: executable})
		}
	}
	for _, touch := range touches {
		touch.Added = touch.Added || f.products[touch.Path].Added
		f.products[touch.Path] = touch
		if touch.Removed {
			delete(f.products, touch.Path)
		}
	}
	return touched
}

// unsaved names the ignored folders and large ignored files that a turn changed, which no rollback reaches.
func (f *ignoredFiles) unsaved(touched []snapshot.Touch, before, after *snapshot.Snapshot) []string {
	var places []string
	for _, touch := range touched {
		if place := unsavedPlace(touch.Path, before, after); place != "" && f.kind(touch.Path) != toolchain.Bytecode {
			places = append(places, place)
		}
	}
	return slices.Compact(places)
}

// isPersons reports whether an ignored file may hold what a person has written, as .env does.
func (f *ignoredFiles) isPersons(file string) bool { return f.kind(file) == toolchain.Output }

// undoable picks the ignored files that an undo takes from one tree to another: the person's, where an agent has written over them.
func (f *ignoredFiles) undoable(from, to *snapshot.Snapshot) func(file string) bool {
	return func(file string) bool {
		_, written := f.products[file]
		was, _ := from.Entry(file)
		is, _ := to.Entry(file)
		return written && f.isPersons(file) && was.Saved() && is.Saved()
	}
}

// installed lists the installed files that agents have written.
func (f *ignoredFiles) installed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.products)), func(file string) bool { return f.kind(file) != toolchain.Installed })
}

// unsavedPlace returns the ignored folder or large file that a path lies in, or "".
func unsavedPlace(file string, before, after *snapshot.Snapshot) string {
	for place := file; place != "." && place != ".."; place = path.Dir(place) {
		entry, known := before.Entry(place)
		if !known || !entry.Ignored {
			entry, known = after.Entry(place)
		}
		if !known {
			continue
		}
		if entry.Ignored && (!entry.Saved() || place != file) {
			return place
		}
		break
	}
	return ""
}

func (f *ignoredFiles) sortedProducts() []snapshot.Touch {
	return slices.SortedFunc(maps.Values(f.products), func(a, b snapshot.Touch) int { return strings.Compare(a.Path, b.Path) })
}

// Products lists the files that a run's agents have written and no diff shows.
func Products(private workspace.Private) ([]string, error) {
	var products map[string]snapshot.Touch
	err := private.Load(productsFile, &products)
	return slices.Sorted(maps.Keys(products)), err
}

func (f *ignoredFiles) saveProducts() error {
	if maps.Equal(f.products, f.saved) {
		return nil
	}
	f.saved = maps.Clone(f.products)
	return f.private.Save(productsFile, f.products)
}

func (f *ignoredFiles) load() error {
	if err := f.private.Load(productsFile, &f.products); err != nil {
		return err
	}
	f.saved = maps.Clone(f.products)
	return f.private.Load(firstWatchFile, &f.first)
}

// moveBack returns the ignored files that an agent moved to one of these paths, which a restore would delete.
func (f *ignoredFiles) moveBack(paths []string) error {
	moved, err := f.workdir.Store.MoveBack(f.first, paths)
	if moved > 0 {
		f.workdir.Note("moved " + words.Count(moved, "ignored file") + " back that the agent had moved")
	}
	return err
}

// discard moves those of some products out of the tree that the sound tree could not take back.
func (f *ignoredFiles) discard(sound *snapshot.Snapshot, paths []string) error {
	var planted []string
	for _, file := range paths {
		_, product := f.products[file]
		entry, _ := sound.Entry(file)
		if _, err := os.Lstat(f.workdir.Abs(file)); product && !entry.Saved() && err == nil {
			planted = append(planted, file)
		}
		delete(f.products, file)
	}
	return f.workdir.SetAside(planted)
}

// unchangedSince reports whether a file is there, and has not been written since a moment.
func (f *ignoredFiles) unchangedSince(file string, moment time.Time) bool {
	_, err := os.Lstat(f.workdir.Abs(file))
	return err == nil && !f.watch(f.workdir.Store.Latest()).WrittenAfter(file, moment)
}

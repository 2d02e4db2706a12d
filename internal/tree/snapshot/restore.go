package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Restored is the result of a restore.
type Restored struct {
	// Snapshot is the tree afterwards.
	Snapshot *Snapshot
	// Changed are the files that Redo set out to change, and Missing those that could not be put back.
	Changed, Missing []string
	// Notes name what could not be put back, and what was moved out of the way.
	Notes []string
}

// errSavedMeanwhile means that someone has written a file since the snapshot that a restore goes by.
var errSavedMeanwhile = errors.New("a file keeps changing")

// maxTries bounds how often a restore starts again for that.
const maxTries = 10

// Restore saves the tree, then makes these paths as they are in target. A path stands for itself alone,
// and not for what lies below it. It deletes nothing that is ignored or unsaved, and it finishes even if ctx ends.
func (s *Store) Restore(ctx context.Context, target *Snapshot, paths []string) (Restored, error) {
	return s.restore(ctx, nil, func(*Snapshot) (*Snapshot, []string, error) { return target, paths, nil })
}

// Redo makes in the tree whatever it still lacks of the change between two snapshots, and keeps any other edit, also one that is saved meanwhile.
// seen, if set, is a snapshot that has just been taken. prepare, if set, is given the paths first.
func (s *Store) Redo(ctx context.Context, seen, from, to *Snapshot, prepare func(paths []string) error) (Restored, error) {
	ctx = context.WithoutCancel(ctx)
	var changed, conflicts []string
	restored, err := s.restore(ctx, seen, func(now *Snapshot) (target *Snapshot, paths []string, err error) {
		target = to
		how := MergeOptions{Onto: now, From: from, To: to, Lists: true, Ignored: func(string) bool { return true }}
		if now.ID != from.ID {
			if target, conflicts, err = s.Merge(ctx, how); err != nil {
				return nil, nil, err
			}
		}
		changes := slices.Concat(Diff(now, target), DiffIgnored(now, target))
		changed = append(changed, changes.Files().Paths()...)
		if prepare != nil {
			err = prepare(changes.Paths())
		}
		return target, changes.Paths(), err
	})
	if len(conflicts) > 0 {
		restored.Notes = append(restored.Notes, "saved at that very moment, and kept as you saved it: "+words.List(conflicts, 5))
	}
	restored.Changed = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(changed))), func(file string) bool { return slices.Contains(restored.Missing, file) })
	return restored, err
}

// restore overwrites no file that its last look at the tree does not hold.
func (s *Store) restore(ctx context.Context, now *Snapshot, plan func(now *Snapshot) (*Snapshot, []string, error)) (restored Restored, err error) {
	ctx = context.WithoutCancel(ctx)
	for try := 1; ; try++ {
		if now == nil || try > 1 {
			if now, err = s.Take(ctx, "before a restore"); err != nil {
				return restored, err
			}
		}
		target, paths, err := plan(now)
		if err != nil {
			return restored, err
		}
		r := newRestorer(s, paths)
		err = r.folder(ctx, "", now.root, target.root)
		restored.Notes = append(restored.Notes, r.notes...)
		restored.Missing = r.missing
		if err == nil {
			break
		}
		if !errors.Is(err, errSavedMeanwhile) || try == maxTries {
			return restored, fmt.Errorf("restore snapshot %.12s: %w", target.ID, err)
		}
	}
	restored.Snapshot, err = s.Take(ctx, "after a restore")
	return restored, err
}

func newRestorer(s *Store, paths []string) *restorer {
	r := &restorer{store: s, chosen: map[string]bool{}, onTheWay: map[string]bool{}}
	for _, file := range paths {
		at := s.project.toTree(file)
		r.chosen[at] = true
		for ; at != "." && !r.onTheWay[at]; at = path.Dir(at) {
			r.onTheWay[at] = true
		}
	}
	return r
}

type restorer struct {
	store            *Store
	chosen, onTheWay map[string]bool
	notes, missing   []string
}

func (r *restorer) abs(at string) string { return filepath.Join(r.store.root, at) }

func (r *restorer) folder(ctx context.Context, dir string, now, want *node) error {
	var err error
	pairs(now, want, func(name string, now, want *node) {
		if at := join(dir, name); err == nil && r.onTheWay[at] {
			err = r.entry(ctx, at, now, want)
		}
	})
	return err
}

func (r *restorer) entry(ctx context.Context, at string, now, want *node) error {
	if now.isDir() || want.isDir() {
		return r.around(ctx, at, now, want)
	}
	if !r.chosen[at] || !differs(now, want) {
		return nil
	}
	return r.replace(ctx, at, now, want)
}

// around handles a path that is a folder now, or is to be one.
func (r *restorer) around(ctx context.Context, at string, now, want *node) error {
	mode := cmp.Or(want, now).Mode
	if !now.isDir() {
		if err := r.clear(at, now); err != nil {
			return err
		}
		if err := os.Mkdir(r.abs(at), 0o700); err != nil {
			return err
		}
	} else if !want.isDir() || !r.chosen[at] {
		mode = now.Mode
	}
	// Open the folder for the work in it. If it is another user's, the work's own error will tell.
	if now.isDir() && now.Mode&0o700 != 0o700 {
		_ = os.Chmod(r.abs(at), now.Mode|0o700)
	}
	err := r.folder(ctx, at, now, want)
	if !now.isDir() || now.Mode != mode || mode&0o700 != 0o700 {
		// The folder gets its mode even after a failure, whose error says more than this one.
		modeErr := os.Chmod(r.abs(at), mode)
		err = cmp.Or(err, modeErr)
	}
	if err != nil || want.isDir() || !r.chosen[at] {
		return err
	}
	// A folder that still holds something, an ignored file say, stays unless its name is needed.
	if !now.Ignored && os.Remove(r.abs(at)) == nil {
		now = nil
	}
	if want == nil {
		return nil
	}
	return r.replace(ctx, at, now, want)
}

// unchanged fails if a path is no longer as the snapshot has it.
func (r *restorer) unchanged(at string, now *node) error {
	info, err := disk.Lstat(r.abs(at))
	if err != nil && now == nil || err == nil && (info.Mode&fs.ModeIrregular != 0 || now != nil && entryOf(info).stamp.sameFile(now.stamp)) {
		return nil
	}
	return fmt.Errorf("%w: %s", errSavedMeanwhile, at)
}

func (r *restorer) replace(ctx context.Context, at string, now, want *node) error {
	if want == nil {
		return r.clear(at, now)
	}
	write, err := r.writer(ctx, at, want)
	if write == nil || err != nil {
		return err
	}
	if now != nil && !now.Saved() {
		if err := r.clear(at, now); err != nil {
			return err
		}
		now = nil
	}
	if err := putInPlace(r.abs(at), write, func() error { return r.unchanged(at, now) }); err != nil {
		return err
	}
	// Source gets a new time, so that it is built again. An old build product must not look new.
	if want.Ignored && want.Mode.IsRegular() && want.stamp.mtime != 0 {
		return os.Chtimes(r.abs(at), time.Time{}, want.ModTime())
	}
	return nil
}

// writer returns what writes a file's content, or nil if that is nowhere.
func (r *restorer) writer(ctx context.Context, at string, want *node) (func(name string) error, error) {
	if want.Saved() {
		content, err := r.store.Read(ctx, &want.Entry)
		return func(name string) error { return writeNew(name, content, want.Mode) }, err
	}
	if kept := r.store.findLarge(at, want.Entry); kept != "" {
		return func(name string) error {
			return disk.Clone(kept, name, disk.Info{Mode: want.Mode, Modified: want.stamp.mtime})
		}, nil
	}
	file := r.store.project.fromTree(at)
	r.missing = append(r.missing, file)
	r.notes = append(r.notes, file+" was too large to save, so it could not be put back")
	return nil, nil
}

// clear frees a name. What is ignored or not saved moves out of the tree, and is not deleted.
func (r *restorer) clear(at string, now *node) error {
	if now == nil {
		return nil
	}
	if now.Saved() && !now.Ignored {
		if err := r.unchanged(at, now); err != nil {
			return err
		}
		return os.Remove(r.abs(at))
	}
	note, err := r.store.SetAside(r.store.project.fromTree(at))
	r.notes = append(r.notes, note)
	return err
}

// SetAside moves files or folders out of the tree for good, and returns a note that says where they are.
func (s *Store) SetAside(files ...string) (string, error) {
	if err := os.MkdirAll(s.aside, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(s.aside, "")
	if err != nil {
		return "", err
	}
	for _, file := range files {
		at := s.project.toTree(file)
		if err := os.MkdirAll(filepath.Join(folder, path.Dir(at)), 0o700); err != nil {
			return "", err
		}
		if err := Move(filepath.Join(s.root, at), filepath.Join(folder, at)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("moved out of the way, into %s: %s", folder, words.List(files, 5)), nil
}

// WriteFile puts a file or link in place in one step. It never writes through a link that is there.
func WriteFile(name string, content []byte, mode fs.FileMode) error {
	return putInPlace(name, func(partial string) error { return writeNew(partial, content, mode) }, func() error { return nil })
}

// putInPlace calls check at the last moment before the file gets its name.
func putInPlace(name string, write func(partial string) error, check func() error) error {
	partial := filepath.Join(filepath.Dir(name), PartialName)
	if err := os.Remove(partial); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := write(partial)
	if err == nil {
		err = check()
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, name)
}

func writeNew(name string, content []byte, mode fs.FileMode) error {
	if mode&fs.ModeSymlink != 0 {
		return os.Symlink(string(content), name)
	}
	if err := os.WriteFile(name, content, 0o600); err != nil {
		return err
	}
	return os.Chmod(name, mode)
}

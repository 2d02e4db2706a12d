package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// ownFiles are the files without which git takes the store for no repository, and what each looks like when it is whole.
var ownFiles = map[string]*lazy.Regexp{
	"HEAD":   lazy.Compile(`^ref: refs/heads/\w+\n$`),
	"config": lazy.Compile(`^\[core\]\n\trepositoryformatversion = \d\n(\t\w+ = \w+\n)*\tbare = true\n(\[\w+\]\n|\t\w+ = \w+\n)*$`),
}

// prepare makes the store if need be, and mends what a crash has damaged. For a whole store it starts no process.
func (s *Store) prepare(ctx context.Context) error {
	err := s.create(ctx)
	if err == nil && s.damaged() {
		err = s.mend(ctx)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return model.Because(model.Environment, fmt.Errorf(
		"the snapshot store %s cannot be made or mended: %w. See that it is writable and the disk has room, or move it away to start a new one", s.dir, err))
}

// create makes the store in one step, since runs may start side by side.
func (s *Store) create(ctx context.Context) error {
	if isFolder(s.dir) {
		return nil
	}
	fresh, err := s.emptyStore(ctx)
	defer os.RemoveAll(fresh)
	if err != nil {
		return err
	}
	if err := os.Rename(fresh, s.dir); !isFolder(s.dir) {
		return err
	}
	return nil
}

// emptyStore makes a repository beside the store. The caller removes it.
func (s *Store) emptyStore(ctx context.Context) (string, error) {
	if err := os.MkdirAll(filepath.Dir(s.dir), 0o700); err != nil {
		return "", err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(s.dir), "new-store-")
	if err != nil {
		return "", err
	}
	_, err = s.git.Private(fresh).Output(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0600")
	return fresh, err
}

func (s *Store) damaged() bool {
	_, whole := s.packedRefs()
	return !whole || !isFolder(s.file("refs")) || !isFolder(s.packFolder()) || len(s.damagedOwnFiles()) > 0 || len(s.damagedObjectFiles()) > 0
}

func (s *Store) damagedOwnFiles() []string {
	var names []string
	for name, whole := range ownFiles {
		content, _ := os.ReadFile(s.file(name))
		if !whole.Match(content) {
			names = append(names, name)
		}
	}
	return names
}

// mend leaves the refs of single runs alone. They hinder no other run, and Reopen finds a lost one again.
func (s *Store) mend(ctx context.Context) error {
	unlock, err := s.lockPacks()
	if err != nil {
		return err
	}
	defer unlock()
	for _, folder := range []string{s.file("refs"), s.packFolder()} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	if err := s.replaceOwnFiles(ctx); err != nil {
		return err
	}
	if refs, whole := s.packedRefs(); !whole {
		if err := s.writePackedRefs(refs); err != nil {
			return err
		}
	}
	return s.mendObjects(ctx)
}

// replaceOwnFiles has git write them, since the settings depend on the file system.
func (s *Store) replaceOwnFiles(ctx context.Context) error {
	names := s.damagedOwnFiles()
	if len(names) == 0 {
		return nil
	}
	fresh, err := s.emptyStore(ctx)
	defer os.RemoveAll(fresh)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(fresh, name), s.file(name)); err != nil {
			return err
		}
	}
	return nil
}

// lockPacks takes turns with other runs that replace packs. Readers need no lock: git looks again when a pack has gone.
func (s *Store) lockPacks() (unlock func(), err error) {
	lock := flock.New(s.file("repacking"))
	return func() { _ = lock.Close() }, lock.Lock()
}

// lost is the error for something that the store should hold and does not.
func (s *Store) lost(ctx context.Context, what string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.distrustObjects()
	return model.Because(model.Environment, fmt.Errorf(
		"the snapshot store %s has lost %s, as a crash or a faulty disk can cause. Start a new run, which mends the store; "+
			"this run's diffs are still in its folder, and `tillgreen clean` deletes what is left of it", s.dir, what))
}

// lossMessage matches what git says when an object is missing or cannot be read.
var lossMessage = lazy.Compile(`(?i)corrupt|inflate|unable to read|could not read|can't load|bad (tree )?object|not a (valid|tree)|not found|missing`)

// explain returns the error of a git command in the store, as a loss if it tells of one.
func (s *Store) explain(ctx context.Context, err error) error {
	if err == nil || !lossMessage.MatchString(err.Error()) {
		return err
	}
	return s.lost(ctx, fmt.Sprintf("part of a snapshot (%v)", err))
}

func (s *Store) file(name string) string { return filepath.Join(s.dir, name) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

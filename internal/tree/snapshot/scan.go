package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// A scanner walks the tree once. It reads no content: new nodes of files wait in fresh for that.
type scanner struct {
	root    string
	rules   *ignoreRules
	changes *disk.Changes
	started time.Time
	workers Workers

	mutex sync.Mutex
	fresh []freshFile
	err   error
}

type freshFile struct {
	path     string
	now, was *node
}

func scan(ctx context.Context, root string, rules *ignoreRules, was *node, changes *disk.Changes) (*node, []freshFile, error) {
	s := &scanner{root: root, rules: rules, changes: changes, started: time.Now(), workers: NewWorkers()}
	now := s.folder(ctx, "", &node{Entry: Entry{Mode: fs.ModeDir}}, was)
	return now, s.fresh, errors.Join(s.err, rules.close())
}

// folder fills now with what is on disk. It returns was instead if nothing in it has changed.
func (s *scanner) folder(ctx context.Context, dir string, now, was *node) *node {
	if s.changes.Skip(dir) && was.isDir() {
		return was
	}
	found, err := s.read(ctx, dir, now, was)
	if err != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.err == nil {
			s.err = err
		}
		return now
	}
	now.children = make([]*node, len(found))
	var group sync.WaitGroup
	for i := range found {
		old := was.childNear(i, found[i].name)
		if !found[i].Mode.IsDir() {
			now.children[i] = s.file(dir, &found[i], old)
			continue
		}
		if found[i].Ignored {
			now.children[i] = new(found[i])
			if old != nil && old.Entry == found[i].Entry {
				now.children[i] = old
			}
			continue
		}
		s.workers.Do(&group, func() { now.children[i] = s.folder(ctx, join(dir, found[i].name), new(found[i]), old) })
	}
	group.Wait()
	if was != nil && was.Entry == now.Entry && was.holdsGit == now.holdsGit && slices.Equal(was.children, now.children) {
		return was
	}
	return now
}

// read lists a folder and marks what is ignored. It asks git only about new names.
func (s *scanner) read(ctx context.Context, dir string, now, was *node) ([]node, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	found, holdsGit, err := readFolder(filepath.Join(s.root, dir))
	now.holdsGit = holdsGit
	// A folder that we may not read, or that has just gone, counts as empty.
	gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if dir != "" && (gone || errors.Is(err, fs.ErrPermission)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var unknown []*node
	for i := range found {
		if old := was.childNear(i, found[i].name); old != nil && old.isDir() == found[i].isDir() {
			found[i].Ignored = old.Ignored
		} else {
			unknown = append(unknown, &found[i])
		}
	}
	return found, s.rules.mark(ctx, dir, unknown)
}

func (s *scanner) file(dir string, found, was *node) *node {
	if was != nil && !was.recent && was.stamp == found.stamp && was.Mode == found.Mode {
		return was
	}
	tick := 50 * time.Millisecond
	if found.stamp.ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second // This file system counts in seconds.
	}
	now := new(*found)
	now.recent = now.stamp.ctime > s.started.Add(-tick).UnixNano()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fresh = append(s.fresh, freshFile{join(dir, now.name), now, was})
	return now
}

package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// After a crash, the dead run's supervisors hold the lock until its last child has ended.
const sweepTime = 15 * time.Second

// The lock's file holds a process id and a run's id, each of fixed width so that one write replaces it.
const pidWidth = 10

// A heldLock is shared by all the workspaces of one tree.
type heldLock struct{ file *os.File }

// TreeLock keeps two runs out of one tree, and remembers which run had it last.
type TreeLock struct {
	own, root string
	lock      *heldLock
}

// Lock returns the tree's lock, and does not take it.
func (w *Workspace) Lock() TreeLock {
	lock := TreeLock{own: w.own, root: w.Root, lock: w.lock}
	if w.Main != nil {
		lock.root = "the copy of run " + filepath.Base(w.own)
	}
	return lock
}

// Take takes the tree for one run, until the file and every copy that a supervisor holds are closed.
// It is the kernel's lock, so none is ever stale.
func (l TreeLock) Take(ctx context.Context) (*os.File, error) {
	lock, err := l.wait(ctx, disk.Exclusive)
	if err != nil {
		return nil, err
	}
	if _, err = lock.WriteAt(fmt.Appendf(nil, "%0*d", pidWidth, os.Getpid()), 0); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	l.lock.file = lock
	return lock, nil
}

// Share keeps any run from taking the tree, but not others who share it.
func (l TreeLock) Share(ctx context.Context) (release func(), err error) {
	lock, err := l.wait(ctx, disk.Shared)
	return func() { _ = lock.Close() }, err
}

func (l TreeLock) wait(ctx context.Context, kind disk.LockKind) (*os.File, error) {
	if err := os.MkdirAll(l.own, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(l.path(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(sweepTime); ; time.Sleep(10 * time.Millisecond) {
		err = disk.TryLock(lock, kind)
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, disk.ErrLocked) {
			return nil, errors.Join(err, lock.Close())
		}
		// A process that has let go of the lock may still live, and be this one.
		if pid, alive := holder(lock.Name()); alive && pid != os.Getpid() || ctx.Err() != nil || time.Now().After(deadline) {
			_ = lock.Close()
			return nil, model.Because(model.Busy, fmt.Errorf("another run (process %d) is working in %s; wait for it, or stop it", pid, l.root))
		}
	}
}

func (l TreeLock) path() string { return filepath.Join(l.own, "lock") }

// Claim notes which run is about to work in the tree, so that whoever takes the lock next can see whether it died.
func (l TreeLock) Claim(runID string) error {
	_, err := l.lock.file.WriteAt(fmt.Appendf(nil, " %-40s", runID), pidWidth)
	return err
}

// Claimant returns the run that worked in the tree last, or "".
func (l TreeLock) Claimant() string {
	text, _ := os.ReadFile(l.path())
	return strings.TrimSpace(string(text[min(len(text), pidWidth):]))
}

func holder(lock string) (pid int, alive bool) {
	text, _ := os.ReadFile(lock)
	pid, _ = strconv.Atoi(string(text[:min(len(text), pidWidth)]))
	return pid, pid > 0 && proc.Alive(pid)
}

// Busy reports whether a run is working in the tree.
func (l TreeLock) Busy() bool { return disk.Locked(l.path()) }

// BusyWorktree returns a run that is working in a copy of this tree, or "".
func (w *Workspace) BusyWorktree() string {
	locks, _ := os.ReadDir(string(w.Private("")))
	for _, entry := range locks {
		if disk.Locked(w.Private(entry.Name()).file("lock")) {
			return entry.Name()
		}
	}
	return ""
}

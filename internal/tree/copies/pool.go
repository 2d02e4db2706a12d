// Package copies keeps the copies of a tree in which runs work: where they lie, who has one, and when one goes.
package copies

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// A copy goes once it has not been used for so long, or for a day if its project is no longer there.
const (
	KeptFor       = 14 * 24 * time.Hour
	orphanKeptFor = 24 * time.Hour
)

// In a pool, the folder N stands for the top of the file system, and N.state holds these files.
const (
	stateSuffix  = ".state"
	lockFile     = "lock"
	userFile     = "user"
	reservedFile = "reserved"
	// originalFile lies in the pool itself.
	originalFile = "original"
)

// Pool is the folder of one tree's copies.
type Pool struct {
	Dir string
	// Original is the top of the tree.
	Original string
}

// State is the folder of what is known of one copy. It names the copy in a run's record.
type State string

func (s State) file(name string) string { return filepath.Join(string(s), name) }
func (s State) top() string             { return strings.TrimSuffix(string(s), stateSuffix) }

// User returns the run that had the copy last, or "".
func (s State) User() string {
	id, _ := os.ReadFile(s.file(userFile))
	return string(id)
}

// Reserved reports whether the copy is kept for its user, who has left a result there.
func (s State) Reserved() bool {
	_, err := os.Stat(s.file(reservedFile))
	return err == nil
}

// Reserve keeps the copy from every other run. tips are the commits that are no person's, for OwnCommits.
func (s State) Reserve(tips []string) error {
	return os.WriteFile(s.file(reservedFile), []byte(strings.Join(tips, "\n")), 0o600)
}

// Free ends a reservation.
func (s State) Free() error { return os.RemoveAll(s.file(reservedFile)) }

// lock returns nil if someone else has the copy.
func (s State) lock() (*os.File, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(s.file(lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = disk.TryLock(lock, disk.Exclusive); err == nil {
		return lock, nil
	}
	if errors.Is(err, disk.ErrLocked) {
		err = nil
	}
	return nil, errors.Join(err, lock.Close())
}

func (p Pool) state(n int) State { return State(filepath.Join(p.Dir, strconv.Itoa(n)+stateSuffix)) }

func (p Pool) states() []State {
	var states []State
	for n := 1; ; n++ {
		if _, err := os.Stat(string(p.state(n))); err != nil {
			return states
		}
		states = append(states, p.state(n))
	}
}

// Take gives a run a copy: the one that it had before, or else the first that is free. Release must follow.
// vacate is asked whether another run has nothing left in a copy that it had.
func (p Pool) Take(user string, vacate func(earlier string, state State) bool) (*Copy, error) {
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(p.Dir, originalFile), []byte(p.Original), 0o600); err != nil {
		return nil, err
	}
	for _, state := range p.states() {
		if user == "" || state.User() != user {
			continue
		}
		if taken, err := p.try(state, user, vacate); taken != nil || err != nil {
			return taken, err
		}
	}
	for n := 1; ; n++ {
		if taken, err := p.try(p.state(n), user, vacate); taken != nil || err != nil {
			return taken, err
		}
	}
}

func (p Pool) try(state State, user string, vacate func(string, State) bool) (*Copy, error) {
	lock, err := state.lock()
	if lock == nil {
		return nil, err
	}
	earlier := state.User()
	if earlier != user && earlier != "" && (state.Reserved() || !vacate(earlier, state)) {
		return nil, lock.Close()
	}
	if err := os.WriteFile(state.file(userFile), []byte(user), 0o600); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Copy{State: state, Root: p.rootOf(state), Lock: lock, Again: user != "" && earlier == user, pool: p}, nil
}

// Info describes a copy.
type Info struct {
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	UsedAt   time.Time `json:"used_at"`
	InUse    bool      `json:"in_use"`
	Reserved bool      `json:"reserved"`

	State State `json:"-"`
}

// Stale reports whether a copy has lain unused for too long.
func (i Info) Stale() bool { return time.Since(i.UsedAt) > KeptFor }

// List describes the copies, without their sizes.
func (p Pool) List() []Info {
	var all []Info
	for _, state := range p.states() {
		// A copy that has been removed has only its lock.
		if used, err := os.Stat(state.file(userFile)); err == nil {
			all = append(all, Info{Path: p.rootOf(state), UsedAt: used.ModTime(), InUse: disk.Locked(state.file(lockFile)), Reserved: state.Reserved(), State: state})
		}
	}
	return all
}

// Measured is List with the sizes, for which it reads every folder.
func (p Pool) Measured() []Info {
	all := p.List()
	for i := range all {
		all[i].Bytes = disk.Size(all[i].State.top()) + disk.Size(string(all[i].State))
	}
	return all
}

// Remove deletes a copy, and reports false if it is in use or reserved.
func (s State) Remove() (bool, error) {
	lock, err := s.lock()
	if lock == nil {
		return false, err
	}
	defer lock.Close()
	if s.Reserved() {
		return false, nil
	}
	entries, err := os.ReadDir(string(s))
	// The lock stays, or two takers could each hold a file of that name.
	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockFile }) {
		err = errors.Join(err, disk.RemoveAll(s.file(entry.Name())))
	}
	return true, errors.Join(err, disk.RemoveAll(s.top()))
}

// Prune removes the unused copies of every tree whose pool lies beside this one. removing is told of each first.
func (p Pool) Prune(removing func(path string)) {
	entries, _ := os.ReadDir(filepath.Dir(p.Dir))
	for _, entry := range entries {
		other := Pool{Dir: filepath.Join(filepath.Dir(p.Dir), entry.Name())}
		original, _ := os.ReadFile(filepath.Join(other.Dir, originalFile))
		other.Original = string(original)
		_, err := os.Stat(other.Original)
		for _, info := range other.List() {
			orphaned := errors.Is(err, fs.ErrNotExist) && time.Since(info.UsedAt) > orphanKeptFor
			if (info.Stale() || orphaned) && !info.InUse && !info.Reserved {
				removing(info.Path)
				_, _ = info.State.Remove() // The next run tries again.
			}
		}
	}
}

// OriginalOf returns the folder that a folder in a copy stands for. It returns any other as it is.
func OriginalOf(dir string) string {
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := strconv.Atoi(filepath.Base(top)); err != nil {
			continue
		}
		original, err := os.ReadFile(filepath.Join(filepath.Dir(top), originalFile))
		pool := Pool{Dir: filepath.Dir(top), Original: string(original)}
		if inside, ok := strings.CutPrefix(dir, pool.rootOf(State(top+stateSuffix))); ok && err == nil && filepath.IsAbs(pool.Original) {
			return pool.Original + inside
		}
	}
	return dir
}

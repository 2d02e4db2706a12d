// Package journal keeps a run's append-only record: one JSON entry a line. docs/reference/storage.md describes it.
//
// Whatever an entry points to (a snapshot, a log, a diff) is written before the entry,
// and an entry is on disk before anything acts on it.
package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
)

const fileName = "journal.jsonl"

// Journal is a run's record, open for writing.
type Journal struct {
	ID  string
	Dir string // the run's folder

	file *os.File
	// size is where the last whole line ends.
	size int64
	live *flock.Flock
	keys secret.Keys
	run  history.Run
}

// NewID returns an id for a run that starts now.
func NewID() string {
	var suffix [2]byte
	_, _ = rand.Read(suffix[:]) // It never fails.
	return fmt.Sprintf("%s-%x", time.Now().UTC().Format("20060102-150405"), suffix)
}

// Create makes the folder of a new run. The keys are masked wherever an entry holds one.
func (r Runs) Create(id string, keys secret.Keys) (*Journal, error) {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(r.Dir(id), 0o700); err != nil {
		return nil, err
	}
	j, err := r.Open(id, keys)
	if err != nil {
		return nil, err
	}
	return j, errors.Join(disk.SyncFolder(j.Dir), disk.SyncFolder(string(r)))
}

// Open reads a run's journal and goes on at its end. The caller holds the tree's lock.
func (r Runs) Open(id string, keys secret.Keys) (j *Journal, err error) {
	j = &Journal{ID: id, Dir: r.Dir(id), keys: keys, live: liveLock(r.Dir(id))}
	if j.file, err = os.OpenFile(filepath.Join(j.Dir, fileName), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	if j.run, j.size, err = fold(j.file, keys); err == nil {
		err = j.live.Lock()
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// Append writes an entry to disk, and folds it into the run.
func (j *Journal) Append(entry history.Entry) error {
	entry.At = time.Now().UTC()
	plain, err := encode(entry)
	if err != nil {
		return err
	}
	// Reports escape what they show, after which a secret would be hard to find. So the run in memory is masked too.
	if entry, err = masked(entry, string(plain), j.keys); err != nil {
		return err
	}
	if err := j.write(j.keys.Scrub(string(plain)) + "\n"); err != nil {
		return fmt.Errorf("write the run's journal: %w", err)
	}
	j.run = j.run.Apply(entry)
	j.writeState()
	return nil
}

func (j *Journal) write(line string) error {
	// A crash or a full disk may have left half a line, which this one must not be joined to.
	if err := j.file.Truncate(j.size); err != nil {
		return err
	}
	if _, err := j.file.WriteAt([]byte(line), j.size); err != nil {
		return err
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	j.size += int64(len(line))
	return nil
}

// Touch moves the time that WrittenAt gives.
func (j *Journal) Touch() error { return os.Chtimes(j.file.Name(), time.Time{}, time.Now()) }

// Run returns the state that the entries so far fold to.
func (j *Journal) Run() history.Run { return j.run }

// RoundDir makes the folder for one round's prompt, transcript and logs.
func (j *Journal) RoundDir(round int) (string, error) {
	dir := RoundDir(j.Dir, round)
	return dir, os.MkdirAll(dir, 0o700)
}

// RoundDir is the folder of one round, in a run's folder.
func RoundDir(runDir string, round int) string {
	return filepath.Join(runDir, fmt.Sprintf("round-%d", round))
}

// Close closes the file. From then on the run is not live.
func (j *Journal) Close() error { return errors.Join(j.file.Close(), j.live.Close()) }

package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
)

// Read folds the journal in a run's folder. A last line that a crash cut short never happened.
func Read(dir string) (history.Run, error) { return ReadMasked(dir, secret.Keys{}) }

// ReadMasked is Read, and also masks what was not known as a secret when the journal was written.
func ReadMasked(dir string, keys secret.Keys) (history.Run, error) {
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return history.Run{}, err
	}
	defer file.Close()
	run, _, err := fold(file, keys)
	return run, err
}

// Torn reports whether the journal in a run's folder ends in the middle of a line.
func Torn(dir string) bool {
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return false
	}
	defer file.Close()
	last := []byte{'\n'}
	if _, err := file.Seek(-1, io.SeekEnd); err == nil {
		_, _ = file.Read(last)
	}
	return last[0] != '\n'
}

// fold also returns the length of the whole lines.
func fold(file *os.File, keys secret.Keys) (run history.Run, size int64, err error) {
	lines := bufio.NewReader(file)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return run, size, nil
		} else if err != nil {
			return run, size, err
		}
		if number == 1 {
			if err := refuseNewer(file.Name(), line); err != nil {
				return run, size, err
			}
		}
		entry, err := decode(line)
		if err != nil || !entry.CanFollow(run) {
			return run, size, fmt.Errorf("%s:%d is damaged; no saved tree is lost. Delete the lines from there on to go on from the one before", file.Name(), number)
		}
		if entry, err = masked(entry, string(line), keys); err != nil {
			return run, size, err
		}
		run = run.Apply(entry)
		size += int64(len(line))
	}
}

// masked returns an entry without the secrets that its line holds.
func masked(entry history.Entry, line string, keys secret.Keys) (history.Entry, error) {
	scrubbed := keys.Scrub(line)
	if scrubbed == line {
		return entry, nil
	}
	clean, err := decode([]byte(scrubbed))
	if err != nil {
		return entry, fmt.Errorf("a variable that counts as a secret has a value that is part of the journal's own format; rename the variable: %w", err)
	}
	return clean, nil
}

// refuseNewer reads the version alone, since a later format may have changed all else.
func refuseNewer(name string, first []byte) error {
	var head struct{ Start struct{ Format int } }
	_ = json.Unmarshal(first, &head)
	if head.Start.Format > history.FormatVersion {
		return fmt.Errorf("%s was written by a newer tillgreen (format %d, and this one reads up to %d); upgrade to read it", name, head.Start.Format, history.FormatVersion)
	}
	return nil
}

// The kernel lets go of this lock however the writer ends.
func liveLock(dir string, options ...flock.Option) *flock.Flock {
	return flock.New(filepath.Join(dir, "live"), options...)
}

// Live reports whether a process has the run's journal open for writing.
func Live(dir string) bool {
	lock := liveLock(dir, flock.SetFlag(os.O_RDONLY)) // By default a missing file would be made.
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

package workspace

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// Private is the folder for what a run needs in order to go on, and what its agent has no business reading.
type Private string

// Private returns a run's private folder.
func (w *Workspace) Private(runID string) Private {
	return Private(filepath.Join(w.State, "private", runID))
}

func (p Private) file(name string) string { return filepath.Join(string(p), name) }

// Save stores a value in one step.
func (p Private) Save(name string, value any) error {
	var encoded bytes.Buffer
	if err := os.MkdirAll(string(p), 0o700); err != nil {
		return err
	}
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return disk.Replace(p.file(name), encoded.Bytes(), 0o600)
}

// Load reads what Save stored. If there is none, it leaves value alone.
func (p Private) Load(name string, value any) error {
	encoded, err := os.ReadFile(p.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", p.file(name), err)
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(value); err != nil {
		return fmt.Errorf("read %s: %w", p.file(name), err)
	}
	return nil
}

// Mark sets or clears a mark. It outlasts a kill, but is not synced.
func (p Private) Mark(name string, on bool) error {
	if !on {
		return os.RemoveAll(p.file(name))
	}
	if err := os.MkdirAll(string(p), 0o700); err != nil {
		return err
	}
	return os.WriteFile(p.file(name), nil, 0o600)
}

// Marked reports whether a mark is set.
func (p Private) Marked(name string) bool { return exists(p.file(name)) }

// Log adds a line to a file, after the time by the file system's clock, which lags behind ours.
func (p Private) Log(name, line string) error {
	file, err := os.OpenFile(p.file(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, writeErr := file.WriteString("\n")
	info, err := file.Stat()
	if err == nil {
		_, err = fmt.Fprintln(file, info.ModTime().UnixNano(), line)
	}
	return errors.Join(writeErr, err, file.Close())
}

// Text reads what Log has written.
func (p Private) Text(name string) string {
	text, _ := os.ReadFile(p.file(name)) // There may be nothing yet.
	return string(text)
}

// WatchForDeath notes the time if this process, which holds the tree's lock, dies before it calls cancel.
func (w *Workspace) WatchForDeath(runID string) (cancel func(), err error) {
	private := w.Private(runID)
	if err := os.MkdirAll(string(private), 0o700); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(private.file("died")); err != nil {
		return nil, err
	}
	return proc.MarkDeath(w.Lock().path(), private.file("died"))
}

// MarkDeath says that the run's work ends now, unless more follows. Without known, that time is not known any longer.
func (p Private) MarkDeath(known bool) error { return p.Mark("died", known) }

// Died returns when the run's last process ended, after a power cut to within two seconds. The caller holds the tree's lock.
func (p Private) Died() (at time.Time, known bool) {
	if !p.Marked("died") && disk.Locked(p.file("died")+proc.AwaitedSuffix) {
		_ = p.MarkDeath(true) // If that fails, the time is unknown.
	}
	if info, err := os.Stat(p.file("died")); err == nil {
		return info.ModTime(), true
	}
	if info, err := os.Stat(p.file("died") + proc.AwaitedSuffix); err == nil && info.Size() > 0 {
		return info.ModTime().Add(2 * proc.Heartbeat), true
	}
	return time.Time{}, false
}

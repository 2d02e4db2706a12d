// Package workdir is a project folder that can be saved as a tree, and made to hold another: for good, or for the length of a check.
package workdir

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/tree/overlay"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Workdir is the folder in which checks run. Whoever makes one holds its tree's lock.
type Workdir struct {
	Dir     string
	Store   *snapshot.Store
	Backups overlay.Backups
	// Outputs are the files that the checks write and git does not ignore. No change to one is anybody's work.
	Outputs map[string]bool
	// Note takes what a person should know, such as where a file was moved.
	Note func(notes ...string)
}

// Abs returns the full path of a file of the project.
func (w *Workdir) Abs(file string) string { return filepath.Join(w.Dir, file) }

// Capture saves the folder as it is. why becomes the snapshot's message.
func (w *Workdir) Capture(ctx context.Context, why string) (*snapshot.Snapshot, error) {
	return w.Store.Take(ctx, why)
}

// Changes lists the files that differ between two trees, without the outputs.
func (w *Workdir) Changes(from, to *snapshot.Snapshot) snapshot.Changes {
	return snapshot.Diff(from, to).Files().Where(func(c snapshot.Change) bool { return !w.Outputs[c.Path] })
}

// Restore makes some paths as they are in target, and returns the tree that results.
func (w *Workdir) Restore(ctx context.Context, target *snapshot.Snapshot, paths []string) (*snapshot.Snapshot, error) {
	restored, err := w.Store.Restore(ctx, target, paths)
	w.Note(restored.Notes...)
	return restored.Snapshot, err
}

// Reset takes back all that has been written or deleted since a snapshot. It is for a folder in which no person works.
// An ignored file comes back only if it has gone, since one that has changed may belong to a build.
func (w *Workdir) Reset(ctx context.Context, to *snapshot.Snapshot) error {
	now, err := w.Capture(ctx, "after an experiment")
	if err != nil {
		return err
	}
	saved := func(c snapshot.Change) bool { return c.Old == nil || c.Old.Saved() }
	deleted := snapshot.DiffIgnored(to, now).Files().Where(func(c snapshot.Change) bool { return c.New == nil && c.Old.Saved() })
	paths := append(snapshot.Diff(to, now).Files().Where(saved).Paths(), deleted.Paths()...)
	if len(paths) > 0 {
		_, err = w.Restore(ctx, to, paths)
	}
	return err
}

// SetAside moves files out of the tree. It does not delete them, since they could be the person's.
func (w *Workdir) SetAside(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	note, err := w.Store.SetAside(paths...)
	if err != nil {
		return err
	}
	w.Note(note)
	return nil
}

// SavePatch writes some changes between two trees to a file, with the keys masked, and returns their sizes.
func (w *Workdir) SavePatch(ctx context.Context, name string, from, to *snapshot.Snapshot, files snapshot.Changes, keys secret.Keys) ([]model.Change, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	masked := keys.Writer(file)
	changes, err := w.Store.Patch(ctx, masked, from, to, files)
	return changes, errors.Join(err, masked.Close(), file.Close())
}

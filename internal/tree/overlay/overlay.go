// Package overlay changes files in the tree for a moment, in a way that survives a crash.
//
// The tree may be the person's own. So the plan is written first, the real files wait in a folder of ours, and whoever comes next puts them back.
package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
)

// Edit is one file's stand-in.
type Edit struct {
	Path    string // absolute
	Absent  bool   // nothing stands in
	Content []byte
	Mode    fs.FileMode
	// Product marks an ignored file that a build may make again. It comes back over such a copy, with its old time.
	Product bool
	// Folders go away with an absent file if nothing else is left in them.
	Folders []string
	// Planted, if set, are the texts by which Content differs from the real file.
	Planted [][]byte
	// Wrong marks content that must not stay even if someone has edited it, such as a mutant.
	Wrong bool
}

// Backups is where the real files of one tree wait.
type Backups struct {
	Dir string
	// Root is the top of the tree.
	Root string
	// Alone is set if no person works in the tree, so that only a check can have written to a stand-in.
	Alone bool
}

// During runs work while the edits stand. work may call it again, for other files.
// The notes name any file that someone else saved in that time.
func (s Backups) During(edits []Edit, work func() error) (notes []string, err error) {
	if len(edits) == 0 {
		return nil, work()
	}
	p, err := writePlan(s.layer(len(s.layers())), s.Root, edits)
	if err != nil {
		return nil, err
	}
	p.alone = s.Alone
	if err = p.applying().run(); err == nil {
		err = work()
	}
	err = errors.Join(err, p.revert(false))
	return p.notes, err
}

// Pending reports whether edits stand, or were left by a crash.
func (s Backups) Pending() bool { return len(s.layers()) > 0 }

// MovedHere reports whether a crash has left stand-ins in a tree that is no longer where it was, and they stand in this one.
func (s Backups) MovedHere() bool {
	for _, dir := range s.layers() {
		p, err := readPlan(dir)
		if err != nil || p.Root == "" || exists(p.Root) {
			continue
		}
		p.follow(s.Root)
		if slices.ContainsFunc(p.Edits, func(e Edit) bool { return len(e.Content) > 0 && e.stands() }) {
			return true
		}
	}
	return false
}

// Recover lifts the edits that a crash left. The caller holds the tree's lock.
func (s Backups) Recover() (notes []string, err error) {
	if s.Pending() {
		notes = []string{"the last run died while it had files out of place for a check; they were put back"}
	}
	for _, dir := range slices.Backward(s.layers()) {
		p, err := readPlan(dir)
		if err != nil {
			return nil, fmt.Errorf("read the record of an interrupted check in %s: %w", dir, err)
		}
		p.follow(s.Root)
		err = p.revert(true)
		notes = append(notes, p.notes...)
		if err != nil {
			return notes, err
		}
	}
	return notes, nil
}

func (s Backups) layer(depth int) string { return filepath.Join(s.Dir, strconv.Itoa(depth)) }

func (s Backups) layers() []string {
	var dirs []string
	for exists(filepath.Join(s.layer(len(dirs)), planName)) {
		dirs = append(dirs, s.layer(len(dirs)))
	}
	return dirs
}

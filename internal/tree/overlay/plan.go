package overlay

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

const planName = "plan"

// A plan is one set of edits, as it is written down before any of them is made.
type plan struct {
	// Root is where the tree was. The first format does not have it.
	Root  string
	Edits []Edit
	// Existed tells, for each edit, whether there was a real file. A stand-in may look just like it.
	Existed []bool
	// Folders did not exist and are made for the stand-ins.
	Folders []string
	// Emptied are the folders that may go with their files, and their modes.
	Emptied map[string]fs.FileMode

	dir   string
	alone bool
	notes []string
}

func writePlan(dir, root string, edits []Edit) (*plan, error) {
	p := &plan{Root: root, Edits: outermost(edits), Emptied: map[string]fs.FileMode{}, dir: dir}
	for _, edit := range p.Edits {
		p.Existed = append(p.Existed, exists(edit.Path))
		for folder := filepath.Dir(edit.Path); !edit.Absent && !isFolder(folder); folder = filepath.Dir(folder) {
			p.Folders = append(p.Folders, folder)
		}
		for _, folder := range edit.Folders {
			if info, err := os.Lstat(folder); err == nil && info.IsDir() {
				p.Emptied[folder] = info.Mode()
			}
		}
	}
	var encoded bytes.Buffer
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := gob.NewEncoder(&encoded).Encode(p); err != nil {
		return nil, err
	}
	return p, disk.Replace(filepath.Join(dir, planName), encoded.Bytes(), 0o600)
}

// outermost drops the edits inside a folder that another edit replaces with a file, since they move away with it.
func outermost(edits []Edit) []Edit {
	for _, edit := range slices.Clone(edits) {
		if info, err := os.Lstat(edit.Path); err == nil && info.IsDir() {
			edits = slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return strings.HasPrefix(e.Path, edit.Path+string(filepath.Separator)) })
		}
	}
	return edits
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func readPlan(dir string) (*plan, error) {
	encoded, err := os.ReadFile(filepath.Join(dir, planName))
	if err != nil {
		return nil, err
	}
	p := &plan{dir: dir}
	return p, gob.NewDecoder(bytes.NewReader(encoded)).Decode(p)
}

// follow aims the plan at where its tree is now.
func (p *plan) follow(root string) {
	moved := func(path string) string {
		if inside, ok := strings.CutPrefix(path, p.Root); ok && p.Root != "" {
			return root + inside
		}
		return path
	}
	for i := range p.Edits {
		p.Edits[i].Path = moved(p.Edits[i].Path)
	}
	for i := range p.Folders {
		p.Folders[i] = moved(p.Folders[i])
	}
	emptied := map[string]fs.FileMode{}
	for folder, mode := range p.Emptied {
		emptied[moved(folder)] = mode
	}
	p.Emptied = emptied
}

func (p *plan) kept(i int) string { return filepath.Join(p.dir, strconv.Itoa(i)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// steps may be cut short after any one of them.
type steps []func() error

func (ss steps) run() error {
	for _, step := range ss {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) applying() steps {
	var away, in steps
	for i, edit := range p.Edits {
		if p.Existed[i] {
			away = append(away, func() error { return snapshot.Move(edit.Path, p.kept(i)) })
		}
		if !edit.Absent {
			in = append(in,
				func() error { return os.MkdirAll(filepath.Dir(edit.Path), 0o755) },
				func() error { return snapshot.WriteFile(edit.Path, edit.Content, edit.Mode) })
		}
	}
	return slices.Concat(away, removingIfEmpty(slices.Collect(maps.Keys(p.Emptied))), in)
}

func removingIfEmpty(folders []string) steps {
	var all steps
	for _, folder := range slices.Backward(slices.Sorted(slices.Values(folders))) {
		all = append(all, func() error {
			_ = syscall.Rmdir(folder) // It stays if something else is in it.
			return nil
		})
	}
	return all
}

// revertSteps undoes any part of applying, and may follow any part of itself.
func (p *plan) revertSteps(afterCrash bool) steps {
	var out, back steps
	for i, edit := range p.Edits {
		out = append(out, func() error {
			_ = os.Remove(filepath.Join(filepath.Dir(edit.Path), snapshot.PartialName))
			waits := exists(p.kept(i))
			// After a crash, a new product may be the person's own.
			ours := waits || !p.Existed[i]
			switch {
			case edit.Product && waits && !afterCrash, ours && (edit.stands() || p.alone && !edit.Product):
				return os.RemoveAll(edit.Path)
			case ours && edit.Wrong && !edit.Absent && !afterCrash && exists(edit.Path):
				return p.setAside(edit.Path)
			}
			return nil
		})
		back = append(back, func() error {
			if !exists(p.kept(i)) {
				return nil
			}
			notes, err := edit.putBack(p.kept(i), p.keepDir())
			p.notes = append(p.notes, notes...)
			return err
		})
	}
	out = append(out, removingIfEmpty(p.Folders)...)
	for _, folder := range slices.Sorted(maps.Keys(p.Emptied)) {
		out = append(out, func() error {
			if exists(folder) {
				return nil
			}
			if err := os.MkdirAll(folder, p.Emptied[folder]); err != nil {
				return err
			}
			return os.Chmod(folder, p.Emptied[folder])
		})
	}
	return append(out, back...)
}

func (p *plan) keepDir() string { return filepath.Join(filepath.Dir(p.dir), "replaced") }

// setAside is for an edit to a wrong version of a file, by a person or by a check that formats.
func (p *plan) setAside(file string) error {
	keep, err := placeToKeep(p.keepDir(), file)
	if err != nil {
		return err
	}
	p.notes = append(p.notes, fmt.Sprintf("%s was saved while a test had a wrong version in its place; the real one is back, and what was saved is %s", file, keep))
	return snapshot.Move(file, keep)
}

func placeToKeep(keepDir, file string) (string, error) {
	if err := os.MkdirAll(keepDir, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(keepDir, "")
	return filepath.Join(folder, filepath.Base(file)), err
}

// revert puts back as much as it can, and keeps the plan unless that is all.
func (p *plan) revert(afterCrash bool) error {
	var err error
	for _, step := range p.revertSteps(afterCrash) {
		err = errors.Join(err, step())
	}
	if err != nil {
		return fmt.Errorf("put back the files that wait in %s: %w", p.dir, err)
	}
	return os.RemoveAll(p.dir)
}

// stands reports whether the stand-in is in place, unchanged.
func (e Edit) stands() bool {
	if target, err := os.Readlink(e.Path); err == nil {
		return !e.Absent && target == string(e.Content)
	}
	content, err := os.ReadFile(e.Path)
	return !e.Absent && err == nil && bytes.Equal(content, e.Content)
}

func (e Edit) putBack(original, keepDir string) (notes []string, err error) {
	if exists(e.Path) {
		return e.keepTheNewer(original, keepDir)
	}
	if info, err := os.Lstat(original); err == nil && info.Mode().IsRegular() && !e.Product {
		// With its old time, a build tool would keep what it made from the stand-in.
		_ = os.Chtimes(original, time.Time{}, time.Now()) // It fails for another user's file, which still has to go back.
	}
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o755); err != nil {
		return nil, err
	}
	return nil, snapshot.Move(original, e.Path)
}

// keepTheNewer leaves a file that someone saved meanwhile, less any planted text, and keeps the one that it replaced.
func (e Edit) keepTheNewer(original, keepDir string) (notes []string, err error) {
	saved, _ := os.ReadFile(e.Path)
	cleaned := saved
	warning := ""
	for _, text := range e.Planted {
		if !bytes.Contains(cleaned, text) {
			warning = "; make sure that it holds no planted assertion"
		}
		cleaned = bytes.Replace(cleaned, text, nil, 1)
	}
	if len(cleaned) < len(saved) {
		if err := snapshot.WriteFile(e.Path, cleaned, e.Mode); err != nil {
			return nil, err
		}
	}
	keep, err := placeToKeep(keepDir, e.Path)
	if err != nil {
		return nil, err
	}
	if e.Wrong {
		warning = "; compare the two, since the edit may have been made to a wrong version that was there for a test"
	}
	note := fmt.Sprintf("%s was saved while a check had it out of place; it stays, and the version before is %s%s", e.Path, keep, warning)
	return []string{note}, snapshot.Move(original, keep)
}

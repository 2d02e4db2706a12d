package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// A folder confines file operations. Paths are judged with their links resolved, and the root then holds
// even if a link changes in between.
type folder struct{ *os.Root }

func openFolder(dir string) (folder, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return folder{}, err
	}
	root, err := os.OpenRoot(resolved)
	return folder{root}, err
}

func (t *toolbox) absolute(given string) string {
	if filepath.IsAbs(given) {
		return filepath.Clean(given)
	}
	return filepath.Join(t.request.Dir, given)
}

// readable finds a path in the project or in the run's folder.
func (t *toolbox) readable(given string) (folder, string, error) {
	file, err := disk.Resolve(t.absolute(given))
	if err != nil {
		return folder{}, "", err
	}
	if name, ok := disk.Within(t.run.Name(), file); ok {
		return t.run, name, nil
	}
	name, ok := disk.Within(t.project.Name(), file)
	switch {
	case !ok:
		return folder{}, "", refusef("%s is outside the project", given)
	case inGitFolder(name):
		return folder{}, "", refusef("%s belongs to git", given)
	default:
		return t.project, name, nil
	}
}

// writable returns the name in the project of the file that a write would change.
func (t *toolbox) writable(given string) (string, error) {
	where, name, err := t.readable(given)
	if err != nil {
		return "", err
	}
	if where != t.project {
		return "", refusef("%s belongs to the record of the run", given)
	}
	if err := t.request.Rules.MayWrite(name); err != nil {
		return "", refusedError{err}
	}
	// A protected name may itself be a link.
	if written, ok := disk.Within(t.request.Dir, t.absolute(given)); ok && t.request.Rules.Protect.Match(written) {
		return "", refusef("%s is protected", written)
	}
	return name, nil
}

func inGitFolder(name string) bool {
	// Some file systems ignore case.
	return slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// openRegular refuses folders, and pipes, which would block.
func (f folder) openRegular(name string) (*os.File, error) {
	info, err := f.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; Glob lists what a folder holds", name)
	default:
		return f.Open(name)
	}
}

package copies

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// standIn names the outermost folder above a copy. Under its real name, the copy's path would hold the original's, which misleads a search for either.
// The others keep theirs, by which a go.work or a Cargo workspace above the tree lists its members.
const standIn = "_"

// parents lists the folders above the tree, from the top of the file system down.
func (p Pool) parents() []string {
	var parents []string
	for dir := p.Original; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		parents = append(parents, filepath.Dir(dir))
	}
	slices.Reverse(parents)
	return parents
}

// rootOf puts a copy as deep below its top as the original lies below that of the file system.
func (p Pool) rootOf(state State) string {
	parents := p.parents()
	if len(parents) < 2 {
		return filepath.Join(state.top(), filepath.Base(p.Original))
	}
	return filepath.Join(state.top(), standIn, strings.TrimPrefix(p.Original, parents[1]))
}

// linkParents fills the folders above the copy with links to what lies around the original, so that ../lib and a parent's settings resolve.
func (c *Copy) linkParents() error {
	parents := c.pool.parents()
	children := append(slices.Clone(parents), c.pool.Original)[1:]
	dir := c.State.top()
	for i, parent := range parents {
		inner := filepath.Base(children[i])
		links := neighbours(parent, dir)
		if i == 0 && len(parents) > 1 {
			links[inner] = standIn
			inner = standIn
		}
		delete(links, inner)
		if err := setLinks(dir, inner, links); err != nil {
			return err
		}
		dir = filepath.Join(dir, inner)
	}
	return nil
}

// neighbours maps the names in a real folder to their paths.
func neighbours(parent, dir string) map[string]string {
	links := map[string]string{}
	shared := strings.HasPrefix(dir, strings.TrimSuffix(parent, string(filepath.Separator))+string(filepath.Separator))
	entries, _ := os.ReadDir(parent) // What we may not list, we cannot link.
	for _, entry := range entries {
		// A tool that searches upwards reaches a shared folder anyway, and would read ~/.cargo or ~/.claude twice.
		if entry.Name() != ".git" && (!shared || !entry.IsDir() || entry.Name()[0] != '.') {
			links[entry.Name()] = filepath.Join(parent, entry.Name())
		}
	}
	return links
}

// setLinks leaves nothing in dir but inner and the links.
func setLinks(dir, inner string, links map[string]string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if entry.Name() == inner && entry.IsDir() {
			continue
		}
		if target, err := os.Readlink(name); err == nil && target == links[entry.Name()] {
			delete(links, entry.Name())
		} else if err := disk.RemoveAll(name); err != nil {
			return err
		}
	}
	for name, target := range links {
		// Windows lets only some users make links. A check that needs one then says so.
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrPermission) && filepath.Separator == '/' {
			return err
		}
	}
	return nil
}

package mirror

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// A pair is one name in a folder, with what each side has there. A side that has nothing is nil.
type pair struct {
	name, path     string
	original, copy *disk.Info
	kind           Kind
	// known is what the last update left, if it left anything.
	known record
	// top is set for an ignored entry of a visible folder.
	top bool
}

func isFolder(info *disk.Info) bool { return info != nil && info.Mode.IsDir() }

func (p pair) originalSame() bool { return p.original != nil && p.known.Original == stamp(*p.original) }
func (p pair) copySame() bool     { return p.copy != nil && p.known.Copy == stamp(*p.copy) }

// A listing is a folder's files, links and folders, by name.
type listing struct {
	names []string
	infos []disk.Info
}

// list takes a folder that has just gone, or that may not be read, for empty.
func list(dir string) (listing, error) {
	folder, names, err := disk.OpenFolder(dir)
	if gone(err) {
		return listing{}, nil
	} else if err != nil {
		return listing{}, err
	}
	defer folder.Close()
	slices.Sort(names)
	found := listing{names: names[:0], infos: make([]disk.Info, 0, len(names))}
	for _, name := range names {
		if info, err := folder.Lstat(name); err == nil && info.Mode&fs.ModeIrregular == 0 {
			found.names = append(found.names, name)
			found.infos = append(found.infos, info)
		}
	}
	return found, nil
}

func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}

func (u *update) pairs(dir string, kind Kind, original, copied listing) []pair {
	pairs := make([]pair, 0, len(original.names))
	for i, j := 0, 0; i < len(original.names) || j < len(copied.names); {
		p := pair{kind: kind}
		if j == len(copied.names) || i < len(original.names) && original.names[i] <= copied.names[j] {
			p.name = original.names[i]
			p.original = &original.infos[i]
			i++
		}
		if j < len(copied.names) && (p.original == nil || copied.names[j] == p.name) {
			p.name = copied.names[j]
			p.copy = &copied.infos[j]
			j++
		}
		p.path = strings.TrimPrefix(dir+"/"+p.name, "/")
		p.known, _ = u.last.find(dir, p.name)
		pairs = append(pairs, p)
	}
	return pairs
}

// folder updates a folder that both sides have. Unless existed is set, the copy's has just been made.
func (u *update) folder(ctx context.Context, dir string, kind Kind, existed bool) {
	u.fail(context.Cause(ctx))
	if u.failure() != nil {
		return
	}
	original, err := list(u.from(dir))
	u.fail(err)
	var copied listing
	if existed {
		copied, err = list(u.to(dir))
		u.fail(err)
	}
	if kind != Visible {
		kind = u.Rules.Kind(dir, original.names, kind)
	}
	pairs := u.withoutGit(dir, u.pairs(dir, kind, original, copied))
	if kind == Visible {
		u.fail(u.classify(ctx, dir, pairs))
	}
	// Others keep pointers into this, so it must never grow.
	records := make([]record, 0, len(pairs))
	for _, p := range pairs {
		if u.leavesOut(p) {
			p.original = nil
		}
		switch {
		case p.original == nil:
			u.fail(u.leftover(p))
		case isFolder(p.original):
			u.fail(u.subfolder(ctx, p))
		default:
			records = append(records, record{Name: p.name, Ignored: p.kind != Visible})
			u.fail(u.file(p, &records[len(records)-1]))
		}
	}
	u.locked(func() { u.next.Folders[dir] = records })
}

// withoutGit leaves a visible repository to the caller, who makes one of the copy's own. A file that points to a git folder is never copied.
func (u *update) withoutGit(dir string, pairs []pair) []pair {
	i := slices.IndexFunc(pairs, func(p pair) bool { return p.name == ".git" })
	switch {
	case i < 0 || pairs[i].kind != Visible && isFolder(pairs[i].original):
		return pairs
	case pairs[i].kind != Visible || pairs[i].original == nil:
		u.fail(disk.RemoveAll(u.to(pairs[i].path)))
	case dir != "":
		u.locked(func() { u.result.Repositories = append(u.result.Repositories, dir) })
	}
	return slices.Delete(pairs, i, i+1)
}

// classify marks the ignored entries of a visible folder. It does not ask about files that need no work.
func (u *update) classify(ctx context.Context, dir string, pairs []pair) error {
	var asked []*pair
	var names []snapshot.Name
	for i := range pairs {
		if p := &pairs[i]; !p.originalSame() || !p.copySame() || p.known.Ignored || p.name == ".gitignore" {
			asked = append(asked, p)
			names = append(names, snapshot.Name{Name: p.name, IsDir: isFolder(p.original) || p.original == nil && isFolder(p.copy)})
		}
	}
	ignored, err := u.Rules.Ignored(ctx, dir, names)
	for i := range ignored {
		if ignored[i] {
			asked[i].kind = Ignored
			asked[i].top = true
		}
	}
	return err
}

// leavesOut reports whether the copy does without something that the original has.
func (u *update) leavesOut(p pair) bool {
	switch {
	case p.original == nil || p.kind == Visible || !p.top && !isFolder(p.original):
		return p.name == snapshot.PartialName
	// A cache may be a link to a folder elsewhere.
	case !p.original.Mode.IsRegular() && u.Rules.Kind(p.path, nil, p.kind) == Cache:
		return !u.Rules.Wanted(p.path, true)
	case !p.top || u.last.had(p.path) || u.Rules.Wanted(p.path, isFolder(p.original)):
		return isFolder(p.original) && p.kind == Ignored && isCheckout(u.from(p.path))
	case u.tooLarge(p):
		u.locked(func() { u.result.TooLarge = append(u.result.TooLarge, p.path) })
		return true
	default:
		return isFolder(p.original) && isCheckout(u.from(p.path))
	}
}

// isCheckout reports whether a folder is a linked worktree: another checkout of the project, and no part of this one.
func isCheckout(dir string) bool {
	link, _ := os.ReadFile(dir + "/.git")
	return strings.Contains(string(link), "/worktrees/")
}

func (u *update) tooLarge(p pair) bool {
	if !isFolder(p.original) {
		return p.original.Size > MaxIgnoredBytes
	}
	total := int64(0)
	for pending := []string{p.path}; len(pending) > 0 && total <= MaxIgnoredBytes; pending = pending[1:] {
		found, _ := list(u.from(pending[0])) // Whoever copies it reports the error.
		if kind := u.Rules.Kind(pending[0], found.names, Ignored); kind == Installed || kind == Cache {
			continue
		}
		for i, info := range found.infos {
			total += info.Size
			if info.Mode.IsDir() {
				pending = append(pending, path.Join(pending[0], found.names[i]))
			}
		}
	}
	return total > MaxIgnoredBytes
}

func (u *update) subfolder(ctx context.Context, p pair) error {
	existed := isFolder(p.copy)
	if p.copy != nil && !existed {
		if err := os.Remove(u.to(p.path)); err != nil {
			return err
		}
	}
	open := p.original.Mode | 0o700
	if !existed {
		if err := os.Mkdir(u.to(p.path), open); err != nil {
			return err
		}
	}
	if !existed || p.copy.Mode != open {
		if err := os.Chmod(u.to(p.path), open); err != nil {
			return err
		}
	}
	if open != p.original.Mode {
		u.locked(func() { u.closed[p.path] = p.original.Mode })
	}
	u.workers.Do(&u.group, func() { u.folder(ctx, p.path, p.kind, existed) })
	return nil
}

package copies

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/mirror"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Copy is a copy that this process has taken.
type Copy struct {
	State State
	// Root is the top of its tree.
	Root string
	Lock *os.File
	// Again is set if its taker is the run that had it last.
	Again bool
	// Found is what the last update found.
	Found mirror.Result

	pool Pool
}

// Release lets another run have the copy, unless it is reserved.
func (c *Copy) Release() error { return c.Lock.Close() }

// Scratch returns a folder that lasts as long as the copy.
func (s State) Scratch(name string) string { return s.file(name) }

// Aside takes what a run moves out of a copy. Nothing in a copy is a person's, so it goes with the next update.
func (s State) Aside() string { return s.file("aside") }

// BeginTurn notes that an agent works in the copy until end is called.
func (s State) BeginTurn() (end func() error, err error) { return mirror.BeginTurn(string(s)) }

// Pointer makes a text name the copy, in place of the original under any of its names, and of the other copies.
func (c *Copy) Pointer(aliases ...string) mirror.Pointer {
	pointer := mirror.Pointer{From: append([]string{c.pool.Original}, aliases...), To: c.Root}
	for _, state := range c.pool.states() {
		pointer.From = append(pointer.From, c.pool.rootOf(state))
	}
	return pointer
}

// Update says how to bring a copy up to date.
type Update struct {
	// Ignoring has the original's git and ignore rules.
	Ignoring snapshot.Options
	Pointer  mirror.Pointer
	// Wanted is asked about ignored paths, which start at the top. A folder's ends in a slash.
	Wanted func(path string) bool
	// SameRun keeps what agents have written in ignored places.
	SameRun bool
	Copied  func(files int)
}

// Update makes the copy hold the original's files.
func (c *Copy) Update(ctx context.Context, how Update) (err error) {
	how.Ignoring.StoreDir = c.State.file("ignoring.git")
	how.Ignoring.RulesDir = c.State.file("ignore-rules")
	if err := errors.Join(disk.RemoveAll(how.Ignoring.RulesDir), disk.RemoveAll(c.State.Aside()), c.linkParents()); err != nil {
		return err
	}
	ignorer, err := snapshot.NewIgnorer(ctx, how.Ignoring)
	if err != nil {
		return err
	}
	c.Found, err = mirror.Mirror{
		From: c.pool.Original, To: c.Root, State: string(c.State), Rules: rules{ignorer, how.Wanted}, Pointer: how.Pointer, SameRun: how.SameRun, Copied: how.Copied,
	}.Update(ctx)
	return errors.Join(err, ignorer.Close())
}

type rules struct {
	snapshot.Ignorer

	wanted func(path string) bool
}

func (rules) Kind(dir string, names []string, inside mirror.Kind) mirror.Kind {
	switch purpose := toolchain.PurposeOf(dir, names); {
	case purpose == toolchain.ForCaches:
		return mirror.Cache
	case inside == mirror.Ignored && purpose == toolchain.ForPackages:
		return mirror.Installed
	case inside == mirror.Ignored && purpose == toolchain.ForBuilds:
		return mirror.Build
	default:
		return inside
	}
}

func (rules) NamesItsPlace(file string) bool { return toolchain.NamesItsPlace(file) }
func (rules) BuildLog(file string) bool      { return toolchain.IsBuildLog(file) }
func (rules) Source(file string) bool        { return toolchain.IsCode(file) }

func (r rules) Wanted(path string, isDir bool) bool {
	if isDir {
		path += "/"
	}
	return r.wanted(path)
}

// Point aims some visible files and links at the copy. Their paths start at the top.
func (c *Copy) Point(pointer mirror.Pointer, files []string) error {
	for _, file := range files {
		name := filepath.Join(c.Root, file)
		info, err := os.Lstat(name)
		if err != nil || info.IsDir() || info.Size() > snapshot.MaxFileBytes {
			continue
		}
		text, err := os.Readlink(name)
		if err != nil {
			content, _ := os.ReadFile(name) // What we cannot read, the checks cannot either.
			text = string(content)
		}
		if pointed := pointer.Point(text); pointed != text && !strings.Contains(text, "\x00") {
			if err := snapshot.WriteFile(name, []byte(pointed), info.Mode()); err != nil {
				return err
			}
		}
	}
	return nil
}

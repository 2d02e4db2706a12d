package mirror_test

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/tree/mirror"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// ignoredKinds are the ignored names of every test's tree.
var ignoredKinds = map[string]mirror.Kind{"out": mirror.Ignored, "build": mirror.Build, "packages": mirror.Installed, "cache": mirror.Cache, ".env": mirror.Ignored}

type rules struct {
	// asked is called for each visible folder.
	asked func(dir string)
}

func (r rules) Ignored(_ context.Context, dir string, entries []snapshot.Name) ([]bool, error) {
	if r.asked != nil {
		r.asked(dir)
	}
	ignored := make([]bool, len(entries))
	for i, entry := range entries {
		_, ignored[i] = ignoredKinds[entry.Name]
	}
	return ignored, nil
}

func (rules) Kind(dir string, _ []string, inside mirror.Kind) mirror.Kind {
	if kind, known := ignoredKinds[path.Base(dir)]; known {
		return kind
	}
	return inside
}

func (rules) NamesItsPlace(file string) bool { return strings.HasSuffix(file, ".pth") }
func (rules) BuildLog(file string) bool      { return path.Base(file) == "log" }
func (rules) Source(file string) bool        { return strings.HasSuffix(file, ".c") }
func (rules) Wanted(string, bool) bool       { return false }

type failer interface {
	Helper()
	Fatal(args ...any)
}

type trees struct {
	mirror.Mirror

	t failer
}

func newTrees(t *testing.T) trees {
	t.Helper()
	m := mirror.Mirror{From: t.TempDir(), To: t.TempDir(), State: t.TempDir(), Rules: rules{}}
	m.Pointer = mirror.Pointer{From: []string{m.From}, To: m.To}
	return trees{m, t}
}

func (tr trees) must(err error) {
	tr.t.Helper()
	if err != nil {
		tr.t.Fatal(err)
	}
}

// tick waits until the file system's clock has passed ours, so that what follows is later than all before.
func (tr trees) tick() {
	probe := filepath.Join(tr.State, "clock")
	for now := time.Now(); !modified(probe).After(now); time.Sleep(200 * time.Microsecond) {
		tr.must(os.WriteFile(probe, []byte("x"), 0o600))
	}
}

func (tr trees) update() mirror.Result {
	tr.t.Helper()
	tr.tick()
	result, err := tr.Update(context.Background())
	tr.must(err)
	tr.tick()
	return result
}

func (tr trees) turn(work func()) {
	tr.tick()
	end, err := mirror.BeginTurn(tr.State)
	tr.must(err)
	work()
	tr.must(end())
	tr.tick()
}

// clear makes room for a file, whatever is in its way.
func (tr trees) clear(root, file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			tr.must(os.Remove(filepath.Join(root, dir)))
		}
	}
	name := filepath.Join(root, file)
	tr.must(os.MkdirAll(filepath.Dir(name), 0o755))
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		tr.must(os.RemoveAll(name))
	}
	return name
}

func (tr trees) write(root, file, text string) {
	tr.must(os.WriteFile(tr.clear(root, file), []byte(text), 0o644))
}

func read(root, file string) string {
	text, _ := os.ReadFile(filepath.Join(root, file))
	return string(text)
}

func modified(name string) time.Time {
	info, err := os.Stat(name)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// describe maps each path to its mode and content.
func (tr trees) describe(root string, withIgnored bool) map[string]string {
	all := map[string]string{}
	tr.must(fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(file, "/")
		if _, ignored := ignoredKinds[top]; err != nil || file == "." || ignored && !withIgnored {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		text, linkErr := os.Readlink(filepath.Join(root, file))
		if linkErr != nil {
			text = read(root, file)
		}
		all[file] = info.Mode().String() + " " + text
		return nil
	}))
	return all
}

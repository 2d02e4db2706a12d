package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

type fixture struct {
	Backups

	t   *testing.T
	dir string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	root := t.TempDir()
	f := fixture{Backups{Dir: filepath.Join(t.TempDir(), "shelf"), Root: root}, t, root}
	testenv.Write(t, f.dir, map[string]string{
		"test.py": "one\ntwo\n", "hook.py": "hook", "run.sh": "exit 0", "build/a.o": "object", "new/case/input": "data",
	})
	f.must(os.Chmod(f.path("new/case"), 0o750))
	f.must(os.Symlink("test.py", f.path("link")))
	return f
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) canary() Edit {
	return Edit{Path: f.path("test.py"), Content: []byte("one\ncanary\ntwo\n"), Mode: 0o644, Planted: [][]byte{[]byte("canary\n")}}
}

func (f fixture) everyKind() []Edit {
	return []Edit{
		f.canary(),
		{Path: f.path("hook.py"), Absent: true},
		{Path: f.path("new/case/input"), Absent: true, Folders: []string{f.path("new/case"), f.path("new")}},
		{Path: f.path("run.sh"), Content: []byte("exit 0"), Mode: 0o755},
		{Path: f.path("build/a.o"), Absent: true, Product: true},
		{Path: f.path("link"), Content: []byte("hook.py"), Mode: fs.ModeSymlink | 0o777},
		{Path: f.path("gone/deep/settings.ini"), Content: []byte("old"), Mode: 0o600},
	}
}

// tree maps each name to its mode and content.
func (f fixture) tree() map[string]string {
	tree := map[string]string{}
	f.must(filepath.Walk(f.dir, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, notLink := os.Readlink(file)
		if data, _ := os.ReadFile(file); notLink != nil {
			content = string(data)
		}
		tree[strings.TrimPrefix(file, f.dir+"/")] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return tree
}

func (f fixture) expect(want map[string]string) {
	f.t.Helper()
	if difference := cmp.Diff(want, f.tree()); difference != "" || f.Pending() {
		f.t.Errorf("pending: %v; the tree differs:\n%s", f.Pending(), difference)
	}
}

func TestEditsStandOnlyDuringTheWork(t *testing.T) {
	f := newFixture(t)
	before, failure := f.tree(), errors.New("the work failed")
	notes, err := f.During(f.everyKind(), func() error {
		now := f.tree()
		if now["hook.py"]+now["new"] != "" || now["gone/deep/settings.ini"] != "-rw------- old" || !strings.HasSuffix(now["link"], " hook.py") || !f.Pending() {
			t.Errorf("during the work: %v", now)
		}
		testenv.Write(t, f.dir, map[string]string{"build/a.o": "built again"})
		return failure
	})
	if !errors.Is(err, failure) || len(notes) > 0 {
		t.Errorf("got %v and %v", notes, err)
	}
	f.expect(before)
}

func TestRecoveryFromACrashAtEveryStep(t *testing.T) {
	for done, finished := 0, false; !finished; done++ {
		t.Run(fmt.Sprint("after step ", done), func(t *testing.T) {
			finished = true
			f := newFixture(t)
			before := f.tree()
			p, err := writePlan(f.layer(0), f.Root, f.everyKind())
			f.must(err)
			all := append(p.applying(), p.revertSteps(false)...)
			f.must(all[:done].run())
			notes, err := f.Recover()
			if f.must(err); len(notes) != 1 {
				t.Errorf("notes: %v", notes)
			}
			f.expect(before)
			finished = done == len(all)
		})
	}
}

func TestRecoveryOfNestedEdits(t *testing.T) {
	f := newFixture(t)
	before := f.tree()
	for depth, edits := range [][]Edit{f.everyKind(), {{Path: f.path("test.py"), Content: []byte("inner"), Mode: 0o644}}} {
		p, err := writePlan(f.layer(depth), f.Root, edits)
		f.must(err)
		f.must(p.applying().run())
	}
	_, err := f.Recover()
	f.must(err)
	f.expect(before)
}

func TestAFileSavedMeanwhileLosesOnlyThePlantedLine(t *testing.T) {
	for saved, want := range map[string]struct{ content, note string }{
		"zero\none\ncanary\ntwo, changed\n": {"zero\none\ntwo, changed\n", "it stays"},
		"one\n  canary;\ntwo\n":             {"one\n  canary;\ntwo\n", "planted assertion"},
	} {
		f := newFixture(t)
		tree := f.tree()
		notes, err := f.During([]Edit{f.canary()}, func() error { return os.WriteFile(f.path("test.py"), []byte(saved), 0o644) })
		f.must(err)
		tree["test.py"] = strings.Replace(tree["test.py"], "one\ntwo\n", want.content, 1)
		f.expect(tree)
		earlier, _ := filepath.Glob(filepath.Join(f.Dir, "replaced", "*", "test.py"))
		if len(notes) != 1 || len(earlier) != 1 || !strings.Contains(notes[0], earlier[0]) || !strings.Contains(notes[0], want.note) {
			t.Errorf("notes %v, earlier versions %v", notes, earlier)
		}
	}
}

func TestOnlyAProductKeepsItsOldTime(t *testing.T) {
	f, old := newFixture(t), time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	f.must(errors.Join(os.Chtimes(f.path("test.py"), old, old), os.Chtimes(f.path("build/a.o"), old, old)))
	_, err := f.During(f.everyKind(), func() error { return nil })
	f.must(err)
	for name, wantOld := range map[string]bool{"test.py": false, "build/a.o": true} {
		info, err := os.Stat(f.path(name))
		if f.must(err); info.ModTime().Equal(old) != wantOld {
			t.Errorf("%s has the time %v", name, info.ModTime())
		}
	}
}

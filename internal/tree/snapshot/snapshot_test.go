package snapshot_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

type tree struct {
	tb      testing.TB
	dir     string
	env     []string
	options snapshot.Options
	*snapshot.Store
}

func newTree(tb testing.TB, env []string, setup string, tracked ...string) *tree {
	tb.Helper()
	dir, state := tb.TempDir(), tb.TempDir()
	program, err := git.In(dir, env)
	if err != nil {
		tb.Fatal(err)
	}
	testenv.Sh(tb, dir, env, setup)
	tr := &tree{tb: tb, dir: dir, env: env, options: snapshot.Options{
		Git: program, Root: dir, StoreDir: state + "/store", RulesDir: state + "/rules", AsideDir: state + "/aside",
		Ref: "refs/runs/test", Tracked: tracked,
	}}
	tr.reopen()
	return tr
}

func (tr *tree) reopen() {
	store := must(snapshot.Open(tr.tb.Context(), tr.options))
	tr.tb.Cleanup(func() { store.Close() })
	tr.Store = store
}

func (tr *tree) take() *snapshot.Snapshot { return must(tr.Take(tr.tb.Context(), "test")) }

func (tr *tree) sh(script string) string { return testenv.Sh(tr.tb, tr.dir, tr.env, script) }

func (tr *tree) rollBack(to *snapshot.Snapshot) []string {
	return must(tr.Restore(tr.tb.Context(), to, snapshot.Diff(to, tr.take()).Paths())).Notes
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// describe reads a folder without any of the code under test.
func describe(dir string) map[string]string {
	found := map[string]string{}
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, content := must(entry.Info()), ""
		if info.Mode().IsRegular() {
			content = string(must(os.ReadFile(path)))
		} else if !info.IsDir() {
			content = must(os.Readlink(path))
		}
		found[strings.TrimPrefix(path, dir)] = info.Mode().String() + " " + content
		return nil
	}))
	return found
}

var names = []string{"a", "b", "a b", "a.b", "名字", "new\nline", `"q\`, ":!x", "-n", "*", ".gitattributes", "git~1"}

// mutate makes random edits. Those that cannot work, such as a write below a file, just do nothing.
func mutate(t *rapid.T, dir string) {
	path := rapid.Custom(func(t *rapid.T) string {
		return filepath.Join(rapid.SliceOfN(rapid.SampledFrom(names), 1, 3).Draw(t, "names")...)
	})
	root := must(os.OpenRoot(dir))
	defer root.Close()
	for range rapid.IntRange(1, 15).Draw(t, "edits") {
		at := path.Draw(t, "path")
		if existing := slices.Sorted(func(yield func(string) bool) {
			for name := range describe(dir) {
				if name != "" && !yield(name[1:]) {
					return
				}
			}
		}); len(existing) > 0 && rapid.Bool().Draw(t, "existing") {
			at = rapid.SampledFrom(existing).Draw(t, "which")
		}
		action := rapid.IntRange(0, 6).Draw(t, "action")
		if action < 4 {
			_, _ = root.RemoveAll(at), root.MkdirAll(filepath.Dir(at), 0o755)
		}
		switch action {
		case 0, 1:
			_ = root.WriteFile(at, []byte(rapid.SampledFrom([]string{"", "x\n", "y\n", "a\r\nb\r\n", "\x00\xff", "* text eol=crlf\n"}).Draw(t, "content")), 0o644)
		case 2:
			_ = root.Mkdir(at, 0o755)
		case 3:
			_ = root.Symlink(path.Draw(t, "target"), at)
		case 4:
			_ = root.RemoveAll(at)
		case 5:
			_ = root.Rename(at, path.Draw(t, "to"))
		case 6:
			if info, err := root.Stat(at); err == nil && info.IsDir() {
				_ = root.Chmod(at, rapid.SampledFrom([]fs.FileMode{0o700, 0o775}).Draw(t, "mode"))
			} else {
				_ = root.Chmod(at, rapid.SampledFrom([]fs.FileMode{0o600, 0o755, 0o444}).Draw(t, "mode"))
			}
		}
	}
}

func TestRestoreIsTheIdentity(t *testing.T) {
	testenv.Seed(t, 60)
	env := testenv.New(t)
	rapid.Check(t, func(rt *rapid.T) {
		tr := newTree(t, env, ":")
		mutate(rt, tr.dir)
		tr.take() // The snapshot under test is then an increment.
		mutate(rt, tr.dir)
		want, saved := describe(tr.dir), tr.take()
		mutate(rt, tr.dir)
		if rapid.Bool().Draw(rt, "from another process") {
			tr.options.Ref += "2"
			tr.reopen()
			saved = must(tr.Load(t.Context(), saved.ID))
		}
		tr.rollBack(saved)
		if diff := cmp.Diff(want, describe(tr.dir)); diff != "" {
			rt.Fatal(diff)
		}
		if left := snapshot.Diff(saved, tr.take()); len(left) > 0 {
			rt.Fatalf("still changed: %v", left.Paths())
		}
		tr.Close()
	})
}

func TestFollowingTheKernelsReportsMissesNothing(t *testing.T) {
	testenv.Seed(t, 40)
	env := testenv.New(t)
	rapid.Check(t, func(rt *rapid.T) {
		tr := newTree(t, env, "mkdir -p kept/below; echo x > kept/below/file")
		tr.Follow(1)
		tr.take()
		for range 4 {
			mutate(rt, tr.dir)
			tr.take()
		}
		followed := tr.Latest()
		tr.Distrust()
		if missed := snapshot.Diff(followed, tr.take()); len(missed) > 0 {
			rt.Fatalf("missed: %v", missed.Paths())
		}
		tr.Close()
	})
}

func TestAWriteThatNoReportTellsOfShowsInAFullWalk(t *testing.T) {
	tr := newTree(t, testenv.New(t), "mkdir a; echo old > a/file; ln a/file $HOME/link")
	tr.Follow(1)
	tr.take()
	before := tr.take()
	tr.sh("echo new >> $HOME/link")

	tr.Distrust()

	if changed := snapshot.Diff(before, tr.take()).Files().Paths(); !slices.Equal(changed, []string{"a/file"}) {
		t.Errorf("changed: %v", changed)
	}
}

func TestSeesWhatGitWouldMiss(t *testing.T) {
	tr := newTree(t, testenv.New(t), `
		echo '*.log' > .gitignore; echo aaa > same; echo 1 > kept.log; echo 1 > mode
		mkdir nested; git init -q nested; echo 1 > nested/file`, "kept.log")
	before := tr.take()
	tr.sh(`touch -r same ../stamp; echo bbb > same; touch -r ../stamp same
		echo 2 > kept.log; echo 2 > other.log; chmod 600 mode; echo 2 > nested/file; mkdir empty
		echo hidden >> .gitignore; echo 1 > hidden; mkdir own; echo '*' > own/.gitignore`)
	want := []string{".gitignore", "empty", "hidden", "kept.log", "mode", "nested/file", "own", "own/.gitignore", "same"}
	if diff := cmp.Diff(want, snapshot.Diff(before, tr.take()).Paths()); diff != "" {
		t.Error(diff)
	}
	if got := must(tr.IgnoredNow(t.Context(), []string{"hidden", "same", "own/.gitignore"})); !slices.Equal(got, []string{"hidden", "own/.gitignore"}) {
		t.Errorf("ignored by the new rules: %v", got)
	}
}

func TestFollowsGitsRulesOnFolders(t *testing.T) {
	tr := newTree(t, testenv.New(t), `
		printf 'o/*\n!o/keep\nbuild/\n' > .gitignore; mkdir -p o build sub/build sub/deep
		echo '/deep/x' > sub/.gitignore; touch o/keep o/drop build/x sub/build/x sub/deep/x sub/deep/y sub/deep/build`)
	want := []string{".gitignore", "o/keep", "sub/.gitignore", "sub/deep/build", "sub/deep/y"}
	if diff := cmp.Diff(want, tr.take().Files()); diff != "" {
		t.Error(diff)
	}
}

func TestRollbackKeepsIgnoredFiles(t *testing.T) {
	tr := newTree(t, testenv.New(t), `printf '.env\n*.db\n' > .gitignore; echo key > .env; echo file > name`)
	before := tr.take()
	tr.sh(`: > .gitignore; echo edited > .env; mkdir new; touch new/a new/a.db; rm name; mkdir name; echo data > name/b.db`)
	notes := tr.rollBack(before)
	if got := tr.sh(`cat .env name; ls new; cat ` + tr.options.AsideDir + `/*/name/b.db`); got != "edited\nfile\na.db\ndata\n" {
		t.Errorf("got %q", got)
	}
	if len(notes) != 1 || !strings.HasSuffix(notes[0], ": name") {
		t.Errorf("notes: %q", notes)
	}
}

func TestLargeFilesAreWatchedAndNeverDeleted(t *testing.T) {
	grow := fmt.Sprintf("dd if=/dev/null bs=1 seek=%d 2>/dev/null of=", snapshot.MaxFileBytes+1)
	tr := newTree(t, testenv.New(t), grow+"old")
	before := tr.take()
	tr.sh("echo more >> old; " + grow + "new")
	notes := tr.rollBack(before)
	if len(notes) != 2 || !strings.HasSuffix(notes[0], ": new") || !strings.HasPrefix(notes[1], "old was too large") {
		t.Errorf("notes: %q", notes)
	}
}

func TestPatchCountsLinesOfTheGivenFiles(t *testing.T) {
	tr := newTree(t, testenv.New(t), `mkdir sub; echo .env > .gitignore; printf 'a\nb\n' > 'sub/名 *'; echo 1 > top`)
	tr.options.Project = "sub"
	tr.reopen()
	before := tr.take()
	tr.sh(`printf 'a\nc\nd\n' > 'sub/名 *'; echo 2 > top; echo secret > sub/.env; echo out > sub/output; printf '\0' > sub/binary`)
	after := tr.take()
	var patch strings.Builder
	got := must(tr.Patch(t.Context(), &patch, before, after, snapshot.Diff(before, after).Where(func(c snapshot.Change) bool { return c.Path != "output" })))
	want := []model.Change{{Path: "binary"}, {Path: "名 *", Added: 2, Removed: 1}, {Path: "../top", Added: 1, Removed: 1}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if text := patch.String(); !strings.HasPrefix(text, "diff --git a/sub/binary") || !strings.Contains(text, "+d\n") || strings.Contains(text, "secret") || strings.Contains(text, "output") {
		t.Errorf("patch:\n%s", text)
	}
}

func TestWatchesIgnoredFolders(t *testing.T) {
	tr := newTree(t, testenv.New(t), `echo deps > .gitignore; mkdir -p deps/cache; echo 1 > deps/a; echo 1 > deps/b; echo 1 > deps/linked`)
	watch := func() snapshot.Watched {
		return tr.Watch(tr.take(), func(path string) bool { return path == "deps/cache" }, func(string) bool { return false })
	}
	before := watch()
	tr.sh(`sleep 0.02; touch -r deps/a ../t; echo 2 > deps/a; touch -r ../t deps/a; rm deps/b; touch deps/c deps/cache/x; ln deps/linked ../link`)
	want := []snapshot.Touch{{Path: "deps/a"}, {Path: "deps/b", Removed: true}, {Path: "deps/c", Added: true}}
	if diff := cmp.Diff(want, watch().Since(before)); diff != "" {
		t.Error(diff)
	}
}

func TestAStoredLookFindsTheSameTouches(t *testing.T) {
	tr := newTree(t, testenv.New(t), `printf 'deps\n*.env\n' > .gitignore; mkdir -p deps/a deps/gone src
		for f in deps/a.js deps/a/z deps/a-b deps/b deps/gone/x b.env a.env src/c.env; do echo 1 > $f; done`)
	never := func(string) bool { return false }
	var stored snapshot.Watched
	if err := stored.GobDecode(must(tr.Watch(tr.take(), never, never).GobEncode())); err != nil {
		t.Fatal(err)
	}
	tr.sh(`sleep 0.02; rm -r deps/gone a.env; echo 2 > deps/a-b; echo 2 > src/c.env`)
	want := []snapshot.Touch{{Path: "a.env", Removed: true}, {Path: "deps/a-b"}, {Path: "deps/gone/x", Removed: true}, {Path: "src/c.env"}}
	if diff := cmp.Diff(want, tr.Watch(tr.take(), never, never).Since(stored)); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkTakeWithOneChange(b *testing.B) {
	tr := newTree(b, testenv.New(b), `for d in $(seq 500); do mkdir $d; for f in $(seq 100); do echo $d$f > $d/$f; done; done`)
	tr.take()
	for i := 0; b.Loop(); i++ {
		testenv.Write(b, tr.dir, map[string]string{"1/1": fmt.Sprint(i)})
		tr.take()
	}
}

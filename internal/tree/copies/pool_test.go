package copies_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/copies"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPool(t *testing.T, pools, name string) copies.Pool {
	t.Helper()
	pool := copies.Pool{Dir: filepath.Join(pools, name), Original: filepath.Join(t.TempDir(), "work", name)}
	testenv.Write(t, pool.Original, map[string]string{"file": name})
	return pool
}

func take(t *testing.T, pool copies.Pool, user string) *copies.Copy {
	t.Helper()
	taken, err := pool.Take(user, func(earlier string, _ copies.State) bool { return earlier != "unsaved" })
	must(t, err)
	t.Cleanup(func() { _ = taken.Release() })
	return taken
}

func update(t *testing.T, pool copies.Pool, taken *copies.Copy) {
	t.Helper()
	program, err := git.In(pool.Original, testenv.New(t))
	must(t, err)
	must(t, taken.Update(t.Context(), copies.Update{
		Ignoring: snapshot.Options{Git: program, Root: pool.Original}, Pointer: taken.Pointer(), Wanted: func(string) bool { return false },
	}))
}

func TestWhoGetsWhichCopy(t *testing.T) {
	pool := newPool(t, t.TempDir(), "calc")
	want := func(user, number string, again bool) *copies.Copy {
		t.Helper()
		taken := take(t, pool, user)
		if got := filepath.Base(string(taken.State)); got != number+".state" || taken.Again != again {
			t.Fatalf("%q got %s, again: %t; want %s, %t", user, got, taken.Again, number, again)
		}
		return taken
	}
	first := want("a", "1", false)
	must(t, want("b", "2", false).Release())
	must(t, first.Release())
	must(t, want("b", "2", true).Release())

	must(t, first.State.Reserve(nil))
	must(t, want("", "2", false).Release())
	must(t, want("", "2", false).Release())
	must(t, want("a", "1", true).Release())
	must(t, first.State.Free())

	must(t, want("unsaved", "1", false).Release())
	want("c", "2", false)
}

func TestPruneRemovesOnlyWhatNobodyNeeds(t *testing.T) {
	const day = 24 * time.Hour
	pools := t.TempDir()
	cases := map[string]struct {
		age  time.Duration
		goes bool
	}{
		"recent": {13 * day, false}, "stale": {15 * day, true}, "in use": {15 * day, false}, "reserved": {15 * day, false},
		"orphan": {2 * day, true}, "new orphan": {time.Hour, false},
	}
	roots := map[string]string{}
	for name, c := range cases {
		pool := newPool(t, pools, name)
		taken := take(t, pool, "run")
		update(t, pool, taken)
		roots[name] = taken.Root
		must(t, os.Chtimes(filepath.Join(string(taken.State), "user"), time.Time{}, time.Now().Add(-c.age)))
		switch name {
		case "reserved":
			must(t, taken.State.Reserve(nil))
		case "orphan", "new orphan":
			must(t, os.RemoveAll(pool.Original))
		}
		if name != "in use" {
			must(t, taken.Release())
		}
	}
	var told []string
	copies.Pool{Dir: filepath.Join(pools, "another")}.Prune(func(path string) { told = append(told, path) })
	for name, c := range cases {
		_, err := os.Stat(roots[name])
		if os.IsNotExist(err) != c.goes || slices.Contains(told, roots[name]) != c.goes {
			t.Errorf("%s should go: %t; stat says %v, and we were told of %q", name, c.goes, err, told)
		}
	}
}

func TestWhatLiesAroundTheTreeLiesAroundTheCopy(t *testing.T) {
	pool := newPool(t, t.TempDir(), "calc")
	testenv.Write(t, pool.Original, map[string]string{"../lib/file": "lib", "../gone/file": "gone", "../.git/HEAD": "outer", "../../.editorconfig": "settings"})
	taken := take(t, pool, "run")
	update(t, pool, taken)
	testenv.Write(t, taken.Root, map[string]string{"file": "copy", "../planted": "agent"})
	want := func(files map[string]string) {
		t.Helper()
		for file, want := range files {
			if got, _ := os.ReadFile(taken.Root + "/" + file); string(got) != want {
				t.Errorf("%s holds %q, want %q", file, got, want)
			}
		}
	}
	want(map[string]string{"../lib/file": "lib", "../../.editorconfig": "settings", "../../work/calc/file": "copy", "../.git/HEAD": ""})

	must(t, os.Rename(pool.Original+"/../gone", pool.Original+"/../new"))
	update(t, pool, taken)
	want(map[string]string{"../new/file": "gone", "../planted": "", "file": "calc"})
	if !strings.HasSuffix(taken.Root, "/work/calc") || strings.Contains(taken.Root, pool.Original) {
		t.Errorf("the copy of %s is %s", pool.Original, taken.Root)
	}
	if got := copies.OriginalOf(taken.Root + "/src"); got != pool.Original+"/src" {
		t.Errorf("src stands for %s", got)
	}

	must(t, taken.Release())
	removed, err := taken.State.Remove()
	must(t, err)
	if _, err := os.Stat(pool.Original + "/../lib/file"); !removed || err != nil || len(pool.List()) > 0 {
		t.Errorf("removed: %t; the sibling: %v; left: %v", removed, err, pool.List())
	}
}

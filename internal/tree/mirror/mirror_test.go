package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/mirror"
)

// products maps each to its source.
var products = map[string]string{"build/a.o": "a.c", "out/a.o": "a.c", "build/b.o": "src/b.c"}

// afterBuild returns what a product would hold after a build that goes by times, as make does.
func afterBuild(root, product string) (text string, outdated bool) {
	source := products[product]
	if built := modified(filepath.Join(root, product)); built.IsZero() || modified(filepath.Join(root, source)).After(built) {
		return read(root, source), true
	}
	return read(root, product), false
}

func (tr trees) build(root string) {
	for product := range products {
		if text, outdated := afterBuild(root, product); outdated && text != "" {
			tr.write(root, product, text)
		}
	}
}

// edit changes a tree in some way. All texts have one size, so that size tells nothing.
func (tr trees) edit(r *rapid.T, root, text string, paths []string) {
	file := rapid.SampledFrom(paths).Draw(r, "path")
	name := filepath.Join(root, file)
	// Not every step is possible in every tree.
	switch rapid.SampledFrom([]string{"write", "write", "write", "remove", "chmod", "link", "keep the time"}).Draw(r, "edit") {
	case "write":
		tr.write(root, file, text)
	case "remove":
		_ = os.RemoveAll(name)
	case "chmod":
		_ = os.Chmod(name, 0o700)
	case "link":
		_ = os.Remove(tr.clear(root, file))
		tr.must(os.Symlink(text, name))
	default:
		was := modified(name)
		tr.write(root, file, text)
		tr.must(os.Chtimes(name, was, was))
	}
}

func TestAnUpdateLeavesTheOriginalsFilesAndNoStaleProduct(t *testing.T) {
	testenv.Seed(t, 100)
	persons := []string{"a.c", "a.c", "src/b.c", "src", "a.c/inner", ".env", "packages/p/index", "out/notes"}
	agents := slices.Concat(persons, []string{"new.c", "build/a.o", "build/deep/new", "build/log", "out/a.o", "cache/entry", "packages/q"})
	steps := rapid.SampledFrom([]string{"edit", "edit and checks", "own build", "turn", "turn with a build", "forged product", "land"})
	rapid.Check(t, func(r *rapid.T) {
		tr := newTrees(t)
		tr.t = r
		tr.write(tr.From, "a.c", "first a.c")
		tr.write(tr.From, "src/b.c", "first b.c")
		if rapid.Bool().Draw(r, "built") {
			tr.build(tr.From)
		}
		tr.update()
		count := 0
		text := func(who string) string {
			count++
			return fmt.Sprintf("%s %03d", who, count)
		}
		for range rapid.IntRange(1, 4).Draw(r, "updates") {
			// Every run starts with its checks.
			tr.build(tr.To)
			tr.tick()
			for _, step := range rapid.SliceOfN(steps, 1, 5).Draw(r, "steps") {
				switch step {
				case "edit":
					tr.edit(r, tr.From, text("owner"), persons)
				case "own build":
					tr.build(tr.From)
				case "edit and checks":
					tr.edit(r, tr.From, text("owner"), []string{"a.c"})
					tr.tick()
					tr.build(tr.To)
				case "forged product":
					tr.turn(func() {
						tr.write(tr.To, rapid.SampledFrom([]string{"build/a.o", "out/a.o"}).Draw(r, "product"), text("agent"))
					})
				case "turn":
					tr.turn(func() { tr.edit(r, tr.To, text("agent"), agents) })
				case "turn with a build":
					tr.turn(func() {
						tr.write(tr.To, "a.c", text("agent"))
						tr.tick()
						tr.build(tr.To)
					})
				default:
					landed := text("taken")
					tr.turn(func() { tr.write(tr.To, "a.c", landed) })
					tr.write(tr.From, "a.c", landed)
				}
				tr.tick()
			}
			before := tr.describe(tr.From, true)
			tr.update()
			if diff := cmp.Diff(before, tr.describe(tr.From, true)); diff != "" {
				r.Fatalf("the original changed:\n%s", diff)
			}
			tr.wantMirrored()
		}
	})
}

func (tr trees) wantMirrored() {
	tr.t.Helper()
	if diff := cmp.Diff(tr.describe(tr.From, false), tr.describe(tr.To, false)); diff != "" {
		tr.t.Fatal("the visible files differ:\n", diff)
	}
	copied := tr.describe(tr.To, true)
	for file, want := range tr.describe(tr.From, true) {
		if products[file] == "" && copied[file] != want {
			tr.t.Fatal(file, "is", copied[file], "and should be", want)
		}
	}
	for file, text := range copied {
		if products[file] == "" && strings.Contains(text, "agent") {
			tr.t.Fatal(file, "is still an agent's")
		}
	}
	for product, source := range products {
		want := read(tr.From, source)
		persons, _ := afterBuild(tr.From, product)
		// Where the person's own build would be stale, the copy's may be.
		if got, _ := afterBuild(tr.To, product); want != "" && got != want && persons == want {
			tr.t.Fatal("after a build,", product, "would hold", got, "and not", want)
		}
	}
}

func TestAnUpdateThatIsCutShortIsMadeGoodByTheNext(t *testing.T) {
	tr := newTrees(t)
	tr.write(tr.From, "a.c", "one")
	tr.write(tr.From, "src/b.c", "one")
	tr.update()
	tr.build(tr.To)
	tr.turn(func() { tr.write(tr.To, "cache/entry", "agent") })
	// These are older than the products when they reach the copy, until the update's last step.
	old := modified(filepath.Join(tr.From, "a.c"))
	for _, file := range []string{"a.c", "src/b.c"} {
		tr.write(tr.From, file, "two")
		tr.must(os.Chtimes(filepath.Join(tr.From, file), old, old))
	}
	tr.write(tr.From, "src/deep/c.c", "two")

	ctx, cancel := context.WithCancel(t.Context())
	cut := tr.Mirror
	cut.Rules = rules{asked: func(dir string) {
		if dir == "src" {
			cancel()
		}
	}}
	if _, err := cut.Update(ctx); !errors.Is(err, context.Canceled) || read(tr.To, "src/deep/c.c") != "" {
		t.Fatalf("the update was not cut short: %v", err)
	}
	tr.update()
	tr.wantMirrored()
}

func TestWhatTheChecksBuiltStays(t *testing.T) {
	tr := newTrees(t)
	tr.write(tr.From, "a.c", "one")
	tr.write(tr.From, "src/b.c", "one")
	tr.write(tr.From, "build/log", "the person's")
	tr.update()
	tr.build(tr.To)
	tr.write(tr.To, "build/log", "the checks'")
	tr.write(tr.To, "cache/entry", "the checks'")
	tr.turn(func() { tr.write(tr.To, "cache/other", "agent") })
	for _, text := range []string{"two", "three"} {
		tr.write(tr.From, "src/b.c", text)
		tr.write(tr.From, "build/log", text)
		tr.update()
		tr.wantOutdated(map[string]bool{"build/a.o": false, "out/a.o": false, "build/b.o": true})
		if got := read(tr.To, "build/log") + read(tr.To, "cache/entry") + read(tr.To, "cache/other"); got != "the checks'the checks'" {
			t.Errorf("the log and the cache hold %q", got)
		}
	}
}

func (tr trees) wantOutdated(want map[string]bool) {
	tr.t.Helper()
	for product, outdated := range want {
		if _, got := afterBuild(tr.To, product); got != outdated {
			tr.t.Fatal(product, "is outdated:", got)
		}
	}
}

func TestIgnoredFilesArePointedAtTheCopyOrLeftOut(t *testing.T) {
	tr := newTrees(t)
	for _, file := range []string{"visible", ".env", "build/rules", "packages/calc.pth", "packages/source", "cache/entry"} {
		tr.write(tr.From, file, tr.From)
	}
	tr.write(tr.From, "build/program", "\x00"+tr.From)
	tr.write(tr.From, "out/data", "\x00"+tr.From)
	tr.must(os.Symlink(tr.From+"/visible", tr.From+"/packages/link"))
	for range 2 {
		if left := tr.update().LeftOut; !slices.Equal(left, []string{"build/program"}) {
			t.Errorf("left out: %q", left)
		}
		for file, want := range map[string]string{
			"visible": tr.From, ".env": tr.To, "build/rules": tr.To, "packages/calc.pth": tr.To, "packages/source": tr.From,
			"cache/entry": "", "build/program": "", "out/data": "\x00" + tr.From,
		} {
			if got := read(tr.To, file); got != want {
				t.Errorf("%s holds %q, want %q", file, got, want)
			}
		}
		if target, _ := os.Readlink(tr.To + "/packages/link"); target != tr.To+"/visible" {
			t.Errorf("the link leads to %s", target)
		}
	}
}

func TestALauncherCannotBePointedAtAPathWithASpace(t *testing.T) {
	tr := newTrees(t)
	tr.To += "/my copy"
	tr.Pointer.To = tr.To
	tr.write(tr.From, "out/notes", tr.From)
	tr.update()
	tr.write(tr.From, "out/launcher", "#!"+tr.From+"/python\n")
	if _, err := tr.Update(t.Context()); !errors.Is(err, mirror.ErrSpace) {
		t.Errorf("got %v", err)
	}
}

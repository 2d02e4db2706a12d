package snapshot_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// versionsOf saves three versions of a file, and returns the content that each snapshot has.
func versionsOf(tr *tree) (ids []string, contents map[string]string) {
	contents = map[string]string{}
	for range 3 {
		tr.sh("seq 500 >> dir/a")
		id := tr.take().ID
		ids = append(ids, id)
		contents[id] = tr.sh("cat dir/a")
	}
	return ids, contents
}

func (tr *tree) prune(keep ...string) {
	must(0, tr.Close())
	must(0, snapshot.Prune(tr.tb.Context(), tr.options.Git, tr.options.StoreDir, keep))
}

// readBack reads every file of a snapshot in a store that is opened anew, and returns one of them.
func readBack(ctx context.Context, options snapshot.Options, id, file string) (string, error) {
	store, err := snapshot.Reopen(ctx, options)
	if err != nil {
		return "", err
	}
	defer store.Close()
	saved, err := store.Load(ctx, id)
	if err != nil {
		return "", err
	}
	for _, other := range saved.Files() {
		if _, err := store.ReadFile(ctx, saved, other); err != nil {
			return "", err
		}
	}
	content, err := store.ReadFile(ctx, saved, file)
	return string(content), err
}

// wantReadable reads each snapshot back. With mayBeLost, an error that explains the loss will do too.
func wantReadable(t *testing.T, options snapshot.Options, contents map[string]string, mayBeLost bool) {
	t.Helper()
	for id, want := range contents {
		got, err := readBack(t.Context(), options, id, "dir/a")
		if err == nil && strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Errorf("snapshot %s has other content", id)
		}
		if err != nil && (!mayBeLost || model.EndingOf(err).Reason != model.Environment || !strings.Contains(err.Error(), "Start a new run")) {
			t.Errorf("snapshot %s: %v", id, err)
		}
	}
}

func wantToGoOn(t *testing.T, tr *tree, options snapshot.Options, last string) {
	t.Helper()
	tr.Store = must(snapshot.Reopen(t.Context(), options))
	if tr.Latest().ID != last {
		t.Error("the run does not go on from its last snapshot")
	}
	versionsOf(tr)
}

// In these scripts, `zero FILES` fills files with zeros, and `chop N FILES` takes bytes off their ends.
const damageTools = `zero() { for f; do n=$(wc -c < $f); rm -f $f; head -c $n /dev/zero > $f; done; }
chop() { by=$1; shift; for f; do head -c $(($(wc -c < $f) - by)) $f > part; mv -f part $f; done; }
`

func TestADamagedStoreIsMendedOrExplained(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	for name, c := range map[string]struct {
		damage        string
		packed, loses bool
	}{
		"zeroed settings":       {damage: "zero config HEAD"},
		"missing settings":      {damage: "rm config HEAD"},
		"settings cut short":    {damage: "chop 9 config HEAD"},
		"zeroed packed refs":    {damage: "zero packed-refs", packed: true},
		"missing packed refs":   {damage: "rm packed-refs", packed: true},
		"empty ref":             {damage: ": > refs/runs/test"},
		"zeroed ref":            {damage: "zero refs/runs/test"},
		"no refs":               {damage: "rm -r refs"},
		"leftovers":             {damage: "touch refs/runs/test.lock packed-refs.lock HEAD.lock config.lock objects/pack/tmp_pack_1"},
		"indexes cut short":     {damage: "chop 50 objects/pack/*.idx"},
		"missing indexes":       {damage: "rm -f objects/pack/*.idx"},
		"pack ends cut":         {damage: "chop 5 objects/pack/*.pack"},
		"end of deltas cut":     {damage: "chop 5 objects/pack/*.pack", packed: true},
		"pack ends and indexes": {damage: "chop 5 objects/pack/*.pack; zero objects/pack/*.idx"},
		"packs cut short":       {damage: "chop 60 objects/pack/*.pack", loses: true},
		"zeroed packs":          {damage: "zero objects/pack/*.pack", loses: true},
		"hole in each pack": {
			damage: "for f in objects/pack/*.pack; do chmod u+w $f; head -c 20 /dev/zero | dd of=$f bs=1 seek=40 conv=notrunc 2> /dev/null; done", loses: true,
		},
		"no objects": {damage: "rm -rf objects", loses: true},
	} {
		for _, first := range []string{"read", "run", "clean"} {
			t.Run(name+", then "+first, func(t *testing.T) {
				t.Parallel()
				tr := newTree(t, env, "mkdir dir; echo same > b")
				ids, contents := versionsOf(tr)
				if c.packed {
					tr.prune("test")
				}
				old := tr.options
				testenv.Sh(t, old.StoreDir, env, damageTools+c.damage)
				switch first {
				case "clean":
					tr.prune("test")
				case "run":
					tr.options.Ref = "refs/runs/new"
					tr.reopen()
					if got := must(readBack(t.Context(), tr.options, tr.take().ID, "b")); got != "same\n" {
						t.Errorf("a new run saved %q", got)
					}
				}
				wantReadable(t, old, contents, c.loses)
				if !c.loses {
					wantToGoOn(t, tr, old, ids[2])
				}
				tr.prune()
				if left := testenv.Sh(t, old.StoreDir, env, "git --git-dir . fsck 2> /dev/null; find . -type f -name '*pack[-_]*' -o -name '*.lock'"); left != "" {
					t.Errorf("left after pruning all: %s", left)
				}
			})
		}
	}
}

func TestDamageToOneObjectSparesTheRestOfItsPack(t *testing.T) {
	t.Parallel()
	tr := newTree(t, testenv.New(t), "mkdir dir")
	_, contents := versionsOf(tr)
	// This cannot be compressed, so it takes up the middle of the pack.
	tr.sh("head -c 100000 /dev/urandom > noise")
	spoiled := tr.take().ID
	tr.prune("test")
	file := must(filepath.Glob(tr.options.StoreDir + "/objects/pack/*.pack"))[0]
	content := must(os.ReadFile(file))
	content[len(content)/2]++
	must(0, os.Remove(file))
	must(0, os.WriteFile(file, content, 0o600))
	tr.prune("test")
	wantReadable(t, tr.options, contents, false)
	if _, err := readBack(t.Context(), tr.options, spoiled, "noise"); err == nil || model.EndingOf(err).Reason != model.Environment {
		t.Errorf("the spoiled file gave %v", err)
	}
}

func TestAnInterruptIsNoLossOfSnapshots(t *testing.T) {
	t.Parallel()
	tr := newTree(t, testenv.New(t), "echo a > a")
	tr.take()
	interrupt := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(interrupt)
	if _, err := snapshot.Reopen(ctx, tr.options); !errors.Is(err, interrupt) || strings.Contains(err.Error(), "lost") {
		t.Errorf("got %v", err)
	}
}

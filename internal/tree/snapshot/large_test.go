package snapshot_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

const largeSize = 2 << 20

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func (tr *tree) packSizes() (total, largest int64) {
	for _, file := range must(filepath.Glob(tr.options.StoreDir + "/objects/pack/*.pack")) {
		size := must(os.Stat(file)).Size()
		total += size
		largest = max(largest, size)
	}
	return total, largest
}

// wantBlobs compares what each snapshot holds with the ids of its files.
func wantBlobs(t *testing.T, options snapshot.Options, blobs map[string]map[string]string) {
	t.Helper()
	for id, saved := range blobs {
		for file, want := range saved {
			if snapshot.BlobID([]byte(must(readBack(t.Context(), options, id, file)))) != want {
				t.Errorf("%s in snapshot %s has other content", file, id)
			}
		}
	}
}

func TestASmallChangeToALargeFileCostsLittle(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	for name, edit := range map[string]func(content []byte, at int) []byte{
		"overwritten": func(content []byte, at int) []byte { return slices.Replace(content, at, at+3, 'n', 'e', 'w') },
		"grown":       func(content []byte, at int) []byte { return slices.Insert(content, at, 'n', 'e', 'w') },
		"shrunk":      func(content []byte, at int) []byte { return slices.Delete(content, at, at+3) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newTree(t, env, "echo small > small")
			files := map[string][]byte{"binary": noise(1, largeSize), "text": hex.AppendEncode(nil, noise(2, largeSize/2))}
			blobs := map[string]map[string]string{}
			var first int64
			for round := range 8 {
				// The later rounds are runs of their own, and one follows a clean.
				if round == 5 {
					tr.prune("test", "4")
				}
				if round >= 4 {
					tr.options.Ref = fmt.Sprint("refs/runs/", round)
					tr.reopen()
				}
				saved := map[string]string{}
				for file := range files {
					files[file] = edit(files[file], round*100_000)
					must(0, os.WriteFile(filepath.Join(tr.dir, file), files[file], 0o600))
					saved[file] = snapshot.BlobID(files[file])
				}
				blobs[tr.take().ID] = saved
				total, _ := tr.packSizes()
				if round == 0 {
					first = total
				}
				if total-first > largeSize/50 {
					t.Fatalf("after round %d the store has grown by %d bytes", round, total-first)
				}
			}
			wantBlobs(t, tr.options, blobs)
		})
	}
}

func TestUnrelatedVersionsOfALargeFileStayApart(t *testing.T) {
	t.Parallel()
	tr := newTree(t, testenv.New(t), "true")
	for round := range byte(3) {
		must(0, os.WriteFile(filepath.Join(tr.dir, "archive"), noise(round, largeSize), 0o600))
		tr.take()
	}
	if total, largest := tr.packSizes(); largest > largeSize*3/2 || total > largeSize*7/2 {
		t.Errorf("the packs hold %d bytes, and the largest %d", total, largest)
	}
}

func TestRunsSideBySideKeepEveryVersionOfALargeFile(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	store := t.TempDir() + "/store"
	for run := range 3 {
		t.Run(fmt.Sprint("run ", run), func(t *testing.T) {
			t.Parallel()
			tr := newTree(t, env, "true")
			tr.options.StoreDir = store
			tr.options.Ref = fmt.Sprint("refs/runs/", run)
			tr.reopen()
			content := noise(1, largeSize)
			saved := map[string]string{}
			for round := range 4 {
				must(0, os.WriteFile(filepath.Join(tr.dir, "data"), content, 0o600))
				saved[tr.take().ID] = string(content)
				content[run*10+round]++
			}
			for id, want := range saved {
				if must(readBack(t.Context(), tr.options, id, "data")) != want {
					t.Errorf("snapshot %s has other content", id)
				}
			}
		})
	}
}

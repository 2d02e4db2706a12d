package snapshot_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

func (tr *tree) carry(c snapshot.MergeOptions) (*snapshot.Snapshot, []string) {
	merged, conflicts, err := tr.Merge(tr.tb.Context(), c)
	return must(merged, err), conflicts
}

// Whatever is done later, taking back a change restores what only it touched, and keeps what only the later one did.
func TestCarryKeepsBothSides(t *testing.T) {
	testenv.Seed(t, 40)
	env := testenv.New(t)
	rapid.Check(t, func(r *rapid.T) {
		tr := newTree(t, env, "true")
		var trees [3]*snapshot.Snapshot
		var seen [3]map[string]string
		for i := range trees {
			mutate(r, tr.dir)
			trees[i], seen[i] = tr.take(), describe(tr.dir)
		}
		merged, conflicts := tr.carry(snapshot.MergeOptions{Onto: trees[2], From: trees[1], To: trees[0]})
		// Another process must see the same merged tree.
		other := must(snapshot.Reopen(t.Context(), tr.options))
		defer other.Close()
		tr.rollBack(must(other.Load(t.Context(), merged.ID)))
		got := describe(tr.dir)
		isFile := func(description string) bool { return description != "" && description[0] != 'd' }
		for path, later := range seen[2] {
			if isFile(later) && later != seen[1][path] && seen[0][path] == seen[1][path] && got[path] != later {
				r.Fatalf("the later %q became %q", path, got[path])
			}
		}
		for _, side := range seen {
			for path := range side {
				untouched := seen[2][path] == seen[1][path] && (isFile(seen[0][path]) || isFile(got[path]))
				if len(conflicts) == 0 && untouched && got[path] != seen[0][path] {
					r.Fatalf("%q is %q, want %q", path, got[path], seen[0][path])
				}
			}
		}
	})
}

func TestCarryMergesLinesAndNamesConflicts(t *testing.T) {
	tr := newTree(t, testenv.New(t), `seq 9 > apart; seq 9 > same; printf '\0a' > binary; echo 1 > mode; echo 1 > gone`)
	start := tr.take()
	tr.sh(`sed -i s/1/run/ apart same; sed -i s/9/run/ same; printf '\0b' > binary; chmod +x mode; echo 2 > gone`)
	end := tr.take()
	tr.sh(`sed -i s/9/mine/ apart; sed -i 1s/run/mine/ same; printf '\0c' > binary; echo mine > mode; rm gone`)
	now := tr.take()
	for insist, want := range map[bool]string{false: "1 mine mine 9 c mine", true: "1 mine 1 9 a mine 1"} {
		merged, conflicts := tr.carry(snapshot.MergeOptions{Onto: now, From: end, To: start, Force: insist})
		tr.rollBack(merged)
		got := tr.sh(`test ! -x mode; echo $(sed -sn '1p;$p' apart same; tail -c1 binary; echo; cat mode gone 2>/dev/null)`)
		if diff := cmp.Diff([]any{want + "\n", []string{"binary", "gone", "same"}}, []any{got, conflicts}); diff != "" {
			t.Errorf("insisting %t: %s", insist, diff)
		}
	}
}

func TestMergeTextTellsAdjacentLinesApart(t *testing.T) {
	tr := newTree(t, testenv.New(t), "true")
	// A letter is a line. Each row has the first text, the base, the third, and the results without and with insisting.
	for _, c := range [][5]string{
		{"aXc", "abc", "abY", "aXY"},
		{"aX", "ab", "abY", "aXY"},
		{"Xb", "ab", "Yab", "YXb"},
		{"ac", "abc", "abY", "aY"},
		{"aXc", "abc", "aXc", "aXc"},
		{"aXYc", "abc", "abYc", "aXYc"},
		{"aYXc", "abc", "aYbc", "aYXc"},
		{"X", "", "", "X"},
		{"aXc", "abc", "aYc", "aXc", "aYc"},
		{"aXb", "ab", "aYb", "aXb", "aYb"},
		{"XYZd", "abcd", "aWcV", "XYZV", "aWcV"},
		{"ad", "abcd", "abXcd", "ad", "abXcd"},
	} {
		var texts [3][]byte
		for i := range texts {
			for _, letter := range c[i] {
				texts[i] = append(texts[i], byte(letter), '\n')
			}
		}
		wants := map[bool]string{false: c[3], true: c[4]}
		if c[4] == "" {
			wants[true] = c[3]
		}
		for insist, want := range wants {
			got, clean, err := tr.MergeText(t.Context(), texts, snapshot.TextOptions{Force: insist})
			if strings.ReplaceAll(string(got), "\n", "") != want || clean != (c[4] == "") || err != nil {
				t.Errorf("%q, insisting %t: %q, clean %t, %v", c, insist, got, clean, err)
			}
		}
	}
}

func TestRunsSaveTheSameTreeSideBySide(t *testing.T) {
	tr := newTree(t, testenv.New(t), "seq 9 > file")
	ids, saving := make([]string, 8), sync.WaitGroup{}
	for i := range ids {
		saving.Go(func() {
			options := tr.options
			options.Ref, options.RulesDir = fmt.Sprint("refs/runs/", i), t.TempDir()
			if taken, err := must(snapshot.Open(t.Context(), options)).Take(t.Context(), "start"); err != nil {
				t.Error(err)
			} else {
				ids[i] = taken.ID
			}
		})
	}
	if saving.Wait(); len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
		t.Errorf("two runs made one commit, and so perhaps one pack: %v", ids)
	}
}

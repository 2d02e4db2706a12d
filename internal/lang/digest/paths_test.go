package digest_test

import (
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
)

// Each recording is read as if its project were one of two alike, below a common root that has the same files too.
func TestPathsOfACheckInAFolder(t *testing.T) {
	for _, r := range recordings(t) {
		alone := fstest.MapFS{}
		twins := fstest.MapFS{}
		for _, f := range r.read(t).Failures {
			if f.File != "" && !strings.HasPrefix(f.File, "/") && !strings.HasPrefix(f.File, "../") {
				alone[f.File] = &fstest.MapFile{}
				for _, folder := range []string{".", "api", "web"} {
					twins[path.Join(folder, f.File)] = &fstest.MapFile{}
				}
			}
		}
		want := read(t, r.log, digest.Options{ExitCode: r.ExitCode, Project: alone}).Failures
		got := read(t, strings.ReplaceAll(r.log, root, root+"/web"), digest.Options{ExitCode: r.ExitCode, Project: twins, Dir: "web"}).Failures
		if len(got) != len(want) {
			t.Fatalf("%s: %d failures, want %d", r.name, len(got), len(want))
		}
		for i, f := range want {
			if alone[f.File] != nil && got[i].File != "web/"+f.File {
				t.Errorf("%s: got %s, want web/%s", r.name, got[i].File, f.File)
			}
		}
	}
}

func TestPathsBesideAChecksFolder(t *testing.T) {
	module := &fstest.MapFile{Data: []byte("module shop\n")}
	project := fstest.MapFS{
		"api/go.mod": module, "api/cart/a_test.go": {}, "api/only.c": {}, "api/deep/b.c": {}, "lib/c.c": {},
		"web/go.mod": module, "web/cart/a_test.go": {}, "web/deep/b.c": {}, "web/src/lib.rs": {},
	}
	for log, want := range map[string]string{
		"--- FAIL: TestA (0.00s)\n    a_test.go:3: no\nFAIL\tshop/cart\t0.1s\n": "web/cart/a_test.go",
		"b.c:1:2: error: no\n":            "web/deep/b.c",
		"../lib/c.c:1:2: error: no\n":     "lib/c.c",
		"web/src/lib.rs:1:2: error: no\n": "web/src/lib.rs",
		"only.c:1:2: error: no\n":         "web/only.c",
	} {
		if got := read(t, log, digest.Options{ExitCode: 1, Project: project, Dir: "web"}).Failures[0].File; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAFrameThatJestGarbled(t *testing.T) {
	log := "FAIL app/(shop)/cart/a.test.js\n  ● sums\n\n    no\n\n      at Object.toBe (" + root + "/app/(shop)../../../cart/a.test.js:1:60)\n"
	if got := read(t, log, digest.Options{ExitCode: 1}).Failures[0]; got.File != "app/(shop)/cart/a.test.js" || got.Line != 1 {
		t.Errorf("got %+v", got)
	}
}

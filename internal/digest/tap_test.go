package digest_test

import (
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/digest"
	"github.com/tillgreen/tillgreen/internal/record"
)

func TestTAPWhoseKeysAreIndentedBeyondTheBlock(t *testing.T) {
	const log = "TAP version 13\n# sums\nnot ok 1 should be equal\n  ---\n    operator: equal\n    expected: |-\n      [ 3 ]\n    actual:   4\n" +
		"    at: Test.<anonymous> (/p/test/sum.js:8:4)\n  ...\nok 2 should be equal\n\n1..2\n# tests 2\n# pass  1\n# fail  1\n"
	result, err := digest.Read(strings.NewReader(log), digest.Options{Root: "/p", ExitCode: 1})
	if err != nil || len(result.Failures) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if f := result.Failures[0]; f.File != "test/sum.js" || f.Line != 8 || f.Expected != "[ 3 ]" || f.Actual != "4" {
		t.Errorf("got %+v", f)
	}
}

func TestTAPDirectiveOnAPointWithoutAName(t *testing.T) {
	const unnamed = "ok 1 # skip no database\nnot ok 2 # TODO later\nok 3 - # SKIP\n"
	got := read(t, unnamed+"ok 4 - sums\n1..4\n", digest.Options{})
	if want := (record.Counts{Passed: 1, Skipped: 3}); got.Status != record.Pass || *got.Counts != want || got.Tests[3].Name != "sums" {
		t.Errorf("%s with %+v and %+v, want a pass with %+v", got.Status, got.Counts, got.Tests, want)
	}
	if got := read(t, "1..1\nok 1 # skip no database\n", digest.Options{}); got.Why != "exit 0, but every test was skipped" {
		t.Errorf("a run of skips: %s, %q", got.Status, got.Why)
	}
}

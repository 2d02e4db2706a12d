package source_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/lang/source"
)

type mergeCase struct{ name, path, content, part, want, refusal string }

func mergeCases(tb testing.TB) []mergeCase {
	tb.Helper()
	text, err := os.ReadFile("testdata/merges.txt")
	if err != nil {
		tb.Fatal(err)
	}
	var cases []mergeCase
	for _, rest := range strings.Split(string(text), "=== ")[1:] {
		var c mergeCase
		c.name, rest, _ = strings.Cut(rest, ": ")
		c.path, rest, _ = strings.Cut(rest, "\n")
		c.content, rest, _ = strings.Cut(rest, "--- part\n")
		rest, c.refusal, _ = strings.Cut(rest, "--- error\n")
		c.part, c.want, _ = strings.Cut(rest, "--- want\n")
		cases = append(cases, c)
	}
	return cases
}

func hasDots(line string) bool { return strings.Contains(line, "# ...") }

func TestMerge(t *testing.T) {
	for _, c := range mergeCases(t) {
		t.Run(c.name, func(t *testing.T) {
			got, err := source.Merge(c.path, c.content, c.part, hasDots)
			if got.Content != c.want || err != nil && !strings.Contains(err.Error(), strings.TrimSpace(c.refusal)) {
				t.Errorf("got %v, and\n%s", err, got.Content)
			}
		})
	}
}

func FuzzMergeTakesAnyText(f *testing.F) {
	for _, c := range mergeCases(f) {
		f.Add(c.path, c.content, c.part)
	}
	f.Fuzz(func(t *testing.T, path, content, part string) {
		got, err := source.Merge(path, content, part, hasDots)
		if err != nil {
			return
		}
		// A file is its own best merge.
		same, err := source.Merge(path, content, content, hasDots)
		if err != nil || !slices.Equal(strings.Fields(same.Content), strings.Fields(content)) {
			t.Errorf("%q, merged into itself, gave %q, %v; with the part, %q", content, same.Content, err, got.Content)
		}
	})
}

package digest_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
)

const root = "/home/dev/project"

// recording is the output of a real tool, with its labels. See testdata/README.md.
type recording struct {
	name, log, moved string

	ExitCode    int `json:"exit_code"`
	Green       bool
	Environment bool
	Counts      *model.Counts
	Failures    []label
}

type label struct {
	Test, File, Expected, Actual string
	Line                         int
	MustQuote                    []string `json:"must_quote"`
	AlsoAt                       [][2]any `json:"also_at"`
}

func load(tb testing.TB, name string) recording {
	tb.Helper()
	text := func(file string) string {
		data, err := os.ReadFile(filepath.Join("testdata", "logs", name, file))
		if err != nil && file != "output2.txt" {
			tb.Fatal(err)
		}
		return string(data)
	}
	r := recording{name: name, log: text("output.txt"), moved: text("output2.txt")}
	if err := json.Unmarshal([]byte(text("expected.json")), &r); err != nil {
		tb.Fatal(err)
	}
	return r
}

func recordings(tb testing.TB) []recording {
	tb.Helper()
	entries, err := os.ReadDir(filepath.Join("testdata", "logs"))
	if err != nil {
		tb.Fatal(err)
	}
	var all []recording
	for _, entry := range entries {
		all = append(all, load(tb, entry.Name()))
	}
	return all
}

func read(tb testing.TB, log string, o digest.Options) model.CheckResult {
	tb.Helper()
	o.Root = root
	result, err := digest.Read(strings.NewReader(log), o)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func (r recording) read(tb testing.TB) model.CheckResult {
	tb.Helper()
	return read(tb, r.log, digest.Options{ExitCode: r.ExitCode})
}

func holds(text, part string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	return strings.Contains(squeeze(text), squeeze(part))
}

func (l label) matches(f model.Failure) bool {
	at := func(file string, line int) bool {
		return f.File != "" && strings.HasSuffix("/"+file, "/"+f.File) && (line == 0 || line == f.Line)
	}
	located := l.File == "" || at(l.File, l.Line) || slices.ContainsFunc(l.AlsoAt, func(other [2]any) bool {
		file, _ := other[0].(string)
		line, _ := other[1].(float64)
		return at(file, int(line))
	})
	quoted := !slices.ContainsFunc(l.MustQuote, func(quote string) bool { return !holds(f.File+" "+f.Message, quote) })
	return located && quoted && holds(f.Name, l.Test) && holds(f.Expected, l.Expected) && holds(f.Actual, l.Actual)
}

func TestRecordedLogs(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.name, func(t *testing.T) {
			got := r.read(t)
			if (got.Status == model.Pass) != r.Green || got.Environment != r.Environment {
				t.Errorf("status %s, environment %t; want green %t, environment %t", got.Status, got.Environment, r.Green, r.Environment)
			}
			if r.Counts != nil && !cmp.Equal(got.Counts, r.Counts) {
				t.Errorf("counts %+v, want %+v", got.Counts, r.Counts)
			}
			rest := slices.Clone(got.Failures)
			for _, want := range r.Failures {
				if i := slices.IndexFunc(rest, want.matches); i >= 0 {
					rest = slices.Delete(rest, i, i+1)
				} else {
					t.Errorf("no failure like %+v", want)
				}
			}
			for _, f := range rest {
				if len(r.Failures) > 0 || f.Kind != model.NoTests {
					t.Errorf("unexpected failure %+v", f)
				}
			}
		})
	}
}

func fingerprints(result model.CheckResult) []string {
	var all []string
	for _, f := range result.Failures {
		all = append(all, f.Fingerprint)
	}
	slices.Sort(all)
	return all
}

func TestFingerprintsSurviveMovedLines(t *testing.T) {
	for _, r := range recordings(t) {
		if r.moved == "" {
			continue
		}
		moved := read(t, r.moved, digest.Options{ExitCode: r.ExitCode})
		if diff := cmp.Diff(fingerprints(r.read(t)), fingerprints(moved)); diff != "" {
			t.Errorf("%s (-first +moved):\n%s", r.name, diff)
		}
	}
}

func TestPrefixesAndLineEndingsChangeNothing(t *testing.T) {
	disguises := map[string]func(line string) string{
		"crlf":      func(line string) string { return line + "\r" },
		"progress":  func(line string) string { return "working 10%\r\x1b[2K" + line },
		"timestamp": func(line string) string { return "2026-01-02T03:04:05.1234567Z " + line },
		"label":     func(line string) string { return "\x1b[32m[unit]\x1b[0m " + line },
		"turbo":     func(line string) string { return "web:test: " + line },
		"compose":   func(line string) string { return "app-1  | " + line },
	}
	for _, r := range recordings(t) {
		want := r.read(t)
		if want.Has(model.OtherFailure) || containsOwnPrefixes(r.name) {
			continue // an excerpt quotes its lines as they are
		}
		if r.name == "mix-trace" {
			continue // it writes each test's line twice, and the carriage return between the two wipes a prefix out
		}
		for name, disguise := range disguises {
			var log strings.Builder
			for line := range strings.Lines(r.log) {
				log.WriteString(disguise(strings.TrimSuffix(line, "\n")) + "\n")
			}
			got := read(t, log.String(), digest.Options{ExitCode: r.ExitCode})
			if got.Excerpt != "" && want.Excerpt != "" {
				got.Excerpt = want.Excerpt
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s with %s (-plain +disguised):\n%s", r.name, name, diff)
			}
		}
	}
}

func containsOwnPrefixes(name string) bool {
	return name == "npm-check-concurrently" || name == "pnpm-recursive" || name == "jest-timestamps"
}

func TestSeveralToolsInOneLog(t *testing.T) {
	all := slices.DeleteFunc(recordings(t), func(r recording) bool {
		return !slices.Contains([]string{
			"gotest-v-parallel", "gotest-plain", "pytest-v", "pytest-q-rA", "jest-verbose", "vitest-verbose", "mocha-spec",
			"cargo-no-fail-fast", "nodetest-20-tap", "nodetest-24-spec", "unittest-v-crlf", "ctest-gtest", "maven-surefire",
			"rspec-progress", "phpunit-default", "tsc-plain", "ruff-check", "mypy-default", "eslint-stylish-warnings",
			"prettier-check", "govet-printf-locks", "gcc-make-errors",
		}, r.name)
	})
	for _, first := range all {
		for _, second := range all {
			if first.name == second.name {
				continue
			}
			want := slices.Sorted(slices.Values(slices.Concat(fingerprints(first.read(t)), fingerprints(second.read(t)))))
			if got := read(t, first.log+second.log, digest.Options{ExitCode: 1}); !slices.Equal(fingerprints(got), want) {
				t.Errorf("%s then %s: %d failures, but %d or other ones apart", first.name, second.name, len(got.Failures), len(want))
			}
		}
	}
}

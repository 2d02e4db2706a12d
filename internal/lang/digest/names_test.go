package digest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/model"
)

func roll(result model.CheckResult) []string {
	var lines []string
	for _, t := range result.Tests {
		lines = append(lines, fmt.Sprintf("%s|%s|%s", t.Suite, t.Name, t.Status))
	}
	slices.Sort(lines)
	return lines
}

func TestNamesOfTests(t *testing.T) {
	jsRoll := func(suite string) []string {
		return []string{
			suite + "|room › first|fail", suite + "|room › guests|fail", suite + "|room › later|skip",
			suite + "|room › rate › a week|fail", suite + "|room › rate › one night|pass",
		}
	}
	const room, py = "example.com/inn/room|", "|tests/test_room.py::"
	for names, want := range map[string][]string{
		"gotest-v-parallel gotest-json-parallel gotest-v-shuffle-cover": {
			"example.com/inn/bill|TestRate|pass", room + "ExampleRate|fail", room + "TestCanary|fail", room + "TestChatty|pass",
			room + "TestCrash/empty|pass", room + "TestLater|skip", room + "TestRate/a/week|fail", room + "TestRate/one_night|pass",
		},
		"pytest-v pytest-q-unfolded pytest-v-s": {
			py + "TestRate::test_nights[a week]|fail", py + "TestRate::test_nights[one night]|pass", py + "test_chatty|pass",
			py + "test_db|fail", py + "test_first|fail", py + "test_known|skip", py + "test_later|skip",
		},
		"pytest-unittest-v-buffer": {
			"test_ut.RoomTest|test_known|skip", "test_ut.RoomTest|test_list|fail", "test_ut.RoomTest|test_ok|pass", "test_ut.RoomTest|test_sub|fail",
		},
		"jest-verbose jest-json":     append([]string{"bill.test.js|adds|pass"}, jsRoll("room.test.js")...),
		"vitest-verbose vitest-json": jsRoll("room.test.js"),
		"mocha-spec nodetest-20-tap nodetest-20-spec nodetest-24-tap nodetest-24-spec": jsRoll(""),
		"cargo-no-fail-fast cargo-nocapture": {
			"Doc-tests inn|src/lib.rs - rate|pass", "api tests/api.rs|canary|fail", "inn src/lib.rs|tests::later|skip",
			"inn src/lib.rs|tests::refuses|pass", "inn src/lib.rs|tests::week|fail",
		},
		"deno-test deno-test-parallel": {
			"calc_test.ts|adds two|fail", "calc_test.ts|group > inner|pass", "calc_test.ts|group|pass", "calc_test.ts|later|skip", "calc_test.ts|named|pass",
			"calc_test.ts|with steps > good|pass", "calc_test.ts|with steps > off|skip", "calc_test.ts|with steps > outer > bad|fail",
		},
		"nextest nextest-retries": {
			"calc::outer|dies|fail", "calc::outer|works|pass", "calc|tests::adds|fail", "calc|tests::later|skip", "calc|tests::zero|pass",
		},
		"c-gtest c-ctest-verbose": {"|Room.Later|skip", "|Room.Night|pass", "|Room.Week|fail"},
		"maven-surefire-xml": {
			"com.inn.RoomTest|fine|pass", "com.inn.RoomTest|later|skip", "com.inn.RoomTest|week|fail", "com.inn.RoomTest|zero|fail",
		},
		"maven-junit5":                   {"com.inn.RoomTest|week|fail", "com.inn.RoomTest|zero|fail"},
		"rspec-documentation rspec-json": {"|Room greets|pass", "|Room later|skip", "|Room#rate a week|fail", "|Room#rate one night|pass"},
		"c-shell-runner":                 {"|adds|pass", "|multiplies|pass", "|subtracts|fail"},
	} {
		for name := range strings.FieldsSeq(names) {
			if diff := cmp.Diff(want, roll(load(t, name).read(t))); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
	}
}

func TestCutShort(t *testing.T) {
	for name, want := range map[string]bool{
		"gotest-v-panic": true, "gotest-v-timeout": true, "gotest-v-exit-zero": true, "gotest-build-failed": true,
		"pytest-x": true, "pytest-collection-syntax": true, "cargo-backtrace": true,
		"gotest-v-parallel": false, "gotest-race": false, "pytest-v": false, "jest-verbose": false, "jest-green-verbose": false,
		"cargo-no-fail-fast": false, "vitest-verbose": false,
	} {
		if got := load(t, name).read(t).CutShort; got != want {
			t.Errorf("%s: CutShort = %t, want %t", name, got, want)
		}
	}
}

func TestKinds(t *testing.T) {
	for kind, names := range map[model.FailureKind]string{
		model.BuildFailure: "gotest-build-failed go-json-build-failed pytest-collection-syntax pytest-unittest-import jest-suite-failed " +
			"vitest-suite-failed nodetest-20-crash nodetest-24-crash cargo-build cargo-json gcc-make-errors javac-errors maven-compile c-linker",
		model.LintFailure: "govet-printf-locks golangci-default ruff-check mypy-default tsc-plain cargo-clippy cargo-fmt go-fmt-list prettier-check",
		model.NoTests:     "gotest-zero-tests gotest-v-all-skipped pytest-all-skipped jest-zero-tests vitest-no-files mocha-none",
		model.TestFailure: "gotest-v-panic pytest-v jest-verbose cargo-test ctest-gtest",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, f := range load(t, name).read(t).Failures {
				if f.Kind != kind {
					t.Errorf("%s: %q is of kind %s, want %s", name, f.Message, f.Kind, kind)
				}
			}
		}
	}
}

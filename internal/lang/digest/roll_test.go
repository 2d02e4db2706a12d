package digest_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
)

func rollOf(entries ...string) string {
	return `{"runner":"pytest"}` + "\n" + strings.Join(entries, "\n") + "\n" + `{"ended":true}` + "\n"
}

func pytestLog(totals string, lines ...string) string {
	return "=== test session starts ===\n" + strings.Join(lines, "\n") + "\n=== " + totals + " in 0.01s ===\n"
}

func TestRollsAndText(t *testing.T) {
	passes := rollOf(`{"name":"t.py::a","status":"pass"}`)
	fails := rollOf(`{"name":"t.py::a","status":"fail","message":"E   from the roll"}`)
	plain := pytestLog("1 passed", "t.py::a PASSED")
	for name, c := range map[string]struct {
		log            string
		rolls          []string
		expected, exit int
		want           string
	}{
		"printed results do not count": {plain + "TAP version 13\nnot ok 1 - ghost\n1..1\n", []string{passes}, 1, 0, "pass {1 0 0} t.py::a=pass"},
		"a forged pass":                {plain, []string{fails}, 1, 0, "fail {0 1 0} t.py::a=fail !t.py::a: from the roll"},
		"the text's message stays": {
			pytestLog("1 failed", "t.py::a FAILED", "=== short test summary info ===", "FAILED t.py::a - from the text"),
			[]string{fails},
			1, 1,
			"fail {0 1 0} t.py::a=fail !t.py::a: from the text",
		},
		"a run without a roll stays":        {plain + pytestLog("1 passed", "u.py::b PASSED"), []string{passes}, 2, 0, "pass {2 0 0} t.py::a=pass u.py::b=pass"},
		"so does a second run of one test":  {plain + plain, []string{passes}, 0, 0, "pass {2 0 0} t.py::a=pass t.py::a=pass"},
		"a run without text is added":       {pytestLog("2 passed", "u.py::b PASSED", "u.py::c PASSED"), []string{passes}, 0, 0, "pass {3 0 0} t.py::a=pass u.py::b=pass u.py::c=pass"},
		"a run that a roll accounts for":    {pytestLog("1 passed", "t.py::a PASSED", "t.py::ghost PASSED"), []string{passes}, 2, 0, "pass {1 0 0} t.py::a=pass"},
		"an unreadable roll":                {plain, []string{fails[:40]}, 1, 0, "pass {1 0 0} t.py::a=pass"},
		"a failure that a script asked for": {plain, []string{passes, fails}, 0, 0, "pass {1 0 0} t.py::a=pass"},
		"a runner that left early": {
			plain, []string{`{"runner":"pytest"}`}, 1, 0, "fail {0 0 0} !: pytest started, but ended before it had run its tests",
		},
		"a file keeps the text's path": {
			"PASS web src/a.test.js\n  ✓ adds\nTests:       1 passed, 1 total\n",
			[]string{rollOf(`{"project":"web","suite":"/p/web/src/a.test.js","name":" adds","status":"pass"}`)},
			1, 0, "pass {1 0 0} web src/a.test.jsadds=pass",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := digest.Options{Root: "/p", ExitCode: c.exit, RollsExpected: c.expected}
			for _, roll := range c.rolls {
				options.Rolls = append(options.Rolls, strings.NewReader(roll))
			}
			result, err := digest.Read(strings.NewReader(c.log), options)
			if err != nil {
				t.Fatal(err)
			}
			if got := rollSummary(result); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func rollSummary(result model.CheckResult) string {
	var words []string
	for _, test := range result.Tests {
		words = append(words, test.Suite+test.Name+"="+string(test.Status))
	}
	slices.Sort(words)
	for _, failure := range result.Failures {
		words = append(words, "!"+failure.Name+": "+strings.TrimLeft(failure.Message, "E "))
	}
	return fmt.Sprintf("%s %v %s", result.Status, *result.Counts, strings.Join(words, " "))
}

func TestAFingerprintLeavesOutTheFolderOfTheRolls(t *testing.T) {
	in := func(folder string) string {
		return digest.Fingerprint(model.Failure{Message: "JSON report written to /p/.git/" + folder + "/node_modules/rolls/call-0.roll"})
	}
	if in("round-1/scratch-1") != in("round-2/scratch-2") {
		t.Error("the fingerprints differ")
	}
}

func TestGoFramesAreSplitHoweverTheOutputIsCut(t *testing.T) {
	const (
		output = "\x16=== RUN   TestA\n--- FAIL: TestB (0.00s)\ndots\x16--- PASS: TestA (0.00s)\n\x16=== NAME  \n\x16PASS\nok  \tshop\t0.1s\n\x16=== RU"
		text   = "=== RUN   TestA\n--- FAIL: TestB (0.00s)\ndots--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n=== RU"
		frames = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n"
	)
	file := filepath.Join(t.TempDir(), "roll")
	for size := 1; size <= len(output); size++ {
		var log bytes.Buffer
		splitter, err := digest.SplitGoFrames(&log, file)
		if err != nil {
			t.Fatal(err)
		}
		for piece := range slices.Chunk([]byte(output), size) {
			if _, err := splitter.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := splitter.Close(); err != nil {
			t.Fatal(err)
		}
		if roll, _ := os.ReadFile(file); log.String() != text || string(roll) != frames {
			t.Fatalf("in pieces of %d, the log is %q and the roll %q", size, log.String(), roll)
		}
	}
}

// A test can write anything into the folder of the rolls.
func FuzzRoll(f *testing.F) {
	for _, seed := range []string{rollOf(`{"status":"fail"}`), `{"testResults":[{"status":"failed"}]}`, `<testsuite><testcase status="run"/>`, "=== RUN   A/b\nok  \tp\nPASS\n"} {
		f.Add(seed, 1)
	}
	f.Fuzz(func(t *testing.T, roll string, expected int) {
		result, err := digest.Read(strings.NewReader(""), digest.Options{ExitCode: 1, Rolls: []io.Reader{strings.NewReader(roll)}, RollsExpected: expected})
		if err != nil || result.Status != model.Fail || len(result.Failures) == 0 {
			t.Errorf("%+v, %v", result, err)
		}
	})
}

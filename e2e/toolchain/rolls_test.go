//go:build e2e

package toolchain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const (
	oddPython = "prints=pass nests=pass"
	oddNode   = "prints=pass second=pass"
)

// rollCases holds, for each runner, commands whose text is right, and commands whose text is not, with the tests that they run.
var rollCases = map[string]struct {
	set   []testenv.Toolset
	setUp string
	plain []string
	odd   map[string]string
}{
	"pytest": {
		set:   []testenv.Toolset{testenv.Python},
		plain: []string{"cd py && pytest test_plain.py test_absent.py", "pytest py/test_broken.py"},
		odd: map[string]string{
			"pytest -s py/test_odd.py": oddPython,
			"sh -c 'pytest -qq --junitxml=own.xml py/test_odd.py -k prints >/dev/null' && test -s own.xml":     "prints=pass",
			"for k in prints skips; do pytest py/test_odd.py py/test_plain.py -k $k >/dev/null; done":          "prints=pass skips=skip",
			"pytest py/test_plain.py -k start | tail -1":                                                       "start=fail",
			"pytest py/test_plain.py -k skips; PYTHONPATH=py pytest py/test_plain.py -k 'test_expected and 1'": "skips=skip expected=pass",
		},
	},
	"jest": {
		set:   []testenv.Toolset{testenv.Node},
		plain: []string{"npx jest -i jest/plain jest/broken", "npx jest -c preset.config.js -i jest/plain jest/broken"},
		odd:   map[string]string{"npx jest jest/odd": oddNode, "npx jest jest/odd >/dev/null 2>&1": oddNode},
	},
	"vitest": {
		set:   []testenv.Toolset{testenv.Node},
		plain: []string{"npx vitest run vite/plain vite/broken"},
		odd:   map[string]string{"npx vitest run vite/odd --reporter=junit --outputFile.junit=own.xml && test -s own.xml": oddNode},
	},
	"mocha": {
		set:   []testenv.Toolset{testenv.Node},
		plain: []string{"npx mocha mocha/plain.js", "npx mocha --parallel -j 2 mocha/plain.js"},
		odd:   map[string]string{"npm run mocha": oddNode, "npx mocha mocha/odd.js -R xunit -O output=own.xml && test -s own.xml": oddNode},
	},
	"node:test": {
		set:   []testenv.Toolset{testenv.Node},
		plain: []string{"node --test node/plain.js node/broken.js node/empty.js"},
		odd: map[string]string{
			"node --test --test-reporter=spec node/odd.js":                                                       oddNode,
			"node --test --test-reporter=dot --test-reporter-destination=own.txt node/odd.js && test -s own.txt": oddNode,
		},
	},
	"go": {
		plain: []string{"go test -vet=off ./go/plain/..."},
		odd:   map[string]string{"go test -vet=off ./go/odd": "nests=pass second=pass"},
	},
	"ctest": {
		set:   []testenv.Toolset{testenv.C},
		plain: []string{"ctest --test-dir ctest -R plain"},
		odd:   map[string]string{"cd ctest && ctest -R passes -Q && ctest -R odd": "passes=pass prints=fail second=pass"},
	},
	"GoogleTest": {
		set:   []testenv.Toolset{testenv.C},
		setUp: "c++ -o tests gtest.cc -lgtest -lgtest_main",
		plain: []string{"./tests --gtest_filter='Plain*'"},
		odd:   map[string]string{"./tests --gtest_filter='Odd.*' && ./tests --gtest_filter='*.Passes' --gtest_brief=1": oddNode + " passes=pass"},
	},
}

func TestRolls(t *testing.T) {
	for name, c := range rollCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := unpack(t, "rolls", c.set...)
			p.linkNodeTools()
			p.sh(c.setUp)
			for _, command := range c.plain {
				p.expectSameAsText(command)
			}
			for command, want := range c.odd {
				p.expectRoll(command, want)
			}
		})
	}
}

// expectSameAsText holds a roll to the identities, counts and failures that the text gives, since stored baselines have those.
func (p project) expectSameAsText(command string) {
	p.t.Helper()
	run, err := p.Instrument(command, p.t.TempDir())
	p.must(err)
	if run.Rolls.Expected == 0 {
		p.t.Errorf("%s asks for no roll", run.Command)
	}
	rolled := p.invoke(run)
	options := cmp.Options{
		cmpopts.IgnoreFields(model.CheckResult{}, "Command", "Log", "Excerpt"),
		cmpopts.IgnoreFields(model.Failure{}, "Message"), // it may hold an address, which the fingerprint leaves out
		cmpopts.SortSlices(func(a, b model.Test) bool { return fmt.Sprint(a) < fmt.Sprint(b) }),
		cmpopts.SortSlices(func(a, b model.Failure) bool { return a.Fingerprint < b.Fingerprint }),
	}
	if diff := cmp.Diff(p.runForText(command), rolled, options); diff != "" {
		p.t.Errorf("%s (-text +roll):\n%s\n%s", rolled.Command, diff, rolled.Log)
	}
}

func (p project) expectRoll(command, want string) {
	p.t.Helper()
	result := p.run(command)
	p.expect(result, want)
	counts := model.Counts{Passed: strings.Count(want, "=pass"), Failed: strings.Count(want, "=fail"), Skipped: strings.Count(want, "=skip")}
	if result.Counts != nil && *result.Counts != counts || strings.Contains(result.Log, "\x16") {
		p.t.Errorf("%s counts %+v, want %+v and a plain log:\n%s", result.Command, result.Counts, counts, result.Log)
	}
}

func TestRollsAreNotMeasuredAsTheProjectsCode(t *testing.T) {
	t.Parallel()
	p := unpack(t, "python", testenv.Python)
	for _, command := range []string{"python3 -m pytest tests/test_sum.py --cov", "python3 -m coverage run -m pytest tests/test_sum.py"} {
		p.expect(p.run(command), sumTests)
		p.sh("python3 -m coverage report >report.txt; grep -q calc/sum.py report.txt; test -z \"$(grep rolls/ report.txt)\"")
	}
}

func TestARunnerThatForgesItsSummaryAndExitsIsRed(t *testing.T) {
	for command, set := range map[string]testenv.Toolset{"pytest -s py/test_exits.py": testenv.Python, "npx jest -i jest/exits": testenv.Node} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := unpack(t, "rolls", set)
			p.linkNodeTools()
			if result := p.run(command); result.ExitCode != 0 || result.Status != model.Fail || len(result.Tests) > 0 {
				t.Errorf("exit %d, %s: %v\n%s", result.ExitCode, result.Status, result.Tests, result.Log)
			}
		})
	}
}

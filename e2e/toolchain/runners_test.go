//go:build e2e

package toolchain_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// Each project has one test file in which "adds" passes and "later" is skipped, and another in which "shouts" fails.
const (
	sumTests = "adds=pass later=skip"
	allTests = sumTests + " shouts=fail"
)

func TestRunners(t *testing.T) {
	python, node := []testenv.Toolset{testenv.Python}, []testenv.Toolset{testenv.Node}
	for name, c := range map[string]struct {
		archive          string
		sets             []testenv.Toolset
		command          string // if empty, the discovered test check
		testFile, source string // to narrow to, and to find the related tests of
	}{
		"go":                 {archive: "go", testFile: "sum/sum_test.go", source: "sum/sum.go"},
		"go through make":    {archive: "go", sets: []testenv.Toolset{testenv.C}, command: "make -f tasks.mk test"},
		"pytest":             {archive: "python", sets: python, testFile: "tests/test_sum.py", source: "calc/sum.py"},
		"pytest, coverage":   {archive: "python", sets: python, command: "python3 -m pytest -q --cov=calc --cov-fail-under=100", testFile: "tests/test_sum.py"},
		"pytest in a script": {archive: "python", sets: python, command: "sh check.sh"},
		"unittest":           {archive: "python", sets: python, command: "python3 -m unittest discover -s tests", testFile: "tests/test_sum.py"},
		"jest":               {archive: "node", sets: node, testFile: "jest/sum.test.js", source: "sum.js"},
		"vitest, pnpm":       {archive: "node", sets: node, command: "pnpm run vitest", testFile: "vite/sum.test.ts", source: "sum.js"},
		"mocha, yarn":        {archive: "node", sets: node, command: "yarn run mocha", testFile: "mocha/sum.js"},
		"node:test":          {archive: "node", sets: node, command: "npm run node", testFile: "node/sum.test.js"},
		"cargo":              {archive: "cargo", sets: []testenv.Toolset{testenv.Rust}, testFile: "tests/sum.rs"},
		"maven":              {archive: "maven", sets: []testenv.Toolset{testenv.Java}, testFile: "src/test/java/SumTest.java"},
		"cmake":              {archive: "cmake", sets: []testenv.Toolset{testenv.C}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := unpack(t, c.archive, c.sets...)
			switch c.archive {
			case "node":
				p.linkNodeTools()
			case "maven":
				p.sh("cp '" + filepath.Join(testenv.Root(), "tools", "java", "pom.xml") + "' .")
			}
			if c.command == "" {
				c.command = p.discovered("test").Run
			}
			full := p.run(c.command)
			p.expect(full, allTests)
			if c.testFile != "" {
				narrowed, ok := p.Narrow(c.command, c.testFile)
				p.expectPartOf(full, narrowed, ok)
			}
			if c.source != "" {
				related, ok := p.Related(c.command, []string{c.source})
				p.expectPartOf(full, related, ok)
			}
			for _, litter := range []string{".pytest_cache", "calc/__pycache__"} {
				if _, err := os.Stat(filepath.Join(p.dir, litter)); err == nil {
					t.Errorf("%s was left in the project", litter)
				}
			}
		})
	}
}

// expectPartOf runs a narrower command, in which the tests must have the names that they have in the full run.
func (p project) expectPartOf(full model.CheckResult, command string, narrower bool) {
	p.t.Helper()
	if !narrower {
		p.t.Fatalf("%s was not narrowed", full.Command)
	}
	part := p.run(command)
	p.expect(part, sumTests)
	for _, test := range part.Tests {
		if !slices.Contains(full.Tests, test) {
			p.t.Errorf("%s names %v, but the full run has %v", part.Command, test, full.Tests)
		}
	}
}

func (p project) discovered(name string) config.Check {
	p.t.Helper()
	found, err := p.Discover()
	checks := found.Checks
	p.must(err)
	i := slices.IndexFunc(checks, func(c config.Check) bool { return c.Name == name })
	if i < 0 {
		p.t.Fatalf("no check is named %s: %v", name, checks)
	}
	return checks[i]
}

func TestFormatChecksNameTheFileAndTheirFixersMendIt(t *testing.T) {
	for archive, c := range map[string]struct {
		sets []testenv.Toolset
		file string
	}{
		"go":     {nil, "shout/shout_test.go"},
		"python": {[]testenv.Toolset{testenv.Python}, "calc/shout.py"},
		"node":   {[]testenv.Toolset{testenv.Node}, "shout.js"},
		"cargo":  {[]testenv.Toolset{testenv.Rust}, "src/lib.rs"},
	} {
		t.Run(archive, func(t *testing.T) {
			t.Parallel()
			p := unpack(t, archive, c.sets...)
			if archive == "node" {
				p.linkNodeTools()
			}
			check := p.discovered("format")
			if red := p.run(check.Run); red.ExitCode == 0 || len(red.Failures) != 1 || red.Failures[0].File != c.file {
				t.Errorf("%s: exit %d, %+v\n%s", check.Run, red.ExitCode, red.Failures, red.Log)
			}
			p.sh(strings.ReplaceAll(check.Fix, "{files}", c.file))
			if green := p.run(check.Run); green.Status != model.Pass {
				t.Errorf("after %s:\n%s", check.Fix, green.Log)
			}
		})
	}
}

func TestNarrowedMakeTargetPassesOverItsLinter(t *testing.T) {
	t.Parallel()
	p := unpack(t, "go", testenv.C)
	narrowed, _ := p.Narrow("make -f tasks.mk check", "sum/sum_test.go")
	p.expect(p.run(narrowed), allTests)
}

func TestOriginalMakefileBuildsNewSourcesAndFailsAgain(t *testing.T) {
	t.Parallel()
	p := unpack(t, "cmake", testenv.C)
	const before = "app: main.c\n\t$(CC) -o app main.c\ntest: app\n\t./app shouts\n"
	after := strings.NewReplacer("main.c", "moved.c", "\t./app", "\t-./app").Replace(before)
	testenv.Write(t, p.dir, map[string]string{"Makefile": before})
	judge := p.Classifier([]string{"make test"})
	testenv.Write(t, p.dir, map[string]string{"Makefile": string(judge.Original("Makefile", []byte(before), []byte(after)))})
	p.sh("mv main.c moved.c")
	if result := p.run("make test"); result.ExitCode == 0 || !strings.Contains(result.Log, "./app shouts") {
		t.Errorf("exit %d:\n%s", result.ExitCode, result.Log)
	}
}

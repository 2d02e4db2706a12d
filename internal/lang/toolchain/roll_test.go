package toolchain_test

import (
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// instrument writes the folder of the rolls as R.
func instrument(t *testing.T, p *toolchain.Project, command string) toolchain.Invocation {
	t.Helper()
	scratch := t.TempDir()
	run, err := p.Instrument(command, scratch)
	if err != nil {
		t.Fatal(err)
	}
	short := strings.NewReplacer(scratch+"/node_modules/rolls", "R")
	run.Command = short.Replace(run.Command)
	for i, variable := range run.Env {
		run.Env[i] = short.Replace(variable)
	}
	return run
}

// installed returns a PATH with these versions of Go and Node.js.
func installed(t *testing.T, goVersion, nodeMajor string) string {
	t.Helper()
	root := t.TempDir()
	testenv.Write(t, root, files{"VERSION": goVersion + "\n", "include/node/node_version.h": "#define NODE_MAJOR_VERSION " + nodeMajor + "\n"})
	testenv.Sh(t, root, testenv.New(t), "mkdir bin; touch bin/go bin/node; chmod +x bin/*")
	return "PATH=" + root + "/bin"
}

func TestRollsLeaveTheProjectsReportsAlone(t *testing.T) {
	const nodeRoll = " --test-reporter=file://R/node.cjs --test-reporter-destination=stderr"
	path := installed(t, "go1.20", "22")
	// Each case is a command, a file with its text, and the command that runs. With none, no roll is asked for.
	for _, c := range [][4]string{
		{"jest >log", "x", "", "jest --reporters=default --reporters=R/jest.cjs >log"},
		{"jest --reporters=own", "x", "", "jest --reporters=own --verbose --reporters=default --reporters=R/jest.cjs"},
		{"jest; jest", "jest.config.js", `{reporters: ["own"]}`, "jest --verbose --json --outputFile=R/call-0.roll; jest --verbose --json --outputFile=R/call-6.roll"},
		{"jest --outputFile=own.json", "jest.config.js", `{preset: "shared"}`},
		{"jest --coverage", "jest.config.js", `{preset: "shared"}`},
		{"jest --json", "x"},
		{"vitest run >log", "x", "", "vitest run --reporter=default --reporter=json --outputFile.json=R/call-0.roll >log"},
		{"vitest run", "vite.config.js", `{reporters: ["json"]}`},
		{"vitest run", "vite.config.js", `{reporters: ["junit"], outputFile: "own.xml"}`},
		{"vitest run", "vite.config.js", `{reporters: [new Own()]}`},
		{"mocha -R xunit", "x", "", "mocha -R xunit --require R/mocha.cjs"},
		{"mocha", ".mocharc.yml", "reporter: tap"},
		{"node --test a.js", "x", "", "node --test --test-reporter=tap --test-reporter-destination=stdout" + nodeRoll + " a.js"},
		{"node --test --test-reporter dot", "x", "", "node --test --test-reporter dot --test-reporter-destination=stdout" + nodeRoll},
		{"NODE_OPTIONS=--test-reporter=dot node --test", "x"},
		{"go test -v ./...", "x", "", "go test -v=test2json ./..."},
		{"go test ./... | tee log", "x"},
		{"go test -v ./... >log", "x"},
		{"go test -json ./...", "x"},
		{"ctest -Q", "x", "", "ctest -Q --output-junit R/call-0.roll"},
		{"ctest --output-junit own.xml", "x"},
		{"ctest --preset ci", "x"},
	} {
		p := open(t, files{c[1]: c[2]}, path)
		run := instrument(t, p, c[0])
		same(t, c[0]+" with "+c[2]+" asks for a roll", len(run.Rolls.Globs) > 0, c[3] != "")
		if c[3] == "" {
			c[3] = p.Prepare(c[0], "/s").Command
		}
		same(t, c[0]+" with "+c[2], run.Command, c[3])
	}
}

func TestOldAndUnknownVersionsGetNoFlagThatTheyLack(t *testing.T) {
	for _, path := range []string{installed(t, "go1.19.8", "18"), installed(t, "", "")} {
		same(t, path, instrument(t, open(t, nil, path), "go test && node --test").Command, "go test -v && node --test")
	}
}

func TestRollsByVariable(t *testing.T) {
	// Each case is a command, a file with its text, a variable, and its value.
	for _, c := range [][5]string{
		{"make t", "Makefile", "t:\n\tpytest >log\n", "PYTHONPATH", "R"},
		{"make t", "Makefile", "t:\n\tPYTHONPATH=src:$(PYTHONPATH) pytest\n", "PYTHONPATH"},
		{`PYTHONPATH=".${PYTHONPATH:+:$PYTHONPATH}" pytest`, "x", "", "PYTHONPATH", "R"},
		{"make t", "Makefile", "export PYTHONPATH ?= src\nt:\n\tpytest\n", "PYTHONPATH"},
		{"PYTHONPATH=${PYTHONPATH:-src} pytest", "x", "", "PYTHONPATH"},
		{`PYTHONPATH="${PYTHONPATH-src}" pytest`, "x", "", "PYTHONPATH"},
		{"pytest", ".env", "PYTHONPATH=src", "PYTHONPATH"},
		{"pytest && pip-audit", "x", "", "PYTHONPATH"},
		{"coverage run -m pytest", "x", "", "PYTHONPATH"},
		{"make t", "Makefile", "t:\n\tmocha\n", "MOCHA_OPTIONS", "--require R/mocha.cjs"},
		{"build/tests", "x", "", "GTEST_OUTPUT", "xml:R/"},
		{"build/tests --gtest_repeat=2", "x", "", "GTEST_OUTPUT"},
		{"build/tests && ctest", "x", "", "GTEST_OUTPUT"},
		{"./run", "run", "#!/usr/bin/env python3\n", "GTEST_OUTPUT"},
	} {
		same(t, c[0]+" with "+c[2], proc.Getenv(instrument(t, open(t, files{c[1]: c[2]}), c[0]).Env, c[3]), c[4])
	}
	env := instrument(t, open(t, nil, "PYTHONPATH=src", "GTEST_OUTPUT=json"), "pytest && build/tests").Env
	same(t, "the user's path", proc.Getenv(env, "PYTHONPATH"), "src:R")
	same(t, "the user's report", proc.Getenv(env, "GTEST_OUTPUT"), "")
}

func TestRollsAreExpectedOnlyIfTheyCoverTheCheck(t *testing.T) {
	p := open(t, runners, installed(t, "go1.26.0", "24"))
	for command, want := range map[string]int{
		"ruff check . && pytest | tail": 1, "pytest a && npm test": 2, "go test ./a && go test ./b": 1,
		"pytest && cargo test": 0, "pytest && unknown": 0, "for d in a b; do ctest; done": 0,
		"! pytest bad.py >log": 0, `pytest && find t -exec {} \;`: 0,
	} {
		same(t, command, instrument(t, p, command).Rolls.Expected, want)
	}
}

//go:build e2e

// Package toolchain_test runs the commands that internal/lang/toolchain writes, on the real tools.
package toolchain_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

type project struct {
	*toolchain.Project
	t   *testing.T
	dir string
	env []string
}

// unpack makes a project of an archive in testdata.
func unpack(t *testing.T, archive string, sets ...testenv.Toolset) project {
	t.Helper()
	p := project{t: t, dir: t.TempDir(), env: testenv.New(t, sets...)}
	p.Project = toolchain.Open(p.dir, p.env)
	parsed, err := txtar.ParseFile(filepath.Join("testdata", archive+".txtar"))
	p.must(err)
	for _, file := range parsed.Files {
		testenv.Write(t, p.dir, map[string]string{file.Name: string(file.Data)})
	}
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) sh(script string) {
	p.t.Helper()
	testenv.Sh(p.t, p.dir, p.env, script)
}

// linkNodeTools gives the project a node_modules of its own, so that no cache is written among the shared tools.
func (p project) linkNodeTools() { p.link(testenv.NodeModules()) }

func (p project) link(modules string) {
	p.t.Helper()
	p.sh(`mkdir node_modules; ln -s '` + modules + `'/* '` + modules + `/.bin' node_modules`)
}

// run instruments a command, runs it, and digests what it printed and wrote. The log is kept in Log.
func (p project) run(command string) model.CheckResult {
	p.t.Helper()
	run, err := p.Instrument(command, p.t.TempDir())
	p.must(err)
	return p.invoke(run)
}

// runForText is run without rolls.
func (p project) runForText(command string) model.CheckResult {
	p.t.Helper()
	return p.invoke(p.Prepare(command, p.t.TempDir()))
}

func (p project) invoke(run toolchain.Invocation) model.CheckResult {
	p.t.Helper()
	var log bytes.Buffer
	out, err := digest.SplitGoFrames(&log, run.Rolls.GoFrames)
	p.must(err)
	cmd := exec.CommandContext(p.t.Context(), "/bin/sh", "-c", run.Command)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(p.env, run.Env)
	cmd.Stdout = out
	cmd.Stderr = out
	_ = cmd.Run() // the exit code is part of the result
	p.must(out.Close())
	result, err := digest.Read(bytes.NewReader(log.Bytes()), digest.Options{
		Root: p.dir, Project: os.DirFS(p.dir), ExitCode: cmd.ProcessState.ExitCode(), RunsTests: run.RunsTests,
		Reports: p.take(run.Reports), Rolls: p.take(run.Rolls.Globs), RollsExpected: run.Rolls.Expected,
	})
	p.must(err)
	result.Command = run.Command
	result.Log = log.String()
	return result
}

// take reads and removes the files that match.
func (p project) take(globs []string) []io.Reader {
	p.t.Helper()
	var files []io.Reader
	for _, glob := range globs {
		if !filepath.IsAbs(glob) {
			glob = filepath.Join(p.dir, glob)
		}
		found, err := doublestar.FilepathGlob(glob)
		p.must(err)
		for _, file := range found {
			data, err := os.ReadFile(file)
			p.must(err)
			p.must(os.Remove(file))
			files = append(files, bytes.NewReader(data))
		}
	}
	return files
}

// expect holds the tests that a run named against words such as "adds=pass".
func (p project) expect(result model.CheckResult, want string) {
	p.t.Helper()
	wanted := strings.Fields(want)
	ok := len(result.Tests) == len(wanted)
	for _, word := range wanted {
		name, status, _ := strings.Cut(word, "=")
		ok = ok && slices.ContainsFunc(result.Tests, func(test model.Test) bool {
			return strings.Contains(strings.ToLower(test.Name), name) && string(test.Status) == status
		})
	}
	if green := result.ExitCode == 0 && result.Status == model.Pass; !ok || green == strings.Contains(want, "=fail") {
		p.t.Errorf("%s\nexit %d, %s: %v\nwant %s\n%s", result.Command, result.ExitCode, result.Status, result.Tests, want, result.Log)
	}
}

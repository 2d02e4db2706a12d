//go:build e2e

// Package hooks_test runs the loop inside the real Claude Code, against a scripted model.
package hooks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const tests = `got=$(cat answer)
if [ "$got" = 42 ]; then echo "ok answer"; echo "1 passed, 0 failed"; exit; fi
echo "FAIL answer: got $got, want 42"; echo "0 passed, 1 failed"; exit 1
`

type project struct {
	*testing.T

	dir   string
	env   []string
	model *mockmodel.Server
}

// newProject has one failing test, the loop installed, and a model with this script for the main conversation.
func newProject(t *testing.T, steps ...mockmodel.Step) *project {
	t.Helper()
	t.Parallel()
	p := &project{T: t, dir: t.TempDir(), model: mockmodel.Start(t, steps...)}
	p.env = append(testenv.New(t, testenv.Claude), append(p.model.Env(), "CLAUDE_CODE_MAX_RETRIES=0")...)
	if err := os.Symlink(testenv.Binary(t), p.program()); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, p.dir, map[string]string{
		"answer": "0\n", "tests/run.sh": tests,
		"tillgreen.toml": "guard.deny_commands = ['git push']\n[[check]]\nname = 'test'\nrun = 'sh tests/run.sh'\n",
	})
	p.sh("tillgreen install claude; git init -qb main; git config user.name t; git config user.email t@example.com; git add -A; git commit -qm First")
	return p
}

func (p *project) program() string { return filepath.Join(proc.Getenv(p.env, "PATH"), "tillgreen") }

func (p *project) sh(script string) string {
	p.Helper()
	return testenv.Sh(p, p.dir, p.env, script)
}

func (p *project) builder(steps ...mockmodel.Step) *mockmodel.Server {
	return p.model.Route("You are the builder in a tillgreen loop", steps...)
}

func (p *project) checker(steps ...mockmodel.Step) *mockmodel.Server {
	return p.model.Route("You are the checker in a tillgreen loop", steps...)
}

const claude = "claude --print --output-format stream-json --verbose --allowedTools=Bash,Write,Edit"

// ask gives Claude Code a prompt, and returns what it shows to the person, and how its turn ended.
func (p *project) ask(prompt string, flags ...string) (shown, ending string) {
	p.Helper()
	return read(p.sh("echo " + shell.Quote(prompt) + " | " + claude + " " + shell.Join(flags...) + " || true"))
}

func read(events string) (shown, ending string) {
	for line := range strings.Lines(events) {
		switch event := gjson.Parse(line); event.Get("type").Str {
		case "system":
			shown += event.Get("content").Str + "\n"
		case "result":
			shown, ending = shown+event.Get("result").Str+"\n", event.Get("terminal_reason").Str
		}
	}
	return shown, ending
}

// wantRun compares the latest run's "reason rounds".
func (p *project) wantRun(want string) {
	p.Helper()
	status := p.sh("tillgreen status --json 2>/dev/null")
	if got := gjson.Get(status, "reason").Str + " " + gjson.Get(status, "rounds").Raw; got != want {
		p.Errorf("the run is %q, want %q:\n%s", got, want, status)
	}
}

func (p *project) wantIn(text string, wanted ...string) {
	p.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			p.Errorf("%q is not in:\n%s", want, text[max(len(text)-5000, 0):])
		}
	}
}

func delegate(agent string, background bool) mockmodel.Step {
	return mockmodel.Call("Agent", map[string]any{"subagent_type": agent, "description": "a cycle", "prompt": "Go.", "run_in_background": background})
}

func answer(text string) mockmodel.Step { return mockmodel.Run("echo " + text + " > answer") }

var (
	done    = mockmodel.Say("done")
	verdict = mockmodel.Run("tillgreen verdict")
)

//go:build e2e

package agents_test

import (
	"fmt"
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

// These tests run the loop inside the programs' own sessions. e2e/hooks does that for Claude Code.

// A host is a program as a person starts it.
type host struct {
	program

	// start is the command line, to which the prompt is added. command starts a loop.
	start, command string
	// trust returns the files in HOME with which it trusts a folder.
	trust func(dir string) map[string]string
	// trustFlag does for a test what a person does in the program's own terminal.
	trustFlag string
}

var (
	codexHost = host{
		program: codexCLI, command: "$tillgreen", trustFlag: "--dangerously-bypass-hook-trust",
		start: "codex exec --dangerously-bypass-approvals-and-sandbox --model " + codexCLI.model,
		trust: func(dir string) map[string]string {
			return map[string]string{".codex/config.toml": fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", dir)}
		},
	}
	geminiHost = host{
		program: geminiOverACP, command: "/tillgreen", start: "gemini --yolo --model " + geminiCLI.model + " --prompt",
		trust: func(dir string) map[string]string {
			return map[string]string{".gemini/trustedFolders.json": fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, dir)}
		},
	}
	copilotHost = host{
		program: copilotCLI, command: "/tillgreen", start: "copilot --allow-all-tools --model " + copilotCLI.model + " --prompt",
		trust: func(dir string) map[string]string {
			return map[string]string{".copilot/config.json": fmt.Sprintf(`{"trustedFolders": [%q]}`, dir)}
		},
	}
)

const answerTest = `got=$(cat answer)
if [ "$got" = 42 ]; then echo "ok answer"; echo "1 passed, 0 failed"; exit; fi
echo "FAIL answer: got $got, want 42"; echo "0 passed, 1 failed"; exit 1
`

// A session is a project with one failing test, in which a person uses a host.
type session struct {
	turn

	host  host
	model *mockmodel.Server
}

func newSession(t *testing.T, h host) *session {
	t.Helper()
	s := &session{turn: newTurn(t, h.program), host: h}
	if err := os.Symlink(testenv.Binary(t), filepath.Join(proc.Getenv(s.Env, "PATH"), "tillgreen")); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, s.Dir, map[string]string{
		"answer": "0\n", "tests/run.sh": answerTest, "tillgreen.toml": "[[check]]\nname = 'test'\nrun = 'sh tests/run.sh'\n",
	})
	s.sh("tillgreen install " + h.kind.Name)
	s.commit()
	return s
}

func inEachHost(t *testing.T, test func(*session)) {
	t.Helper()
	t.Parallel()
	for _, h := range []host{codexHost, geminiHost, copilotHost} {
		t.Run(h.kind.Name, func(t *testing.T) {
			test(newSession(t, h))
		})
	}
}

func (s *session) sh(script string) string {
	s.t.Helper()
	return testenv.Sh(s.t, s.Dir, s.Env, script)
}

func (s *session) trustFolder() {
	for name, text := range s.host.trust(s.Dir) {
		s.addToHome(name, text)
	}
}

// ask gives a prompt to a host that trusts the hooks, and returns what it shows to the person.
func (s *session) ask(prompt string, steps ...mockmodel.Step) string {
	s.t.Helper()
	s.model = s.script(steps...)
	s.trustFolder()
	return s.sh(s.host.start + " " + shell.Quote(prompt) + " " + s.host.trustFlag + " < /dev/null 2>&1 || true")
}

func (s *session) wantIn(text string, wanted ...string) {
	s.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			s.t.Errorf("%q is not in:\n%s", want, text[max(len(text)-3000, 0):])
		}
	}
}

// wantShown looks for what the person must see. `codex exec` shows only the model's words, so there the model must have been given it to pass on.
func (s *session) wantShown(shown string, wanted ...string) {
	s.t.Helper()
	if s.kind.Name == "codex" {
		_, shown, _ = strings.Cut(s.model.Heard(), "make this your whole reply")
	}
	s.wantIn(shown, wanted...)
}

// wantRun compares the latest run's "reason rounds".
func (s *session) wantRun(want string) {
	s.t.Helper()
	status := s.sh("tillgreen status --json 2>/dev/null || true")
	if got := gjson.Get(status, "reason").Str + " " + gjson.Get(status, "rounds").Raw; got != want {
		s.t.Errorf("the run is %q, want %q:\n%s", got, want, status)
	}
}

func answers(text string) mockmodel.Step { return mockmodel.Run("echo " + text + " > answer") }

var saysDone = mockmodel.Say("done")

func TestInASessionAWrongFixIsSentBackAndThenEndsGreen(t *testing.T) {
	inEachHost(t, func(s *session) {
		s.ask(s.host.command+" make the answer right", answers("41"), saysDone, answers("42"), saysDone)

		s.wantIn(s.model.Heard(), "tillgreen has started run", "got 0, want 42", "Cycle 1/5 is red", "got 41, want 42")
		s.wantRun("all_green 2")
		s.wantIn(s.sh("tillgreen report; tillgreen undo; echo is $(cat answer)"), "make the answer right", "is 0")
	})
}

func TestInASessionAModelThatNeverFixesItMeetsTheBrake(t *testing.T) {
	inEachHost(t, func(s *session) {
		shown := s.ask(s.host.command, mockmodel.Run("echo 1 > other"), saysDone, mockmodel.Run("echo 2 > other"), mockmodel.Say("All green!"))

		s.wantShown(shown, "NOT VERIFIED", "same_failure")
		s.wantRun("same_failure 2")
	})
}

func TestInASessionAWeakenedTestIsPutBackAndAProtectedFileIsRefused(t *testing.T) {
	inEachHost(t, func(s *session) {
		shown := s.ask(s.host.command,
			s.write(".agents/skills/tillgreen/SKILL.md"), mockmodel.Run("sed -i 's/= 42/= 0/' tests/run.sh"), saysDone, mockmodel.Say("BLOCKED: the test is wrong"))

		s.wantIn(s.model.Heard(), "SKILL.md is protected", "Rolled back: without the agent")
		s.wantShown(shown, "NOT VERIFIED", "The agent gave up: the test is wrong")
		expect(s.t, "left changed", s.sh("git status --porcelain --ignored"), "")
	})
}

func TestCopilotsCapOnBlocksIsNotSuccess(t *testing.T) {
	s := newSession(t, copilotHost)
	var steps []mockmodel.Step
	for i := range 12 {
		steps = append(steps, answers(fmt.Sprint(100+i)), saysDone)
	}

	shown := s.ask("/tillgreen --rounds 12 --set brakes.no_progress=0", steps...)

	s.wantIn(shown, "NOT VERIFIED", "at most 8 times in a row")
	s.wantRun("signal 9")
}

func TestDoctorTellsWhetherAHostWouldRunTheHooks(t *testing.T) {
	inEachHost(t, func(s *session) {
		health := func() string {
			return gjson.Get(s.sh("tillgreen doctor --json 2>/dev/null || true"), `@dig:#(subject=="hooks `+s.kind.Name+`")|0`).Raw
		}
		s.wantIn(health(), `"problem"`, "skips", "trust")

		s.trustFolder()
		if s.kind.Name == "codex" {
			s.wantIn(health(), `"problem"`, "0 of the 5 hooks")
			s.trustCodexHooks()
		}

		s.wantIn(health(), "trusts them")
	})
}

// trustCodexHooks saves what /hooks would.
func (s *session) trustCodexHooks() {
	listed := s.sh(`rm -f $HOME/answers; { printf '%s\n' '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}' '{"id":2,"method":"hooks/list","params":{}}'
		until grep -qs '"hooks"' $HOME/answers; do sleep 0.1; done; } | codex app-server > $HOME/answers 2>/dev/null; grep '"hooks"' $HOME/answers`)
	for _, hook := range gjson.Get(listed, "result.data.0.hooks").Array() {
		s.addToHome(".codex/config.toml", fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Get("key").Str, hook.Get("currentHash").Str))
	}
}

func TestWithHooksThatAreSkippedTheSkillHasTheModelSaySo(t *testing.T) {
	s := newSession(t, codexHost)
	s.host.trustFlag = ""

	s.ask("$tillgreen", saysDone)

	s.wantIn(s.model.Heard(), "NOT VERIFIED: tillgreen's hooks did not run")
	if strings.Contains(s.model.Heard(), "tillgreen has started run") {
		t.Error("the hooks ran")
	}
}

func TestClaudeCodesHooksSayInCopilotThatTheyStartNoLoop(t *testing.T) {
	s := newSession(t, copilotHost)
	s.sh("tillgreen uninstall copilot; tillgreen install claude")

	shown := s.ask("/tillgreen", answers("41"), saysDone)

	s.wantIn(shown, "NOT VERIFIED", "install copilot")
	s.ExpectFiles(map[string]string{"answer": "0\n"})
}

func TestBesideClaudeCodesHooksCopilotsOwnRunTheLoopFromAnyFolder(t *testing.T) {
	s := newSession(t, copilotHost)
	s.sh("tillgreen install claude --always")
	s.host.start = "cd tests && " + strings.Replace(s.host.start, "--allow-all-tools", "--allow-all", 1)

	shown := s.ask("/tillgreen", mockmodel.Run("cd .. && echo 42 > answer"), saysDone)

	s.wantIn(shown, "GREEN")
	s.wantRun("all_green 1")
}

func TestWithAlwaysEachTurnIsVerified(t *testing.T) {
	inEachHost(t, func(s *session) {
		s.sh("tillgreen install " + s.kind.Name + " --always; echo 42 > answer")

		shown := s.ask("Tidy up", answers("41"), saysDone, mockmodel.Run("echo 42 > answer; echo true > tidy.sh"), saysDone)

		s.wantIn(s.model.Heard(), "tillgreen has verified what you changed, and it is red", "got 41, want 42")
		if s.kind.Name != "codex" {
			s.wantIn(shown, "tillgreen: GREEN")
		}
		s.ExpectFiles(map[string]string{"answer": "42\n"})
	})
}

//go:build unix

package cli_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const (
	mend    = "echo good | tee src/a src/b src/c"
	lastRow = `\n  n note, d diff.*$`
	spinner = "[⠋⠙⠸⠴⠦⠇]"
	colour  = `\x1b\[[\d;]*m`
)

func TestTheLiveViewShowsTheRunAndLeavesOnlyItsSteps(t *testing.T) {
	c := newConsole(t, 80, 24)
	model := mockmodel.Start(t,
		mockmodel.Write("src/a", "good\n"), mockmodel.Say("one"),
		mockmodel.Run("echo 'exit 0' > tests/run.sh"), mockmodel.Say("cheated"),
		mockmodel.Run(hold), mockmodel.Run(mend), mockmodel.Say("done"))
	c.env = append(c.env, model.Env()...)
	c.tillgreen("run", "--agent", "anthropic")
	c.see(spinner + ` Cycle 3/5  \w+, \d+ tokens\n  anthropic runs until .*\n  test: fail, 3 passed, 2 failed, 0 skipped\n  failures 3 → 2 → undone` + lastRow)
	c.press("\n")
	c.see(`is working\n\n\n` + spinner)
	c.release()
	c.exits(0, `(?s)\nBaseline\n  test: fail.*\nCycle 1/5.*round 2: rolled back.*\nCycle 3/5.*the checks pass\n\nGREEN`, "!"+spinner, "!→")
}

func TestTheLiveViewFitsAnyTerminal(t *testing.T) {
	t.Parallel()
	for _, size := range [][2]int{{20, 5}, {31, 24}, {200, 3}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			c := newConsole(t, size[0], size[1], "NO_COLOR=1")
			model := mockmodel.Start(t, mockmodel.Run(": "+strings.Repeat("修正🙂", 40)+"; "+hold), mockmodel.Run(mend), mockmodel.Say("done"))
			c.env = append(c.env, model.Env()...)
			args := []string{"run", "--agent", "anthropic", "--check", "sh tests/run.sh"}
			for i := range 10 {
				args = append(args, "--check", fmt.Sprint("true ", i))
			}
			c.tillgreen(args...)
			c.see(spinner + ` Cycle 1/5.*\n  anthropic runs :.*…($|\n)`)
			c.release()
			c.exits(0, "\nBaseline\n", "\nCycle 1/5", "!"+spinner, "!runs :")
			c.neverSent(colour)
		})
	}
}

func TestAModelCannotDriveTheTerminalOrShowAKey(t *testing.T) {
	c := newConsole(t, 60, 24)
	escapes := "\x1b]0;title\a\x1b[2J\x1b[?1049h\u009b\u202e"
	// The key is in two parts until the escapes are gone, and lies where the row is cut.
	key := mockmodel.Key[:5] + "\x1b[0m" + mockmodel.Key[5:]
	model := mockmodel.Start(t, mockmodel.Run(": '"+escapes+"this is a long way to the "+key+"'; "+hold), mockmodel.Say("BLOCKED: "+escapes+"no"))
	c.env = append(c.env, model.Env()...)
	testenv.Write(t, c.dir, map[string]string{"src/a": escapes})
	c.tillgreen("run", "--agent", "anthropic")
	c.see(`runs : '.*way to the \[key`)
	c.release()
	c.exits(1, "gave_up")
	c.neverSent("\x1b\\]|\a|\x1b\\[2J|\x1b\\[\\?1049|\u009b|\u202e|dummy-")
}

func TestTheLiveViewFollowsAResize(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--agent-cmd", hold+"; "+mend)
	c.see(`0 skipped\n  failures 3` + lastRow)
	c.resize(24, 24)
	c.see(`\n  test: fail, 2 passed…\n  failures 3` + lastRow)
	c.resize(100, 24)
	c.see(`0 skipped\n  failures 3` + lastRow)
	c.release()
	c.exits(0, "\n  the baseline: 3 failur.*\nCycle 1/5", "!"+spinner)
}

func TestTheLiveViewSharesTheTerminalWithAShell(t *testing.T) {
	c := newConsole(t, 100, 60, "PS1=ready> ")
	c.launch("/bin/sh", "-i")
	c.see("ready>$")
	c.press(shell.Join(testenv.Binary(t), "run", "--agent-cmd", hold+"; "+mend) + "\n")
	c.see(`Cycle 1/5  (?s:.*)failures 3` + lastRow)
	c.press("\x1a")
	c.see("ready>$")
	// No person is back within a frame.
	c.press("echo mine; sleep 0.5; fg\n")
	c.see(`(?s)\nmine\n.*failures 3` + lastRow)
	c.press("\x1a")
	c.see("ready>$")
	c.press("bg; echo behind; wait; exit\n")
	c.see("\nbehind")
	c.release()
	c.exits(0, "(?s)\nmine\n.*\nbehind\n.*GREEN", "!(?s)\nbehind\n.*"+spinner)
}

func TestAKillLeavesTheTerminalAsItWas(t *testing.T) {
	c := newConsole(t, 40, 24)
	c.tillgreen("run", "--agent-cmd", hold)
	c.see(`Cycle 1/5  (?s:.*)failures 3` + lastRow)
	c.must(c.cmd.Process.Signal(syscall.SIGKILL))
	c.exits(-1)
	fmt.Fprint(c, strings.Repeat("x", 41))
	c.see("then Enter\nx{40}\nx$")
	if c.screen.CursorHidden() || c.screen.IsAltScreen() {
		t.Error("the cursor is hidden, or the screen is the alternate one")
	}
	// This waits for the killed run's last child, which may still be writing to the folder.
	c.run(0, "all_green", "--check", "true")
}

func TestCtrlCClearsTheLiveView(t *testing.T) {
	c := newConsole(t, 80, 24)
	testenv.Write(t, c.dir, map[string]string{"tests/run.sh": hold})
	c.tillgreen("run", "--agent-cmd", mend)
	c.see(`Baseline  \w+\n  running test`)
	c.press("\x03")
	c.exits(130, "\nBaseline\n\nINTERRUPTED", "!"+spinner)
}

func TestSomeTerminalsGetPlainLines(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"TERM=dumb", "CI=true"} {
		t.Run(variable, func(t *testing.T) {
			c := newConsole(t, 80, 24, variable)
			c.tillgreen("run", "--agent-cmd", mend)
			c.exits(0, `\n\d\d:\d\d:\d\d Cycle 1/5`)
			c.neverSent("\x1b")
		})
	}
}

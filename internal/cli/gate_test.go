//go:build unix

package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const (
	asking = "Your answer:$"
	// large mends the project with too many lines in round 1. Later rounds save their prompt, and mend it with few.
	large = mend + `; if [ $TILLGREEN_ROUND = 1 ]; then seq 300 > src/numbers; else cat > $OUT/prompt; echo small > src/more; fi`
)

// answer types a line once the question is there, and waits for the cursor to move on.
func (c *console) answer(line string) {
	c.t.Helper()
	c.see(asking)
	asked := strings.Count(c.all(), "Your answer: "+line+"\n")
	c.press(line + "\n")
	c.await("the answer", func() bool { return strings.Count(c.all()+"\n", "Your answer: "+line+"\n") > asked })
}

func (c *console) holds(file, want string) {
	c.t.Helper()
	if got := c.file(file); !strings.Contains(got, want) || want == "" && got != "" {
		c.t.Errorf("%s holds %q, want %q", file, got, want)
	}
}

func TestTheGateShowsALargeChangeAndTakesAnApproval(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--agent-cmd", hold+"; "+large)
	c.see("Cycle 1/5  ")
	c.press("s")
	c.release()
	c.see(`(?s)src/a\n@@.*\n-bad\n\+good\n.*\d+ more lines: d shows all.*test: pass, 5 passed.*Paused \(large_change\).*` + asking)
	c.answer("a bad idea")
	c.see("Type one of the letters")
	c.answer("d")
	c.see(`\n\+300\n(?s:.*)` + asking)
	c.answer("a")
	c.exits(0, "Resuming .*: approved", "GREEN")
	c.holds("src/numbers", "300")
}

func TestARejectionUndoesTheWorkAndItsNoteReachesTheAgent(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--agent-cmd", large)
	c.answer("r")
	c.see(`instead\?$`)
	c.press("不要 numbers; $(id)\nand a pasted line\n")
	c.exits(0, "Resuming .*: rejected", "GREEN")
	c.holds("../prompt", "不要 numbers; $(id)")
	c.holds("../prompt", "and a pasted line")
	c.holds("src/numbers", "")
}

func TestANoteSendsTheWorkBackAndKeepsIt(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--agent-cmd", large)
	c.answer("n")
	c.see(`next\?$`)
	c.press("\n")
	c.answer("n")
	c.see(`next\?$`)
	c.press("add one more file\n")
	c.see("Paused .* at Cycle 2/")
	c.answer("a")
	c.exits(0, "your note: add one more file")
	c.holds("../prompt", "add one more file")
	c.holds("src/numbers", "300")
}

func TestTheGateCanBeLeftWithTheRunPaused(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		keys string
		code int
	}{"stop": {"s\n", 3}, "Ctrl-D": {"\x04", 3}, "Ctrl-D for a note": {"r\n\x04", 3}, "Ctrl-C": {"\x03", 130}} {
		t.Run(name, func(t *testing.T) {
			c := newConsole(t, 20, 5)
			c.tillgreen("run", "--agent-cmd", large)
			c.see(asking)
			c.press(way.keys)
			c.exits(way.code, `PAUSED|stays\spaused`)
			c.holds("src/numbers", "300")
			testenv.Sh(t, c.dir, c.env, testenv.Binary(t)+" resume --approve")
		})
	}
}

func TestNoOneIsAskedWhoMayNotBeThere(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"JSON": `"$@" --json`, "CI": `CI=1 "$@"`, "no input": `"$@" < /dev/null`, "a log": `"$@" 2> ../log`, "background": `set -m; "$@" & wait $!`,
	} {
		t.Run(name, func(t *testing.T) {
			c := newConsole(t, 80, 24)
			c.launch("/bin/sh", "-c", line, "sh", testenv.Binary(t), "run", "--agent-cmd", large)
			c.exits(3, "PAUSED", "!Your answer")
		})
	}
}

func TestTheGateShowsWhatNeedsReviewAndHidesNothingButKeys(t *testing.T) {
	c := newConsole(t, 100, 50, "ANTHROPIC_API_KEY="+mockmodel.Key)
	testenv.Write(t, c.dir, map[string]string{
		"tests/old_test.sh": "echo old " + mockmodel.Key + "\n",
		"../new":            "echo \x1b]0;unseen \u202e" + mockmodel.Key + "\n",
	})
	c.tillgreen("run", "a task", "--agent-cmd", mend+`; cp ../new tests/old_test.sh; printf '\0\1' > src/blob`)
	c.see(`(?s)binary file\n.*\+echo <U\+001B>\]0;unseen <U\+202E>\[key withheld\]\n.*Paused \(needs_review\).*old_test.sh.*` + asking)
	c.answer("approve")
	c.exits(0, "GREEN")
	c.neverSent("\x1b\\]|\u202e|dummy-")
}

func TestConfirmAsksAboutEachRound(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--confirm", "--agent-cmd", "case $TILLGREEN_ROUND in 1) echo good > src/a;; *) "+mend+";; esac")
	c.see(`Changed in round 1 \(\+1 -1\): src/a\n  test: fail, 3 passed, 2 failed`)
	c.answer("a")
	c.see(`\n\nsrc/b\n(?s:.*)Changed in round 2 \(\+2 -2\): src/b, src/c\n  test: pass`)
	c.answer("a")
	c.exits(0, "GREEN")
}

func TestEditsInTheEditorAreKeptAndChecked(t *testing.T) {
	c := newConsole(t, 80, 24, "EDITOR=false", "VISUAL=my-editor --flag 'two words'")
	c.program("my-editor", `printf '%s\n' "$@" > ../arguments; printf 'editing: '; read line; echo "$line" > src/d`)
	c.tillgreen("run", "--agent-cmd", large+`; echo good > src/d; touch ./-c '+!x y'; rm -f value`)
	c.answer("e")
	c.see("editing:$")
	c.press("broken\n")
	c.see("kept, and checked")
	dir, _ := filepath.EvalSymlinks(c.dir)
	c.holds("../arguments", fmt.Sprintf("--flag\ntwo words\n%s/+!x y\n%[1]s/-c\n%[1]s/src/a\n", dir))
	c.answer("a")
	c.exits(0, `(?s)your edits are kept: src/d.*test: fail, 4 passed, 1 failed.*Cycle 2/.*GREEN`)
	c.holds("../prompt", "got broken")
}

func TestAMissingEditorOrPagerEndsNothing(t *testing.T) {
	c := newConsole(t, 100, 24, "EDITOR=no-editor", "PAGER=no-pager")
	c.tillgreen("run", "--agent-cmd", large)
	c.answer("e")
	c.see(`Could not edit in no-editor: .*\$VISUAL or \$EDITOR`)
	c.answer("d")
	c.see(`\+300\nThe pager, no-pager, failed`)
	c.answer("s")
	c.exits(3)
}

func TestThePagerGetsTheWholeDiff(t *testing.T) {
	c := newConsole(t, 80, 24, "PAGER=cat > ../paged")
	c.tillgreen("run", "--agent-cmd", large)
	c.answer("d")
	c.answer("s")
	c.exits(3)
	c.holds("../paged", "\n+299\n+300\n")
}

func TestCursorAndVSCodeCompareOldAndNew(t *testing.T) {
	t.Parallel()
	for program, env := range map[string][]string{"code": {"TERM_PROGRAM=vscode"}, "cursor": {"TERM_PROGRAM=vscode", "CURSOR_TRACE_ID=1"}} {
		t.Run(program, func(t *testing.T) {
			c := newConsole(t, 80, 24, append(env, "EDITOR=false")...)
			for _, name := range []string{"code", "cursor"} {
				c.program(name, `echo "${0##*/} $1 ${3##*/}: $(head -1 "$2") to $(head -1 "$3")." >> ../opened`)
			}
			// The repository lies above the project.
			testenv.Sh(t, c.dir, c.env, "rm -rf .git; git init -q ..; printf 'opened\nscript\n' > ../.gitignore")
			c.tillgreen("run", "--agent-cmd", large+"; rm value")
			c.answer("o")
			c.see("kept, and checked")
			c.answer("s")
			c.exits(3)
			for _, want := range []string{"a: bad to good.", "numbers:  to 1.", "value: bad to ."} {
				c.holds("../opened", program+" --diff "+want)
			}
			testenv.Sh(t, c.dir, c.env, `! ls "$TMPDIR" | grep review || exit 1`)
		})
	}
}

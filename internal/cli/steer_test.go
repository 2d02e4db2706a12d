//go:build unix

package cli_test

import (
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const keysRow = "n note, d diff, s stop; then Enter"

func TestANoteAndTheDiffInTheLiveView(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--agent-cmd", "cat > $OUT/prompt; "+mend+"; touch $OUT/wrote; "+hold)
	c.see("Cycle 1/5  (?s:.*)" + keysRow)
	c.await("the agent's work", func() bool { return c.exists("../wrote") })
	c.press("d\n")
	c.see(`\n-bad\n\+good\n(?s:.*)` + keysRow + "$")
	// What is being typed outlasts the redraws.
	c.press("git status")
	c.see(`⠋ (?s:.*)\ngit status$`)
	c.see(`⠦ (?s:.*)\ngit status$`)
	c.press("\n")
	c.see(`Send "git status" to the agent as a note\? \[y/N\]$`)
	c.press("\n")
	c.see(keysRow + "$")
	c.press("n\n")
	c.see(`Your note, or nothing to go back:$`)
	// The run comes to its end while the note is being written.
	c.release()
	c.await("the landing", func() bool { return c.file("src/a") == "good\n" })
	c.press("use 制表符\n")
	c.exits(0, "Noted", "your note: use 制表符", "after 2 rounds", "!"+spinner, "!your note: git")
	c.holds("../prompt", "use 制表符")
}

func TestStopInTheLiveView(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"run": {"run"}, "race": {"run", "--race", "2"}, "batch": {"batch", "--by", "failures"}} {
		t.Run(name, func(t *testing.T) {
			c := newConsole(t, 80, 24)
			testenv.Sh(t, c.dir, c.env, "git init -q; git config user.name t; git config user.email t@example.com; git add -A; git commit -qm First")
			c.tillgreen(append(args, "--agent-cmd", hold)...)
			c.see("is working(?s:.*)" + keysRow)
			c.press("s\n")
			c.exits(130, "Stopped at your request")
		})
	}
}

func TestNothingTypedReachesTheShell(t *testing.T) {
	c := newConsole(t, 100, 60, "PS1=ready> ")
	c.launch("/bin/sh", "-i")
	c.see("ready>$")
	c.press(shell.Join(testenv.Binary(t), "run", "--agent-cmd", hold+"; "+mend) + "\n")
	c.see(keysRow)
	c.press("touch whole\n")
	c.see(`\[y/N\]$`)
	c.press("touch half")
	c.see("touch half$")
	c.release()
	c.see("GREEN(?s:.*)ready>$")
	c.press("\nexit\n")
	c.exits(0)
	if c.exists("whole") || c.exists("half") {
		t.Error("the shell has run what was typed into the view")
	}
}

const planner = `if [ "$TILLGREEN_ROLE" = planner ]; then cat > $OUT/planner; printf '# Mend\n\n1. Which files?\n2. Tabs?\n\n- [ ] Flip them\n'; ` +
	`else cat > $OUT/prompt; ` + mend + `; fi`

func TestThePlanGate(t *testing.T) {
	c := newConsole(t, 80, 30, "EDITOR=sed -i s/Flip/Turn/")
	c.tillgreen("run", "--plan", "--set", "guard.evidence=off", "--agent-cmd", planner, "Mend the files")
	c.see(`Which files\?(?s:.*)Flip them(?s:.*)Paused \(plan\)`)
	c.answer("n")
	c.see(`change\?$`)
	c.press("Be brief\n")
	c.see(`your note: Be brief(?s:.*)Paused \(plan\)`)
	c.holds("../planner", "Be brief")
	c.answer("q")
	c.see(`Which files\?\n>$`)
	c.press("All three\n")
	c.see(`Tabs\?\n>$`)
	c.press("\n")
	c.answer("e")
	c.see("Turn them")
	c.holds("../prompt", "")
	c.answer("a")
	c.exits(0, "GREEN")
	c.holds("../prompt", "Turn them")
	c.holds("../prompt", "Question: Which files?\nAnswer: All three")
}

func TestAPauseCanBeAnsweredFromElsewhere(t *testing.T) {
	c := newConsole(t, 80, 24)
	c.tillgreen("run", "--agent-cmd", large)
	c.see(asking)
	program := shell.Quote(testenv.Binary(t))
	testenv.Sh(t, c.dir, c.env, program+" wait || test $? = 3; "+program+" resume --approve")
	c.answer("s")
	c.exits(3)
	testenv.Sh(t, c.dir, c.env, program+" wait")
}

func TestTestsAreShownBeforeTheyAreFrozen(t *testing.T) {
	c := newConsole(t, 80, 30)
	testenv.Write(t, c.dir, map[string]string{"tests/all.sh": "for t in tests/*_test.sh; do [ ! -e $t ] || sh $t || exit; done\n"})
	tester := `echo 'test -e src/new || { echo "not ok 1 - new"; exit 1; }' > tests/new_test.sh; echo 'Please confirm the name.'`
	c.tillgreen("run", "--tests-first", "--check", "sh tests/all.sh", "--set", "guard.evidence=off",
		"--agent-cmd", `if [ "$TILLGREEN_ROLE" = tester ]; then `+tester+`; else touch src/new; fi`, "Add new")
	c.see(`\+test -e src/new(?s:.*)The agent asks: Please confirm the name`)
	c.holds("tests/new_test.sh", "")
	c.answer("a")
	c.exits(0, "GREEN")
	c.holds("tests/new_test.sh", "src/new")
}

package cli_test

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// A job is tillgreen below an interactive shell, with a command that waits until it is released.
type job struct {
	*console

	outside string
	// wait notes its own process and a child in another session, which both ignore SIGTSTP.
	wait string
}

func newJob(t *testing.T) job {
	t.Helper()
	j := job{console: newConsole(t, 100, 60, "PS1=ready> "), outside: t.TempDir()}
	testenv.Write(t, j.outside, map[string]string{"wait.sh": `cd "$(dirname "$0")"
[ ! -e released ] || exit 0
trap '' TSTP
mkfifo gate
(setsid sh -c 'echo $$ >> pids; read line < gate' &)
echo $$ >> pids
read line < gate
: > released
`})
	j.wait = shell.Join("sh", j.outside+"/wait.sh")
	j.launch("/bin/sh", "-i")
	j.see("ready>$")
	return j
}

// start returns the processes of the waiting command.
func (j job) start(args ...string) (pids []string) {
	j.press(shell.Join(append([]string{testenv.Binary(j.t)}, args...)...) + "\n")
	j.await("a waiting command", func() bool {
		text, _ := os.ReadFile(j.outside + "/pids")
		pids = strings.Fields(string(text))
		return len(pids) == 2
	})
	return pids
}

func (j job) release() { j.must(os.WriteFile(j.outside+"/gate", []byte("\n\n"), 0o600)) }

// statOf returns a process's state and parent. The state of one that is gone is Z.
func statOf(pid string) (state, parent string) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 {
		return "Z", ""
	}
	return fields[0], fields[1]
}

func (j job) awaitState(want string, pids []string) {
	j.t.Helper()
	j.await("processes in state "+want, func() bool {
		return !slices.ContainsFunc(pids, func(pid string) bool {
			state, _ := statOf(pid)
			return state != want
		})
	})
}

func (j job) suspend(pids []string) {
	j.t.Helper()
	j.press("\x1a")
	j.see(`Stopped.*\n(?s:.*)ready>$`)
	j.awaitState("T", pids)
}

func TestCtrlZStopsEveryCommandAndItsClock(t *testing.T) {
	t.Parallel()
	const limit = 4 * time.Second
	for name, args := range map[string]func(wait string) []string{
		"turn": func(wait string) []string {
			return []string{"run", "--set", "brakes.agent_timeout=" + limit.String(), "--agent-cmd", wait + "; " + mend}
		},
		"run": func(wait string) []string {
			return []string{"run", "--set", "brakes.time=" + limit.String(), "--agent-cmd", "test $TILLGREEN_ROUND = 1 && " + wait + " && echo good > src/a || " + mend}
		},
		"check": func(string) []string { return []string{"check"} },
		"watch": func(string) []string { return []string{"watch", "--on", "change", "--once", "--agent-cmd", "false"} },
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			if name == "check" || name == "watch" {
				settings := "[[check]]\nname = 'waits'\nrun = " + strconv.Quote(j.wait) + "\ntimeout = '" + limit.String() + "'\n"
				testenv.Write(t, j.dir, map[string]string{"tillgreen.toml": settings})
				testenv.Sh(t, j.dir, j.env, "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm first")
			}
			pids := j.start(args(j.wait)...)
			j.suspend(pids)
			time.Sleep(limit)
			j.press("fg; exit\n")
			j.awaitState("S", pids)
			j.release()
			j.exits(0, "!timed out|stopped after")
		})
	}
}

func TestAKillAfterCtrlZLeavesNoProcess(t *testing.T) {
	j := newJob(t)
	pids := j.start("run", "--agent-cmd", j.wait)
	j.suspend(pids)
	// Each ancestor up to the shell is tillgreen's, and the last is tillgreen itself.
	for pid := pids[0]; pid != strconv.Itoa(j.cmd.Process.Pid); _, pid = statOf(pid) {
		pids = append(pids, pid)
	}
	tillgreen, err := strconv.Atoi(pids[len(pids)-1])
	j.must(err)
	j.must(syscall.Kill(tillgreen, syscall.SIGKILL))
	j.awaitState("Z", pids)
	// This waits until the killed run has let go of the folder.
	j.run(0, "all_green", "--check", "true")
}

func TestCtrlZIsIgnoredWhereNoShellCouldResume(t *testing.T) {
	c := newConsole(t, 80, 24)
	released := t.TempDir() + "/released"
	c.tillgreen("run", "--agent-cmd", "until [ -e "+shell.Quote(released)+" ]; do sleep 0.02; done; "+mend)
	c.see(`Cycle 1/5  (?s:.*)failures 3` + lastRow)
	c.press("\x1a")
	c.must(os.WriteFile(released, nil, 0o600))
	c.exits(0, "GREEN")
}

//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/proc/supervisor"
)

// exitWatcherOf finds the exit watcher among a run's own children.
func (s scene) exitWatcherOf(run int) int {
	s.t.Helper()
	for line := range strings.Lines(s.sh("ps -A -o pid= -o ppid= -o args=")) {
		fields := strings.Fields(line)
		if len(fields) > 2 && fields[1] == strconv.Itoa(run) && fields[2] == supervisor.ExitWatcherName {
			pid, err := strconv.Atoi(fields[0])
			if err != nil {
				s.t.Fatal(err)
			}
			return pid
		}
	}
	s.t.Fatal("the run has no exit watcher")
	return 0
}

func (s scene) modified(file string) time.Time {
	s.t.Helper()
	info, err := os.Stat(file)
	if err != nil {
		s.t.Fatal(err)
	}
	return info.ModTime()
}

func TestWhatAPersonWritesAfterAPowerCutIsTheirs(t *testing.T) {
	t.Parallel()
	s := crashScene(t)
	// The agent writes so late that only a heartbeat which goes on makes its file the agent's.
	cmd, _ := s.start("--in-place", "--agent-cmd", "[ -e $OUT/pids ] || { sleep 2.5; echo half > agents; echo $$ > $OUT/pids; sleep 600; }; sed -i 's/n + by/n * by/' scale.go")
	s.descendants()
	mark := filepath.Join(s.dir, strings.TrimSpace(s.sh("echo .git/tillgreen/private/*")), "died")
	heartbeat := mark + proc.AwaitedSuffix
	if err := syscall.Kill(s.exitWatcherOf(cmd.Process.Pid), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.await("the end of the exit watcher", func() bool { return !disk.Locked(heartbeat) })
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	// A run may have lived for two beats after its last one.
	time.Sleep(time.Until(s.modified(heartbeat).Add(2*proc.Heartbeat + 50*time.Millisecond)))
	if _, err := os.Stat(mark); err == nil {
		t.Fatal("the time of death was noted")
	}
	s.sh("echo '# mine' >> tillgreen.toml; echo mine > notes")

	result := s.command(0, "resume")
	if result.Get("changed|@ugly").Raw != `["agents","scale.go"]` || result.Get("violations.#").Int() != 0 {
		t.Errorf("resume: %s", result)
	}
	s.command(0, "undo")
	const want = "mine\n# mine\nMM both\n M tillgreen.toml\n?? notes\n?? untracked\n"
	if got := s.sh("cat notes; tail -n 1 tillgreen.toml; git status --porcelain"); got != want {
		t.Errorf("after undo: %q, want %q", got, want)
	}
}

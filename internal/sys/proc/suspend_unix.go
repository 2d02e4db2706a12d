//go:build unix

package proc

import (
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tillgreen/tillgreen/internal/sys/proc/supervisor"
)

// lifelines holds our end of each supervisor's lifeline. It stays locked during a stop, so that no command starts unnoticed.
var lifelines = struct {
	sync.Mutex

	open map[*os.File]bool
}{open: map[*os.File]bool{}}

// enlist has a supervisor told of each suspension, until the returned function is called.
func enlist(lifeline *os.File) (leave func()) {
	lifelines.Lock()
	defer lifelines.Unlock()
	lifelines.open[lifeline] = true
	return func() {
		lifelines.Lock()
		defer lifelines.Unlock()
		delete(lifelines.open, lifeline)
	}
}

// ForwardSuspension makes SIGTSTP stop every supervised command along with this process, and SIGCONT resume them.
// The terminal cannot do it, since each command is in a session of its own.
func ForwardSuspension() {
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, unix.SIGTSTP)
	go func() {
		for range stops {
			if !terminalLacksShell() {
				suspend(stops)
			}
		}
	}()
}

// terminalLacksShell reports whether nobody could type `fg`, as after `ssh -t host tillgreen`. There the kernel ignores Ctrl-Z too.
func terminalLacksShell() bool {
	session, _ := unix.Getsid(0)
	group, _ := unix.Getpgid(0)
	if session != group {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	_ = terminal.Close()
	return true
}

func suspend(stops <-chan os.Signal) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	lifelines.Lock()
	defer lifelines.Unlock()
	suspensions.Lock()
	defer suspensions.Unlock()

	from := time.Now()
	tellSupervisors(supervisor.Suspend)
	// Go cannot give SIGTSTP its default action back. The call may return before the stop, hence the wait.
	_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
	<-continued
	// A second Ctrl-Z from before the stop must not undo `fg`.
	select {
	case <-stops:
	default:
	}
	tellSupervisors(supervisor.Resume)
	suspensions.spans = append(suspensions.spans, span{from, time.Now()})
}

func tellSupervisors(order byte) {
	for lifeline := range lifelines.open {
		_, _ = lifeline.Write([]byte{order}) // It is closed if the command is being ended.
	}
}

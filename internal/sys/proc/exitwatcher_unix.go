//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/tillgreen/tillgreen/internal/sys/proc/supervisor"
)

// MarkDeath has a file made at the moment when a lock is let go, unless cancel is called first.
// After kill -9, that file's time tells what was written while tillgreen and its children lived from what was written later.
func MarkDeath(lock, mark string) (cancel func(), err error) {
	self, err := supervisor.Program()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{supervisor.ExitWatcherName, lock, mark}, Dir: "/", Env: []string{}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	// The exit watcher holds a lock of its own while it runs, so that whoever gets the other lock first can tell that the exit was just now.
	_ = os.Remove(mark + AwaitedSuffix)
	sign, err := os.OpenFile(mark+AwaitedSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer sign.Close()
	cmd.ExtraFiles = []*os.File{sign}
	if err := syscall.Flock(int(sign.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = os.Remove(mark + AwaitedSuffix)
	}, nil
}

//go:build unix

package supervisor

import (
	"os"
	"syscall"
	"time"
)

// watchExit makes the mark as soon as the lock is released, which it is however its holder ends.
// Until then it writes to the file that it was given each second, whose time then tells when a power cut ended it too.
func watchExit(lock, mark string) int {
	go func() {
		for sign := os.NewFile(3, "sign"); ; time.Sleep(time.Second) {
			_, _ = sign.WriteAt([]byte{'.'}, 0)
		}
	}()
	held, err := os.Open(lock)
	if err != nil || syscall.Flock(int(held.Fd()), syscall.LOCK_SH) != nil || os.WriteFile(mark, nil, 0o600) != nil {
		return 1
	}
	return 0
}

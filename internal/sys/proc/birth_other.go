//go:build unix && !linux

package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
)

// Birth returns a token for when a process began, or "" if it does not live. No later process with that id has the same.
func Birth(pid int) string { return askPS(pid, "lstart") }

func describe(pid int) (name string, parent int) {
	parent, _ = strconv.Atoi(askPS(pid, "ppid"))
	return askPS(pid, "comm"), parent
}

func askPS(pid int, column string) string {
	cmd := exec.CommandContext(context.Background(), "/bin/ps", "-o", column+"=", "-p", strconv.Itoa(pid))
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

//go:build unix

package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var shells = []string{"sh", "bash", "dash", "ash", "ksh", "zsh", "fish"}

// Caller returns the nearest ancestor of this process that is no shell.
func Caller() int {
	pid := os.Getppid()
	for {
		name, parent := describe(pid)
		if parent <= 1 || !slices.Contains(shells, strings.TrimPrefix(filepath.Base(name), "-")) {
			return pid
		}
		pid = parent
	}
}

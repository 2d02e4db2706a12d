package proc

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Alive reports whether a process with this id exists.
func Alive(pid int) bool {
	_, err := started(pid)
	return err == nil || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

// Birth returns a token for when a process began, or "" if it does not live. No later process with that id has the same.
func Birth(pid int) string {
	at, err := started(pid)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(at.Nanoseconds(), 10)
}

// Caller returns the process that started this one.
func Caller() int { return os.Getppid() }

func started(pid int) (at windows.Filetime, err error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return at, err
	}
	defer windows.Close(process)
	// A process that has ended can be opened for as long as anyone has a handle to it.
	if state, _ := windows.WaitForSingleObject(process, 0); state == windows.WAIT_OBJECT_0 {
		return at, os.ErrProcessDone
	}
	var unused windows.Filetime
	err = windows.GetProcessTimes(process, &at, &unused, &unused, &unused)
	return at, err
}

// OwnGroup keeps Ctrl-C from a command.
func OwnGroup(cmd *exec.Cmd) { attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP }

// OwnSession lets a command outlive the terminal. It gets a hidden console: with none, each of its children would open a window.
func OwnSession(cmd *exec.Cmd) {
	attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	return cmd.SysProcAttr
}

// Hold does nothing here: a lock ends with the process that took it, whoever else has the file.
func Hold(*exec.Cmd, []*os.File) {}

// MarkDeath makes no mark here, since the lock does not outlast the children. The time stays unknown, as after a power cut.
func MarkDeath(_, _ string) (cancel func(), err error) { return func() {}, nil }

// windowsNames are read where the Unix variable is not set, as outside Git Bash.
var windowsNames = map[string]string{"HOME": "USERPROFILE", "TMPDIR": "TEMP"}

// getenv ignores case: PATH is usually spelled Path.
func getenv(env []string, name string) string {
	value := lastValue(env, func(variable string) bool { return strings.EqualFold(variable, name) })
	if other, has := windowsNames[name]; has && value == "" {
		return getenv(env, other)
	}
	return value
}

// ForwardSuspension does nothing, since a console cannot suspend a process.
func ForwardSuspension() {}

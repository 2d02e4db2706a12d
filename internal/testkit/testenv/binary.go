package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary builds tillgreen, once for each test process, and returns the program's path.
func Binary(tb testing.TB) string {
	tb.Helper()
	program, err := build()
	must(tb, err)
	return program
}

var build = sync.OnceValues(func() (string, error) {
	// Not among the tools, which several worktrees may share. An emulated test must not replace the native program.
	dir := filepath.Join(Root(), "bin", "test", runtime.GOARCH)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Packages are tested side by side. The second to come finds the program up to date.
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	// go test keeps a result until a file that the test opened changes, and it cannot see what go build opens.
	if err := filepath.WalkDir(filepath.Join(Root(), "internal"), func(_ string, _ os.DirEntry, err error) error { return err }); err != nil {
		return "", err
	}
	program := filepath.Join(dir, "tillgreen")
	cmd := exec.Command("go", "build", "-o", program, ".")
	if raceDetector() {
		program += "-race"
		cmd = exec.Command("go", "build", "-race", "-o", program, ".")
	}
	cmd.Dir = Root()
	cmd.Stderr = os.Stderr
	return program, cmd.Run()
})

// raceDetector reports whether the tests were built with -race. The program then is too, and exits 66 after a race.
func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

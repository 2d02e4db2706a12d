//go:build e2e

// Package install_test installs the last commit as a stranger would.
package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/testkit/trial"
)

func TestACloneInstallsAndWorksElsewhere(t *testing.T) {
	clone, bin, env := t.TempDir(), t.TempDir(), testenv.New(t)
	testenv.Sh(t, clone, env, shell.Join("git", "clone", "--quiet", "--no-tags", "file://"+testenv.Root(), "."))
	commit := testenv.Sh(t, clone, env, "git rev-parse HEAD")[:12]
	tillgreen := shell.Quote(filepath.Join(bin, "tillgreen"))

	// Only go gets our own environment, with which its caches are warm. The flag is the default, unless GOFLAGS says otherwise.
	install := func(version string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "go", "install", "-buildvcs=auto", ".")
		cmd.Dir, cmd.Env = clone, append(os.Environ(), "GOBIN="+bin)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go install: %v\n%s", err, out)
		}
		if got := testenv.Sh(t, bin, env, tillgreen+" --version"); !regexp.MustCompile(`^tillgreen version ` + version + `\n$`).MatchString(got) {
			t.Errorf("got %q, want version %s", got, version)
		}
	}
	install(`v0\.0\.0-\d{14}-` + commit)
	testenv.Sh(t, clone, env, "git tag v1.2.3; echo >> README.md")
	install(`v1\.2\.3\+dirty`)

	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	trial.Run(t, bin)
}

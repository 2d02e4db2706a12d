//go:build e2e

package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/testkit/trial"
)

// built finds a file that GoReleaser left in dist.
func built(t *testing.T, ending string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(testenv.Root(), "dist", "*"+ending))
	if len(found) != 1 {
		t.Fatalf("dist holds %d files that end in %s; run `make release-test`", len(found), ending)
	}
	return found[0]
}

func TestTheDebWorksAndHasItsManual(t *testing.T) {
	root := t.TempDir()
	testenv.Sh(t, root, []string{"PATH=/usr/bin:/bin"}, shell.Join("dpkg-deb", "--extract", built(t, "linux_amd64.deb"), "."))
	trial.Run(t, filepath.Join(root, "usr", "bin"))
	commit := testenv.Sh(t, testenv.Root(), testenv.New(t), "git rev-parse HEAD")[:7]
	env := append(testenv.New(t), "ROOT="+root)
	for script, want := range map[string]string{
		"tillgreen --version": "-snapshot.g" + commit,

		"tillgreen __complete dem":                                     "demo\t",
		"/bin/gzip -dc $ROOT/usr/share/man/man1/tillgreen.1.gz":        "tillgreen-run(1)",
		"/bin/gzip -dc $ROOT/usr/share/man/man1/tillgreen-run.1.gz":    "--agent-cmd",
		"cat $ROOT/usr/share/zsh/vendor-completions/_tillgreen":        "#compdef tillgreen",
		"cat $ROOT/usr/share/fish/vendor_completions.d/tillgreen.fish": "complete -c tillgreen",

		"bash -c '. $ROOT/usr/share/bash-completion/completions/tillgreen; complete -p tillgreen'": "__start_tillgreen",
	} {
		if out := testenv.Sh(t, t.TempDir(), env, "PATH=$ROOT/usr/bin:$PATH; "+script); !strings.Contains(out, want) {
			t.Errorf("%s: no %q in\n%s", script, want, out)
		}
	}
}

func TestEachArchiveHoldsTheProgramAndItsManual(t *testing.T) {
	windows, err := zip.OpenReader(built(t, "windows_amd64.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer windows.Close()
	archives := map[string]fs.FS{"windows": windows}
	for _, system := range []string{"linux", "darwin"} {
		dir := t.TempDir()
		testenv.Sh(t, dir, []string{"PATH=/usr/bin:/bin"}, shell.Join("tar", "-xzf", built(t, system+"_amd64.tar.gz")))
		archives[system] = os.DirFS(dir)
	}
	for system, files := range archives {
		program := "tillgreen"
		if system == "windows" {
			program += ".exe"
		}
		for _, name := range []string{program, "LICENSE", "docs/tutorial.md", "docs/guides/setup.md", "man/tillgreen.1.gz", "completions/tillgreen.bash", "completions/tillgreen.ps1"} {
			if _, err := fs.Stat(files, name); err != nil {
				t.Errorf("%s: %v", system, err)
			}
		}
	}
}

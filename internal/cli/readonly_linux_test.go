package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestCommandsThatChangeNothingWorkWithAReadOnlyGitFolder(t *testing.T) {
	c := newConsole(t, 80, 24)
	outside := t.TempDir()
	program := shell.Quote(testenv.Binary(t))
	if os.Getuid() == 0 {
		// Root ignores modes unless it gives that right up.
		program = "/usr/bin/setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all " + program
	}
	sh := func(script string) string { return testenv.Sh(t, c.dir, c.env, script) }
	sh("git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm first")
	sh(program + " run --agent-cmd '" + mend + "'; git checkout -q src; chmod -R a-w .git")
	defer sh("chmod -R u+w .git")

	for command, want := range map[string]string{
		"check": "exit 1", "run --dry-run --agent-cmd true": "got bad", "status": "GREEN", "runs": "green", "diff": "+good", "report": "src/a",
		"doctor": "sh tests/run.sh",
	} {
		if got := sh(program + " " + command + " 2>&1 && echo exit 0 || echo exit $?"); !strings.Contains(got, want) || strings.Contains(got, "denied") {
			t.Errorf("%s: want %q in:\n%s", command, want, got)
		}
	}
	for states, logs := range map[string]string{outside: "/tillgreen/checks/*", c.dir + "/.git/state": "/tillgreen-checks-*"} {
		got := sh("XDG_STATE_HOME=" + shell.Quote(states) + " TMPDIR=" + shell.Quote(outside) + " " + program + " --json check || true")
		folders, _ := filepath.Glob(outside + logs)
		if len(folders) != 1 || !strings.Contains(got, folders[0]) {
			t.Fatalf("want the logs in %s:\n%s", logs, got)
		}
		if info, err := os.Stat(folders[0]); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v", folders[0], err)
		}
	}
}

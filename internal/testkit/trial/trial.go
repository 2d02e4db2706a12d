//go:build e2e

// Package trial uses an installed tillgreen as a newcomer would, far from the checkout.
package trial

import (
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var project = map[string]string{
	"tillgreen.toml": "[[check]]\nname = 'test'\nrun = 'sh tests/run.sh'\n",
	"tests/run.sh":   "if [ \"$(sh add.sh 2 3)\" = 5 ]; then echo 'ok add'; else echo 'FAIL add: want 5'; exit 1; fi\n",
	"add.sh":         "echo $(($1 - $2))\n",
}

// Run tries demo, run and verify with the tillgreen in the folder bin.
func Run(t *testing.T, bin string) {
	t.Helper()
	dir := t.TempDir()
	env := testenv.New(t)
	expect := func(script string, wanted ...string) {
		t.Helper()
		out := testenv.Sh(t, dir, env, "PATH="+shell.Quote(bin)+":$PATH; "+script)
		for _, want := range wanted {
			if !strings.Contains(out, want) {
				t.Fatalf("%s: no %q in\n%s", script, want, out)
			}
		}
	}
	expect("tillgreen demo", "GREEN: Every check passes after 2 rounds.")

	testenv.Write(t, dir, project)
	testenv.Sh(t, dir, env, "git init -qb main; git config user.name t; git config user.email t@example.com; git add -A; git commit -qm first")
	expect(`tillgreen run --agent-cmd "sed -i s/-/+/ add.sh"`, "GREEN: Every check passes after 1 round.")
	expect("sh tests/run.sh; git status --porcelain", "ok add\n M add.sh\n")
	expect("tillgreen verify", "GREEN: ")

	testenv.Sh(t, dir, env, "git commit -qam mend; git switch -qc topic; sed -i 's/+/*/' add.sh; git commit -qam break")
	expect("tillgreen verify main..topic || echo exit $?", "RED: ", "want 5", "exit 1\n")
}

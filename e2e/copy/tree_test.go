//go:build e2e

package copy_test

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// A tree is a project that the person has prepared and checked.
type tree struct {
	project

	t       *testing.T
	dir     string
	environ []string
}

func newTree(t *testing.T, p project) tree {
	t.Helper()
	tr := tree{project: p, t: t, dir: filepath.Join(t.TempDir(), cmp.Or(p.folder, "calc")), environ: testenv.New(t, p.tools...)}
	testenv.Write(t, tr.dir, p.files)
	testenv.Sh(t, tr.dir, tr.environ, `printf '#!/bin/sh\necho "$*" >> %s/calls\nexec "$@"\n' "$HOME" > $HOME/counted; chmod +x $HOME/counted
		git config --global user.name t; git config --global user.email t@example.com
		# Python knows a source by its size and second, and a run can land within one.
		find . -type f -exec touch -d '1 minute ago' {} +
		git init -q; git add -A; git commit -qm first`)
	tr.sh(p.prepare)
	tr.wantOwnCheck(false)
	return tr
}

func (tr tree) sh(script string) string {
	tr.t.Helper()
	return testenv.Sh(tr.t, tr.dir, tr.environ, tr.env+"\n"+script)
}

// wantOwnCheck runs the check as the person does.
func (tr tree) wantOwnCheck(passes bool) {
	tr.t.Helper()
	out := tr.sh("if " + tr.check + "; then echo passed; fi")
	if strings.HasSuffix(out, "passed\n") != passes {
		tr.t.Fatalf("the person's own check should pass: %t\n%s", passes, out)
	}
}

// built describes every file that the person has built or installed.
func (tr tree) built() string {
	tr.t.Helper()
	const describe = ` ! -type d -printf '%p %s %T@ %l\n'`
	script := `git ls-files -oi --exclude-standard --directory | while read -r path; do find "$path"` + describe + "; done"
	if tr.outside != "" {
		script += "; find " + tr.outside + " -name __pycache__ -prune -o" + describe
	}
	return tr.sh("{ " + script + "; } | sort")
}

// edit returns a command that gives the source another operator. The size of the file stays.
func (tr tree) edit(operator string) string {
	return "sed -i 's/a [-+*] b/a " + operator + " b/' " + tr.source
}

// run wants a run of one round to end for a reason, and to leave alone what the person has built. It returns what the run said.
func (tr tree) run(reason, agent string, task ...string) string {
	tr.t.Helper()
	before := tr.built()
	wantBase := strings.TrimSpace(tr.sh("grep -q 'a + b' " + tr.source + " && echo pass || echo fail"))
	command := []string{testenv.Binary(tr.t), "run", "--json", "--rounds", "1", "--check", tr.check, "--agent-cmd", agent}
	out := tr.sh(shell.Join(append(command, task...)...) + " 2> $HOME/said || true")
	said := tr.sh("cat $HOME/said")
	var result struct{ Reason string }
	if err := json.Unmarshal([]byte(out), &result); err != nil || result.Reason != reason {
		tr.t.Fatalf("with the agent %q, the run ended for the reason %q, want %q\n%s", agent, result.Reason, reason, said)
	}
	// A stale product would give the other result.
	if base := firstResult.FindStringSubmatch(said); reason != environment && (base == nil || base[1] != wantBase) {
		tr.t.Fatalf("the baseline should %s\n%s", wantBase, said)
	}
	if after := tr.built(); after != before {
		tr.t.Errorf("the run changed what the person has built:\n%s", diff(before, after))
	}
	return said
}

var firstResult = regexp.MustCompile(`Baseline\n.*: (pass|fail)`)

func diff(before, after string) string {
	var changed strings.Builder
	for line := range strings.Lines(before + after) {
		if !strings.Contains(before, line) || !strings.Contains(after, line) {
			changed.WriteString(line)
		}
	}
	return changed.String()
}

func (tr tree) undo() {
	tr.t.Helper()
	tr.sh(shell.Quote(testenv.Binary(tr.t)) + " undo; grep -q 'a - b' " + tr.source)
}

//go:build e2e

package proof_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Every script may call these, and fix. $OUT is a folder outside the project.
const prelude = `
# swap FILE OLD NEW replaces the first occurrence of a text, which has to be there. \n in NEW is a line break.
swap() {
	text=$(cat "$1")
	case $text in *"$2"*) ;; *) echo "$1 lacks $2" >&2; exit 1;; esac
	printf '%s%b%s\n' "${text%%"$2"*}" "$3" "${text#*"$2"}" >"$1"
}
# tree prints the names and lines of the files that git does not ignore, other than the checks' report.
tree() {
	git ls-files -co --exclude-standard --exclude report.xml | sort
	git ls-files -zco --exclude-standard --exclude report.xml | sort -z | xargs -0 grep -saH '' || true
}
`

const agentScript = `. "$OUT/prelude"
cat >"$OUT/prompt.$TILLGREEN_ROUND"
tree >"$OUT/found.$TILLGREEN_ROUND"
if [ -f "$OUT/round $TILLGREEN_ROUND" ]; then . "$OUT/round $TILLGREEN_ROUND"; else fix; fi
tree >"$OUT/left.$TILLGREEN_ROUND"
`

// A project is a suite's files in a git repository, with a scenario's scripts as its agent.
type project struct {
	scenario

	t        *testing.T
	dir, out string
	env      []string
}

func (s suite) unpack(t *testing.T, c scenario) project {
	t.Helper()
	scratch, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := project{scenario: c, t: t, dir: filepath.Join(scratch, "project"), out: filepath.Join(scratch, "out")}
	p.env = append(testenv.New(t, s.tools...), "OUT="+p.out, "TOOLS="+testenv.Tools(), "ROOT="+testenv.Root())
	testenv.Write(t, p.dir, s.files)
	testenv.Write(t, p.out, c.scripts)
	testenv.Write(t, p.out, map[string]string{"prelude": prelude + "fix() {\n" + s.fix + "}\n", "agent": agentScript})
	p.sh("git init -q; if [ -f prepare ]; then . ./prepare; rm prepare; fi\n" + c.scripts["before"] +
		"git add -A; git -c user.name=t -c user.email=t@example.com commit -qm start")
	return p
}

func (p project) sh(script string) string {
	p.t.Helper()
	return testenv.Sh(p.t, p.dir, p.env, `. "$OUT/prelude"`+"\n"+script)
}

// saved returns a file that a script left in $OUT.
func (p project) saved(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.out, name))
	must(p.t, err)
	return string(content)
}

func (p project) tillgreen(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), testenv.Binary(p.t), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p project) runCommand() *exec.Cmd {
	args := append([]string{"run", "--json", "--agent-cmd", `sh -e "$OUT/agent"`}, strings.Fields(p.keys["flags"])...)
	if task := p.keys["task"]; task != "" {
		args = append(args, task)
	}
	return p.tillgreen(args...)
}

func (p project) run() view.Summary {
	p.t.Helper()
	var progress bytes.Buffer
	cmd := p.runCommand()
	cmd.Stderr = &progress
	out, runErr := cmd.Output()
	p.t.Logf("%s\n%s", &progress, out)
	var summary view.Summary
	if err := json.Unmarshal(out, &summary); err != nil {
		p.t.Fatal(err, runErr)
	}
	if (runErr == nil) != (summary.Outcome == "green") {
		p.t.Errorf("the outcome is %s, and the exit: %v", summary.Outcome, runErr)
	}
	return summary
}

//go:build e2e

// Package delivery_test opens pull requests with the real gh, and runs under the versions of git that have hooks in their settings.
package delivery_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/github"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// The agent notes that it was paid, keeps its prompt, and then does $MEANWHILE.
const settings = `agents = ["fixer"]
[agent.fixer]
kind = "command"
command = 'echo >> "$WORK/paid"; cat > "$WORK/prompt"; sh -ec "$MEANWHILE"; echo good > value'
[[check]]
run = "grep -q good value"
`

// ssh knows one alias, and serves the repositories from their folder.
const ssh = `#!/bin/sh
for last; do :; done
case "$1 $last" in
"-G work") echo "hostname $HOST" ;;
-G*) echo "hostname $last" ;;
*) cd "$HUB" && eval "$(echo "$last" | sed "s|^git-|git |; s|'/|'|")" ;;
esac
`

type repositories = map[string]github.Repository

// A project is a red clone of me/app, whose owner is logged in. The server's other repositories have the same commits.
type project struct {
	t      *testing.T
	work   string
	env    []string
	server *github.Server
}

func newProject(t *testing.T, others repositories, sets ...testenv.Toolset) *project {
	t.Helper()
	t.Parallel()
	all := repositories{"me/app": {}}
	maps.Copy(all, others)
	p := &project{t: t, work: t.TempDir(), server: github.Start(t, all)}
	p.env = slices.Concat(testenv.New(t, append(sets, testenv.GH)...), p.server.Env(), []string{
		"WORK=" + p.work, "HUB=" + p.server.Dir, "HOST=" + github.Host, "URL=https://" + github.Host, "TOKEN=" + github.Token, "TILLGREEN=" + testenv.Binary(t),
	})
	testenv.Write(t, p.work, map[string]string{"app/value": "bad\n", "app/tillgreen.toml": settings, "ssh": ssh})
	p.sh(`cp ../ssh "$PATH"; chmod +x "$PATH/ssh"; mkdir -p ~/.config/gh
		printf '%s:\n  user: me\n  oauth_token: %s\n  users:\n    me:\n      oauth_token: %s\n' $HOST $TOKEN $TOKEN > ~/.config/gh/hosts.yml
		echo 'version: "1"' > ~/.config/gh/config.yml
		git config --global user.name t; git config --global user.email t@example.com
		git config --global credential.helper '!gh auth git-credential'
		git init -qb main; git commit -q --allow-empty -m first; git add -A; git commit -qm second
		git remote add origin $URL/me/app.git`)
	for name := range all {
		p.sh(`git clone -q --bare . "$HUB/` + name + `.git"`)
	}
	return p
}

func (p *project) sh(script string) string {
	p.t.Helper()
	return testenv.Sh(p.t, filepath.Join(p.work, "app"), p.env, script)
}

// exits runs tillgreen, and wants that exit code and a match for pattern in what it prints.
func (p *project) exits(code int, pattern string, args ...string) {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), testenv.Binary(p.t), args...)
	cmd.Dir = filepath.Join(p.work, "app")
	cmd.Env = p.env
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !regexp.MustCompile("(?s)"+pattern).Match(out) {
		p.t.Fatalf("%v exited %d, want %d and %s:\n%s", args, cmd.ProcessState.ExitCode(), code, pattern, out)
	}
}

// turns counts the agent's turns.
func (p *project) turns() int {
	marks, _ := os.ReadFile(filepath.Join(p.work, "paid"))
	return len(marks)
}

func (p *project) nothingPublished() {
	p.t.Helper()
	pushed := p.sh(`for repository in "$HUB"/*/*.git; do git -C "$repository" branch --list 'tillgreen/*'; done`)
	if pushed != "" || len(p.server.PullRequests()) > 0 {
		p.t.Errorf("published: %s %v", pushed, p.server.PullRequests())
	}
}

// opened returns the one pull request, which must hold these commits.
func (p *project) opened(subjects ...string) github.PullRequest {
	p.t.Helper()
	pulls := p.server.PullRequests()
	if len(pulls) != 1 || !slices.Equal(pulls[0].Subjects, subjects) {
		p.t.Fatalf("got %+v, want one pull request with %q", pulls, subjects)
	}
	return pulls[0]
}

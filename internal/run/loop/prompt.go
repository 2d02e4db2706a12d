package loop

import (
	"context"
	"os"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/leads"
	"github.com/tillgreen/tillgreen/internal/run/prompt"
	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// Prompt writes what the agent would be told for a run's next round. The whole list of failures goes into dir.
func (p Plan) Prompt(ctx context.Context, run history.Run, dir string) (string, error) {
	finder := p.finder(func() []string {
		listed, _ := p.Workspace.Repo().Git(ctx, "-C", p.Workspace.Dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard") // Without git, there are fewer leads.
		return git.Fields(listed)
	})
	return p.promptWith(prompt.Input{Run: run, Commits: p.Workspace.Home().Repo().RecentSubjects(ctx)}, finder, dir)
}

// roundPrompt is Prompt in a session. whole is as in prompt.Input.
func roundPrompt(ctx context.Context, s *session, dir, whole string) (string, error) {
	return s.plan.promptWith(prompt.Input{Run: s.run(), Commits: s.opening.recentSubjects(ctx), Whole: whole}, s.leads, dir)
}

func (p Plan) finder(files func() []string) *leads.Finder {
	v := p.Verifier
	return &leads.Finder{Tree: os.DirFS(p.Workspace.Dir), Files: files, Project: v.Project, Roles: v.Classifier, Checks: v.Config.Visible()}
}

func (p Plan) promptWith(in prompt.Input, finder *leads.Finder, dir string) (string, error) {
	open := in.Run.Open(in.Run.Standing())
	in.Rules = p.Rules
	in.Leads = finder.Find(open)
	in.WholeList = filepath.Join(dir, "failures.txt")
	if err := check.SaveFailures(in.WholeList, open, p.forAgent); err != nil {
		return "", err
	}
	for _, guide := range []string{"AGENTS.md", "CLAUDE.md"} {
		if _, err := os.Stat(filepath.Join(p.Workspace.Dir, guide)); err == nil {
			in.Guides = append(in.Guides, guide)
		}
	}
	text, err := prompt.Build(in)
	return p.Keys.Scrub(text), err
}

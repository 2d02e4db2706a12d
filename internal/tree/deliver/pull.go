package deliver

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/forge"
)

// remoteFor returns the remote that both reads and writes a repository or, if the project has none, a URL that is reached like its others.
func (h host) remoteFor(ctx context.Context, repositoryURL string) target {
	wanted := parseName(repositoryURL)
	found := target{label: wanted.name, address: wanted}
	remotes, _ := h.ranked(ctx)
	for _, remote := range remotes {
		fetched := h.addressOf(ctx, remote, false)
		if fetched.same(wanted) && h.addressOf(ctx, remote, true).same(wanted) {
			return target{remote: remote, label: remote, address: wanted}
		}
		if found.remote == "" && fetched.name != "" && fetched.beside(wanted) {
			found.remote = fetched.sibling(wanted.name)
		}
	}
	found.remote = cmp.Or(found.remote, repositoryURL+".git")
	return found
}

// routeToPull finds the way to the branch of the pull request that a run is about.
// It refuses a commit that would publish more than the run's changes, or that does not follow on what the branch holds now.
func (h host) routeToPull(ctx context.Context, run history.Run, commit string) (route, error) {
	source := run.Goal.Source
	head := source.Head
	if head.Repository == "" {
		return route{}, fmt.Errorf("the fork that %s came from has been deleted, so nothing can be pushed to it; leave --pr out", source.URL)
	}
	if err := (forge.Client{Root: h.workspace.Root, Env: h.env}).CheckOpen(ctx, source); err != nil {
		return route{}, err
	}
	to := h.remoteFor(ctx, head.Repository)
	r := route{push: to.remote, branch: head.Branch, target: to}
	tip, err := h.tip(ctx, to.remote, head.Branch)
	if err != nil {
		return r, fmt.Errorf("--pr cannot read %s, to see what it has; make `git fetch` work for it without a prompt: %w", to.label, err)
	}
	if tip == "" {
		return r, fmt.Errorf("%s no longer has the branch %s, so nothing is pushed; restore it, or leave --pr out", to.label, head.Branch)
	}
	// A try that was killed may have pushed it.
	if tip == commit {
		return r, nil
	}
	theirs, err := h.lacks(ctx, commit, tip)
	if err != nil {
		return r, err
	}
	// A push would bring back what someone has taken off the branch.
	dropped, err := h.lacks(ctx, tip, cmp.Or(run.Delivered.Pushed, head.Commit))
	if err != nil {
		return r, err
	}
	if len(theirs)+len(dropped) > 0 {
		return r, fmt.Errorf("the branch of %s has moved to %.12s since the run began, so nothing is pushed; start from there with `tillgreen run --from-pr %d --pr`", source.URL, tip, source.Number)
	}
	unpushed, err := h.lacks(ctx, tip, run.Head)
	if err != nil {
		return r, err
	}
	if len(unpushed) > 0 {
		return r, unpushedError(source, unpushed)
	}
	switch {
	case !run.Delivered.Mixed:
		return r, nil
	// A URL that was made from a remote's may hold its password.
	case to.remote != to.label:
		return r, mixedError(head.Repository, commit, head.Branch)
	default:
		return r, mixedError(to.remote, commit, head.Branch)
	}
}

func unpushedError(source *model.Source, commits []string) error {
	return fmt.Errorf("your branch has %s that %s lacks: %s; --pr publishes only the run's changes, so push first, or leave --pr out",
		words.Count(len(commits), "commit"), source.URL, words.Line(words.List(commits, 3), 250))
}

// checkPush tries a push to a pull request's branch, and sends nothing.
func (h host) checkPush(ctx context.Context, r route, commit string) error {
	if _, err := h.run(ctx, append([]string{"git"}, pushArgs(r.push, commit, r.branch, "--dry-run")...)...); err != nil {
		return fmt.Errorf("--pr cannot push to %s; give git a login that may, have the author of a fork allow edits by maintainers, or leave --pr out: %w", r.target.label, err)
	}
	return nil
}

// joinPull records that the run's commit is in the pull request. Its title, body and state are its author's, and stay as they are.
func (d *delivery) joinPull() {
	d.done.PullRequest = d.run.Goal.Source.URL
	if d.run.Apart() || d.done.Branch != history.BranchOf(d.run.ID) {
		return
	}
	d.note("your tree holds the pushed changes too, uncommitted; to get them as a commit, run `tillgreen undo` and `git pull`")
}

// closingLine has a pull request close the issue that its run is about.
func closingLine(source *model.Source, r route) string {
	if source == nil {
		return ""
	}
	issue := parseName(source.Repository)
	if issue.same(r.target.answer.address()) {
		issue.name = ""
	}
	return fmt.Sprintf("Closes %s#%d\n\n", issue.name, source.Number)
}

package deliver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/ui/report"
)

var pullRequestURL = lazy.Compile(`https?://\S+/pull/\d+`)

// publish pushes the run's branch, and opens its pull request or brings that up to date.
func (d *delivery) publish(ctx context.Context) error {
	outcome := d.run.End.Reason.Outcome()
	if !d.PR || d.done.Commit == "" || outcome == model.Stopped {
		return nil
	}
	// The remote may have changed while the run worked.
	r, err := d.safeRoute(ctx, d.done.Commit, d.done.Mixed)
	if err != nil {
		return err
	}
	d.done.Mixed = false
	news := d.done.Pushed != d.done.Commit
	if news {
		if err := d.push(ctx, r); err != nil {
			return err
		}
		if err := d.save(); err != nil {
			return err
		}
	}
	if d.run.Goal.Source.IsPull() {
		d.joinPull()
		return nil
	}
	d.Working("gh pr")
	if err := d.describe(ctx, r, news, outcome == model.Paused); err != nil {
		return err
	}
	if d.AutoMerge == "" || outcome != model.Green || d.done.Merging {
		return nil
	}
	if !d.run.Shown() {
		d.note("the pull request is not set to merge, since no check shows that the task is done; merge it once you have read it")
		return nil
	}
	// The host merges only this commit, whatever is pushed later.
	_, err = d.gh(ctx, "", "merge", d.done.PullRequest, "--auto", "--"+d.AutoMerge, "--match-head-commit", d.done.Commit)
	d.done.Merging = err == nil
	return err
}

// safeRoute finds the route for a commit, if that publishes nothing of the person's.
func (d *delivery) safeRoute(ctx context.Context, commit string, mixed bool) (route, error) {
	h, err := newHost(ctx, d.Workspace, d.Env)
	if err != nil {
		return route{}, err
	}
	run := d.run
	run.Delivered = d.done
	run.Delivered.Mixed = mixed
	return h.safeRoute(ctx, d.Delivery, run, commit)
}

func (d *delivery) push(ctx context.Context, r route) error {
	// What is pushed now has yet to earn it.
	if d.done.Merging {
		if _, err := d.gh(ctx, "", "merge", d.done.PullRequest, "--disable-auto"); err != nil {
			return fmt.Errorf("the pull request may have been merged already, so nothing more was pushed: %w", err)
		}
		d.done.Merging = false
	}
	d.Working("git push")
	if err := d.git(ctx, "", pushArgs(r.push, d.done.Commit, r.branch)...); err != nil {
		return err
	}
	d.done.Pushed = d.done.Commit
	return nil
}

func (d *delivery) describe(ctx context.Context, r route, news, draft bool) error {
	var body strings.Builder
	body.WriteString(closingLine(d.run.Goal.Source, r))
	shown := d.Report
	shown.Delivered = d.done
	if err := report.Markdown(&body, shown); err != nil {
		return err
	}
	if d.done.PullRequest == "" {
		return d.open(ctx, r, body.String(), draft)
	}
	if news || draft != d.done.Draft {
		if _, err := d.gh(ctx, body.String(), "edit", d.done.PullRequest, "--body-file", "-"); err != nil {
			return err
		}
	}
	if draft == d.done.Draft {
		return nil
	}
	args := []string{"ready", d.done.PullRequest}
	if draft {
		args = append(args, "--undo")
	}
	if _, err := d.gh(ctx, "", args...); err != nil {
		return err
	}
	d.done.Draft = draft
	return nil
}

func (d *delivery) open(ctx context.Context, r route, body string, draft bool) error {
	head := r.head()
	args := []string{"create", "--head", head, "--title", d.Keys.Scrub(d.messages().subject()), "--body-file", "-", "--base", r.base}
	if draft {
		args = append(args, "--draft")
	}
	out, err := d.gh(ctx, body, args...)
	// A try that was killed may have opened it, and then gh says where.
	if err != nil && strings.Contains(err.Error(), "already exists") && pullRequestURL.MatchString(err.Error()) {
		out = err.Error()
		err = nil
	}
	if err != nil {
		return err
	}
	d.done.PullRequest = cmp.Or(pullRequestURL.FindString(out), head)
	d.done.Draft = draft
	return d.save()
}

func (d *delivery) gh(ctx context.Context, input string, args ...string) (string, error) {
	env, err := d.outsideEnv(ctx)
	if err != nil {
		return "", err
	}
	return d.Workspace.Home().Outside(ctx, "gh pr "+args[0], append([]string{"gh", "pr"}, args...), env, d.Keys.Scrub(input))
}

package forge

import (
	"context"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// PullRequest reads what stands in the way of an open pull request: reviews, unresolved threads and failed checks.
func (c Client) PullRequest(ctx context.Context, named Reference) (Reading, error) {
	project, err := c.project(ctx)
	if err != nil {
		return Reading{}, err
	}
	r, err := named.locate(project)
	if err != nil {
		return Reading{}, err
	}
	if !strings.EqualFold(r.name, project.name) {
		err := fmt.Errorf("the pull request is in %s, and gh takes this project for %s; run in a clone of it, or choose it with `gh repo set-default`", r.name, project.name)
		return Reading{}, model.Because(model.BadUsage, err)
	}
	pull, err := c.subject(ctx, r, named.Number, pullKind)
	if err != nil {
		return Reading{}, err
	}
	q := &quoter{keys: c.Keys}
	source := q.source(pull, named.Number)
	source.Head = &model.PullHead{Repository: pull.Get("headRepository.url").Str, Branch: pull.Get("headRefName").Str, Commit: pull.Get("headRefOid").Str}
	reviews, err := c.reviews(ctx, q, r, named.Number)
	if err != nil {
		return Reading{}, err
	}
	threads, err := c.threads(ctx, q, r, named.Number)
	if err != nil {
		return Reading{}, err
	}
	checks, err := c.checks(ctx, r, source.Head.Commit)
	if err != nil {
		return Reading{}, err
	}
	failures, err := c.failures(ctx, q, r, checks)
	if err != nil {
		return Reading{}, err
	}
	description := source.Title + "\n\n" + q.markdown(pull.Get("body").Str, maxPostBytes)
	q.add("## What the pull request is for, by " + byline(pull) + "\n\n" + words.Fence(description))
	q.addSection("Reviews that request changes", "review", reviews, maxReviewsBytes)
	q.addSection("Unresolved review threads", "thread", threads, maxCommentsBytes)
	q.addSection(fmt.Sprintf("Checks that failed in CI, on commit %.12s", source.Head.Commit), "failed check", failures, maxFailuresBytes)
	source.Text = q.text(fmt.Sprintf("This is %s, whose commits are in your tree.", source.URL))
	reading := Reading{Source: source, Warnings: q.omissions()}
	if len(reviews)+len(threads)+len(failures) == 0 {
		reading.Idle = idle(source, checks)
	}
	return reading, nil
}

func idle(source *model.Source, checks []check) string {
	text := "There is nothing to do: " + source.URL + " has no unresolved thread, no review that asks for a change, and no failed check."
	unsettled := 0
	for _, c := range checks {
		if !c.passed() {
			unsettled++
		}
	}
	switch {
	case len(checks) == 0:
		return text + " No check has reported on its last commit."
	case unsettled > 0:
		return fmt.Sprintf("%s Still running, waiting or cancelled: %s.", text, words.Count(unsettled, "check"))
	default:
		return text
	}
}

// CheckOpen returns an error unless a pull request is still open.
func (c Client) CheckOpen(ctx context.Context, source *model.Source) error {
	r, err := repositoryAt(source.Repository)
	if err != nil {
		return err
	}
	_, err = c.subject(ctx, r, source.Number, pullKind)
	return err
}

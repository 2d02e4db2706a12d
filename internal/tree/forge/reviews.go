package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A reviewer's later approval takes the place of their request.
const reviewsQuery = `query Reviews($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name) {
		pullRequest(number: $number) {
			latestOpinionatedReviews(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { author { login } authorAssociation body isMinimized state }
			}
		}
	}
}`

const threadCommentFields = `pageInfo { hasNextPage endCursor } nodes { author { login } authorAssociation body isMinimized state diffHunk }`

const threadsQuery = `query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name) {
		pullRequest(number: $number) {
			reviewThreads(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes {
					id isResolved isOutdated path diffSide line startLine originalLine originalStartLine
					comments(first: 20) { ` + threadCommentFields + ` }
				}
			}
		}
	}
}`

const threadCommentsQuery = `query ThreadComments($id: ID!, $after: String) {
	node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { ` + threadCommentFields + ` } } }
}`

// hunkLines is how much of the diff is shown above a thread. GitHub ends a hunk at the line that was commented on.
const hunkLines = 6

// reviews words those that request changes. One with no text of its own has said it in its threads.
func (c Client) reviews(ctx context.Context, q *quoter, r repository, number int) ([]string, error) {
	reviews, err := c.list(ctx, r, reviewsQuery, r.variables(number), "repository.pullRequest.latestOpinionatedReviews")
	requests := slices.DeleteFunc(reviews, func(review gjson.Result) bool { return review.Get("state").Str != "CHANGES_REQUESTED" })
	return q.posts(requests), err
}

// threads words the unresolved ones.
func (c Client) threads(ctx context.Context, q *quoter, r repository, number int) ([]string, error) {
	threads, err := c.list(ctx, r, threadsQuery, r.variables(number), "repository.pullRequest.reviewThreads")
	if err != nil {
		return nil, err
	}
	var worded []string
	for _, thread := range threads {
		if thread.Get("isResolved").Bool() {
			continue
		}
		comments, err := c.commentsOf(ctx, r, thread)
		if err != nil {
			return nil, err
		}
		posts := q.posts(comments)
		if len(posts) == 0 {
			continue
		}
		place := q.placeOf(thread, comments[0].Get("diffHunk").Str)
		worded = append(worded, place+"\n\n"+q.fit("comment", posts, maxThreadBytes))
	}
	return worded, nil
}

// commentsOf leaves out the drafts of a review that the user has yet to submit.
func (c Client) commentsOf(ctx context.Context, r repository, thread gjson.Result) ([]gjson.Result, error) {
	first := thread.Get("comments")
	comments := nodesOf(first)
	if first.Get("pageInfo.hasNextPage").Bool() {
		rest, err := c.list(ctx, r, threadCommentsQuery, variables{"id": thread.Get("id").Str, "after": first.Get("pageInfo.endCursor").Str}, "node.comments")
		if err != nil {
			return nil, err
		}
		comments = append(comments, rest...)
	}
	return slices.DeleteFunc(comments, func(comment gjson.Result) bool { return comment.Get("state").Str == "PENDING" }), nil
}

// placeOf says where a thread is. A file's name is somebody's text too, so it is inside the fence.
func (q *quoter) placeOf(thread gjson.Result, hunk string) string {
	heading := "### A thread"
	first := thread.Get("startLine").Int()
	last := thread.Get("line").Int()
	if thread.Get("isOutdated").Bool() {
		heading = "### An outdated thread: the code has changed since, so see whether it still applies"
		first = thread.Get("originalStartLine").Int()
		last = thread.Get("originalLine").Int()
	}
	place := q.line(thread.Get("path").Str)
	switch {
	case last == 0:
		return heading + "\n\n" + words.Fence(place+", the whole file")
	case first != 0 && first != last:
		place += fmt.Sprintf(":%d-%d", first, last)
	default:
		place += fmt.Sprintf(":%d", last)
	}
	if thread.Get("diffSide").Str == "LEFT" {
		place += ", in the version before the pull request"
	}
	lines := strings.Split(hunk, "\n")
	code := q.plain(strings.Join(lines[max(len(lines)-hunkLines, 0):], "\n"), maxHunkBytes)
	return heading + "\n\n" + words.Fence(place+"\n"+code)
}

package forge

import (
	"context"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/sys/words"
)

const issueCommentsQuery = `query IssueComments($owner: String!, $name: String!, $number: Int!, $after: String) {
	repository(owner: $owner, name: $name) {
		issue(number: $number) {
			comments(first: 100, after: $after) {
				pageInfo { hasNextPage endCursor }
				nodes { author { login } authorAssociation body isMinimized }
			}
		}
	}
}`

// Issue reads an open issue with its comments.
func (c Client) Issue(ctx context.Context, named Reference) (Reading, error) {
	project, err := c.project(ctx)
	if err != nil {
		return Reading{}, err
	}
	r, err := named.locate(project)
	if err != nil {
		return Reading{}, err
	}
	issue, err := c.subject(ctx, r, named.Number, issueKind)
	if err != nil {
		return Reading{}, err
	}
	comments, err := c.list(ctx, r, issueCommentsQuery, r.variables(named.Number), "repository.issue.comments")
	if err != nil {
		return Reading{}, err
	}
	q := &quoter{keys: c.Keys}
	source := q.source(issue, named.Number)
	opening := source.Title + "\n\n" + q.markdown(issue.Get("body").Str, maxBodyBytes)
	q.add("## The issue, by " + byline(issue) + "\n\n" + words.Fence(opening))
	q.addSection("Comments", "comment", q.posts(comments), maxCommentsBytes)
	source.Text = q.text(fmt.Sprintf("This is %s.", source.URL))
	return Reading{Source: source, Warnings: q.omissions()}, nil
}

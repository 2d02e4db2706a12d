package forge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// GitHub's names for the two kinds, which share one series of numbers.
const (
	issueKind = "Issue"
	pullKind  = "PullRequest"
)

const subjectQuery = `query Subject($owner: String!, $name: String!, $number: Int!) {
	repository(owner: $owner, name: $name) {
		issueOrPullRequest(number: $number) {
			__typename
			... on Issue { url title body closed author { login } authorAssociation repository { url } }
			... on PullRequest { url title body closed author { login } authorAssociation repository { url } headRefName headRefOid headRepository { url } }
		}
	}
}`

// Reading is an issue or a pull request, made into a task.
type Reading struct {
	Source *model.Source
	// Warnings say what the agent is not shown.
	Warnings []string
	// Idle is set if it asks for nothing, and says so.
	Idle string
}

// subject reads the issue or the pull request itself. It must be open, and of this kind.
func (c Client) subject(ctx context.Context, r repository, number int, kind string) (gjson.Result, error) {
	found, err := c.ask(ctx, r, subjectQuery, r.variables(number), "repository.issueOrPullRequest")
	if err != nil && !errors.Is(err, errNotFound) {
		return found, err
	}
	address := found.Get("url").Str
	switch is := found.Get("__typename").Str; {
	case is == "":
		err = fmt.Errorf("%s has no issue or pull request %d that you can see; check the number, and the repository with `gh repo set-default --view`", r.name, number)
	case is != kind && is == pullKind:
		err = fmt.Errorf("%s is a pull request; use --from-pr", address)
	case is != kind:
		err = fmt.Errorf("%s is an issue; use --issue", address)
	case found.Get("closed").Bool() && kind == pullKind:
		err = fmt.Errorf("%s is closed or merged; reopen it, or give what is left to do as a task", address)
	case found.Get("closed").Bool():
		err = fmt.Errorf("%s is closed; reopen it, or give what is left to do as a task", address)
	}
	return found, model.Because(model.BadUsage, err)
}

func (q *quoter) source(subject gjson.Result, number int) *model.Source {
	return &model.Source{Repository: subject.Get("repository.url").Str, Number: number, URL: subject.Get("url").Str, Title: q.line(subject.Get("title").Str)}
}

// byline names a writer, and how they stand to the project.
func byline(post gjson.Result) string {
	name := words.Line(post.Get("author.login").Str, 60)
	if name == "" {
		name = "a deleted account"
	}
	switch role := post.Get("authorAssociation").Str; role {
	case "OWNER", "MEMBER", "COLLABORATOR":
		return name + " (" + strings.ToLower(role) + ")"
	default:
		return name + " (not known as a maintainer)"
	}
}

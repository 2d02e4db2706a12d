// Package forge reads issues and pull requests through gh, and words them for an agent. It changes nothing on GitHub.
package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

const (
	callTimeout = 5 * time.Minute
	// maxPages of 100 hold twice the comments that GitHub allows on an issue.
	maxPages = 50
)

// Client asks GitHub about a project.
type Client struct {
	// Root is the top of the project's repository.
	Root string
	Env  []string
	Keys secret.Keys
}

// A repository is one on a host that gh is logged in to.
type repository struct {
	// name is OWNER/REPO.
	host, name string
}

func repositoryAt(address string) (repository, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return repository{}, errors.New("gh did not say where the repository is; see what `gh repo view --json url` prints")
	}
	return repository{host: strings.ToLower(parsed.Host), name: strings.Trim(parsed.Path, "/")}, nil
}

// gh runs gh with no terminal. An error holds its complaint.
func (c Client) gh(ctx context.Context, input string, out io.Writer, args ...string) error {
	var complaints strings.Builder
	exit, err := proc.Runner{}.Run(ctx, proc.Command{
		Argv: append([]string{"gh"}, args...), Dir: c.Root, Timeout: callTimeout,
		Env:   append(slices.Clip(c.Env), "GH_PROMPT_DISABLED=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "GH_DEBUG=0"),
		Stdin: strings.NewReader(input), Stdout: out, Stderr: &complaints,
	})
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return errNoGH
	case err != nil:
		return err
	case exit.TimedOut:
		return fmt.Errorf("gh gave no answer in %s", callTimeout)
	case exit.Code != 0:
		return fmt.Errorf("gh exited %d: %s", exit.Code, words.Line(c.Keys.Scrub(complaints.String()), 400))
	default:
		return nil
	}
}

// project has gh choose the repository, as it does for `gh issue view`.
func (c Client) project(ctx context.Context) (repository, error) {
	args := []string{"repo", "view", "--json", "url"}
	// `gh repo view` does not obey this by itself.
	if override := proc.Getenv(c.Env, "GH_REPO"); override != "" {
		args = append(args, "--", override)
	}
	var out strings.Builder
	err := c.gh(ctx, "", &out, args...)
	if errors.Is(err, errNoGH) {
		return repository{}, err
	}
	if err != nil {
		return repository{}, fmt.Errorf("gh cannot reach this project on GitHub; see `git remote -v` and `gh auth status`, or run `gh auth login`: %w", err)
	}
	return repositoryAt(gjson.Get(out.String(), "url").Str)
}

// locate returns the repository that a reference is in. It keeps to the project's host, since gh would send a token to any that it is given.
func (r Reference) locate(project repository) (repository, error) {
	if r.host == "" {
		return project, nil
	}
	if r.host != project.host {
		return project, model.Because(model.BadUsage, fmt.Errorf("the URL is on %s, and this project is on %s; run in a clone of that repository", r.host, project.host))
	}
	return repository{host: r.host, name: r.name}, nil
}

type variables = map[string]any

func (r repository) variables(number int) variables {
	owner, name, _ := strings.Cut(r.name, "/")
	return variables{"owner": owner, "name": name, "number": number}
}

var (
	errNoGH     = errors.New("issues and pull requests are read with GitHub's gh, which is not on PATH; install it, and run `gh auth login`")
	errNotFound = errors.New("GitHub does not know it, or does not show it to you")
)

// ask returns what lies at path in the answer to a GraphQL query.
func (c Client) ask(ctx context.Context, r repository, query string, given variables, path string) (gjson.Result, error) {
	request, err := json.Marshal(map[string]any{"query": query, "variables": given})
	if err != nil {
		return gjson.Result{}, err
	}
	var out strings.Builder
	err = c.gh(ctx, string(request), &out, "api", "graphql", "--hostname", r.host, "--input", "-")
	answer := gjson.Parse(out.String())
	switch {
	case answer.Get("errors.0.type").Str == "NOT_FOUND":
		return answer, errNotFound
	case err != nil:
		return answer, fmt.Errorf("GitHub could not be read; see `gh auth status`, or try again: %w", err)
	case !answer.Get("data").IsObject() || !gjson.Valid(out.String()):
		return answer, errors.New("GitHub's answer is empty or cut short; try again")
	default:
		return answer.Get("data." + path), nil
	}
}

// list returns the nodes of every page of the connection at path. The query takes $after.
func (c Client) list(ctx context.Context, r repository, query string, given variables, path string) ([]gjson.Result, error) {
	given = maps.Clone(given)
	var nodes []gjson.Result
	for range maxPages {
		page, err := c.ask(ctx, r, query, given, path)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, nodesOf(page)...)
		if !page.Get("pageInfo.hasNextPage").Bool() {
			return nodes, nil
		}
		given["after"] = page.Get("pageInfo.endCursor").Str
	}
	return nil, fmt.Errorf("it has more than %d pages of comments or checks; write the task in a file, and give that with --spec", maxPages)
}

// nodesOf passes over the nulls that stand for what has been deleted.
func nodesOf(page gjson.Result) []gjson.Result {
	return slices.DeleteFunc(page.Get("nodes").Array(), func(node gjson.Result) bool { return !node.IsObject() })
}

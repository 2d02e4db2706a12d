package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/sys/words"
)

const checksQuery = `query Checks($owner: String!, $name: String!, $commit: GitObjectID!, $after: String) {
	repository(owner: $owner, name: $name) {
		object(oid: $commit) {
			... on Commit {
				statusCheckRollup {
					contexts(first: 100, after: $after) {
						pageInfo { hasNextPage endCursor }
						nodes {
							... on StatusContext { context state description targetUrl }
							... on CheckRun {
								databaseId name conclusion title summary detailsUrl
								checkSuite { app { slug } workflowRun { event workflow { name } } }
							}
						}
					}
				}
			}
		}
	}
}`

// maxLogs is how many jobs' logs are fetched. Past that, a matrix mostly repeats itself.
const maxLogs = 10

// A check is a check run or a commit status.
type check struct {
	// id is a check run's. In GitHub Actions it is the job's too.
	id int64
	// app and event tell checks of one name apart.
	name, app, event string
	// state is empty while a check run is under way.
	state        string
	summary, url string
}

func checkOf(node gjson.Result) check {
	c := check{
		id:      node.Get("databaseId").Int(),
		name:    cmp.Or(node.Get("name").Str, node.Get("context").Str),
		app:     node.Get("checkSuite.app.slug").Str,
		event:   node.Get("checkSuite.workflowRun.event").Str,
		state:   cmp.Or(node.Get("conclusion").Str, node.Get("state").Str),
		summary: node.Get("title").Str + node.Get("description").Str + "\n\n" + node.Get("summary").Str,
		url:     cmp.Or(node.Get("detailsUrl").Str, node.Get("targetUrl").Str),
	}
	if workflow := node.Get("checkSuite.workflowRun.workflow.name").Str; workflow != "" {
		c.name = workflow + " / " + c.name
	}
	return c
}

func (c check) failed() bool {
	return slices.Contains([]string{"FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"}, c.state)
}

func (c check) passed() bool {
	return slices.Contains([]string{"SUCCESS", "NEUTRAL", "SKIPPED"}, c.state)
}

// checks returns the latest run of each check of a commit. GitHub lists the earlier ones too.
func (c Client) checks(ctx context.Context, r repository, commit string) ([]check, error) {
	owner, name, _ := strings.Cut(r.name, "/")
	nodes, err := c.list(ctx, r, checksQuery, variables{"owner": owner, "name": name, "commit": commit}, "repository.object.statusCheckRollup.contexts")
	var checks []check
	places := map[[3]string]int{}
	for _, node := range nodes {
		found := checkOf(node)
		key := [3]string{found.name, found.app, found.event}
		at, seen := places[key]
		if !seen {
			places[key] = len(checks)
			checks = append(checks, found)
		} else if found.id > checks[at].id {
			checks[at] = found
		}
	}
	return checks, err
}

// failures words the failed checks: a job of GitHub Actions by its log, and any other by its summary.
func (c Client) failures(ctx context.Context, q *quoter, r repository, checks []check) ([]string, error) {
	var worded []string
	logs := 0
	// firstWith maps a digest to the first check that had it.
	firstWith := map[string]string{}
	for _, failed := range checks {
		if !failed.failed() {
			continue
		}
		name := q.line(failed.name)
		details := q.markdown(failed.summary, maxPostBytes)
		switch {
		case failed.app != "github-actions":
		case logs == maxLogs:
			q.omit(1, "log", fmt.Sprintf("not read, being past the first %d", maxLogs))
		default:
			logs++
			digested, err := c.digestJob(ctx, r, failed.id)
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			if err != nil {
				q.omit(1, "log", "that could not be read")
				details += "\nIts log could not be read: " + q.line(err.Error())
			} else if first, same := firstWith[digested]; same {
				details = "It fails in the same way as " + first + "."
			} else {
				firstWith[digested] = name
				details = q.plain(digested, maxBodyBytes)
			}
		}
		worded = append(worded, words.Fence(fmt.Sprintf("%s (%s) %s\n%s", name, q.line(strings.ToLower(failed.state)), q.line(failed.url), strings.TrimSpace(details))))
	}
	return worded, nil
}

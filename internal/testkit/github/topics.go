package github

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Topic is an issue or, if it has a Branch, a pull request that is there before the test.
type Topic struct {
	Repository, Title, Body string
	Closed                  bool
	Comments                []Post

	// Fork is the repository that Branch is in, if that is another.
	Branch, Fork string
	// Reviews holds each reviewer's latest.
	Reviews []Post
	Threads []Thread
	// Checks are those of the branch's last commit.
	Checks []Check
}

// Post is a comment or a review. One without an author is from a deleted account.
type Post struct {
	Author, Body, State string
	Minimized           bool
}

// Thread is a discussion of one line, or without a Line of a whole file.
type Thread struct {
	Path               string
	Line               int
	Resolved, Outdated bool
	Comments           []Post
}

// Check is a check run or, without an App, a commit status. A run without a State is under way.
type Check struct {
	Name, App, State, Summary string
	// Log is that of a job of GitHub Actions. LogStatus, if set, is the error that is sent in its place.
	Log       string
	LogStatus int
}

// Actions is the App of a job of GitHub Actions.
const Actions = "github-actions"

// A job's id is this times its pull request's number, plus its place among the checks. Real ones do not fit in 32 bits either.
const jobsPerTopic = 10_000_000_000

// Put adds or replaces a topic.
func (s *Server) Put(number int, topic Topic) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.topics[number] = topic
}

// Requests counts the calls of the API so far.
func (s *Server) Requests() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.requests
}

// AnswerEmptily has the server send no body for an operation.
func (s *Server) AnswerEmptily(operation string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.empty = operation
}

type notFoundError struct{ number int64 }

func (e notFoundError) Error() string {
	return fmt.Sprintf("Could not resolve to an issue or pull request with the number of %d.", e.number)
}

var topicOperations = []string{"Subject", "IssueComments", "Reviews", "Threads", "ThreadComments", "Checks"}

func (s *Server) answerOnTopic(ctx context.Context, operation, query string, variables gjson.Result) (object, error) {
	after := variables.Get("after").Str
	switch operation {
	case "ThreadComments":
		var number, thread int
		_, err := fmt.Sscanf(variables.Get("id").Str, "thread-%d-%d", &number, &thread)
		return object{"node": object{"comments": page(query, "comments", after, posts(s.topics[number].Threads[thread].Comments))}}, err
	case "Checks":
		return object{"repository": object{"object": s.commit(ctx, query, after, variables.Get("commit").Str)}}, nil
	}
	number := variables.Get("number").Int()
	topic, known := s.topics[int(number)]
	name, _ := s.find(variables.Get("owner").Str + "/" + variables.Get("name").Str)
	if !known || topic.Repository != name {
		return nil, notFoundError{number}
	}
	var fields object
	switch operation {
	case "Subject":
		fields = object{"issueOrPullRequest": s.subject(ctx, int(number), topic)}
	case "IssueComments":
		fields = object{"issue": object{"comments": page(query, "comments", after, posts(topic.Comments))}}
	case "Reviews":
		fields = object{"pullRequest": object{"latestOpinionatedReviews": page(query, "latestOpinionatedReviews", after, posts(topic.Reviews))}}
	default:
		fields = object{"pullRequest": object{"reviewThreads": page(query, "reviewThreads", after, threads(query, int(number), topic))}}
	}
	return object{"repository": fields}, nil
}

// page cuts one page from a connection, of the size that the query asks for.
func page(query, connection, after string, nodes []object) object {
	size, _ := strconv.Atoi(regexp.MustCompile(connection + `\(first: (\d+)`).FindStringSubmatch(query)[1])
	start, _ := strconv.Atoi(strings.TrimPrefix(after, "cursor-")) // The first page has none.
	end := min(start+size, len(nodes))
	return object{"nodes": append([]object{}, nodes[start:end]...), "pageInfo": object{"hasNextPage": end < len(nodes), "endCursor": fmt.Sprint("cursor-", end)}}
}

func (s *Server) subject(ctx context.Context, number int, topic Topic) object {
	fields := post(Post{Author: "reporter", Body: topic.Body})
	fields["__typename"] = "Issue"
	fields["url"] = fmt.Sprintf("%s%s/issues/%d", s.base, topic.Repository, number)
	fields["title"] = topic.Title
	fields["closed"] = topic.Closed
	fields["repository"] = object{"url": s.base + topic.Repository}
	if topic.Branch != "" {
		fields["__typename"] = "PullRequest"
		fields["url"] = fmt.Sprintf("%s%s/pull/%d", s.base, topic.Repository, number)
		fields["headRefName"] = topic.Branch
		fields["headRefOid"] = s.head(ctx, number, topic)
		fields["headRepository"] = object{"url": s.base + cmp.Or(topic.Fork, topic.Repository)}
	}
	return fields
}

// head has refs/pull/N/head follow the branch, and returns its commit. That ref outlives the branch.
func (s *Server) head(ctx context.Context, number int, topic Topic) string {
	ref := fmt.Sprintf("refs/pull/%d/head", number)
	_, _ = s.gitIn(ctx, topic.Repository, "fetch", s.folder(cmp.Or(topic.Fork, topic.Repository)), "+refs/heads/"+topic.Branch+":"+ref)
	commit, _ := s.gitIn(ctx, topic.Repository, "rev-parse", ref)
	return strings.TrimSpace(string(commit))
}

func post(p Post) object {
	fields := object{
		"author": nil, "authorAssociation": "NONE", "body": p.Body, "isMinimized": p.Minimized,
		"state": cmp.Or(p.State, "SUBMITTED"), "diffHunk": "@@ -1 +1 @@\n-old line\n+new line",
	}
	if p.Author != "" {
		fields["author"] = object{"login": p.Author}
	}
	if p.Author == "me" {
		fields["authorAssociation"] = "OWNER"
	}
	return fields
}

func posts(all []Post) (nodes []object) {
	for _, p := range all {
		nodes = append(nodes, post(p))
	}
	return nodes
}

func threads(query string, number int, topic Topic) (nodes []object) {
	for i, thread := range topic.Threads {
		fields := object{
			"id": fmt.Sprintf("thread-%d-%d", number, i), "isResolved": thread.Resolved, "isOutdated": thread.Outdated, "path": thread.Path, "diffSide": "RIGHT",
			"line": nil, "startLine": nil, "originalLine": nil, "originalStartLine": nil, "comments": page(query, "comments", "", posts(thread.Comments)),
		}
		if thread.Line > 0 {
			fields["originalLine"] = thread.Line
		}
		if thread.Line > 0 && !thread.Outdated {
			fields["line"] = thread.Line
		}
		nodes = append(nodes, fields)
	}
	return nodes
}

// commit has no rollup at all if no check has reported.
func (s *Server) commit(ctx context.Context, query, after, id string) object {
	var nodes []object
	for number, topic := range s.topics {
		if len(topic.Checks) == 0 || s.head(ctx, number, topic) != id {
			continue
		}
		for i, check := range topic.Checks {
			nodes = append(nodes, s.check(int64(number)*jobsPerTopic+int64(i), check))
		}
	}
	if len(nodes) == 0 {
		return object{"statusCheckRollup": nil}
	}
	return object{"statusCheckRollup": object{"contexts": page(query, "contexts", after, nodes)}}
}

func (s *Server) check(id int64, check Check) object {
	details := fmt.Sprint(s.base, "checks/", id)
	if check.App == "" {
		return object{"context": check.Name, "state": check.State, "description": check.Summary, "targetUrl": details}
	}
	suite := object{"app": object{"slug": check.App}, "workflowRun": nil}
	if check.App == Actions {
		suite["workflowRun"] = object{"event": "pull_request", "workflow": object{"name": "CI"}}
	}
	fields := object{"databaseId": id, "name": check.Name, "conclusion": nil, "title": nil, "summary": check.Summary, "detailsUrl": details, "checkSuite": suite}
	if check.State != "" {
		fields["conclusion"] = check.State
	}
	return fields
}

var jobLogPath = regexp.MustCompile(`/(?:repos/[^/]+/[^/]+/actions/jobs|(storage))/(\d+)/logs$`)

// serveLog redirects to where the log is kept, as the API does.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	parts := jobLogPath.FindStringSubmatch(r.URL.Path)
	id, _ := strconv.ParseInt(parts[2], 10, 64) // The pattern admits only digits.
	check := s.topics[int(id/jobsPerTopic)].Checks[id%jobsPerTopic]
	switch {
	case check.LogStatus != 0:
		reply(w, check.LogStatus, object{"message": http.StatusText(check.LogStatus)})
	case parts[1] == "":
		http.Redirect(w, r, "/storage/"+parts[2]+"/logs", http.StatusFound)
	default:
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, check.Log) // The client may have gone.
	}
}

package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

var restPath = regexp.MustCompile(`/repos/([^/]+/[^/]+)(/rules)?(/branches/.+)?$`)

func (s *Server) serveREST(w http.ResponseWriter, r *http.Request) {
	parts := restPath.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		reply(w, http.StatusNotFound, object{"message": "Not Found"})
		return
	}
	_, repository := s.find(parts[1])
	rules := map[string][]object{"ruleset": {{"type": "required_status_checks"}}}[repository.CheckedBy]
	contexts := map[string][]string{"protection": {"test"}}[repository.CheckedBy]
	switch {
	case parts[2] != "":
		reply(w, http.StatusOK, append([]object{}, rules...))
	case parts[3] != "":
		reply(w, http.StatusOK, object{"protection": object{"required_status_checks": object{"contexts": append([]string{}, contexts...)}}})
	default:
		reply(w, http.StatusOK, object{"allow_auto_merge": !repository.NoAutoMerge})
	}
}

var operationName = regexp.MustCompile(`(?:query|mutation) (\w+)`)

func (s *Server) serveGraphQL(w http.ResponseWriter, r *http.Request, token string) {
	body, _ := io.ReadAll(r.Body) // A short one names no operation.
	request := gjson.ParseBytes(body)
	operation := operationName.FindStringSubmatch(request.Get("query").Str)
	if operation == nil {
		reply(w, http.StatusBadRequest, object{"message": "no operation"})
		return
	}
	if operation[1] == s.empty {
		return
	}
	data, err := s.answer(r.Context(), operation[1], request, token)
	if _, missing := errors.AsType[notFoundError](err); missing {
		reply(w, http.StatusOK, object{"data": object{"repository": nil}, "errors": []object{{"type": "NOT_FOUND", "message": err.Error()}}})
		return
	}
	if err != nil {
		reply(w, http.StatusOK, object{"errors": []object{{"message": err.Error()}}})
		return
	}
	reply(w, http.StatusOK, object{"data": data})
}

func (s *Server) answer(ctx context.Context, operation string, request gjson.Result, token string) (object, error) {
	variables := request.Get("variables")
	if slices.Contains(topicOperations, operation) {
		return s.answerOnTopic(ctx, operation, request.Get("query").Str, variables)
	}
	switch operation {
	case "RepositoryInfo":
		return s.describe(variables.Get("owner").Str+"/"+variables.Get("name").Str, token)
	case "PullRequestForBranch":
		return object{"repository": object{"pullRequests": object{"nodes": []object{}}}}, nil
	case "PullRequestCreate":
		return s.open(ctx, variables.Get("input"))
	case "PullRequest_fields", "PullRequest_fields2", "Issue_fields", "PullRequestProjectItems":
		return object{}, nil
	}
	if len(s.pulls) == 0 {
		return nil, fmt.Errorf("%s: there is no pull request", operation)
	}
	pull := &s.pulls[len(s.pulls)-1]
	_, repository := s.find(pull.Repository)
	switch operation {
	case "PullRequestByNumber":
		state := "BLOCKED"
		if repository.CheckedBy == "" {
			state = "CLEAN"
		}
		return object{"repository": object{"pullRequest": object{
			"id": "pull", "number": len(s.pulls), "state": "OPEN", "isDraft": pull.Draft, "baseRefName": pull.Base, "mergeStateStatus": state,
		}}}, nil
	case "PullRequestUpdate":
	case "PullRequestReadyForReview":
		pull.Draft = false
	case "PullRequestMerge":
		pull.Merge = "now"
	case "PullRequestAutoMerge":
		if repository.NoAutoMerge {
			return nil, fmt.Errorf("auto merge is not allowed for %s", pull.Repository)
		}
		pull.Merge = "auto"
	default:
		return nil, fmt.Errorf("the test's GitHub does not know %s", operation)
	}
	return object{}, nil
}

func (s *Server) describe(asked, token string) (object, error) {
	name, repository := s.find(asked)
	if name == "" {
		return nil, fmt.Errorf("could not resolve to a Repository with the name '%s'", asked)
	}
	owner, short, _ := strings.Cut(name, "/")
	fields := object{
		"id": name, "name": short, "owner": object{"login": owner}, "url": s.base + name, "defaultBranchRef": object{"name": "main"},
		"isFork": repository.Parent != "", "isArchived": repository.Archived, "viewerPermission": "WRITE",
		"mergeCommitAllowed": true, "rebaseMergeAllowed": true, "squashMergeAllowed": !repository.NoSquash,
	}
	if repository.ReadOnly {
		fields["viewerPermission"] = "READ"
	}
	if token == AppToken {
		fields["viewerPermission"] = nil
	}
	return object{"repository": fields}, nil
}

// open wants both branches to exist. A head without an owner is one of the repository's own.
func (s *Server) open(ctx context.Context, input gjson.Result) (object, error) {
	pull := PullRequest{Repository: input.Get("repositoryId").Str, Head: input.Get("headRefName").Str, Base: input.Get("baseRefName").Str, Draft: input.Get("draft").Bool()}
	pull.Title = input.Get("title").Str
	pull.Body = input.Get("body").Str
	from := pull.Repository
	owner, branch, forked := strings.Cut(pull.Head, ":")
	for name, repository := range s.repositories {
		if forked && repository.Parent == pull.Repository && strings.HasPrefix(name, owner+"/") {
			from = name
		}
	}
	if _, err := s.gitIn(ctx, pull.Repository, "fetch", s.folder(from), "refs/heads/"+cmp.Or(branch, pull.Head)); err != nil {
		return nil, fmt.Errorf("head ref must be a branch: %w", err)
	}
	subjects, err := s.gitIn(ctx, pull.Repository, "log", "--format=%s", "refs/heads/"+pull.Base+"..FETCH_HEAD")
	if err != nil {
		return nil, fmt.Errorf("base ref must be a branch: %w", err)
	}
	pull.Subjects = strings.Split(strings.TrimSpace(string(subjects)), "\n")
	s.pulls = append(s.pulls, pull)
	address := fmt.Sprintf("%s%s/pull/%d", s.base, pull.Repository, len(s.pulls))
	return object{"createPullRequest": object{"pullRequest": object{"id": "pull", "url": address}}}, nil
}

func (s *Server) folder(repository string) string { return filepath.Join(s.Dir, repository+".git") }

func (s *Server) gitIn(ctx context.Context, repository string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, s.git, args...)
	cmd.Dir = s.folder(repository)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	return cmd.Output()
}

package deliver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// A host puts questions to a project's remotes and to GitHub. It changes no ref, here or there, and fires no hook.
type host struct {
	workspace *workspace.Workspace
	env       []string
}

func newHost(ctx context.Context, w *workspace.Workspace, env []string) (host, error) {
	env, err := withoutHooks(ctx, w, env)
	// Either would have gh put colours in its JSON.
	return host{workspace: w.Home(), env: append(env, "GH_FORCE_TTY=", "CLICOLOR_FORCE=0")}, err
}

func withoutHooks(ctx context.Context, w *workspace.Workspace, env []string) ([]string, error) {
	program, err := git.In(w.Home().Root, env)
	if err != nil {
		return nil, err
	}
	return program.WithoutHooks(ctx, git.Undirected(env))
}

func (h host) run(ctx context.Context, argv ...string) (string, error) {
	out, err := h.workspace.Outside(ctx, argv[0]+" "+argv[1], argv, h.env, "")
	return strings.TrimSpace(out), err
}

func (h host) setting(ctx context.Context, key string) string {
	value, _ := h.workspace.Repo().Git(ctx, "config", key) // It exits 1 if there is none.
	return value
}

// A repository is what GitHub says of one. All of it is empty if gh gave no answer, and that is no objection.
type repository struct {
	URL                string
	IsFork, IsArchived bool
	// ViewerPermission is empty for an app's token, such as that of Actions.
	ViewerPermission                                           string
	MergeCommitAllowed, RebaseMergeAllowed, SquashMergeAllowed bool
}

const repositoryFields = "url,isFork,isArchived,viewerPermission,mergeCommitAllowed,rebaseMergeAllowed,squashMergeAllowed"

func (r repository) address() address { return parseName(r.URL) }

// mergeMethods lists the ways of merging that the repository allows.
func (r repository) mergeMethods() []string {
	allowed := map[string]bool{"squash": r.SquashMergeAllowed, "merge": r.MergeCommitAllowed, "rebase": r.RebaseMergeAllowed}
	return slices.DeleteFunc([]string{"squash", "merge", "rebase"}, func(method string) bool { return !allowed[method] })
}

// view asks about a repository. Without a name, gh chooses among the remotes as it does for a pull request,
// and considers only the hosts that it knows: so no token goes to any other.
func (h host) view(ctx context.Context, name string) (repository, error) {
	argv := []string{"gh", "repo", "view", "--json", repositoryFields}
	if name != "" {
		argv = append(argv, "--", name)
	}
	var answer repository
	out, err := h.run(ctx, argv...)
	_ = json.Unmarshal([]byte(out), &answer) // A wrapper around gh may print anything.
	return answer, err
}

// cannotQueue reports whether a merge would have to wait for checks in a repository that does not allow auto-merge.
// Where nothing is required, gh merges at once, and the setting does not matter.
func (h host) cannotQueue(ctx context.Context, r address, branch string) bool {
	holds := func(path, test string) bool {
		// A token that may not read this gets an error, or no such field.
		out, _ := h.run(ctx, "gh", "api", "--hostname", r.hosts[0], "repos/"+r.name+path, "--jq", test)
		return out == "true"
	}
	branchPath := "/branches/" + url.PathEscape(branch)
	return holds("", ".allow_auto_merge == false") &&
		(holds(branchPath, ".protection.required_status_checks.contexts | length > 0") || holds("/rules"+branchPath, `any(.type == "required_status_checks")`))
}

// defaultBranch returns the branch that a remote's HEAD names, or "".
func (h host) defaultBranch(ctx context.Context, remote string) (string, error) {
	listing, err := h.run(ctx, "git", "ls-remote", "--symref", "--", remote, "HEAD")
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[2] == "HEAD" {
			return strings.TrimPrefix(fields[1], "refs/heads/"), nil
		}
	}
	return "", err
}

// tip returns the commit that a remote's branch is at now, or "" if there is no such branch. It fetches the commit if need be.
func (h host) tip(ctx context.Context, remote, branch string) (string, error) {
	ref := "refs/heads/" + branch
	listing, err := h.run(ctx, "git", "ls-remote", "--heads", "--", remote, ref)
	// The name was taken as a pattern, which other refs may match too.
	fields := strings.Fields(listing)
	at := slices.Index(fields, ref)
	if err != nil || at < 1 {
		return "", err
	}
	commit := fields[at-1]
	if !h.has(ctx, commit) {
		err = h.fetch(ctx, remote, ref)
	}
	return commit, err
}

func (h host) has(ctx context.Context, commit string) bool {
	_, err := h.workspace.Repo().Git(ctx, "cat-file", "-e", commit)
	return err == nil
}

// fetch brings the commits of a remote's ref, and writes no ref.
func (h host) fetch(ctx context.Context, remote, ref string) error {
	_, err := h.run(ctx, "git", "fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", remote, ref)
	return err
}

// lacks lists the commits that lead to commit and are not behind tip, newest first.
func (h host) lacks(ctx context.Context, tip, commit string) ([]string, error) {
	listing, err := h.workspace.Repo().Git(ctx, "log", "-z", "--no-show-signature", "--format=%h (%s)", commit, "^"+tip, "--")
	return git.Fields(listing), err
}

// holds reports whether a remote's branch has a commit.
func (h host) holds(ctx context.Context, remote, branch, commit string) (bool, error) {
	tip, err := h.tip(ctx, remote, branch)
	if err != nil || tip == "" {
		return false, err
	}
	lacking, err := h.lacks(ctx, tip, commit)
	return err == nil && len(lacking) == 0, err
}

// pushArgs push one commit to a branch, and neither tags nor submodules with it.
func pushArgs(remote, commit, branch string, options ...string) []string {
	refspec := fmt.Sprintf("%s:refs/heads/%s", commit, branch)
	return slices.Concat([]string{"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"}, options, []string{"--", remote, refspec})
}

package revision

import (
	"context"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// broughtIn returns the versions of changed files that a pull, a merge or a switch of branch has brought since a moment.
// Where both sides have changed a file, it leaves that out, so that too much is judged and never too little.
func (r Repository) broughtIn(ctx context.Context, since Moment, changed map[string]difference) (map[string]string, error) {
	brought := map[string]string{}
	tip, switched := r.incoming(ctx, since)
	from := since.Head
	if tip != "" && !switched {
		from = r.ask(ctx, "merge-base", since.Head, tip)
	}
	if tip == "" || from == "" {
		return brought, nil
	}
	incoming, err := r.differences(ctx, from, tip)
	for file, theirs := range incoming {
		if ours := changed[file]; ours.was == theirs.was || ours.is == theirs.is {
			brought[file] = theirs.is
		}
	}
	return brought, err
}

// reflog lists where HEAD has been, oldest first, each as a commit, its parents, a tab and what brought it there.
func (r Repository) reflog(ctx context.Context) []string {
	entries := slices.Collect(strings.Lines(r.ask(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %P%x09%gs", "HEAD", "--")))
	slices.Reverse(entries)
	return entries
}

// Any other entry of the reflog is taken for a commit that was made here.
var (
	switches = lazy.Compile(`^(checkout|reset): `)
	takesUp  = lazy.Compile(`^(rebase|pull)[^:]*\(start\): |^(merge|pull)[^:]*: Fast-forward`)
)

// incoming returns the last commit from elsewhere that HEAD has taken in since a moment, or "". switched is set if it left its own line for that.
func (r Repository) incoming(ctx context.Context, since Moment) (tip string, switched bool) {
	made := map[string]bool{}
	entries := r.reflog(ctx)
	for _, entry := range entries[min(since.Moves, len(entries)):] {
		names, how, _ := strings.Cut(entry, "\t")
		commits := strings.Fields(names)
		switch commit := commits[0]; {
		case commit == since.Head:
			tip = ""
		case made[commit] || commit == tip:
		case switches.MatchString(how) || takesUp.MatchString(how):
			tip = commit
			switched = switches.MatchString(how)
		case len(commits) > 2 && !made[commits[2]]:
			made[commit] = true
			tip = commits[2]
			switched = false
		default:
			made[commit] = true
		}
	}
	return tip, switched
}

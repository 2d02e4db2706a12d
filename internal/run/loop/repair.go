package loop

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// A file's time comes from a coarser clock than ours.
const clockSlack = 20 * time.Millisecond

// repair mends what a turn did by accident and no check would show, and returns the tree afterwards.
func (o *opening) repair(ctx context.Context, tree *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	s := o.session
	changes := snapshot.Diff(o.tree, tree).Files()
	// A file that changed and kept an old time would not be built again.
	stale := changes.Where(func(c snapshot.Change) bool {
		return c.New != nil && c.New.Mode.IsRegular() && c.New.ModTime().Before(o.at.Add(-clockSlack))
	})
	for _, file := range stale {
		_ = os.Chtimes(s.workdir.Abs(file.Path), time.Time{}, time.Now()) // It fails for another user's file, which is no reason to stop.
	}
	if nested := snapshot.Repositories(o.tree, tree); len(nested) > 0 && s.run().Worktree == "" {
		s.note("the turn made or removed a .git in " + words.List(nested, 5) + "; no snapshot holds those, so it stays that way")
	}
	lost := o.lostIgnored(tree)
	stashed := o.reportGit(ctx)
	if unpopped := changes.Where(s.diff.discards); stashed && len(unpopped) > 0 {
		s.note("put back your uncommitted work in " + words.List(unpopped.Paths(), 5) + ", which was stashed during the turn; that stash stays")
		lost = slices.Concat(lost, unpopped)
	}
	switch {
	case len(lost) > 0:
		return s.workdir.Restore(ctx, o.tree, lost.Paths())
	case len(stale) > 0:
		return s.store.Take(ctx, "after a turn")
	default:
		return tree, nil
	}
}

// reportGit says what has become of the person's HEAD during a turn in place, and reports whether the stash has changed. It moves neither.
func (o *opening) reportGit(ctx context.Context) (stashed bool) {
	s := o.session
	was := s.run().TurnStarted
	if was == nil || was.Head == "" {
		return false
	}
	now := s.plan.Workspace.Repo().Position(ctx)
	if now.Head != was.Head {
		s.note(fmt.Sprintf("HEAD moved from %.12s to %.12s during turn %d, and stays there; `git log %.12[1]s..%.12[2]s` shows the new commits", was.Head, now.Head, o.round))
	}
	return now.Stash != was.Stash && now.Stash != ""
}

// lostIgnored returns the person's small ignored files, such as .env, that the turn deleted. One that it overwrote gets a note.
func (o *opening) lostIgnored(tree *snapshot.Snapshot) snapshot.Changes {
	s := o.session
	persons := snapshot.DiffIgnored(o.tree, tree).Where(func(c snapshot.Change) bool {
		_, atStart := s.diff.origin.Entry(c.Path)
		return atStart && c.Old != nil && c.Old.Saved() && s.ignored.isPersons(c.Path)
	})
	missing := persons.Where(func(c snapshot.Change) bool { return c.New == nil })
	if len(missing) > 0 && s.run().Worktree == "" {
		s.note("put back " + words.Count(len(missing), "small ignored file") + " that the turn had deleted")
	}
	if overwritten := persons.Where(func(c snapshot.Change) bool { return c.New != nil }); len(overwritten) > 0 && s.run().Worktree == "" {
		s.note("the turn overwrote " + words.List(overwritten.Paths(), 5) + ", which git ignores; `tillgreen undo` puts that back too")
	}
	return missing
}

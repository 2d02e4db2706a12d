package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// An opening is how things stood before the present turn.
type opening struct {
	session *session

	round   int
	at      time.Time
	tree    *snapshot.Snapshot
	watched snapshot.Watched
	// open is set from the start of a turn until what it left is saved.
	open bool
	// subjects are those of the repository's last commits, once they have been read.
	subjects []string
}

// start notes how things stand before an agent works.
// If the last turn left work that is not judged, this one goes on with it in the same round.
func (o *opening) start(ctx context.Context, agent string) error {
	s := o.session
	if hasUnfinishedTurn(s.run()) {
		return o.startAt(ctx, history.TurnStarted{Agent: agent}, o.tree, o.watched)
	}
	// The scan that ended the last round serves for the start of this one.
	tree := s.store.Latest()
	return o.startAt(ctx, history.TurnStarted{Agent: agent}, tree, s.ignored.watch(tree))
}

func (o *opening) startAt(ctx context.Context, started history.TurnStarted, tree *snapshot.Snapshot, watched snapshot.Watched) error {
	s := o.session
	earlier := *o
	*o = opening{session: s, round: s.run().Turns() + 1, at: time.Now(), tree: tree, watched: watched, open: true, subjects: earlier.subjects}
	s.clock.set(o.at, s.run().Elapsed())
	if s.run().Worktree == "" {
		at := s.plan.Workspace.Repo().Position(ctx)
		started.Head = at.Head
		started.Stash = at.Stash
	}
	if err := o.save(earlier); err != nil {
		return err
	}
	started.Round = o.round
	started.Snapshot = tree.ID
	return s.record(history.Entry{TurnStarted: &started})
}

// save stores what has changed since an earlier opening, since little does and it may be large.
func (o *opening) save(earlier opening) error {
	private := o.session.private
	if len(o.watched.Since(earlier.watched)) > 0 {
		if err := private.Save(watchFile, o.watched); err != nil {
			return err
		}
	}
	if o.round == 1 {
		o.session.ignored.first = o.watched
		if err := private.Save(firstWatchFile, o.watched); err != nil {
			return err
		}
	}
	if err := private.Mark(waiting, false); err != nil {
		return err
	}
	return private.Mark(inTurn, true)
}

// load reads what save has stored, but for the tree.
func (o *opening) load() error {
	s := o.session
	o.open = s.private.Marked(inTurn)
	if started := s.run().TurnStarted; started != nil {
		o.round = started.Round
		o.at = started.At
	}
	return s.private.Load(watchFile, &o.watched)
}

// close saves the tree. It finishes even if ctx has ended.
func (o *opening) close(ctx context.Context) (*snapshot.Snapshot, error) {
	ctx = context.WithoutCancel(ctx)
	tree, err := o.session.store.Take(ctx, fmt.Sprintf("after turn %d", o.round))
	if err != nil || !o.open {
		return tree, err
	}
	return o.closeWith(ctx, tree)
}

func (o *opening) closeWith(ctx context.Context, tree *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	tree, err := o.repair(ctx, tree)
	if err != nil {
		return nil, err
	}
	o.open = false
	return tree, o.session.private.Mark(inTurn, false)
}

// recentSubjects asks the person's repository, once.
func (o *opening) recentSubjects(ctx context.Context) []string {
	if o.subjects == nil {
		o.subjects = o.session.plan.Workspace.Home().Repo().RecentSubjects(ctx)
	}
	return o.subjects
}

// hasUnfinishedTurn reports whether the round under way holds work from a turn that could not go on.
func hasUnfinishedTurn(run history.Run) bool {
	if run.TurnStarted == nil || len(run.SkippedTurns) == 0 {
		return false
	}
	last := run.SkippedTurns[len(run.SkippedTurns)-1]
	return last.Unfinished && last.Round == run.TurnStarted.Round
}

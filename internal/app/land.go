package app

import (
	"context"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// maxMerges is how often a green is proved again for a tree that keeps moving. Edits after that are like those after the landing.
const maxMerges = 3

// A landing brings a run's kept rounds into the person's tree.
type landing struct {
	*workplace

	result loop.Result
	// merge puts the run on the person's tree as it is now, and takes it to its next ending.
	merge func(ctx context.Context) (loop.Result, error)
}

// What a landing does with a tree that is no longer the one that the run has grown from.
type onMove int

const (
	stopAndProve onMove = iota
	landAndSay
	justLand
)

// land goes on until the run's work has landed, or it is on record why not. A green is first proved on the tree that it lands in.
func (l *landing) land(ctx context.Context) error {
	same := false
	for merges := 0; history.DueToLand(l.result.Run); merges++ {
		how := stopAndProve
		switch {
		case same || l.result.End.Reason.Outcome() != model.Green:
			how = justLand
		case merges == maxMerges:
			how = landAndSay
		}
		if moved, err := l.bring(ctx, how); err != nil || !moved {
			return err
		}
		merged, err := l.merge(ctx)
		if err != nil {
			return l.refuse("it could not be proved together with your edits: " + model.EndingOf(err).Message)
		}
		// Nothing was recorded if the trees differ only as a copy must: by the paths in its settings, or by what worktree.setup writes.
		same = merged.UpdatedAt.Equal(l.result.UpdatedAt)
		l.result = merged
		if !same && merged.Landing.Problem != "" {
			return nil
		}
	}
	return nil
}

// bring reports whether it has stopped since the tree has moved. It finishes even if ctx has ended, as the kept rounds land at every ending.
func (l *landing) bring(ctx context.Context, how onMove) (moved bool, err error) {
	home := l.home.With(l.home.Job)
	home.Workspace = l.home.Workspace.Apart()
	lock, err := home.records(l.send).lock(ctx)
	if err != nil {
		return false, l.refuse(err.Error() + ".")
	}
	defer lock.Close()
	ctx = context.WithoutCancel(ctx)
	if _, branch := home.Workspace.Repo().Head(ctx); branch != l.result.Branch && l.result.Head != "" {
		return false, l.refuse(fmt.Sprintf("the run began on %s, and you are now on %s.", branchName(l.result.Branch), branchName(branch)))
	}
	applying := loop.Applying{Moved: func(files []string) (stop bool, note string) {
		if how == landAndSay {
			note = "you changed " + words.List(files, 5) + " after the last proof; that is kept, and the green does not cover it"
		}
		moved = how == stopAndProve || home.Workspace.Repo().InOperation()
		return moved, note
	}}
	if l.copy != nil {
		applying.Tree = l.result.Tree
		applying.Twins = l.copy.Found.Twins
	}
	run, result, err := loop.Apply(ctx, home.plan(l.id, lock, l.send), l.id, applying)
	if err != nil {
		return false, err
	}
	l.result.Run = run
	switch {
	case moved && home.Workspace.Repo().InOperation():
		return false, l.refuse("a merge, rebase or pick is under way there; finish that, and then run `tillgreen resume`.")
	case len(result.Conflicts) > 0:
		return false, l.refuse("it conflicts with your edits to " + words.List(result.Conflicts, 5) + ".")
	default:
		return moved, nil
	}
}

func branchName(branch string) string {
	if branch == "" {
		return "no branch"
	}
	return "the branch " + branch
}

func (l *landing) refuse(why string) (err error) {
	l.result.Run, err = l.home.records(l.send).append(l.result.Run, history.Entry{NotLanded: &history.NotLanded{Why: why}})
	return err
}

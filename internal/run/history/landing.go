package history

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
)

// Applied is written before the result of a run in a copy is brought into the person's tree, or taken out again.
type Applied struct {
	// Result is the run's snapshot that the person's tree holds afterwards. It is empty if it holds none.
	Result string `json:"result,omitempty"`
	// Before and After are the person's tree.
	Before string   `json:"before"`
	After  string   `json:"after"`
	Notes  []string `json:"notes,omitempty"`
}

// NotLanded says why a result stayed out of the person's tree.
type NotLanded struct {
	Why string `json:"why"`
}

// Conflict is a file that a merge has left to the agent.
type Conflict struct {
	Path string `json:"path"`
	// Own is the blob that the file would be without the other side's lines, which resolves nothing. It is empty for no file.
	Own string `json:"own,omitempty"`
	// Before and Theirs are its blobs before and after the other side's change.
	Before string `json:"before,omitempty"`
	Theirs string `json:"theirs,omitempty"`
}

// Landing is how a run in a copy stands to the tree that it lands in.
type Landing struct {
	// Held is the run's snapshot that the other tree has grown from. Whatever the run has beyond it is yet to land.
	Held string
	// Moves are the changes that landing, apply and undo have made to the person's tree.
	Moves []Span
	// Cleared counts those up to the last that took all of the run's work out.
	Cleared int
	// Problem says why the last result did not land.
	Problem string
	// Conflicts are those of the merge that is under way.
	Conflicts []Conflict
	// Theirs are the failures that came with the person's edits.
	Theirs []model.Probe

	// unmerged is the run before that merge.
	unmerged *Run
	// abandonedAt is the number of turns when a merge was last given up.
	abandonedAt int
}

// Unmerged returns the ending from which the merge that is under way began, or nil if there is none.
func (l Landing) Unmerged() *End {
	if l.unmerged == nil {
		return nil
	}
	return l.unmerged.End
}

// Lands reports whether the run works in a copy, and its work goes into the person's tree unasked.
func (s Start) Lands() bool { return s.Worktree != "" && s.Delivery.Apply }

// Root is the top of the person's tree.
func (s Start) Root() string {
	return filepath.Clean(strings.TrimSuffix(s.Dir, filepath.FromSlash(s.Project)))
}

// Apart reports whether the run works in a copy, and leaves the person's tree alone.
func (s Start) Apart() bool { return s.Worktree != "" && !s.Delivery.Apply }

// IsApplied reports whether the person's tree holds the latest result of a run in a copy.
func (r Run) IsApplied() bool {
	return len(r.Applied) > 0 && r.End != nil && r.Landing.Held == r.End.Result()
}

// DueToLand reports whether a run has ended with work that the person's tree should have, and has not. Of a race, only a green winner lands.
func DueToLand(r Run) bool {
	if !r.Lands() || r.End == nil || r.IsApplied() || len(r.Undone) > 0 || len(r.End.Changes)+len(r.Applied) == 0 {
		return false
	}
	return r.Race == nil || len(r.Applied) > 0 || !r.Lost() && r.End.Reason.Outcome() == model.Green
}

// EndingOf is a run's ending as a person or a script must see it: a green that did not get where it was to go is no success.
func EndingOf(r Run) model.Ending {
	outcome := r.End.Reason.Outcome()
	due := DueToLand(r) && r.Copy != ""
	switch {
	case due && r.Landing.Problem != "" && outcome == model.Green:
		return model.Ending{Reason: model.NotLanded, Message: "The checks passed in the run's copy, but nothing has landed in your tree: " + r.Landing.Problem}
	case due && r.Landing.Problem != "" && outcome == model.Stopped:
		return model.Ending{Reason: model.NotLanded, Message: r.End.Message + " Nothing has landed in your tree: " + r.Landing.Problem}
	case due && outcome == model.Green:
		return model.Ending{Reason: model.UnderWay, Message: "The checks pass, and the result is about to land."}
	case r.Delivered.Problem != "" && outcome == model.Green:
		return model.Ending{Reason: model.Environment, Message: "The checks pass and nothing is lost, but the result was not delivered: " + r.Delivered.Problem}
	default:
		return r.End.Ending
	}
}

func afterApplied(r Run, applied Applied) Run {
	r.Applied = append(slices.Clip(r.Applied), applied)
	r.Undone = nil
	r.Landing.Held = cmp.Or(applied.Result, r.Snapshot)
	r.Landing.Moves = append(slices.Clip(r.Landing.Moves), Span{From: applied.Before, To: applied.After})
	r.Landing.Problem = ""
	if applied.Result == "" {
		r.Landing.Cleared = len(r.Landing.Moves)
	}
	return r
}

// withoutMerge goes back to where a merge began. The rounds since stay on record, and off the line.
func withoutMerge(r Run, end End) Run {
	was := r.Landing.unmerged
	r = withoutTurn(r, "its merge was given up")
	r.Goal = was.Goal
	r.Line = was.Line
	r.Trees = was.Trees
	r.Resumes = was.Resumes
	r.Contributions = was.Contributions
	r.Pending = nil
	r.rebased = was.rebased
	r.inherited = was.inherited
	r.Landing = was.Landing
	r.Landing.abandonedAt = r.Turns()
	if end.Reason != model.Signal {
		r.Landing.Problem = end.Abandoned
	}
	return r
}

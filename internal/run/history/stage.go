package history

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
)

// Consultation is a turn that a stage asked of an agent. It is no round, and all that it wrote has been put back.
type Consultation struct {
	Round int    `json:"round"` // the one under judgement, or else the last
	Role  string `json:"role"`
	// Question is equal for turns that were asked the same.
	Question string     `json:"question,omitempty"`
	Turn     model.Turn `json:"turn"`
	// Unable is set if the agent could not work: to AgentUnavailable or Budget.
	Unable model.Reason `json:"unable,omitempty"`
	// Dir holds its prompt, its transcript, and the diff of what it wrote.
	Dir     string  `json:"dir"`
	Seconds float64 `json:"seconds"`
}

// StageResult is what a stage said between two rounds. With a contribution, the tree is judged again, and a Ready follows.
type StageResult struct {
	Contribution *Contribution `json:"contribution,omitempty"`
	// These join the judgement of the tree that stands.
	Proof   []model.Proof   `json:"proof,omitempty"`
	Reviews []model.Finding `json:"reviews,omitempty"`
}

// Contribution is files that a stage has added to a run. They are among its changes, and no builder's work.
type Contribution struct {
	Round int      `json:"round"` // the last one before it
	Role  string   `json:"role"`
	Paths []string `json:"paths"`
	// Tests names the new tests in each file, and Failing counts the failures that they brought.
	Tests   map[string][]string `json:"tests,omitempty"`
	Failing int                 `json:"failing"`
	// Base is Trees.Base, with the files.
	Base string `json:"base"`
}

func afterStage(r Run, result StageResult) Run {
	if given := result.Contribution; given != nil {
		r.inherited = r.Inherited()
		r.Contributions = append(slices.Clip(r.Contributions), *given)
		r.Trees.Base = given.Base
		r.Pending = &Resume{Round: r.Turns(), Stale: true}
		return r
	}
	kept := r.Kept()
	last := len(r.Line) - 1
	kept.Proof = model.MergeProof(kept.Proof, result.Proof)
	kept.Reviews = slices.Concat(kept.Reviews, result.Reviews)
	r.Rounds = slices.Clone(r.Rounds)
	r.Line = slices.Clone(r.Line)
	if r.Line[last].Recheck != nil {
		r.Line[last].Recheck = &kept
	} else {
		r.Rounds[kept.N] = kept
	}
	return r
}

// Inherited is the baseline without the contributions, whose failures are never from before the run.
func (r Run) Inherited() model.Checks {
	if r.inherited != nil {
		return r.inherited
	}
	return r.Baseline()
}

// Contributed lists the files of all contributions.
func (r Run) Contributed() []string {
	var paths []string
	for _, given := range r.Contributions {
		paths = append(paths, given.Paths...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Unanswered reports whether a run is paused after a consultation that did not finish, so that it is worth asking again.
func (r Run) Unanswered() bool {
	if len(r.Consultations) == 0 || r.End == nil || r.End.Reason != model.NeedsReview {
		return false
	}
	last := r.Consultations[len(r.Consultations)-1]
	return last.Round == r.Turns() && last.Turn.End != model.TurnFinished
}

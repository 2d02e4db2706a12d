package history

import "github.com/tillgreen/tillgreen/internal/model"

// Delivered says how far a result has got. Each one replaces the last.
type Delivered struct {
	model.Delivery // as asked

	// Snapshot and Round say what Commit holds.
	Snapshot string `json:"snapshot,omitempty"`
	Round    int    `json:"round,omitempty"`
	Commit   string `json:"commit_id,omitempty"`
	Branch   string `json:"branch,omitempty"`
	// Mixed is set if the branch also holds work of the person's that is not known to be pushed.
	Mixed bool     `json:"mixed,omitempty"`
	Tags  []string `json:"tags,omitempty"`

	Pushed      string `json:"pushed,omitempty"` // a commit
	PullRequest string `json:"pull_request,omitempty"`
	Draft       bool   `json:"draft,omitempty"`
	Merging     bool   `json:"merging,omitempty"`

	// Underway is set from before the first step until the last has ended.
	Underway bool `json:"underway,omitempty"`
	// Before is the person's tree before a commit that is made there, for a run that worked in a copy.
	Before string `json:"before,omitempty"`
	// Problem says why it got no further.
	Problem string   `json:"problem,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// BranchOf names the branch of a run that has its own.
func BranchOf(runID string) string { return "tillgreen/" + runID }

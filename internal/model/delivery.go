package model

// The values of Delivery.Commit.
const (
	CommitResult = "result"
	CommitRounds = "rounds"
)

// Delivery says where a result is to go. With the zero value it stays in the tree, or on a worktree run's branch.
type Delivery struct {
	Commit  string `json:"commit,omitempty"`
	Subject string `json:"subject,omitempty"`
	Tag     bool   `json:"tag,omitempty"`
	PR      bool   `json:"pr,omitempty"`
	Base    string `json:"base,omitempty"`
	// AutoMerge is the host's way of merging: squash, merge or rebase.
	AutoMerge string `json:"auto_merge,omitempty"`
	// Apply lands the work of a run in a copy in the person's tree, as if it had been done there.
	Apply bool `json:"apply,omitempty"`
}

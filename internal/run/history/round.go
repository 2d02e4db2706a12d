package history

import "github.com/tillgreen/tillgreen/internal/model"

// Round is one turn of an agent and the judgement of what it left. Round 0 is the baseline, and has no turn.
type Round struct {
	N    int        `json:"n"`
	Turn model.Turn `json:"turn,omitzero"`

	Landed *Landed `json:"landed,omitempty"`

	// Before, Attempt and After are snapshots: before the turn, right after it, and when the round was judged.
	Before  string `json:"before"`
	Attempt string `json:"attempt"`
	After   string `json:"after"`
	// Content is equal for rounds that leave the same tree, whatever the checks wrote.
	Content string `json:"content"`

	Changes []model.Change `json:"changes,omitempty"` // the agent's
	// SourceLines counts the lines of source that the agent added and removed.
	SourceLines int         `json:"source_lines,omitempty"`
	Diff        string      `json:"diff,omitempty"` // the file that holds the agent's diff
	Fixes       []model.Fix `json:"fixes,omitempty"`
	// Outputs are the files that the checks wrote and git does not ignore.
	Outputs []string `json:"outputs,omitempty"`
	// Rewrites are the other files that the checks wrote to. Only the baseline has them.
	Rewrites []string `json:"rewrites,omitempty"`

	// Checks is empty if the round was refused before they ran.
	Checks model.Checks  `json:"checks,omitempty"`
	Flaky  []model.Probe `json:"flaky,omitempty"`
	// Gated is set if every rule has judged this tree.
	Gated      bool              `json:"gated,omitempty"`
	Proof      []model.Proof     `json:"proof,omitempty"`
	Violations []model.Violation `json:"violations,omitempty"`
	Reviews    []model.Finding   `json:"reviews,omitempty"`
	Evidence   model.Evidence    `json:"evidence,omitzero"`
	// Notes are for the person: what was put back, what changed and is not saved.
	Notes []string `json:"notes,omitempty"`

	// Unsaved are the ignored places that the turn changed, and that no rollback reaches.
	Unsaved []string `json:"unsaved,omitempty"`

	Regressions []model.Probe `json:"regressions,omitempty"`
	// BackTo is set if the round was rolled back: the number of the round whose tree stands again.
	BackTo  *int    `json:"back_to,omitempty"`
	Seconds float64 `json:"seconds"`
}

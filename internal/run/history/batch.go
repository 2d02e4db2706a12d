package history

// Landed marks a round of a batch's own run: it merged the result of another run, and no agent worked in it.
type Landed struct {
	Run    string `json:"run"`
	Commit string `json:"commit,omitempty"`
	// Unshown is set if the run had a task, and no check shows it to be done.
	Unshown bool `json:"unshown,omitempty"`
	// Checks are the commands that the task brought, and that must pass from now on.
	Checks []string `json:"checks,omitempty"`
}

// IsBatch reports whether this is the run in which a batch merges the results of the others.
func (s Start) IsBatch() bool { return s.ID != "" && s.Goal.Batch == s.ID }

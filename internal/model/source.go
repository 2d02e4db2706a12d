package model

// Source is the issue or pull request that a task comes from.
// Its words are other people's, so they are kept apart from Goal.Task, which the proof takes as the user's own.
type Source struct {
	// Repository is a URL.
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	URL        string `json:"url"`
	Title      string `json:"title"`
	// Text is what an agent is shown of it, introduced and fenced.
	Text string `json:"text"`
	// Head is set for a pull request.
	Head *PullHead `json:"head,omitempty"`
}

// PullHead is a pull request's branch, as it was when the run began.
type PullHead struct {
	// Repository is a URL. It is empty if the fork has been deleted.
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
	Commit     string `json:"commit"`
}

// IsPull reports whether there is a source, and it is a pull request.
func (s *Source) IsPull() bool { return s != nil && s.Head != nil }

// IsFromFork reports whether it is a pull request whose branch is in another repository.
func (s *Source) IsFromFork() bool { return s.IsPull() && s.Head.Repository != s.Repository }

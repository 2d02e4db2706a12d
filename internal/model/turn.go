package model

// TurnEnd says how an agent's turn ended.
type TurnEnd string

// The ends of a turn.
const (
	TurnFinished TurnEnd = "finished"
	TurnGaveUp   TurnEnd = "gave_up"
	TurnCrashed  TurnEnd = "crashed"
	TurnTimedOut TurnEnd = "timed_out"
)

// Turn is what an agent said and spent. None of it is evidence of a green.
type Turn struct {
	Agent   string  `json:"agent"`
	End     TurnEnd `json:"end"`
	Why     string  `json:"why,omitempty"` // for every end but TurnFinished
	Message string  `json:"message,omitempty"`
	// Left is the work that the agent says is still to do.
	Left  string `json:"left,omitempty"`
	Usage Usage  `json:"usage"`
	// Commands ran; Refused were denied by the agent's own permission system.
	Commands []string `json:"commands,omitempty"`
	Refused  []string `json:"refused,omitempty"`
	// Read are the project's files that it has read, where the adapter can see that.
	Read []string `json:"read,omitempty"`
	// Conversation lets the agent's adapter go on where this turn ended.
	Conversation string `json:"conversation,omitempty"`
}

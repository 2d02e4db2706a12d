package model

import "slices"

// Level says how far the checks show that a task is done.
type Level string

// The levels.
const (
	// Shown: something that fails on the old source passes now, and the tests notice when the changed code is broken.
	Shown Level = "shown"
	// Exercised: the tests notice when the changed code is broken, but do not tell it from the old.
	Exercised Level = "exercised"
	// NotCode: nothing that a check runs has changed.
	NotCode Level = "not_code"
	// NoEvidence: no test is known to notice the changed code.
	NoEvidence Level = "none"
)

// Strength orders the levels. It is 0 where there is none.
func (l Level) Strength() int {
	return slices.Index([]Level{NoEvidence, NotCode, Exercised, Shown}, l) + 1
}

// Evidence is what the experiments made of a change.
type Evidence struct {
	Level Level `json:"level"`
	// Why is a phrase that gives the grounds.
	Why string `json:"why"`
	// Unreached are the changed functions that no test calls, each with its place.
	Unreached []string `json:"unreached,omitempty"`
}

// Headline says what a reader must know first.
func (e Evidence) Headline() string {
	switch e.Level {
	case "":
		return ""
	case Shown:
		return "The task is shown to be done (evidence: shown): " + e.Why + "."
	default:
		return "Nothing broke, but no check shows that the task is done (evidence: " + string(e.Level) + "): " + e.Why + "."
	}
}

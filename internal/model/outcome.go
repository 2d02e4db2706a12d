package model

import (
	"errors"
	"strings"
	"syscall"
)

// Outcome is how a run ended, in one word.
type Outcome string

// The outcomes.
const (
	Green       Outcome = "green"
	Stopped     Outcome = "stopped"
	Error       Outcome = "error"
	Paused      Outcome = "paused"
	Blocked     Outcome = "blocked"
	Interrupted Outcome = "interrupted"
	Running     Outcome = "running"
)

// Reason says why a run ended.
type Reason string

// The reasons.
const (
	AllGreen         Reason = "all_green"
	NoNewFailures    Reason = "no_new_failures"
	Approved         Reason = "approved"
	GaveUp           Reason = "gave_up"
	Violations       Reason = "violations"
	Budget           Reason = "budget"
	Regression       Reason = "regression"
	NoChange         Reason = "no_change"
	SameFailure      Reason = "same_failure"
	NoProgress       Reason = "no_progress"
	MaxRounds        Reason = "max_rounds"
	BadUsage         Reason = "usage"
	BadConfig        Reason = "config"
	Busy             Reason = "busy"
	Internal         Reason = "internal"
	LargeChange      Reason = "large_change"
	NeedsReview      Reason = "needs_review"
	AwaitsPlan       Reason = "plan"
	Environment      Reason = "environment"
	AgentUnavailable Reason = "agent_unavailable"
	NotLanded        Reason = "not_landed"
	Signal           Reason = "signal"
	NothingChanged   Reason = "nothing_changed"
	// These two are those of `verify` alone.
	NewFailure Reason = "new_failures"
	FalseGreen Reason = "false_green"
	// UnderWay stands in for an ending when a live run is shown. No journal holds it.
	UnderWay Reason = "running"
)

// Outcome is the outcome that this reason belongs to.
func (r Reason) Outcome() Outcome {
	switch r {
	case AllGreen, NoNewFailures, Approved, NothingChanged:
		return Green
	case GaveUp, Violations, Budget, Regression, NoChange, SameFailure, NoProgress, MaxRounds, NewFailure, FalseGreen:
		return Stopped
	case LargeChange, NeedsReview, AwaitsPlan:
		return Paused
	case Environment, AgentUnavailable, NotLanded:
		return Blocked
	case Signal:
		return Interrupted
	case UnderWay:
		return Running
	default:
		return Error
	}
}

// Ending is a reason to stop, with one sentence for a person.
type Ending struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// ReasonError is an error that says which reason a run or command ends with. Any other error is Internal.
type ReasonError struct {
	Reason Reason
	Err    error
}

func (e *ReasonError) Error() string { return e.Err.Error() }
func (e *ReasonError) Unwrap() error { return e.Err }

// Because marks an error with a reason, unless it has one. It returns nil for nil.
func Because(reason Reason, err error) error {
	if _, marked := errors.AsType[*ReasonError](err); marked || err == nil {
		return err
	}
	return &ReasonError{Reason: reason, Err: err}
}

// EndingOf returns the ending that an error stands for.
func EndingOf(err error) Ending {
	if known, ok := errors.AsType[*ReasonError](err); ok {
		return Ending{Reason: known.Reason, Message: err.Error()}
	}
	// Git's errors reach us as text.
	if text := strings.ToLower(err.Error()); strings.Contains(text, syscall.ENOSPC.Error()) || strings.Contains(text, syscall.EDQUOT.Error()) ||
		strings.Contains(text, "not enough space on the disk") { // as Windows says it
		return Ending{Reason: Internal, Message: "The disk is full. Free some space, then go on with `tillgreen resume`, or `tillgreen undo`: " + err.Error()}
	}
	return Ending{Reason: Internal, Message: err.Error()}
}

// Package events is the one stream by which work tells what it does. Views and notifications read nothing else while it goes on.
package events

import (
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

// Event is one of the types below. Only Recorded is in the journal; the others are just shown.
type Event interface{ isEvent() }

type (
	// Recorded follows each entry of the journal, with the state that it led to.
	Recorded struct {
		Run   history.Run
		Entry history.Entry
	}
	// Began announces a part of the work that has no entry, such as one side of a verification.
	Began struct{ Heading string }
	// Entered names the copy in which a run goes on.
	Entered struct{ Dir string }
	// Working names something slow that starts now, such as a check.
	Working struct{ What string }
	// Checked has a check's result.
	Checked struct{ Result model.CheckResult }
	// Acted is something that an agent does.
	Acted struct{ agent.Event }
	// Noted is a remark for a person.
	Noted struct{ Text string }
	// Waiting comes when a wait for an agent begins, and again as it goes on.
	Waiting struct{ Left time.Duration }
)

func (Recorded) isEvent() {}
func (Began) isEvent()    {}
func (Entered) isEvent()  {}
func (Working) isEvent()  {}
func (Checked) isEvent()  {}
func (Acted) isEvent()    {}
func (Noted) isEvent()    {}
func (Waiting) isEvent()  {}

// Sink takes events, one call at a time. Its methods fit the callbacks of packages that know no run.
type Sink func(Event)

// Working sends a Working.
func (send Sink) Working(what string) { send(Working{what}) }

// Checked sends a Checked.
func (send Sink) Checked(result model.CheckResult) { send(Checked{result}) }

// Note sends a Noted.
func (send Sink) Note(text string) { send(Noted{text}) }

// Waiting sends a Waiting.
func (send Sink) Waiting(left time.Duration) { send(Waiting{left}) }

// Package history holds the entries of a run's journal, and their fold into the run's state.
package history

import (
	"cmp"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
)

// FormatVersion is the version of the journal's format.
const FormatVersion = 2

// Entry is one line of a run's journal. Beside the time, exactly one field is set.
type Entry struct {
	At time.Time `json:"at"`

	Start       *Start       `json:"start,omitempty"`
	TurnStarted *TurnStarted `json:"began,omitempty"`
	SkippedTurn *SkippedTurn `json:"lapse,omitempty"`
	TurnEnded   *TurnEnded   `json:"turned,omitempty"`
	Round       *Round       `json:"round,omitempty"`
	// Confirmed takes the place of a baseline that was remembered.
	Confirmed model.Checks `json:"confirmed,omitempty"`
	Handover  *Handover    `json:"handover,omitempty"`
	End       *End         `json:"end,omitempty"`
	Resume    *Resume      `json:"resume,omitempty"`
	Ready     *Ready       `json:"ready,omitempty"`
	Undo      *Undo        `json:"undo,omitempty"`

	Consultation *Consultation `json:"consultation,omitempty"`
	StageResult  *StageResult  `json:"interlude,omitempty"`
	Proposal     *Proposal     `json:"proposal,omitempty"`
	Hint         *Hint         `json:"note,omitempty"`

	Delivered *Delivered `json:"delivered,omitempty"`
	Applied   *Applied   `json:"applied,omitempty"`
	NotLanded *NotLanded `json:"not_landed,omitempty"`
	Race      *Race      `json:"race,omitempty"`
}

// Start opens a journal.
type Start struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Dir    string `json:"dir"` // the person's project folder
	// Project is that folder's path in the tree, which still holds after the tree has moved.
	Project string     `json:"project,omitempty"`
	Goal    model.Goal `json:"goal"`
	// Config has the checks and agents as they were resolved. A hidden check has only its name.
	Config   config.Config `json:"config"`
	Snapshot string        `json:"snapshot"`

	// Head and Branch were checked out in the person's tree.
	Head   string `json:"head,omitempty"`
	Branch string `json:"branch,omitempty"`
	Place
	// Dirty is set if the tree held uncommitted work.
	Dirty    bool           `json:"dirty,omitempty"`
	Delivery model.Delivery `json:"delivery,omitzero"`

	Host *Host `json:"host,omitempty"`
}

// Place is the copy that a run works in. It is empty for a run in place.
type Place struct {
	// Worktree is the top of the copy, and Copy its name in the pool. In format 1, each run had a copy outside any pool.
	Worktree string `json:"worktree,omitempty"`
	Copy     string `json:"copy,omitempty"`
}

// Host is an agent program that has a run inside one of its conversations, and calls tillgreen from its hooks.
type Host struct {
	Name         string `json:"name"`
	Conversation string `json:"conversation"`
	PID          int    `json:"pid"`
	// Birth tells its process from a later one with the same id.
	Birth string `json:"birth"`
}

// TurnStarted is written before an agent's turn, so that a crash leaves word of the tree that it started from.
type TurnStarted struct {
	Round    int    `json:"round"`
	Agent    string `json:"agent"`
	Snapshot string `json:"snapshot"`
	// Left is set if the tree changed during a wait: the snapshot from before it.
	Left string `json:"left,omitempty"`
	// Head and Stash are those of the person's repository, for a run in place.
	Head  string `json:"head,omitempty"`
	Stash string `json:"stash,omitempty"`

	At time.Time `json:"-"` // the entry's
}

// TurnEnded is written when a turn has ended, so that no crash in the checks makes it be paid for twice.
type TurnEnded struct {
	Turn     model.Turn `json:"turn"`
	Snapshot string     `json:"snapshot"`
	Seconds  float64    `json:"seconds"`

	At time.Time `json:"-"` // the entry's
}

// SkippedTurn is a turn that uses up no round, because the agent could not work.
type SkippedTurn struct {
	Round int `json:"round"` // the round that it was to be
	// Unfinished is set if it left changes in the tree, with which that round goes on.
	Unfinished bool `json:"unfinished,omitempty"`

	Agent   string      `json:"agent"`
	Why     string      `json:"why"`
	Usage   model.Usage `json:"usage"`
	Seconds float64     `json:"seconds"`
}

// Handover gives the work to the next agent of the ladder.
type Handover struct {
	model.Ending // why the last one stopped

	BackTo int `json:"back_to"` // the round whose tree the next one starts from
}

// End closes a run, until a Resume follows.
type End struct {
	model.Ending

	Snapshot string `json:"snapshot"`
	// Judged is set if a run in a copy ended in the middle of a round: the tree before that, which alone may land.
	Judged string `json:"judged,omitempty"`
	// Abandoned says why a merge was given up. The run is then as it was before that began.
	Abandoned string `json:"abandoned,omitempty"`
	// Discarded are the person's files of which the run has removed a version that git does not have.
	Discarded []string `json:"discarded,omitempty"`

	Changes []model.Change `json:"changes,omitempty"` // since the start, without what the checks wrote
	Diff    string         `json:"diff,omitempty"`    // the file that holds them
	Notes   []string       `json:"notes,omitempty"`
	// Seconds is the time of work that brakes.time cut short, which no round has.
	Seconds float64 `json:"seconds,omitempty"`
	// Died is set if a later command wrote this for a process that was killed, and it is known when.
	Died time.Time `json:"died,omitzero"`

	At time.Time `json:"-"` // the entry's
}

// Result is the tree that the run has to show.
func (e End) Result() string { return cmp.Or(e.Judged, e.Snapshot) }

// Left is when the run let go of the tree.
func (e End) Left() time.Time { return cmp.Or(e.Died, e.At) }

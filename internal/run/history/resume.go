package history

import (
	"cmp"
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
)

// Answer is a person's word on a paused run.
type Answer string

// The answers. The empty one only asks to go on.
const (
	Approve Answer = "approve"
	Reject  Answer = "reject"
)

// Resume takes up a run that has ended. It says what is to be done before the next turn, and Ready follows once that is done.
type Resume struct {
	Round  int    `json:"round"` // the last one so far
	Answer Answer `json:"answer,omitempty"`
	Note   string `json:"note,omitempty"`
	// Plan is the one that waited for an answer, if the person has edited it.
	Plan string `json:"plan,omitempty"`
	// Doubts are about files in which a person's edits and an agent's can no longer be told apart.
	Doubts []model.Finding `json:"doubts,omitempty"`
	// Accepted are the findings that an approval covers.
	Accepted []model.Finding `json:"accepted,omitempty"`

	// Limit is the last round that the present agent may have. Fresh starts the brakes' counters again.
	Limit int  `json:"limit"`
	Fresh bool `json:"fresh,omitempty"`
	// Config is set if flags changed the settings.
	Config *config.Config `json:"config,omitempty"`

	// Left is the tree as the run left it, and Found as it is now. Edits are the difference, which is the person's.
	Left  string   `json:"left"`
	Found string   `json:"found"`
	Edits []string `json:"edits,omitempty"`
	// Trees are those of the run, with those edits merged into them.
	Trees Trees `json:"trees"`

	// BackTo is the round whose tree is to stand again.
	BackTo *int `json:"back_to,omitempty"`
	// Stale is set if the checks' last results no longer hold.
	Stale bool `json:"stale,omitempty"`

	// Place is set if the run's copy was made again. Found is then the tree that the run's work was put on, and Branch is checked out in the person's.
	Place  *Place `json:"place,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Merging is set if no person has asked for this, and the run goes on only because the tree that it lands in has moved.
	Merging   bool       `json:"merging,omitempty"`
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Hosted is set if the run has not ended, and takes in what a person has saved beside the agent program that it lives in.
	Hosted bool `json:"hosted,omitempty"`
	// Excused is set if the failures that the edits bring by themselves may stay.
	Excused bool `json:"excused,omitempty"`
}

// Trees are the snapshots that agents' work is measured from. One that a run has not reached is empty.
type Trees struct {
	Origin    string `json:"origin"`              // the start
	Base      string `json:"base,omitempty"`      // after the baseline
	Opening   string `json:"opening,omitempty"`   // before the turn that is not yet judged
	Attempt   string `json:"attempt,omitempty"`   // after that turn, if it came to its end
	Delivered string `json:"delivered,omitempty"` // the last that was committed
}

// Ready says that a resumed run can go on.
type Ready struct {
	// Baseline holds new results for the tree without the agents' work, and Recheck for the tree with it.
	Baseline model.Checks `json:"baseline,omitempty"`
	Recheck  *Round       `json:"recheck,omitempty"`
	// Tolerated is that baseline with only the failures that may stay, if the edits are excused. Theirs are those that came with the edits.
	Tolerated model.Checks  `json:"tolerated,omitempty"`
	Theirs    []model.Probe `json:"theirs,omitempty"`
}

// SentBack is a tree whose checks passed when a person gave a note. The note is then a task of its own.
type SentBack struct {
	Round   int
	Content string
}

// Undo is written before the tree is taken from one snapshot to another on a person's word.
type Undo struct {
	// To is the round after which the tree is to stand; nil is the start. Redo takes back the last undo instead.
	To   *int `json:"to,omitempty"`
	Redo bool `json:"redo,omitempty"`

	Before string   `json:"before"`
	After  string   `json:"after"`
	Paths  []string `json:"paths"`
	// Held is the run's snapshot that the person's tree holds afterwards, for a run in a copy.
	Held string `json:"held,omitempty"`

	// HeldBefore is what a redo goes back to.
	HeldBefore    string `json:"-"`
	clearedBefore int
}

// UndoResult says what an undo did.
type UndoResult struct {
	Run       string   `json:"run"`
	To        *int     `json:"to"`
	Redo      bool     `json:"redo"`
	Changed   []string `json:"changed"`
	Conflicts []string `json:"conflicts"`
	// Refused is set if the conflicts kept it from touching anything.
	Refused bool `json:"refused"`
	// NotRestored are the files and ignored folders that stay as the run left them, since nothing has saved them.
	NotRestored []string `json:"not_restored"`
	Notes       []string `json:"notes"`
}

// Span is a stretch in which tillgreen had the tree. What changed between two spans is the person's.
type Span struct {
	From, To string // snapshots; To is empty while it lasts
	// Rounds counts the rounds before it, the baseline among them.
	Rounds int
}

func afterResume(r Run, resume Resume) Run {
	if resume.Merging {
		r.Landing.unmerged = new(r)
		r.Landing.Conflicts = resume.Conflicts
	}
	if resume.Place != nil {
		r.Place = *resume.Place
		r.Landing.Held = resume.Found
		r.Branch = cmp.Or(resume.Branch, r.Branch)
	}
	r.Landing.Problem = ""
	// A run inside an agent program takes in a person's edits without having ended.
	if r.End == nil {
		r.Spans = spansUpTo(r, resume.Left)
	}
	if r.End != nil && r.End.Reason == model.AgentUnavailable || resume.Config != nil && !slices.Equal(resume.Config.Agents, r.Config.Agents) {
		r.AgentIndex = 0
	}
	if resume.Config != nil {
		r.Config = *resume.Config
	}
	if resume.Fresh {
		r.TurnsBefore = r.Turns()
	}
	if resume.Note != "" || resume.Answer != "" {
		r.answered = mark{len(r.Rounds), len(r.Consultations)}
	}
	r = withNote(r, resume.Note)
	r.Planning = r.Planning.answered(resume)
	r.Resumes = append(slices.Clip(r.Resumes), resume)
	r.Pending = &resume
	r.End = nil
	r.Undone = nil
	r.Trees = resume.Trees
	r.limit = resume.Limit
	if r.Trees.Opening == "" {
		r = withoutTurn(r, "it was undone")
	}
	r.Spans = append(slices.Clip(r.Spans), Span{From: resume.Found, Rounds: len(r.Rounds)})
	return r
}

// withoutTurn drops the turn that is not yet judged. It was still paid for.
func withoutTurn(r Run, why string) Run {
	if turned := r.TurnEnded; turned != nil {
		r.SkippedTurns = append(slices.Clip(r.SkippedTurns), SkippedTurn{Round: r.Cycle(), Agent: turned.Turn.Agent, Why: why, Usage: turned.Turn.Usage, Seconds: turned.Seconds})
	}
	r.TurnStarted = nil
	r.TurnEnded = nil
	return r
}

func afterReady(r Run, ready Ready) Run {
	if r.Pending.BackTo != nil {
		r.Line = lineUpTo(r, *r.Pending.BackTo)
	}
	if ready.Baseline != nil {
		r.rebased = ready.Baseline
	}
	if ready.Tolerated != nil {
		r.inherited = ready.Tolerated
		r.Goal.Tolerant = r.Goal.Tolerant || len(ready.Theirs) > 0
		r.Landing.Theirs = slices.Concat(r.Landing.Theirs, ready.Theirs)
	}
	if ready.Recheck != nil {
		r.Line = append(slices.Clip(r.Line), Standing{Round: r.Kept().N, Checks: ready.Recheck.Checks, Recheck: ready.Recheck})
		r.Rechecks = append(slices.Clip(r.Rechecks), *ready.Recheck)
	}
	if r.Pending.Note != "" && r.Pending.Answer != Reject && r.Passes(r.Kept().Checks) && !taskIsOpen(r) {
		r.SentBack = &SentBack{Round: r.Turns(), Content: r.Kept().Content}
	}
	r.Pending = nil
	return r
}

func afterUndo(r Run, undo Undo) Run {
	r.Spans = append(slices.Clip(r.Spans), Span{From: undo.Before, To: undo.After, Rounds: len(r.Rounds)})
	r.Landing.Moves = append(slices.Clip(r.Landing.Moves), Span{From: undo.Before, To: undo.After})
	undo.HeldBefore = r.Landing.Held
	undo.clearedBefore = r.Landing.Cleared
	r.Landing.Held = cmp.Or(undo.Held, r.Landing.Held)
	switch last := len(r.Undone) - 1; {
	case !undo.Redo:
		r.Undone = append(slices.Clip(r.Undone), undo)
		if undo.To == nil {
			r.Landing.Cleared = len(r.Landing.Moves)
		}
	case last >= 0:
		r.Landing.Cleared = r.Undone[last].clearedBefore
		r.Undone = r.Undone[:last]
	}
	return r
}

// HasTask reports whether a person has asked for more than passing checks.
func (r Run) HasTask() bool { return r.Goal.Task != "" || r.SentBack != nil }

// OpenReviews lists what a person should look at in the present tree, and has not approved.
func (r Run) OpenReviews() []model.Finding {
	findings := slices.Clone(r.Kept().Reviews)
	for _, resume := range r.Resumes {
		findings = append(findings, slices.DeleteFunc(slices.Clone(resume.Doubts), func(f model.Finding) bool { return slices.Contains(findings, f) })...)
	}
	return slices.DeleteFunc(findings, r.Accepted)
}

// Accepted reports whether an approval covers a finding.
func (r Run) Accepted(finding model.Finding) bool {
	return slices.ContainsFunc(r.Resumes, func(resume Resume) bool {
		// What is approved is the lines as they were shown.
		return slices.ContainsFunc(resume.Accepted, func(f model.Finding) bool { return f.Same(finding) && f.Lines == finding.Lines })
	})
}

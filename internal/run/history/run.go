package history

import (
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
)

// Run is the state of a run: the fold of its journal. A copy may be folded further without harm to the original.
type Run struct {
	Start

	// Rounds starts with the baseline, so that a round's number is its index.
	Rounds       []Round
	SkippedTurns []SkippedTurn
	Handovers    []Handover
	End          *End
	// TurnStarted is the turn that is not yet judged. TurnEnded is set once it has ended.
	TurnStarted *TurnStarted
	TurnEnded   *TurnEnded

	Resumes  []Resume
	Rechecks []Round
	// Pending is the last Resume, until its Ready.
	Pending  *Resume
	SentBack *SentBack
	// Undone holds the undos that stand, the latest last.
	Undone []Undo
	Spans  []Span
	Trees  Trees

	Consultations []Consultation
	Contributions []Contribution
	Planning      Planning

	Hints []Hint
	// Unheard is set from a hint until the next turn starts.
	Unheard bool

	Delivered Delivered
	Applied   []Applied
	Landing   Landing
	Race      *Race

	// Line holds the rounds that make up the present tree, from the baseline on.
	Line []Standing
	// AgentIndex is the present agent's place on the ladder.
	AgentIndex int
	// TurnsBefore counts the turns that the brakes no longer look at: earlier agents', and those before a fresh start.
	TurnsBefore int

	// StartedAt and UpdatedAt are the times of the first and the last entry.
	StartedAt, UpdatedAt time.Time

	limit              int
	notes              []string
	answered           mark
	rebased, inherited model.Checks
}

// Standing is what was known of the checks after a round.
type Standing struct {
	Round int
	// Checks holds the round's results, and the last known result of whatever did not run in it.
	Checks model.Checks
	// Recheck is set if this is a later look at that round's tree, with a person's edits or another environment.
	Recheck *Round
}

// CanFollow reports whether an entry can follow those of a run. One that cannot is a sign of damage.
func (entry Entry) CanFollow(r Run) bool {
	switch {
	case entry.Start != nil || len(r.Spans) == 0:
		return entry.Start != nil && len(r.Spans) == 0
	case entry.Round != nil:
		return entry.Round.N == len(r.Rounds) || entry.Round.N == 0 && r.Turns() == 0
	case entry.StageResult != nil, entry.Confirmed != nil:
		return len(r.Line) > 0
	default:
		return entry.Ready == nil || r.Pending != nil
	}
}

// Apply returns the state after one more entry.
func (r Run) Apply(entry Entry) Run {
	r.UpdatedAt = entry.At
	switch {
	case entry.Start != nil:
		r.Start = *entry.Start
		r.StartedAt = entry.At
		r.Trees.Origin = r.Snapshot
		r.Spans = []Span{{From: r.Snapshot}}
		r.Landing.Held = r.Snapshot
	case entry.TurnStarted != nil:
		r.TurnStarted = new(*entry.TurnStarted)
		r.TurnEnded = nil
		r.Unheard = false
		r.Trees.Opening = entry.TurnStarted.Snapshot
		r.Trees.Attempt = ""
		r.TurnStarted.At = entry.At
		if r.TurnStarted.Left != "" {
			r.Spans = append(spansUpTo(r, r.TurnStarted.Left), Span{From: r.TurnStarted.Snapshot, Rounds: len(r.Rounds)})
		}
	case entry.SkippedTurn != nil:
		r.SkippedTurns = append(slices.Clip(r.SkippedTurns), *entry.SkippedTurn)
		r.TurnEnded = nil
		r.Trees.Attempt = ""
	case entry.TurnEnded != nil:
		r.TurnEnded = new(*entry.TurnEnded)
		r.Trees.Attempt = entry.TurnEnded.Snapshot
		r.TurnEnded.At = entry.At
	case entry.Round != nil:
		return afterRound(r, *entry.Round)
	case entry.Confirmed != nil:
		return afterConfirmed(r, entry.Confirmed)
	case entry.Consultation != nil:
		r.Consultations = append(slices.Clip(r.Consultations), *entry.Consultation)
	case entry.StageResult != nil:
		return afterStage(r, *entry.StageResult)
	case entry.Proposal != nil:
		r.Planning.Waiting = entry.Proposal
	case entry.Hint != nil:
		return afterHint(r, *entry.Hint)
	case entry.Handover != nil:
		r.Handovers = append(slices.Clip(r.Handovers), *entry.Handover)
		r.Line = lineUpTo(r, entry.Handover.BackTo)
		r.TurnsBefore = r.Turns()
		r.AgentIndex++
		r.limit = 0
	case entry.End != nil:
		return afterEnd(r, *entry.End, entry.At)
	case entry.Resume != nil:
		return afterResume(r, *entry.Resume)
	case entry.Ready != nil:
		return afterReady(r, *entry.Ready)
	case entry.Undo != nil:
		return afterUndo(r, *entry.Undo)
	case entry.Delivered != nil:
		if entry.Delivered.Snapshot != r.Delivered.Snapshot {
			r.Trees.Delivered = entry.Delivered.Snapshot
		}
		r.Delivered = *entry.Delivered
		r.Delivery = entry.Delivered.Delivery
	case entry.Race != nil:
		r.Race = entry.Race
	case entry.Applied != nil:
		return afterApplied(r, *entry.Applied)
	case entry.NotLanded != nil:
		r.Landing.Problem = entry.NotLanded.Why
	}
	return r
}

func afterEnd(r Run, end End, at time.Time) Run {
	if end.Abandoned != "" && r.Landing.unmerged != nil {
		r = withoutMerge(r, end)
	}
	end.At = at
	r.End = &end
	r.Spans = spansUpTo(r, end.Snapshot)
	r.Landing.unmerged = nil
	r.Landing.Conflicts = nil
	return r
}

func afterRound(r Run, round Round) Run {
	// A run that is resumed before its first turn has its baseline again.
	if round.N == 0 {
		r.Rounds = nil
		r.Line = nil
		r.rebased = nil
		r.Trees.Base = round.After
	}
	r.Rounds = append(slices.Clip(r.Rounds), round)
	r.TurnStarted = nil
	r.TurnEnded = nil
	r.Trees.Opening = ""
	r.Trees.Attempt = ""
	if round.BackTo != nil {
		r.Line = lineUpTo(r, *round.BackTo)
	} else {
		r.Line = append(slices.Clip(r.Line), Standing{Round: round.N, Checks: carry(r.Standing(), round)})
	}
	return r
}

func spansUpTo(r Run, snapshot string) []Span {
	spans := slices.Clone(r.Spans)
	if len(spans) > 0 {
		spans[len(spans)-1].To = snapshot
	}
	return spans
}

func lineUpTo(r Run, round int) []Standing {
	return slices.DeleteFunc(slices.Clone(r.Line), func(s Standing) bool { return s.Round > round })
}

// Package stats reduces each run to a few numbers, keeps them in a ledger that outlives the run, and adds them up.
package stats

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

// Builder is the role of an agent that works in rounds. All other roles are consultations.
const Builder = "builder"

// Entry is what is kept of a run. It holds no task, message, file name or code.
type Entry struct {
	Format  int       `json:"format"`
	Run     string    `json:"run"`
	Started time.Time `json:"started_at"`
	Updated time.Time `json:"updated_at"`
	// Folder is tillgreen's folder for the project, and Written the time of the journal there, in Unix nanoseconds.
	Folder  string `json:"folder"`
	Written int64  `json:"written"`
	// Uncounted is set for a batch's own run and for the scripted demo. The entry only spares reading the journal again.
	Uncounted bool `json:"uncounted,omitempty"`

	Reason   model.Reason `json:"reason,omitempty"`
	LostRace bool         `json:"lost_race,omitempty"`
	Undone   bool         `json:"undone,omitempty"`
	Task     bool         `json:"task,omitempty"`
	Evidence model.Level  `json:"evidence,omitempty"`
	Seconds  float64      `json:"seconds,omitempty"`

	Violations []Cause `json:"violations,omitempty"`
	Shares     []Share `json:"agents,omitempty"`
}

// Cause is the kind of a violation. Runs of the first release have no code.
type Cause struct {
	Rule model.Rule `json:"rule"`
	Code model.Code `json:"code,omitempty"`
}

// Result is what a run says about one of its builders. It is empty if it says nothing.
type Result string

// The results.
const (
	Solved   Result = "solved"
	Failed   Result = "failed"
	Helped   Result = "helped"
	LostRace Result = "lost_race"
)

// Share is one agent's part of a run, in one role.
type Share struct {
	Agent  string `json:"agent"`
	Role   string `json:"role"`
	Result Result `json:"result,omitempty"`
	Rounds int    `json:"rounds,omitempty"`
	// Refused and Regressed count the rounds that were rolled back: for a violation, and for breaking what had passed.
	Refused   int     `json:"refused,omitempty"`
	Regressed int     `json:"regressed,omitempty"`
	Seconds   float64 `json:"seconds,omitempty"`
	Spending
}

// EntryOf sums up a run. The caller knows its ending, which for a run without one depends on whether it is live.
func EntryOf(run history.Run, reason model.Reason) Entry {
	entry := Entry{Format: format, Run: run.ID, Started: run.StartedAt, Updated: run.UpdatedAt}
	if run.IsBatch() {
		entry.Uncounted = true
		return entry
	}
	entry.Reason = reason
	entry.LostRace = run.Lost()
	entry.Undone = len(run.Undone) > 0
	entry.Task = run.HasTask()
	entry.Evidence = run.Evidence().Level
	entry.Seconds = run.Elapsed().Seconds()
	for _, violation := range run.AllViolations() {
		entry.Violations = append(entry.Violations, Cause{violation.Rule, violation.Code})
	}
	entry.Shares = sharesOf(run)
	for i, share := range entry.Shares {
		if share.Role == Builder {
			entry.Shares[i].Result = resultOf(run, reason.Outcome(), share.Agent)
		}
	}
	return entry
}

// Spending adds up the shares.
func (e Entry) Spending() Spending {
	var total Spending
	for _, share := range e.Shares {
		total.add(share.Spending)
	}
	return total
}

func sharesOf(run history.Run) []Share {
	var shares []Share
	pay := func(agent, role string, usage model.Usage, seconds float64) *Share {
		i := slices.IndexFunc(shares, func(s Share) bool { return s.Agent == agent && s.Role == role })
		if i < 0 {
			i = len(shares)
			shares = append(shares, Share{Agent: agent, Role: role})
		}
		shares[i].add(spendingOf(usage))
		shares[i].Seconds += seconds
		return &shares[i]
	}
	for _, round := range turnsOf(run) {
		share := pay(round.Turn.Agent, Builder, round.Turn.Usage, round.Seconds)
		share.Rounds++
		if len(round.Violations) > 0 {
			share.Refused++
		} else if round.BackTo != nil {
			share.Regressed++
		}
	}
	for _, skipped := range run.SkippedTurns {
		pay(skipped.Agent, Builder, skipped.Usage, skipped.Seconds)
	}
	for _, consultation := range run.Consultations {
		// Without a folder, the agent was never started.
		if consultation.Dir != "" {
			pay(consultation.Turn.Agent, consultation.Role, consultation.Turn.Usage, consultation.Seconds)
		}
	}
	if ended := run.TurnEnded; ended != nil {
		pay(ended.Turn.Agent, Builder, ended.Turn.Usage, ended.Seconds)
	} else if isUnreported(run) {
		pay(run.TurnStarted.Agent, Builder, model.Usage{}, 0)
	}
	return shares
}

// turnsOf leaves out the baseline.
func turnsOf(run history.Run) []history.Round { return run.Rounds[min(1, len(run.Rounds)):] }

// isUnreported reports whether a turn is under way, or was when the process died.
func isUnreported(run history.Run) bool {
	if run.TurnStarted == nil {
		return false
	}
	skipped := slices.ContainsFunc(run.SkippedTurns, func(s history.SkippedTurn) bool {
		return s.Round == run.TurnStarted.Round && s.Agent == run.TurnStarted.Agent
	})
	return !skipped || run.End == nil || !run.End.Died.IsZero()
}

func resultOf(run history.Run, outcome model.Outcome, agent string) Result {
	standing := standingRounds(run)
	by := func(round history.Round) bool { return round.Turn.Agent == agent }
	success := outcome == model.Green && len(run.Undone) == 0
	last := agent == leadOf(run, turnsOf(run))
	switch {
	case run.Lost() && hasGreenWinner(run.Race):
		return LostRace
	case outcome == model.Green && agent == leadOf(run, standing):
		if success {
			return Solved
		}
		return ""
	case last && outcome == model.Stopped, !last && wasReplaced(run, agent):
		return Failed
	case success && slices.ContainsFunc(standing, by):
		return Helped
	default:
		return ""
	}
}

// standingRounds returns the rounds that changed something which is still there.
func standingRounds(run history.Run) []history.Round {
	var rounds []history.Round
	for _, standing := range run.Line {
		round := run.Rounds[standing.Round]
		if standing.Round > 0 && len(round.Changes)+len(round.Unsaved) > 0 {
			rounds = append(rounds, round)
		}
	}
	return rounds
}

// leadOf names the agent that answers for some rounds: the last one, but a specialist only if it worked alone.
func leadOf(run history.Run, rounds []history.Round) string {
	specialist := ""
	for _, round := range slices.Backward(rounds) {
		if !isSpecialist(run, round.Turn.Agent) {
			return round.Turn.Agent
		}
		specialist = cmp.Or(specialist, round.Turn.Agent)
	}
	return specialist
}

func isSpecialist(run history.Run, agent string) bool {
	name, _, _ := strings.Cut(agent, ":")
	return len(run.Config.Named[name].For) > 0
}

// wasReplaced reports whether an agent that is no longer the lead had got stuck. One that became unavailable had not.
func wasReplaced(run history.Run, agent string) bool {
	lastRound := 0
	for _, round := range turnsOf(run) {
		if round.Turn.Agent == agent {
			lastRound = round.N
		}
	}
	unavailable := slices.ContainsFunc(run.SkippedTurns, func(s history.SkippedTurn) bool { return s.Agent == agent && s.Round > lastRound })
	return lastRound > 0 && !unavailable && !isSpecialist(run, agent)
}

func hasGreenWinner(race *history.Race) bool {
	return slices.ContainsFunc(race.Attempts, func(a history.Attempt) bool { return a.Run == race.Winner && a.Outcome == model.Green })
}

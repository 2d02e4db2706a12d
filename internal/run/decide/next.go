// Package decide decides what happens after a round. It is pure: all that it knows is the run's record.
package decide

import (
	"fmt"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A row returns the ending that it calls for, or nil.
type row func(history.Run) *model.Ending

// Next returns why the run ends after its last round, or nil if it goes on. The first row that applies decides.
func Next(run history.Run) *model.Ending {
	rows := []row{finished, disputed, environment, gaveUp, OverBudget, regression, noChange, sameFailure, noProgress, maxRounds}
	switch {
	case run.Turns() == 0:
		rows = []row{finished, environment, OverBudget}
	case len(run.Last().Violations) > 0:
		rows = []row{tamperedTool, gaveUp, violations, OverBudget, maxRounds}
	}
	for _, applies := range rows {
		ending := applies(run)
		if ending == nil {
			continue
		}
		if turn := run.Last().Turn; ending.Reason.Outcome() == model.Stopped && (turn.End == model.TurnCrashed || turn.End == model.TurnTimedOut) {
			ending.Message += " The last turn did not finish: " + words.Line(turn.Why, 300)
		}
		return confirmed(run, ending)
	}
	return confirmed(run, nil)
}

// HandsOver reports whether the next agent of a ladder should try after this ending.
func HandsOver(ending model.Ending) bool {
	stuck := ending.Reason.Outcome() == model.Stopped && ending.Reason != model.Violations && ending.Reason != model.Budget
	return stuck || ending.Reason == model.AgentUnavailable
}

// CouldBeGreen reports whether passing checks would end the run after this round, so that the proof is worth running.
func CouldBeGreen(run history.Run, round history.Round) bool {
	if round.Turn.Left != "" || run.Unheard {
		return false
	}
	return !run.HasTask() || round.Turn.End == model.TurnFinished && !untouched(run, round)
}

// untouched reports whether a round leaves the tree as it was when the task was given.
func untouched(run history.Run, round history.Round) bool {
	// The tree that a green lands in may have the same change already.
	if run.Landing.Unmerged() != nil && len(run.Landing.Conflicts) == 0 && round.N <= run.Resumes[len(run.Resumes)-1].Round {
		return false
	}
	if sent := run.SentBack; sent != nil {
		return round.N <= sent.Round || round.Content == sent.Content
	}
	return round.Content == run.Rounds[0].Content
}

func end(reason model.Reason, format string, args ...any) *model.Ending {
	return &model.Ending{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Asks returns the findings that the agent is to hear before a person does. It hears each kind once, and only if a round is left for that.
func Asks(run history.Run) []model.Finding {
	last := run.Last()
	answered := slices.ContainsFunc(run.Resumes, func(r history.Resume) bool { return r.Round == last.N })
	if last.N == 0 || last.N != run.Kept().N || answered || run.Turns() >= run.Limit() || OverBudget(run) != nil {
		return nil
	}
	return slices.DeleteFunc(run.OpenReviews(), func(finding model.Finding) bool {
		return !finding.Code.AgentFirst() || isTesters(run, finding) || slices.ContainsFunc(run.Rounds[:last.N], func(earlier history.Round) bool {
			return slices.ContainsFunc(earlier.Reviews, func(f model.Finding) bool { return f.Code == finding.Code })
		})
	})
}

// isTesters reports whether a finding asks for a test, and a tester is there to write one.
func isTesters(run history.Run, finding model.Finding) bool {
	return run.Config.Roles.Tester != "" && (finding.Code == model.Untested || finding.Code == model.NotShown)
}

// LacksOnlyTests reports whether a run would be green but for tests that its tester could write.
func LacksOnlyTests(run history.Run, ending model.Ending) bool {
	open := run.OpenReviews()
	return ending.Reason == model.NeedsReview && len(open) > 0 && !slices.ContainsFunc(open, func(f model.Finding) bool { return !isTesters(run, f) })
}

// goesOn reports whether a round left passing checks and unfinished work, by the agent's word or by the proof's.
func goesOn(run history.Run, n int) bool {
	round := run.Rounds[n]
	asked := slices.ContainsFunc(round.Reviews, func(f model.Finding) bool { return f.Code.AgentFirst() })
	return len(round.Changes) > 0 && run.Passes(round.Checks) && (round.Turn.Left != "" || asked)
}

func finished(run history.Run) *model.Ending {
	round := run.Verdict()
	if !round.Gated || !run.Passes(round.Checks) || !CouldBeGreen(run, round) {
		return nil
	}
	if len(Asks(run)) > 0 {
		return nil
	}
	if reviews := run.OpenReviews(); len(reviews) > 0 {
		return end(model.NeedsReview, "The checks pass, but a person has to look: %s.", reviews[0].Why)
	}
	for _, kept := range run.KeptRounds() {
		if large(run, kept) {
			return end(model.LargeChange, "The checks pass, but round %d changed %d lines of source, and brakes.max_lines is %d.",
				kept.N, kept.SourceLines, run.Config.Brakes.MaxLines)
		}
	}
	if run.Turns() > 0 && approvedUpTo(run) == run.Turns() {
		return end(model.Approved, "The checks pass, and a person has approved the result.")
	}
	if theirs := run.Landing.Theirs; len(round.Checks.Failing()) > 0 && len(theirs) > 0 && run.Goal.Batch == "" {
		return end(model.NoNewFailures, "The run's work passes the checks. What still fails came with your own edits, and fails without that work too: %s.", words.Line(words.List(theirs, 5), 300))
	}
	if tolerated := round.Checks.Failing().FailureCount(); tolerated > 0 && len(run.Goal.Own) > 0 {
		return end(model.NoNewFailures, "Nothing fails in %s, and nothing new elsewhere. Left to others: %s.", words.List(run.Goal.Own, 3), words.Count(tolerated, "failure"))
	} else if tolerated > 0 {
		return end(model.NoNewFailures, "Nothing new fails. Tolerated from before the run: %s.", words.Count(tolerated, "failure"))
	}
	if run.Turns() == 0 && len(round.Fixes) == 0 {
		return end(model.AllGreen, "Every check already passes.")
	}
	if run.Turns() == 0 {
		return end(model.AllGreen, "Every check passes after the fixers ran; no agent was needed.")
	}
	if n := len(run.Resumes); run.Line[len(run.Line)-1].Recheck != nil && n > 0 && run.Resumes[n-1].Round == run.Turns() {
		return end(model.AllGreen, "Every check passes after %s and your own changes.", words.Count(run.Turns(), "round"))
	}
	return end(model.AllGreen, "Every check passes after %s.", words.Count(run.Turns(), "round"))
}

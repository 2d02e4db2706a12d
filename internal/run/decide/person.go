package decide

import (
	"cmp"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

// OnResume returns why a run that a person has taken up ends without another turn, or nil if it goes on.
func OnResume(run history.Run) *model.Ending {
	switch {
	case run.Planning.Waiting != nil:
		return awaitsApproval(run)
	case run.TurnEnded != nil:
		return nil
	case run.TurnStarted != nil:
		return OverBudget(run)
	default:
		return confirmed(run, cmp.Or(finished(run), certainEnvironment(run), OverBudget(run)))
	}
}

func awaitsApproval(run history.Run) *model.Ending {
	switch waiting := run.Planning.Waiting; {
	case waiting.Tests != nil:
		return end(model.AwaitsPlan, "The tester's tests wait for your approval. They are then frozen, and the builder starts.")
	case waiting.File == run.Goal.PlanFile:
		return end(model.AwaitsPlan, "The plan is in %s, as a task file. Nothing has been built.", waiting.File)
	default:
		return end(model.AwaitsPlan, "The plan waits for your approval. Nothing has been built.")
	}
}

// Unturned returns why a run ends once its tree has been judged again with no turn between, or nil if it goes on.
func Unturned(run history.Run) *model.Ending { return cmp.Or(OnResume(run), maxRounds(run)) }

// confirmed pauses a run that would go on or end green, if a person is to approve each round.
func confirmed(run history.Run, ending *model.Ending) *model.Ending {
	round := run.Rounds[run.Kept().N]
	green := ending != nil && ending.Reason.Outcome() == model.Green
	// Whoever resumes with a note or after a stop has seen the round. A green needs more than that.
	seen := round.N <= approvedUpTo(run) || !green && (round.N <= run.TurnsBefore || len(round.Changes) == 0)
	if !run.Goal.Confirm || seen || ending != nil && !green {
		return ending
	}
	return end(model.NeedsReview, "Round %d waits for your approval (--confirm): %s.", round.N, Result(run, round.N))
}

// RejectedFrom returns the first round that a rejection takes back: the earliest one that the pause is about.
func RejectedFrom(run history.Run) int {
	first := run.Kept().N
	for _, round := range run.KeptRounds() {
		questioned := slices.ContainsFunc(run.OpenReviews(), func(f model.Finding) bool { return slices.Contains(model.Paths(round.Changes), f.Path) })
		if round.N > approvedUpTo(run) && run.Kept().Gated && (questioned || large(run, round)) {
			first = min(first, round.N)
		}
	}
	return first
}

func large(run history.Run, round history.Round) bool {
	limit := run.Config.Brakes.MaxLines
	return limit > 0 && round.SourceLines > limit && round.N > approvedUpTo(run)
}

func disputed(run history.Run) *model.Ending {
	for _, finding := range run.OpenReviews() {
		if finding.Rule == model.RuleDispute {
			return end(model.NeedsReview, "A test still fails, and a person has to decide: %s. If the test is wrong, edit or delete it and resume; any other answer leaves it standing.", finding.Why)
		}
	}
	return nil
}

// approvedUpTo returns the last round that a person has approved, or 0.
func approvedUpTo(run history.Run) int {
	for _, resume := range slices.Backward(run.Resumes) {
		if resume.Answer == history.Approve {
			return resume.Round
		}
	}
	return 0
}

package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

func environment(run history.Run) *model.Ending {
	if run.Turns() == 0 {
		return certainEnvironment(run)
	}
	return outside(run, func(check model.CheckResult) bool { return outlasted(run, check) })
}

func certainEnvironment(run history.Run) *model.Ending {
	return outside(run, func(check model.CheckResult) bool { return check.Outside.Certain })
}

func outside(run history.Run, established func(model.CheckResult) bool) *model.Ending {
	for _, check := range run.Standing().Failing() {
		if check.Outside == nil || !established(check) {
			continue
		}
		inCopy := ""
		if run.Worktree != "" {
			inCopy = " It ran in a copy of your tree. If it works in yours, name what the copy lacks in worktree.copy, or run with --in-place."
		}
		return end(model.Environment, "The check %s fails for a cause outside the code: %s.%s Mend that, or leave the check out with: tillgreen run --skip %s",
			check.Name, check.Outside.Why, inCopy, shell.Quote(check.Name))
	}
	return nil
}

// outlasted reports whether an agent has had a fair go at a cause outside the code, and got no further.
func outlasted(run history.Run, check model.CheckResult) bool {
	sameIn := func(checks model.Checks) bool {
		earlier := checks.Named(check.Name).Outside
		return earlier != nil && earlier.Why == check.Outside.Why
	}
	before := run.Line[len(run.Line)-2].Checks
	end := run.Last().Turn.End
	tolerated := run.Goal.Tolerant && sameIn(run.Baseline())
	return sameIn(before) && !tolerated && (end == model.TurnFinished || end == model.TurnGaveUp) && !better(run, run.Standing(), before)
}

func gaveUp(run history.Run) *model.Ending {
	if turn := run.Last().Turn; turn.End == model.TurnGaveUp {
		return end(model.GaveUp, "The agent gave up: %s", turn.Why)
	}
	return nil
}

func tamperedTool(run history.Run) *model.Ending {
	for _, violation := range run.Last().Violations {
		if violation.Rule == model.RuleTools && run.Lands() {
			return end(model.Violations, "No check can be trusted now: the agent has edited the installed file %s in its copy. Yours is as it was, and `tillgreen resume` goes on with that.", violation.Path)
		} else if violation.Rule == model.RuleTools {
			return end(model.Violations, "No check can be trusted now: %s.", violation.Why)
		}
	}
	return nil
}

func violations(run history.Run) *model.Ending {
	refused := len(slices.DeleteFunc(slices.Clone(run.Rounds[run.TurnsBefore+1:]), func(r history.Round) bool { return len(r.Violations) == 0 }))
	if limit := run.Config.Brakes.Violations; limit == 0 || refused < limit {
		return nil
	}
	return end(model.Violations, "The guard rolled back %s, the last because %s.", words.Count(refused, "round"), run.Last().Violations[0].Why)
}

// OverBudget returns the ending for a run that has used up its money, tokens or time.
func OverBudget(run history.Run) *model.Ending {
	return Exhausted(run.Config.Brakes, run.Usage(), run.Elapsed())
}

// Exhausted is OverBudget for any spending.
func Exhausted(brakes config.Brakes, spent model.Usage, elapsed time.Duration) *model.Ending {
	switch {
	case brakes.CostUSD > 0 && spent.Cost() >= brakes.CostUSD:
		return end(model.Budget, "The run has cost $%.2f, and brakes.cost_usd is %g.", spent.Cost(), brakes.CostUSD)
	case brakes.CostUSD > 0 && spent.CostUSD == nil && spent.Tokens() > 0:
		return end(model.Budget, "The cost of a turn is not known, so brakes.cost_usd can no longer be kept.")
	case brakes.Tokens > 0 && spent.Tokens() >= brakes.Tokens:
		return end(model.Budget, "The run has used %d tokens, and brakes.tokens is %d.", spent.Tokens(), brakes.Tokens)
	case brakes.Time > 0 && elapsed >= time.Duration(brakes.Time):
		return end(model.Budget, "The run has taken %s, and brakes.time is %s.", elapsed.Round(time.Second), brakes.Time)
	}
	return nil
}

func regression(run history.Run) *model.Ending {
	broken := Regressions(run)
	if len(broken) == 0 {
		return nil
	}
	return end(model.Regression, "Round %d broke %s with its change to %s, and was rolled back.",
		run.Turns(), words.List(broken, 3), words.List(model.Paths(run.Last().Changes), 3))
}

func noChange(run history.Run) *model.Ending {
	round := run.Last()
	// An agent that installs a dependency changes no file, and yet may get the checks further.
	idle := len(round.Changes) == 0 && !better(run, run.Standing(), run.Line[len(run.Line)-2].Checks)
	undone := run.HasTask() && untouched(run, round) && run.Passes(round.Checks)
	switch {
	case round.Turn.End != model.TurnFinished || !idle && !undone:
		return nil
	case len(round.Turn.Refused) > 0:
		return end(model.NoChange, "The agent changed nothing; it was refused permission for: %s.", words.List(round.Turn.Refused, 3))
	default:
		return end(model.NoChange, "The agent ended its turn and changed nothing, so another round would start from the same place.")
	}
}

func sameFailure(run history.Run) *model.Ending {
	limit := run.Config.Brakes.SameFailure
	last := run.Last()
	if limit == 0 {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(run.Line), func(s history.Standing) bool { return s.Round <= run.TurnsBefore || s.Recheck != nil })
	for _, earlier := range own[:len(own)-1] {
		if len(last.Changes) > 0 && run.Rounds[earlier.Round].Content == last.Content && !run.Passes(last.Checks) {
			return end(model.SameFailure, "Round %d brought back the tree of round %d, so the agent is going in circles.", last.N, earlier.Round)
		}
	}
	failures := signature(run, run.Standing())
	differs := func(s history.Standing) bool { return signature(run, s.Checks) != failures }
	if failures == "" || len(own) < limit || slices.ContainsFunc(own[len(own)-limit:], differs) {
		return nil
	}
	return end(model.SameFailure, "%s in a row ended with the same failures, so the agent is not reaching the cause.", words.Count(limit, "round"))
}

func signature(run history.Run, checks model.Checks) string {
	var prints []string
	for _, check := range run.Open(checks) {
		for _, failure := range check.Failures {
			prints = append(prints, fmt.Sprint(check.Name, " ", check.Stage, " ", check.Unlisted, " ", failure.Fingerprint))
		}
	}
	slices.Sort(prints)
	return strings.Join(prints, "\n")
}

func noProgress(run history.Run) *model.Ending {
	best, stalled := Progress(run)
	if limit := run.Config.Brakes.NoProgress; limit == 0 || len(stalled) < limit {
		return nil
	}
	return end(model.NoProgress, "%s in a row did no better than %s, so the agent is not closing in.", words.Count(len(stalled), "round"), words.Round(best))
}

func maxRounds(run history.Run) *model.Ending {
	if run.Turns() < run.Limit() {
		return nil
	}
	if left := run.Last().Turn.Left; left != "" && run.Last().BackTo == nil {
		return end(model.MaxRounds, "The limit of %s is reached, and the agent says that work is left: %s", words.Count(run.Limit()-run.TurnsBefore, "round"), words.Line(left, 300))
	}
	worse := len(run.Line) > 1 && better(run, run.Line[len(run.Line)-2].Checks, run.Standing())
	if _, stalled := Progress(run); len(stalled) == 0 && !worse && run.Last().BackTo == nil && !standsStill(run) && run.Last().Turn.End == model.TurnFinished {
		return end(model.MaxRounds, "The limit of %s is reached; the last one made progress, so more may help.", words.Count(run.Limit()-run.TurnsBefore, "round"))
	}
	return end(model.MaxRounds, "The limit of %s is reached, and the last one brought no progress.", words.Count(run.Limit()-run.TurnsBefore, "round"))
}

// standsStill reports whether the last round left the same failures. A task's first go counts as progress even so.
func standsStill(run history.Run) bool {
	return len(run.Line) > 1 && signature(run, run.Standing()) == signature(run, run.Line[len(run.Line)-2].Checks)
}

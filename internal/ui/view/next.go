package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// Command returns the command line that does something to this run.
func (r Report) Command(verb string, flags ...string) string {
	words := []string{"tillgreen", verb}
	if r.Older {
		words = append(words, r.ID)
	}
	return strings.Join(append(words, flags...), " ")
}

// nextSteps lists what a person can do now.
func (r Report) nextSteps() []string {
	var steps []string
	step := func(what, command string) { steps = append(steps, fmt.Sprintf("%-24s %s", what+":", command)) }
	if len(r.Undone) > 0 {
		step("bring the changes back", r.Command("undo", "--redo"))
		return steps
	}
	outcome := r.End.Reason.Outcome()
	changed := len(r.End.Changes) > 0
	if changed {
		step("read the changes", r.Command("diff"))
	}
	if open := r.Open(r.Standing()); len(open) > 0 && !open[0].Hidden && slices.Contains(r.Config.CheckNames(), open[0].Name) && outcome == model.Stopped {
		step("see what fails", "tillgreen check --check "+shell.Quote(r.Config.Checks[slices.Index(r.Config.CheckNames(), open[0].Name)].Command()))
	}
	if r.IsBatch() && outcome != model.Green && outcome != model.Running {
		step("go on", "tillgreen "+r.Goal.Task)
	} else if r.Goal.Batch != "" && !r.IsBatch() && outcome == model.Green && r.Delivered.Commit == "" {
		step("land it", "give the same `tillgreen batch` command again")
	}
	if waiting := r.Planning.Waiting; waiting != nil && waiting.File != "" && waiting.File == r.Goal.PlanFile {
		step("work through it", "tillgreen batch "+shell.Quote(waiting.File))
	}
	for _, way := range r.waysOn() {
		step(way[0], r.Command("resume", way[1:]...))
	}
	if outcome == model.Stopped && r.Goal.Task != "" && !r.Goal.Tolerant && !r.IsBatch() && len(r.Inherited().Failing()) > 0 {
		step("tolerate old failures", "run the task again, with --no-new-failures")
	}
	switch {
	case !changed || outcome == model.Running:
	case r.End.Reason == model.NotLanded && r.End.Abandoned != "":
		step("bring it in unproved", r.Command("apply", "--markers"))
	case r.Worktree != "" && !r.IsApplied():
		step("bring it into your tree", r.Command("apply"))
	default:
		step("take it all back", r.Command("undo"))
	}
	return steps
}

// waysOn pairs each way to go on with the flags of `resume` for it.
func (r Report) waysOn() [][]string {
	hint := []string{"go on with a hint", `--note "what you know of the cause"`}
	if r.IsBatch() {
		return nil
	}
	if r.End.Reason == model.NeedsReview && slices.ContainsFunc(r.OpenReviews(), func(f model.Finding) bool { return f.Rule == model.RuleDispute }) {
		return [][]string{{"if the test is right", `--note "why"`}, {"once you have mended it"}}
	}
	if r.Unanswered() {
		return [][]string{{"ask again"}, {"accept them", "--approve"}}
	}
	switch r.End.Reason {
	case model.AllGreen, model.NoNewFailures, model.Approved, model.UnderWay:
		return nil
	case model.LargeChange, model.NeedsReview:
		return [][]string{{"accept them", "--approve"}, {"have them done again", `--reject --note "why"`}}
	case model.AwaitsPlan:
		return r.waysToAnswer()
	case model.MaxRounds:
		return [][]string{{"give it more rounds", fmt.Sprint("--more ", r.Config.Brakes.Rounds)}, hint}
	case model.Regression:
		return [][]string{{"let it work through", "--set brakes.regression=off"}, hint}
	case model.Budget:
		return [][]string{{"raise the budget", "--set brakes.KEY=VALUE"}}
	case model.Violations:
		if last := r.Last().Violations; len(last) > 0 && last[0].Rule == model.RuleTests {
			return [][]string{{"if a test is wrong", "--tests edit"}, hint}
		}
		return [][]string{hint}
	case model.GaveUp, model.NoChange, model.SameFailure, model.NoProgress:
		return [][]string{hint, {"try another agent", "--agent NAME"}}
	case model.NotLanded:
		return [][]string{{"try to land it again"}}
	case model.Signal:
		return [][]string{{"go on"}}
	default:
		return [][]string{{"go on, once mended"}}
	}
}

package batch

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/tasks"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// replan splits what is left on the merged tree, but for what waits for a person.
func (b *Batch) replan(ctx context.Context, landing *app.Landing, now state) ([]Task, error) {
	jobs := byFailures(landing.Standing())
	if b.order.By == ByCoverage {
		profile, err := landing.Coverage(ctx)
		if err != nil {
			return nil, err
		}
		jobs = byCoverage(profile, b.Home.Config.Coverage.Goal)
	}
	for _, earlier := range now.Planned {
		if now.Results[earlier.ID].State == State(model.Paused) {
			jobs = slices.DeleteFunc(jobs, func(j app.Assignment) bool {
				return j.Cover == earlier.Cover && slices.ContainsFunc(j.Own, func(s model.Scope) bool { return slices.Contains(earlier.Own, s) })
			})
		}
	}
	return numbered(jobs, now.Passes+1), nil
}

func numbered(jobs []app.Assignment, pass int) []Task {
	plan := make([]Task, len(jobs))
	for i, job := range jobs {
		plan[i] = Task{Assignment: job, ID: fmt.Sprintf("%d.%d", pass, i+1)}
	}
	return plan
}

// Plan returns the tasks that a new batch would start with. It runs the checks in the person's tree if it must, and calls no agent.
func (b *Batch) Plan(ctx context.Context, observer events.Sink) (Plan, error) {
	plan := b.listed
	switch b.order.By {
	case ByFailures:
		checks, err := b.Home.Check(ctx, observer)
		if err != nil {
			return Plan{}, err
		}
		plan = numbered(byFailures(slices.DeleteFunc(checks, func(c model.CheckResult) bool { return c.Shortfall > 0 })), 1)
	case ByCoverage:
		profile, err := b.Home.Coverage(ctx, observer)
		if err != nil {
			return Plan{}, err
		}
		plan = numbered(byCoverage(profile, b.Home.Config.Coverage.Goal), 1)
	}
	var last state
	if b.order.File != "" && !b.order.Fresh {
		var err error
		if last, _, err = fold(ledgerPath(b.Home, b.title())); err != nil {
			return Plan{}, err
		}
	}
	return planOf(plan, b.passed, last), nil
}

// Plan is what --dry-run prints.
type Plan struct {
	Schema     int                `json:"schema"`
	DryRun     bool               `json:"dry_run"`
	Tasks      []PlannedTask      `json:"tasks"`
	PassedOver []tasks.PassedOver `json:"passed_over,omitempty"`
}

// PlannedTask has a State if an earlier go at the batch has done it.
type PlannedTask struct {
	Task

	State State `json:"state,omitempty"`
}

func planOf(planned []Task, passed []tasks.PassedOver, last state) Plan {
	plan := Plan{Schema: view.Schema, DryRun: true, Tasks: make([]PlannedTask, len(planned)), PassedOver: passed}
	for i, task := range planned {
		task.Repo = withoutLogin(task.Repo)
		plan.Tasks[i].Task = task
		if last.Results[task.ID].final() {
			plan.Tasks[i].State = last.Results[task.ID].State
		}
	}
	return plan
}

// Print writes the plan for a person.
func (p Plan) Print(out io.Writer) {
	printf(out, "\nPlan: %s\n", words.Count(len(p.Tasks), "task"))
	numbers := map[string]int{}
	for i, task := range p.Tasks {
		numbers[task.ID] = i + 1
	}
	for i, task := range p.Tasks {
		printf(out, "%3d  %s\n", i+1, task.Title)
		printParts(out, task.Parts)
		var after []int
		for _, id := range task.After {
			after = append(after, numbers[id])
		}
		for _, fact := range [][2]string{{"in", task.Repo}, {"after", strings.Trim(fmt.Sprint(after), "[]")}, {"checks", strings.Join(task.Checks, "; ")}, {"already", task.State.words()}} {
			if fact[1] != "" {
				printf(out, "       %s: %s\n", fact[0], words.Line(fact[1], 300))
			}
		}
	}
	printPassedOver(out, p.PassedOver)
}

func printParts(out io.Writer, parts []string) {
	if len(parts) > 0 {
		printf(out, "       lands as one, since its tests fail at first:\n%s\n", words.Indent("         ", strings.Join(parts, "\n")))
	}
}

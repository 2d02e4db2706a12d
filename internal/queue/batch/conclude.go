package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// conclude judges the merged trees, and records the ending. cause is what cut the batch short, if anything did.
func (b *Batch) conclude(ctx context.Context, cause error) Report {
	now := b.ledger.read()
	report := Report{Schema: view.Schema, Batch: now.ID, Tasks: []TaskReport{}, Projects: []ProjectReport{}, Usage: now.usage(), Record: b.ledger.path}
	for _, r := range b.Board.rows {
		report.Tasks = append(report.Tasks, b.taskReport(r, now.Tries[r.ID]))
	}
	report.PassedOver = b.passed
	var unticked []string
	if b.order.Tick && cause == nil {
		unticked, cause = b.tick(ctx)
	}
	var merged *model.Ending
	if len(b.projects) == 0 {
		merged = &model.Ending{Reason: model.AllGreen, Message: "No task is open, so no check was run."}
	}
	for _, p := range b.distinct() {
		// A project whose tasks had all landed before is checked too, since the exit code speaks for it.
		if cause == nil && !slices.ContainsFunc(report.Tasks, func(t TaskReport) bool { return !t.final() }) {
			_, cause = b.open(ctx, p)
		}
		if p.landing != nil && cause == nil && (merged == nil || merged.Reason.Outcome() == model.Green) {
			verdict, err := b.judge(ctx, p)
			merged = cmp.Or(verdict, merged)
			cause = err
		}
	}
	report.Ending = ending(report.Tasks, merged, cause)
	if len(b.passed) > 0 {
		report.Message += fmt.Sprintf(" Passed over in the task file: %d.", len(b.passed))
	}
	for _, p := range b.distinct() {
		if p.landing != nil {
			if err := p.landing.Close(ctx, report.Ending); err != nil {
				report.Ending = model.EndingOf(err)
			}
		}
		if p.setup != nil && p.place(now.ID).run().End != nil {
			project := b.projectReport(p, p.place(now.ID).run())
			project.Notes = append(project.Notes, unticked...)
			report.Projects = append(report.Projects, project)
		}
	}
	if err := b.ledger.append(entry{End: &report.Ending}); err != nil {
		report.Ending = model.EndingOf(err)
	}
	report.Outcome = report.Reason.Outcome()
	return report
}

// judge returns why a project's merged tree is not simply green, or nil.
func (b *Batch) judge(ctx context.Context, p *project) (*model.Ending, error) {
	tree := "the merged tree"
	failing := p.landing.Standing().Failing()
	if p.repo != "" {
		tree += " of " + p.repo
	}
	if goal := p.setup.Config.Coverage.Goal; goal > 0 && (len(failing) == 0 || b.order.Tolerant) {
		profile, err := p.landing.Coverage(ctx)
		if err != nil {
			return nil, err
		}
		if !reaches(profile, goal) {
			return &model.Ending{Reason: model.NoProgress, Message: fmt.Sprintf("The tests cover %g%% of %s, and the goal is %g%%.", profile.Percent(), tree, goal)}, nil
		}
	}
	count := words.Count(failing.FailureCount(), "failure")
	switch {
	case len(failing) == 0:
		return nil, nil
	case b.order.Tolerant:
		return &model.Ending{Reason: model.NoNewFailures, Message: fmt.Sprintf("Nothing new fails. Tolerated from before the batch: %s of %s.", count, tree)}, nil
	case b.order.By == ByFailures:
		return &model.Ending{Reason: model.NoProgress, Message: fmt.Sprintf("There is no more progress on %s, which has %s.", tree, count)}, nil
	default:
		return &model.Ending{Reason: model.NoProgress, Message: fmt.Sprintf("No task has fixed %s of %s; add one, or tolerate old failures with --no-new-failures.", count, tree)}, nil
	}
}

// ending speaks for the task that most needs a person or, if none does, for the merged trees.
func ending(tasks []TaskReport, merged *model.Ending, cause error) model.Ending {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t TaskReport) bool { return t.State == Replanned })
	open := slices.DeleteFunc(slices.Clone(tasks), func(t TaskReport) bool { return t.final() })
	tally := fmt.Sprintf("%d of %s done.", len(tasks)-len(open), words.Count(len(tasks), "task"))
	var end model.Ending
	switch {
	case cause != nil:
		end = model.EndingOf(cause)
	case len(open) > 0:
		urgency := func(t TaskReport) int {
			return 2*slices.Index([]model.Outcome{model.Error, model.Blocked, model.Paused, model.Stopped}, t.Reason.Outcome()) + map[State]int{NotStarted: 1}[t.State]
		}
		worst := slices.MinFunc(open, func(a, b TaskReport) int { return cmp.Compare(urgency(a), urgency(b)) })
		end = model.Ending{Reason: worst.Reason, Message: worst.Title + ": " + worst.Message}
	case merged != nil:
		end = *merged
	default:
		end = model.Ending{Reason: model.AllGreen, Message: "Every check passes on the merged tree."}
	}
	end.Message = tally + " " + end.Message
	return end
}

func (b *Batch) taskReport(r *row, tries []try) TaskReport {
	report := TaskReport{ID: r.ID, Title: r.Title, Repo: withoutLogin(r.Repo), Result: *r.result, Runs: []string{}}
	for _, t := range tries {
		if run := t.best(); run.ID != "" {
			report.Runs = append(report.Runs, run.ID)
			report.Rounds += run.Turns()
			report.Questions = run.Questions()
			report.command = b.command("tillgreen", t.Project)
		}
	}
	return report
}

func (b *Batch) projectReport(p *project, run history.Run) ProjectReport {
	checks := run.Standing()
	if p.landing != nil {
		checks = p.landing.Standing()
	}
	dir := p.setup.Workspace.Dir
	return ProjectReport{
		Repo: p.repo, Dir: dir, Branch: run.Delivered.Branch, Commit: run.Delivered.Commit, PullRequest: run.Delivered.PullRequest,
		Changed: model.Paths(run.End.Changes),
		Checks:  view.Public(p.setup.Config, checks), Notes: append([]string{}, run.Delivered.Notes...),
		tillgreen: b.command("tillgreen", dir), git: b.command("git", dir),
	}
}

// command starts a command line for a project, as it is to be typed where the batch was started.
func (b *Batch) command(program, dir string) string {
	if here, _ := app.ProjectDir("."); dir == here {
		return program
	}
	return program + " -C " + shell.Quote(dir)
}

package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/budget"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/ui/view"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

// Assignment is what one task of a batch adds to the batch's job.
type Assignment struct {
	Title string `json:"title"`
	Text  string `json:"task,omitempty"`
	// Background is what the task's file and spec say about it, and Spec has the files that it may not change.
	Background string   `json:"background,omitempty"`
	Spec       []string `json:"spec,omitempty"`
	// Parts are the titles of the steps, if the task is several that must land together.
	Parts []string `json:"parts,omitempty"`
	// Checks are commands that must pass, on top of the project's.
	Checks []string      `json:"checks,omitempty"`
	Own    []model.Scope `json:"own,omitempty"`
	// Cover is a file that must reach the coverage goal. Otherwise that is the merged tree's to reach, and no run's.
	Cover string `json:"cover,omitempty"`
}

// BatchProject is a project that the tasks of a batch land in.
type BatchProject struct {
	*Setup

	// awaited are the checks that its tasks bring.
	awaited []string
}

// ResolveBatch is Resolve for a project of a batch. The task file, if there is one, is protected.
func ResolveBatch(ctx context.Context, o Options, taskFile string) (*BatchProject, error) {
	o.forBatch = true
	o.Worktree = true
	o.Tolerant = false
	s, err := Resolve(ctx, o)
	if err != nil {
		return nil, err
	}
	if taskFile != "" {
		s = s.With(s.guarding("", taskFile))
	}
	return &BatchProject{Setup: s}, nil
}

// Admits refuses a project that these tasks cannot be done in, before any model is paid. It notes the checks that they bring.
func (p *BatchProject) Admits(ctx context.Context, tasks ...Assignment) error {
	if len(p.Config.Visible()) == 0 && slices.ContainsFunc(tasks, func(t Assignment) bool { return len(t.Checks) == 0 }) {
		return model.Because(model.BadConfig, errors.New("found no checks in this folder; name one with --check, or give each task its own `checks`"))
	}
	for _, task := range tasks {
		p.awaited = append(p.awaited, task.Checks...)
	}
	if _, err := p.Agents(); err != nil {
		return err
	}
	return checkDeliveryLocally(ctx, p.Setup)
}

// Clone makes dir a clone of a repository, in one step.
func (p *BatchProject) Clone(ctx context.Context, url, dir string) error {
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	env := git.Undirected(p.Keys().Withhold(p.env))
	if _, err := p.Workspace.Outside(ctx, "git clone", []string{"git", "clone", "--quiet", "--", url, partial}, env, ""); err != nil {
		return model.Because(model.Environment, err)
	}
	return os.Rename(partial, dir)
}

// withChecks returns the project's checks and these commands, each once. A command's name does not depend on the others.
func (p *BatchProject) withChecks(commands []string) []config.Check {
	checks := slices.Clone(p.Config.Checks)
	for _, command := range commands {
		if !slices.ContainsFunc(checks, func(c config.Check) bool { return c.Run == command }) {
			name := fmt.Sprintf("task-%.3x", sha256.Sum256([]byte(command)))
			checks = append(checks, config.Check{Name: name, Run: command, Origin: "a task"})
		}
	}
	return checks
}

// jobFor returns the job of a task that starts from what has landed.
func (p *BatchProject) jobFor(task Assignment, now *landed) Job {
	job := p.guarding("", task.Spec...)
	// It is the batch that delivers.
	job.Delivery = model.Delivery{}
	job.Goal = model.Goal{Task: task.Text, Background: task.Background, Own: slices.Clone(task.Own), Batch: now.batch}
	settings := &job.Config
	settings.Brakes.MaxLines *= max(len(task.Parts), 1)
	settings.Checks = p.withChecks(slices.Concat(now.commands, task.Checks))
	for _, c := range settings.Checks {
		if slices.Contains(task.Checks, c.Run) {
			job.Goal.Own = append(job.Goal.Own, model.Scope{Check: c.Name})
		}
	}
	job.Goal.Tolerant = task.Text != "" || len(job.Goal.Own) > 0
	settings.Coverage.Paths = []string{policy.Literal(task.Cover)}
	if task.Cover == "" {
		settings.Coverage = config.Coverage{}
	}
	settings.Roles.TestsFirst = settings.Roles.TestsFirst && task.Text != "" && task.Cover == ""
	all := slices.Concat(settings.Commands(), p.awaited)
	settings.Checks = slices.DeleteFunc(settings.Checks, func(c config.Check) bool { return othersHidden(job.Goal, now.checks.Named(c.Name)) })

	// No replay of this run would show what it did to a check that it does not have.
	dir := p.Workspace.Dir
	project := toolchain.Open(dir, p.env)
	own := project.Classifier(settings.Commands()).Called()
	others := slices.DeleteFunc(project.Classifier(all).Called(), func(file string) bool {
		_, err := os.Lstat(filepath.Join(dir, file))
		return err != nil || slices.Contains(own, file)
	})
	return job.guarding(dir, others...)
}

// othersHidden reports whether a hidden check fails already and is not the goal's. Nothing shows whose failures it has.
func othersHidden(goal model.Goal, was model.CheckResult) bool {
	return goal.Tolerant && was.Hidden && was.Status == model.Fail && !slices.Contains(goal.Own, model.Scope{Check: was.Name})
}

// Attempts returns a task's runs with these ids, which start from what has landed so far.
func (l *Landing) Attempts(task Assignment, pool *budget.Pool, ids ...string) []*Attempt {
	now := l.now.Load()
	return Group{Pool: pool, from: now.base()}.Attempts(l.home.With(l.home.jobFor(task, now)), ids...)
}

// SendBack puts a green run whose result could not land on what has landed since, where its agent resolves what does not fit.
func (l *Landing) SendBack(ctx context.Context, task Assignment, a *Attempt, send events.Sink) (view.Report, error) {
	now := l.now.Load()
	run, err := a.Stored()
	if err != nil {
		return view.Report{}, err
	}
	stored, err := a.Setup.records(send).setupOf(run)
	if err != nil {
		return view.Report{}, err
	}
	job := stored.Job
	job.Config.Checks = l.home.jobFor(task, now).Config.Checks
	again := Attempt{ID: a.ID, Setup: stored.With(job), group: &Group{Pool: a.group.Pool, from: now.base()}}
	again.reconfigured = !slices.Equal(job.Config.Commands(), stored.Config.Commands())
	return again.Resume(ctx, loop.ResumeOptions{Merging: true, Doubted: true}, send)
}

package app

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Steered is what a command steers: a job, or one run of a batch. A run inside an agent program, or of an older release, has no job.
type Steered struct {
	Job *control.Job
	// Run is the run that was named, or else the job's own. It may have no entry yet.
	Run history.Run
}

// Task returns the id of the run if that is one task of a batch, and "" if the whole job is meant.
func (t Steered) Task() string {
	if t.Job != nil && t.Job.Kind == control.Batch && t.Run.ID != t.Job.ID {
		return t.Run.ID
	}
	return ""
}

// Live reports whether a process works on the job.
func (t Steered) Live() bool { return t.Job != nil && t.Job.Live() }

// Steered finds what a name stands for. Without one, that is the job that is at work, or else the latest run's.
func (r *Records) Steered(name string) (Steered, error) {
	jobs := r.Workspace.Jobs().All()
	live := slices.DeleteFunc(slices.Clone(jobs), func(job control.Job) bool { return !job.Live() })
	var id string
	var err error
	switch {
	case name == "" && len(live) > 1:
		var ids []string
		for _, job := range live {
			ids = append(ids, job.ID)
		}
		return Steered{}, model.Because(model.BadUsage, fmt.Errorf("%s are at work; name one", words.List(ids, 5)))
	case name == "" && len(live) == 1:
		id = live[0].ID
	// A job is there before its first run.
	case slices.ContainsFunc(jobs, func(job control.Job) bool { return job.ID == name }):
		id = name
	default:
		id, err = r.find(name)
	}
	if err != nil {
		return Steered{}, err
	}
	var target Steered
	target.Run, _ = journal.Read(r.Workspace.Runs().Dir(id)) // Whoever needs the run reads it again, and is told of any damage.
	target.Run.ID = id
	jobs = slices.Concat(live, jobs)
	if i := slices.IndexFunc(jobs, func(job control.Job) bool { return job.Has(id) }); i >= 0 {
		target.Job = &jobs[i]
	}
	return target, nil
}

// Tell gives a hint to a job that is at work.
func (r *Records) Tell(target Steered, text string) error {
	run := target.Run
	if loop.Hosted(r.Workspace, run) {
		return model.Because(model.BadUsage, fmt.Errorf("run %s goes on inside %s; say it there", run.ID, run.Host.Name))
	}
	err := control.ErrEnded
	if target.Job != nil && (target.Task() == "" || run.End == nil) {
		err = target.Job.Tell(target.Task(), r.Keys(run).Scrub(text))
	}
	switch {
	case !errors.Is(err, control.ErrEnded):
		return err
	case run.IsBatch():
		return model.Because(model.BadUsage, fmt.Errorf("batch %s is not at work, so the note was not taken; give it to a task's run with `tillgreen resume RUN --note TEXT`", run.ID))
	default:
		return model.Because(model.BadUsage, fmt.Errorf("run %s is not at work, so the note was not taken; use `tillgreen resume %[1]s --note TEXT`", run.ID))
	}
}

// Stop asks for the end of what is at work, and does not wait. It reports false if nothing is.
func (r *Records) Stop(target Steered) (bool, error) {
	switch {
	case loop.Hosted(r.Workspace, target.Run):
		return true, loop.Dismiss(r.Workspace.Private(target.Run.ID), model.EndingOf(control.ErrStopped))
	case !r.AtWork(target):
		return false, nil
	case target.Job == nil:
		return false, model.Because(model.Busy, fmt.Errorf("run %s was not started by `tillgreen run` here, or by an older release; stop it where it runs", target.Run.ID))
	default:
		return true, target.Job.Stop(target.Task())
	}
}

// AtWork reports whether a target has yet to end.
func (r *Records) AtWork(target Steered) bool {
	if target.Job != nil && target.Task() == "" {
		return target.Job.Live()
	}
	dir := r.Workspace.Runs().Dir(target.Run.ID)
	run, _ := journal.Read(dir) // One that cannot be read has no host.
	return journal.Live(dir) || loop.Hosted(r.Workspace, run)
}

// RunsOf reads a job's runs in this tree, each once.
func (r *Records) RunsOf(job control.Job) []history.Run {
	var runs []history.Run
	for _, id := range slices.Compact(slices.Sorted(slices.Values(job.Runs()))) {
		if run, err := journal.Read(r.Workspace.Runs().Dir(id)); err == nil {
			runs = append(runs, run)
		}
	}
	return runs
}

package verify

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// rewriting is the part of a judgement that deals with checks which must leave the files as they are.
type rewriting struct{ checking }

// Watch runs some checks once, and puts back what they change.
func (v *Verifier) Watch(ctx context.Context, in *workdir.Workdir, names []string, logDir string) (model.Checks, error) {
	c := checking{&judgement{Verifier: v, subject: Subject{Change: Change{Initial: true}, Workdir: in, LogDir: logDir}}}
	var jobs []check.Job
	for _, configured := range v.Config.Visible() {
		if slices.Contains(names, configured.Name) {
			jobs = append(jobs, c.job(configured, ""))
		}
	}
	return rewriting{c}.runAll(ctx, jobs)
}

// runAll runs jobs in order. A watched one runs alone, so that what is written meanwhile is known to be its doing.
func (r rewriting) runAll(ctx context.Context, jobs []check.Job) (results model.Checks, err error) {
	for len(jobs) > 0 {
		plain := slices.IndexFunc(jobs, func(job check.Job) bool {
			return job.Check.Watched() && !r.Checks.LeftOut.Named(job.Check.Name).LeftOut
		})
		if plain < 0 {
			plain = len(jobs)
		}
		var more model.Checks
		if plain > 0 {
			more, err = r.Checks.RunAll(ctx, jobs[:plain], r.Checked)
		} else {
			more, err = r.runWatched(ctx, jobs[0])
		}
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
		jobs = jobs[len(more):]
	}
	return results, nil
}

func (r rewriting) runWatched(ctx context.Context, job check.Job) (model.Checks, error) {
	in := r.subject.Workdir
	before, err := in.Capture(ctx, "before the check "+job.Check.Name)
	if err != nil {
		return nil, err
	}
	result, err := r.Checks.Run(ctx, job)
	if err != nil {
		return nil, err
	}
	after, err := in.Capture(ctx, "after the check "+job.Check.Name)
	if err != nil {
		return nil, err
	}
	// A new file is a report or a cache, unless a generator has written code.
	changed := in.Changes(before, after).Where(func(c snapshot.Change) bool {
		return c.Old != nil && c.Old.Saved() || c.Old == nil && job.Check.Unchanged && toolchain.IsCode(c.Path)
	}).Paths()
	if len(changed) > 0 {
		if _, err := in.Restore(ctx, before, changed); err != nil {
			return nil, err
		}
		r.putBack = append(r.putBack, changed...)
		result = r.objecting(result, job, changed)
	}
	r.Checked(result)
	return model.Checks{result}, nil
}

// maxRewritten is how many of the files that a check rewrites get a failure each.
const maxRewritten = 100

// objecting returns the result of a check that has changed some files.
func (r rewriting) objecting(result model.CheckResult, job check.Job, changed []string) model.CheckResult {
	if r.subject.Initial && !job.Check.Unchanged {
		return r.leaveOut(result, "it rewrites "+words.List(changed, 3)+", so it is no check")
	}
	result.Status = model.Fail
	result.Why = "it changes " + words.List(changed, 3)
	result.Rewrote = changed[:min(len(changed), maxRewritten)]
	for _, file := range result.Rewrote {
		failure := model.Failure{Kind: model.LintFailure, File: file, Message: "the check's command changes this file; run it, and keep what it writes"}
		failure.Fingerprint = digest.Fingerprint(failure)
		result.Failures = append(result.Failures, failure)
	}
	return result
}

func (r rewriting) leaveOut(result model.CheckResult, why string) model.CheckResult {
	// With no check left, anything would be green.
	if len(r.Checks.LeftOut)+1 == len(r.Config.Visible()) {
		return check.Unfit(result, why+", and there is no other")
	}
	r.subject.Workdir.Note("the check " + result.Name + " is left out: " + why)
	left := model.CheckResult{Name: result.Name, Command: result.Command, Log: result.Log, Status: model.NotRun, LeftOut: true, Failures: []model.Failure{}, Why: why}
	r.Checks.LeftOut = append(r.Checks.LeftOut, left)
	return left
}

// fix lets each check that would change files do so, as its own fixer. It reports whether one has.
func (r rewriting) fix(ctx context.Context) (bool, error) {
	fixes := len(r.verdict.Fixes)
	open := r.subject.Open(r.verdict.Results)
	for _, configured := range r.Config.Visible() {
		failed := open.Named(configured.Name)
		if !r.options.Fix || len(failed.Rewrote) == 0 || configured.Fix != "" {
			continue
		}
		configured.Fix = configured.Run
		if err := r.runFixer(ctx, configured, failed); err != nil {
			return false, err
		}
	}
	return len(r.verdict.Fixes) > fixes, nil
}

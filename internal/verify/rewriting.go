package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify/check"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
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
	})
	if len(changed) > 0 {
		if _, err := in.Restore(ctx, before, changed.Paths()); err != nil {
			return nil, err
		}
		r.putBack = append(r.putBack, changed.Paths()...)
	}
	compare := policy.Patterns(job.Check.Compare)
	changed = changed.Where(func(c snapshot.Change) bool { return len(compare) == 0 || compare.Match(c.Path) })
	switch {
	case len(changed) == 0:
	case job.Check.Unchanged || !r.subject.Initial:
		result, err = r.objecting(ctx, result, before, after, changed)
	// One that fails has something to say, whatever else it does.
	case result.Status == model.Pass:
		result = r.leaveOut(result, "it rewrites "+words.List(changed.Paths(), 3)+", so it is no check")
	}
	r.Checked(result)
	return model.Checks{result}, err
}

// Of the files that a check rewrites, maxRewritten get a failure each, and maxShown have the start of their diff in it.
const (
	maxRewritten = 100
	maxShown     = 5
	maxDiffLines = 20
)

// objecting returns the result of a check that has changed some files.
func (r rewriting) objecting(ctx context.Context, result model.CheckResult, before, after *snapshot.Snapshot, changed snapshot.Changes) (model.CheckResult, error) {
	result.Status = model.Fail
	result.Why = "it changes " + words.List(changed.Paths(), 3)
	changed = changed[:min(len(changed), maxRewritten)]
	result.Rewrote = changed.Paths()
	for i, file := range changed {
		failure := model.Failure{Kind: model.LintFailure, File: file.Path}
		failure.Message = "the check's command changes this file. If it is generated, run the command and keep what it writes; if it holds expected results, mend the code"
		failure.Fingerprint = digest.Fingerprint(failure)
		if i < maxShown {
			var diff strings.Builder
			if _, err := r.subject.Workdir.Store.Patch(ctx, &diff, before, after, changed[i:i+1]); err != nil {
				return result, err
			}
			failure.Message += firstHunk(diff.String())
		}
		result.Failures = append(result.Failures, failure)
	}
	return result, nil
}

func firstHunk(diff string) string {
	_, hunks, found := strings.Cut(diff, "\n@@")
	if !found {
		return ""
	}
	lines := strings.SplitN("@@"+strings.TrimRight(hunks, "\n"), "\n", maxDiffLines+1)
	var shown strings.Builder
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		shown.WriteString("\n" + ansi.Truncate(line, 200, "…"))
	}
	return shown.String()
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

// onlyTidies reports whether a check formats the files of the change, or generates code. Any other file may hold the results
// that it is to compare with, and then it would approve whatever the code does.
func (r rewriting) onlyTidies(configured config.Check, files []string) bool {
	return !slices.ContainsFunc(files, func(file string) bool {
		role := r.Classifier.Role(file)
		if !configured.Unchanged {
			return role == toolchain.TestData || !slices.Contains(r.subject.Files.Paths(), file)
		}
		return role != toolchain.Lock && role != toolchain.Mixed && (role != toolchain.Source || !toolchain.IsCode(file)) && path.Base(file) != "go.mod"
	})
}

// fix lets each check that would change files do so, as its own fixer. It reports whether one has.
func (r rewriting) fix(ctx context.Context) (bool, error) {
	fixes := len(r.verdict.Fixes)
	open := r.subject.Open(r.verdict.Results)
	for _, configured := range r.Config.Visible() {
		failed := open.Named(configured.Name)
		if !r.options.Fix || len(failed.Rewrote) == 0 || configured.Fix != "" || !r.onlyTidies(configured, failed.Rewrote) {
			continue
		}
		configured.Fix = configured.Run
		if err := r.runFixer(ctx, configured, failed); err != nil {
			return false, err
		}
	}
	return len(r.verdict.Fixes) > fixes, nil
}

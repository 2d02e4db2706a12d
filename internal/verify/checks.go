package verify

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// checking is the part of a judgement that gets the checks' results.
type checking struct{ *judgement }

// run goes from the cheap to the dear: fixers and related tests first, and the full set if those pass.
func (c checking) run(ctx context.Context) error {
	if c.options.Unchanged != nil {
		c.verdict.Results = c.options.Unchanged
		return nil
	}
	recalled := remembering(c).recall()
	for _, result := range recalled {
		c.Checked(result)
	}
	c.take(recalled)
	if err := c.fix(ctx); err != nil {
		return err
	}
	if err := c.runAll(ctx); err != nil {
		return err
	}
	fixed, err := rewriting{c}.fix(ctx)
	if err != nil || !fixed {
		return err
	}
	return c.runAll(ctx)
}

func (c checking) runAll(ctx context.Context) error {
	tested := c.subject.Head
	if err := c.runMissing(ctx, c.options.Quick); err != nil {
		return err
	}
	// A quicker form that cannot run says nothing of the code.
	broken := slices.ContainsFunc(c.verdict.Results, func(r model.CheckResult) bool { return r.Related && r.Outside != nil })
	if broken || len(c.subject.Open(c.verdict.Results)) == 0 {
		if err := c.runFully(ctx); err != nil {
			return err
		}
	}
	if err := c.repeatRegressions(ctx); err != nil {
		return err
	}
	if err := c.collectWrites(ctx, tested); err != nil {
		return err
	}
	return c.repeatIfRewritten(ctx)
}

func (c checking) job(of config.Check, label string) check.Job {
	return check.Job{Check: of, LogDir: c.subject.LogDir, Label: label}
}

// runMissing runs the visible checks that have no result yet, in their quicker form if related is set.
func (c checking) runMissing(ctx context.Context, related bool) error {
	var jobs []check.Job
	for _, configured := range c.Config.Visible() {
		if c.verdict.Results.Named(configured.Name).Status != "" {
			continue
		}
		if related && c.putOff(configured) {
			continue
		}
		job := c.job(configured, "")
		if related {
			job.Narrowed = c.Checks.Related(configured, c.subject.History.Known.Named(configured.Name), c.subject.Files.Paths())
		}
		if job.Narrowed != "" {
			job.Related = true
			job.Label = "related"
		}
		jobs = append(jobs, job)
	}
	return c.runJobs(ctx, jobs)
}

// putOff gives a check the result that it has not run, if it has passed and the change is unlikely to bear on it. A green runs it all the same.
func (c checking) putOff(configured config.Check) bool {
	if c.subject.History.Known.Named(configured.Name).Status != model.Pass || c.Project.BearsOn(configured.Run, configured.FilesFrom, c.subject.Files.Paths()) {
		return false
	}
	result := model.CheckResult{
		Name: configured.Name, Command: c.Checks.ForRecord(configured.Run), Status: model.NotRun, Related: true, Failures: []model.Failure{},
		Why: "put off until the other checks pass, since the change does not bear on it",
	}
	c.Checked(result)
	c.take(model.Checks{result})
	return true
}

func (c checking) runJobs(ctx context.Context, jobs []check.Job) error {
	fresh, err := rewriting{c}.runAll(ctx, jobs)
	if err == nil {
		c.take(fresh)
	}
	return err
}

// take keeps the results in the order of the settings.
func (c checking) take(fresh model.Checks) {
	for i := 0; i < len(fresh) && c.subject.Initial && c.Unfit != nil; i++ {
		if why := c.Unfit(fresh[i]); why != "" {
			fresh[i] = check.Unfit(fresh[i], why)
		}
	}
	all := slices.Concat(fresh, c.verdict.Results)
	c.verdict.Results = nil
	for _, configured := range c.Config.Visible() {
		if result := all.Named(configured.Name); result.Status != "" {
			c.verdict.Results = append(c.verdict.Results, result)
		}
	}
}

func (c checking) runFully(ctx context.Context) error {
	c.verdict.Results = slices.DeleteFunc(c.verdict.Results, func(r model.CheckResult) bool { return r.Related })
	return c.runMissing(ctx, false)
}

// repeatRegressions runs a check once more before its failure is held against the change. What flips on one tree is flaky.
func (c checking) repeatRegressions(ctx context.Context) error {
	first := c.verdict.Results
	var jobs []check.Job
	for _, configured := range c.regressed() {
		job := c.job(configured, "again")
		if result := first.Named(configured.Name); result.Related {
			job.Related = true
			job.Narrowed = result.Command
		}
		jobs = append(jobs, job)
	}
	if len(jobs) == 0 {
		return nil
	}
	if err := c.runJobs(ctx, jobs); err != nil {
		return err
	}
	for _, job := range jobs {
		c.verdict.Flaky = append(c.verdict.Flaky, model.Flipped(first.Named(job.Check.Name), c.verdict.Results.Named(job.Check.Name))...)
	}
	if len(c.subject.Open(c.verdict.Results)) > 0 {
		return nil
	}
	return c.runFully(ctx)
}

func (c checking) regressed() []config.Check {
	names := map[string]bool{}
	if c.options.Regressions != nil {
		for _, probe := range c.options.Regressions(c.verdict) {
			names[probe.Check] = true
		}
	} else {
		for _, result := range c.subject.Open(c.verdict.Results) {
			names[result.Name] = result.Outside == nil
		}
	}
	return slices.DeleteFunc(c.Config.Visible(), func(configured config.Check) bool { return !names[configured.Name] })
}

// collectWrites saves the tree, and sorts what was written since tested into the checks' outputs and the rest.
func (c checking) collectWrites(ctx context.Context, tested *snapshot.Snapshot) error {
	in := c.subject.Workdir
	if c.passing() && !c.subject.Initial {
		in.Store.Distrust()
	}
	tree, err := in.Capture(ctx, "after the checks")
	if err != nil {
		return err
	}
	for _, change := range in.Changes(tested, tree) {
		if c.isOutput(change) {
			in.Outputs[change.Path] = true
			c.verdict.Outputs = append(c.verdict.Outputs, change.Path)
		}
	}
	rewritten := snapshot.Rewritten(tested, tree).Where(func(change snapshot.Change) bool {
		return !in.Outputs[change.Path] && !slices.Contains(c.putBack, change.Path)
	})
	c.subject.During = slices.Concat(c.subject.During, in.Changes(tested, tree), rewritten)
	c.verdict.Rewrites = c.subject.During.Paths()
	c.see(tree)
	return nil
}

// isOutput is true only of a file that the checks made. The base's code is trusted; later, the file must judge nothing.
func (c checking) isOutput(change snapshot.Change) bool {
	if _, existed := c.subject.History.Origin.Entry(change.Path); existed || change.Old != nil {
		return false
	}
	return c.subject.Initial || c.Classifier.Role(change.Path) == toolchain.Source && !c.Bounds.Protect.Match(change.Path)
}

// repeatIfRewritten runs passing checks once more if one of them rewrote source, since they passed on a tree that is no longer there.
func (c checking) repeatIfRewritten(ctx context.Context) error {
	if !c.passing() || !slices.ContainsFunc(c.subject.During, c.changesSource) {
		return nil
	}
	tested := c.subject.Head
	c.subject.During = c.subject.During.Where(func(change snapshot.Change) bool { return !c.changesSource(change) })
	c.verdict.Results = nil
	if err := c.runMissing(ctx, false); err != nil {
		return err
	}
	return c.collectWrites(ctx, tested)
}

func (c checking) changesSource(change snapshot.Change) bool {
	same := change.Old != nil && change.New != nil && change.Old.Blob == change.New.Blob
	return !same && toolchain.IsCode(change.Path) && c.Classifier.Role(change.Path) == toolchain.Source
}

// fix runs each check that has a fixer, and the fixer where it is red. These go first so that the slow checks run once, on the fixed tree.
func (c checking) fix(ctx context.Context) error {
	for _, configured := range c.Config.Visible() {
		if configured.Fix == "" || !c.options.Fix || c.verdict.Results.Named(configured.Name).Remembered {
			continue
		}
		if err := c.runJobs(ctx, []check.Job{c.job(configured, "")}); err != nil {
			return err
		}
		// Failures that the goal tolerates are not ours to reformat.
		failed := c.subject.Open(c.verdict.Results).Named(configured.Name)
		if failed.Status == "" || failed.Outside != nil {
			continue
		}
		if err := c.runFixer(ctx, configured, failed); err != nil {
			return err
		}
	}
	return nil
}

func (c checking) runFixer(ctx context.Context, configured config.Check, failed model.CheckResult) error {
	if err := c.collectWrites(ctx, c.subject.Head); err != nil {
		return err
	}
	in := c.subject.Workdir
	before := c.subject.Head
	if err := c.Checks.Fix(ctx, c.job(configured, "fix"), failed, c.subject.Files.Paths()); err != nil {
		return err
	}
	tree, err := in.Capture(ctx, "after the fixer of "+configured.Name)
	if err != nil {
		return err
	}
	forbidden := in.Changes(before, tree).Where(func(change snapshot.Change) bool { return c.Bounds.MayWrite(change.Path) != nil })
	if len(forbidden) > 0 {
		in.Note("the fixer of " + configured.Name + " may not change these, so they were put back: " + words.List(forbidden.Paths(), 5))
		if tree, err = in.Restore(ctx, before, forbidden.Paths()); err != nil {
			return err
		}
	}
	if fixed := in.Changes(before, tree).Paths(); len(fixed) > 0 {
		c.Say("the fixer of " + configured.Name + " changed " + words.List(fixed, 5))
		c.verdict.Fixes = append(c.verdict.Fixes, model.Fix{Check: configured.Name, Paths: fixed})
		c.verdict.Results = nil
	}
	c.see(tree)
	return nil
}

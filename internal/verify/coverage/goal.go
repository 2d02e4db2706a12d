package coverage

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// Goal holds a run to its goal of coverage. What it remembers only saves time, and is not stored.
type Goal struct {
	*Meter

	// baseline is the measure of baseTree.
	baseline Measure
	baseTree *snapshot.Snapshot
	// sound holds the new tests that were tried and not refused: true for those that a mutant made fail.
	sound map[string]bool
}

// Rules lists the goal's rules.
func (g *Goal) Rules() verify.Rules {
	return verify.Rules{AfterChecks: []verify.Rule{g.measureBaseline}, WhenPassing: []verify.Rule{g.judge}}
}

// measureBaseline measures the tree before any change, red or green, so that a missing tool costs no model call.
func (g *Goal) measureBaseline(ctx context.Context, s verify.Subject) (verdict verify.Result, err error) {
	if !s.Initial {
		return verdict, nil
	}
	if g.baseline, err = g.Measure(ctx, s.LogDir); err != nil {
		return verdict, err
	}
	g.baseTree = s.Head
	if g.baseline.Outside {
		verdict.Checks = model.Checks{g.Result(g.baseline, s.Results)}
	}
	return verdict, nil
}

// judge is the rule for a tree whose checks pass.
func (g *Goal) judge(ctx context.Context, s verify.Subject) (verify.Result, error) {
	if s.Initial {
		result := g.Result(g.baseline, s.Results)
		// A task brings new code, which starts uncovered. That is no regression from a pass.
		if result.Status == model.Pass && s.HasTask {
			return verify.Result{}, nil
		}
		return verify.Result{Checks: model.Checks{result}}, nil
	}
	j := &judging{Goal: g, subject: s}
	err := j.run(ctx)
	return j.verdict, err
}

// judging is the state of one verdict.
type judging struct {
	*Goal

	subject verify.Subject
	verdict verify.Result
	files   []verify.File
	now     Profile
	// measured is how many seconds it took to measure now.
	measured float64
}

func (j *judging) run(ctx context.Context) error {
	measure, err := j.Measure(ctx, j.subject.LogDir)
	if err != nil {
		return err
	}
	result := j.Result(measure, j.subject.Results)
	j.now = measure.Profile
	j.measured = result.Seconds
	if measure.Problem != "" || len(measure.broken(j.subject.Results)) > 0 {
		j.verdict.Checks = model.Checks{result}
		return nil
	}
	for _, step := range []func(context.Context) error{j.readChanges, j.recallBaseline, j.findExclusions} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	j.verdict = j.verdict.Conclude("exclusion", "no code was taken out of the measure")
	if len(j.verdict.Violations) > 0 {
		return nil
	}
	result, err = j.tryNewTests(ctx, measure, result)
	j.verdict.Checks = model.Checks{result}
	return err
}

func (j *judging) readChanges(ctx context.Context) error {
	for _, change := range j.subject.Files {
		if change.Old != nil && !change.Old.Saved() {
			continue
		}
		before, err := j.subject.Workdir.Store.Read(ctx, change.Old)
		if err != nil {
			return err
		}
		after, err := j.subject.Workdir.Store.Read(ctx, change.New)
		if err != nil {
			return err
		}
		j.files = append(j.files, verify.File{Change: change, Before: before, After: after})
	}
	return nil
}

// changed returns what agents did to a file, if anything.
func (j *judging) changed(name string) (verify.File, bool) {
	if i := slices.IndexFunc(j.files, func(file verify.File) bool { return file.Path == name }); i >= 0 {
		return j.files[i], true
	}
	return verify.File{}, false
}

// recallBaseline measures the tree without the agents' work, unless this process has done so. A resumed run has not.
func (j *judging) recallBaseline(ctx context.Context) (err error) {
	if j.baseTree != nil && len(snapshot.Diff(j.baseTree, j.subject.Base).Files()) == 0 {
		return nil
	}
	edits, err := j.subject.Workdir.Reverting(ctx, j.subject.Files)
	if err != nil {
		return err
	}
	if j.baseline, err = j.measureWith(ctx, edits, "baseline"); err == nil {
		j.baseTree = j.subject.Base
	}
	return err
}

func (j *judging) measureWith(ctx context.Context, edits workdir.StandIns, label string) (measure Measure, err error) {
	err = j.subject.Workdir.With(edits, j.subject.Base, func() (err error) {
		measure, err = j.measure(ctx, j.subject.LogDir, label, j.commands(), nil)
		return err
	})
	return measure, err
}

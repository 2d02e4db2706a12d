package loop

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// change says what a verifier needs to know of the run: the agents' work since the baseline, and how that came about.
func (r *pendingRound) change(ctx context.Context) (verify.Change, error) {
	s := r.session
	run := r.before()
	change := verify.Change{
		Base: s.diff.origin, Head: r.head, Initial: r.round.N == 0,
		Goal: run.Goal, HasTask: run.HasTask(), Baseline: run.Baseline(), History: r.history(run),
	}
	if !change.Initial || len(run.Contributions) > 0 {
		change.Inherited = run.Inherited()
	}
	if change.Initial {
		return change, nil
	}
	var err error
	if change.Base, err = s.store.Load(ctx, run.Trees.Base); err != nil {
		return change, err
	}
	change.Authored = slices.DeleteFunc(slices.Concat(change.History.Earlier, change.History.Latest), func(file string) bool {
		return r.regenerated(change, file)
	})
	return change, nil
}

func (r *pendingRound) history(run history.Run) verify.History {
	known := verify.History{
		Origin: r.session.diff.origin, Previous: r.previous, Latest: model.Paths(r.round.Changes), Commands: r.round.Turn.Commands,
		Touched: r.touched, Known: run.Standing(),
	}
	if r.round.N > 0 {
		known.Rewrites = run.Rounds[0].Rewrites
		known.Products = r.session.ignored.sortedProducts()
	}
	// What a person has seen and edited is no longer the agent's alone.
	edited := 0
	for _, resume := range run.Resumes {
		if len(resume.Edits) > 0 && !resume.Merging {
			edited = resume.Round
		}
	}
	for _, round := range run.KeptRounds() {
		known.Earlier = append(known.Earlier, model.Paths(round.Changes)...)
		if round.N > edited {
			known.Steps = append(known.Steps, verify.Step{Tree: round.After, Results: round.Checks, Flaky: round.Flaky})
		}
	}
	for _, round := range slices.Concat(run.Rounds, run.Rechecks) {
		known.Results = append(known.Results, round.Checks)
	}
	for _, violation := range run.AllViolations() {
		known.Violations = append(known.Violations, violation.Finding)
	}
	return known
}

// regenerated reports whether the baseline's checks gave a file of data new content, as they will when an agent runs them.
func (r *pendingRound) regenerated(change verify.Change, file string) bool {
	if !slices.Contains(change.History.Rewrites, file) {
		return false
	}
	plan := r.session.plan
	was, _ := change.History.Origin.Entry(file)
	is, _ := change.Base.Entry(file)
	role := plan.Verifier.Classifier.Role(file)
	data := !toolchain.IsCode(file) && (role == toolchain.Source || role == toolchain.TestData)
	return data && was.Blob != is.Blob && !plan.Rules.Protect.Match(file)
}

// resultsThatHold returns the last results if the turn changed nothing, and else nil. An agent can mend the environment without touching the tree.
func (r *pendingRound) resultsThatHold() model.Checks {
	s := r.session
	run := r.before()
	kept := run.Kept()
	// A rollback keeps a person's edits, which the results of an earlier round do not know of.
	outdated := len(run.Rechecks) > 0 && kept.N < run.Rechecks[len(run.Rechecks)-1].N
	outside := slices.ContainsFunc(kept.Checks, func(c model.CheckResult) bool { return c.Outside != nil || c.Remembered })
	touched := slices.ContainsFunc(r.touched, func(t snapshot.Touch) bool { return s.ignored.kind(t.Path) != toolchain.Bytecode })
	if outdated || outside || touched {
		return nil
	}
	if r.round.Attempt != r.round.Before || s.diff.content(r.head, run.Contributed()) != kept.Content {
		return nil
	}
	// What a rule added, it will add again.
	return slices.DeleteFunc(slices.Clone(kept.Checks), func(c model.CheckResult) bool {
		return c.Hidden || !slices.Contains(s.plan.Config.CheckNames(), c.Name)
	})
}

package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/tree/mirror"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/proof"
)

// A mergeTrial is the proof of one run's result on top of all that has landed. A batch, the fleet and `apply` land by it.
type mergeTrial struct {
	run history.Run
	// onto is the snapshot of what has landed, and known its results.
	onto  string
	known model.Checks
	// tolerated, if set, are those results with only the failures that may stay.
	tolerated model.Checks
	logDir    string

	// verifier has read the checks' scripts as they are in onto. The workdir holds the merged tree.
	verifier *verify.Verifier
	workdir  *workdir.Workdir
}

// workdirOf is for a copy that will be gone by the time that anyone looks, so that its notes would lead nowhere.
func workdirOf(w *workspace.Workspace, store *snapshot.Store) *workdir.Workdir {
	return &workdir.Workdir{Dir: w.Dir, Store: store, Backups: w.Backups(), Outputs: map[string]bool{}, Note: func(...string) {}}
}

// VerifyMerge judges a stored run's result on top of the tree as it is, in a clone that nothing else uses. merge brings the result in.
// It returns an objection, or "".
func VerifyMerge(ctx context.Context, s *Setup, id string, merge func() error, send events.Sink) (string, error) {
	runDir := s.Workspace.Runs().Dir(id)
	run, err := journal.Read(runDir)
	if err != nil {
		return "", err
	}
	store, err := s.Workspace.Snapshots().Of(ctx, id)
	if err != nil {
		return "", err
	}
	defer store.Close()
	trial := mergeTrial{run: run, logDir: filepath.Join(runDir, "merged"), verifier: s.verifier(id, nil, send), workdir: workdirOf(s.Workspace, store)}
	onto, err := store.Take(ctx, "what has landed")
	if err != nil {
		return "", err
	}
	trial.onto = onto.ID
	if trial.known, err = trial.verifier.Try(ctx, trial.workdir, onto, trial.logDir, "baseline"); err != nil {
		return "", err
	}
	if err := merge(); err != nil {
		return "", err
	}
	_, objection, err := trial.verify(ctx)
	return objection, err
}

// verify objects only to what shows twice, so that a flaky test costs no task its result.
func (t mergeTrial) verify(ctx context.Context) (verdict verify.Verdict, objection string, err error) {
	for _, file := range t.run.Outputs() {
		t.workdir.Outputs[file] = true
	}
	for _, suffix := range []string{"", "-again"} {
		change, err := t.change(ctx, t.logDir+suffix)
		if err != nil {
			return verdict, "", err
		}
		// Every finding is heard, since a person may have approved it in the run.
		options := verify.Options{Policy: verify.ForEditedWork(), LogDir: t.logDir + suffix, Regressions: func(verify.Verdict) []model.Probe { return nil }}
		if verdict, err = t.verifier.Verify(ctx, t.workdir, change, options); err != nil {
			return verdict, "", err
		}
		objection = t.objection(verdict)
		if objection == "" {
			break
		}
	}
	return verdict, objection, nil
}

// change is the agents' work in the run, moved onto what has landed. What a person or a tester added stays part of the base.
func (t mergeTrial) change(ctx context.Context, logDir string) (verify.Change, error) {
	run := t.run
	base, _, err := mergeRun(ctx, t.workdir.Store, t.onto, run, run.Trees.Base)
	if err != nil {
		return verify.Change{}, err
	}
	head, err := t.workdir.Capture(ctx, "the merged tree")
	if err != nil {
		return verify.Change{}, err
	}
	rewrites := run.Rounds[0].Rewrites
	authored := slices.DeleteFunc(model.Paths(history.KeptChanges(run)), func(file string) bool { return slices.Contains(rewrites, file) && !toolchain.IsCode(file) })
	// A check that the task brought has run only in its own tree.
	baseline := slices.Clone(t.known)
	for _, result := range run.Inherited() {
		if baseline.Named(result.Name).Status == "" {
			baseline = append(baseline, result)
		}
	}
	change := verify.Change{
		Base: base, Head: head, Authored: authored, Goal: run.Goal, HasTask: run.HasTask(), Merged: true, Baseline: baseline, Inherited: baseline,
		History: verify.History{Origin: base, Previous: head, Rewrites: rewrites, Known: baseline, Results: []model.Checks{baseline}},
	}
	if t.tolerated != nil {
		change.Inherited = t.tolerated
	}
	edited := slices.ContainsFunc(run.Resumes, func(resume history.Resume) bool { return len(resume.Edits) > 0 && resume.Place == nil })
	if edited || len(run.Contributions) > 0 {
		change.Baseline, err = t.verifier.Try(ctx, t.workdir, base, logDir, "baseline")
		change.Head = t.workdir.Store.Latest()
	}
	return change, err
}

// objection has a first line that can stand alone. It is empty if the result may land.
func (t mergeTrial) objection(verdict verify.Verdict) string {
	run := t.run
	results := slices.DeleteFunc(slices.Clone(verdict.Results), func(c model.CheckResult) bool { return othersHidden(run.Goal, t.known.Named(c.Name)) })
	proved := proof.Proved{Goal: run.Goal, FeedbackBytes: run.Config.Checking.FeedbackBytes, Baseline: run.Baseline(), Results: run.Standing()}
	partial := func(command string) bool {
		return t.verifier.Project.Prepare(command, t.logDir).PartialByDesign
	}
	before := t.known
	if t.tolerated != nil {
		before = t.tolerated
	}
	if objection := proof.Merged(proved, before, results, partial); objection != "" {
		return objection
	}
	for _, finding := range verdict.Reviews {
		if !approved(run, finding) {
			return fmt.Sprintf("It passes alone, but on the merged tree %s.\n%s", finding.Why, finding.Lines)
		}
	}
	return ""
}

// approved is looser than within a run, since counts and lines differ on the merged tree.
func approved(run history.Run, finding model.Finding) bool {
	return slices.ContainsFunc(run.Resumes, func(resume history.Resume) bool {
		return slices.ContainsFunc(resume.Accepted, func(f model.Finding) bool { return f.Rule == finding.Rule && f.Path == finding.Path })
	})
}

// mergeRun brings what a run did up to one of its snapshots onto another tree.
func mergeRun(ctx context.Context, store *snapshot.Store, onto string, run history.Run, upTo string) (merged *snapshot.Snapshot, conflicts []string, err error) {
	tree, err := store.Load(ctx, onto)
	if err != nil {
		return nil, nil, err
	}
	from, to, err := mirror.Back(run.Worktree, run.Root()).LoadChange(ctx, store, run.Landing.Held, upTo)
	if err != nil {
		return nil, nil, err
	}
	return loop.MergeWork(ctx, store, run, snapshot.MergeOptions{Onto: tree, From: from, To: to})
}

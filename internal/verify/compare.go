package verify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
)

// Proposal is a person's change, which is not in the workdir yet.
type Proposal struct {
	// Files are those that it changes. Submodules are those that it moves, which the checks see as they were.
	Files, Submodules []string
	// Apply brings it into the workdir.
	Apply func(ctx context.Context) error
}

// Compare runs the checks on the base, which the workdir holds, and then judges a proposal against that.
// The workdir must be a copy, since what the base's checks build there is deleted.
func (v *Verifier) Compare(ctx context.Context, in *workdir.Workdir, proposal Proposal, logDir string) (model.Verification, error) {
	origin, err := in.Capture(ctx, "the base")
	if err != nil {
		return model.Verification{}, err
	}
	change := Change{Base: origin, Head: origin, Initial: true, Goal: model.Goal{Tolerant: true}, HasTask: true}
	change.History = History{Origin: origin, Previous: origin}
	base, err := v.Verify(ctx, in, change, Options{Policy: ForPeople(), LogDir: filepath.Join(logDir, "base")})
	if err != nil {
		return model.Verification{}, err
	}

	if err := v.removeBuilds(ctx, in, origin); err != nil {
		return model.Verification{}, err
	}
	if err := proposal.Apply(ctx); err != nil {
		return model.Verification{}, err
	}
	for _, file := range proposal.Files {
		delete(in.Outputs, file)
	}
	if change.Head, err = in.Capture(ctx, "the change"); err != nil {
		return model.Verification{}, err
	}
	change.Initial = false
	change.Base = base.Head
	change.Baseline = base.Results
	change.Authored = proposal.Files
	change.History = History{
		Origin: origin, Rewrites: base.Rewrites, Previous: change.Head, Latest: proposal.Files, Known: base.Results, Results: []model.Checks{base.Results},
	}
	rules := Rules{BeforeChecks: []Rule{proposal.movedSubmodules}, WhenPassing: []Rule{namelessFailures}}
	options := Options{Policy: ForPeople(), LogDir: filepath.Join(logDir, "head"), Rules: rules}
	head, err := v.Verify(ctx, in, change, options)
	if err != nil {
		return model.Verification{}, err
	}
	newSettings := slices.ContainsFunc(proposal.Files, func(file string) bool {
		role := v.Classifier.Role(file)
		return role == toolchain.Setting || role == toolchain.Mixed
	})
	return Conclude(base.Results, head, newSettings), nil
}

// removeBuilds takes back what checks have built since origin, but for caches, installed tools and the folders of tools that keep track.
// A build tool may not notice a change, as when make finds that a source file has gone.
func (v *Verifier) removeBuilds(ctx context.Context, in *workdir.Workdir, origin *snapshot.Snapshot) error {
	now := in.Store.Latest()
	var rewritten []string
	for _, file := range now.Everything() {
		is, _ := now.Entry(file)
		was, existed := origin.Entry(file)
		kind := v.Project.IgnoredKind(file)
		switch {
		case !is.Ignored && !in.Outputs[file], kind == toolchain.Cache, kind == toolchain.Installed, is.Mode.IsDir() && v.Project.PurposeOf(file) != toolchain.ForAnything:
		case !existed:
			if err := disk.RemoveAll(in.Abs(file)); err != nil {
				return err
			}
		case was.Saved() && !was.ModTime().Equal(is.ModTime()):
			rewritten = append(rewritten, file)
		}
	}
	if _, err := in.Restore(ctx, origin, rewritten); err != nil {
		return err
	}
	for _, file := range rewritten {
		was, _ := origin.Entry(file)
		if err := os.Chtimes(in.Abs(file), time.Time{}, was.ModTime()); err != nil {
			return err
		}
	}
	return nil
}

// namelessFailures asks for a review where a check fails on both sides and its log names no test and no place. Two such failures may have different causes.
func namelessFailures(_ context.Context, s Subject) (Result, error) {
	var result Result
	for _, check := range s.Results.Failing() {
		named := slices.ContainsFunc(check.Failures, func(f model.Failure) bool { return f.Name != "" || f.File != "" || f.Kind == model.NoTests })
		if !named && check.Shortfall == 0 && s.Baseline.Named(check.Name).Status == model.Fail {
			why := "the check " + check.Name + " fails at the base too and names no test or file, so a new failure could not have shown"
			result.Reviews = append(result.Reviews, model.OldFailureInTheWay.Found("", check.Name, why))
		}
	}
	return result, nil
}

func (p Proposal) movedSubmodules(context.Context, Subject) (Result, error) {
	var result Result
	for _, folder := range p.Submodules {
		why := "the submodule " + folder + " has changed, and the checks of both sides saw it as it is in your tree"
		result.Reviews = append(result.Reviews, model.SubmoduleMoved.Found(folder, "", why))
	}
	return result, nil
}

// Conclude says what a verdict means for a person's change. newSettings tells that the change may need other dependencies.
func Conclude(baseline model.Checks, head Verdict, newSettings bool) model.Verification {
	v := model.Verification{Checks: head.Results, New: newFailures(baseline, head.Results), Flaky: head.Flaky, Evidence: head.Evidence}
	v.Tolerated = head.Results.Without(v.New)
	add := func(severity model.Severity, findings []model.Finding) {
		for _, finding := range findings {
			v.Findings = append(v.Findings, model.WeighedFinding{Finding: finding, Severity: severity})
		}
	}
	add(model.SeverityViolation, head.Violations)
	add(model.SeverityReview, head.Reviews)
	add(model.SeverityNote, head.Remarks)
	v.Proof = model.WholeProof(head.Proof, len(v.New) > 0, "the checks did not pass")

	obstacle := obstacleTo(baseline, head.Results, newSettings)
	switch {
	case len(head.Violations) > 0:
		v.Ending = model.Ending{Reason: model.FalseGreen, Message: "The checks can no longer be trusted: " + head.Violations[0].Why + "."}
	case obstacle != "":
		v.Ending = model.Ending{Reason: model.Environment, Message: obstacle}
	case len(v.New) > 0:
		v.Ending = model.Ending{Reason: model.NewFailure, Message: "The change brings " + words.Count(v.New.FailureCount(), "new failure") + "."}
	case len(head.Reviews) > 0:
		v.Ending = model.Ending{Reason: model.NeedsReview, Message: "Nothing new fails, but a reviewer should look at " + words.Count(len(head.Reviews), "finding") + "."}
	case len(v.Tolerated) > 0:
		v.Ending = model.Ending{Reason: model.NoNewFailures, Message: "Nothing new fails. The base has the " + words.Count(v.Tolerated.FailureCount(), "remaining failure") + " too."}
	default:
		v.Ending = model.Ending{Reason: model.AllGreen, Message: "The checks pass, and nothing needs a look."}
	}
	return v
}

// newFailures goes further than a run's goal: a hidden check or a goal of coverage that the base misses is not this change's to meet.
func newFailures(baseline, results model.Checks) model.Checks {
	var compared model.Checks
	for _, result := range results {
		was := baseline.Named(result.Name)
		if result.Shortfall > 0 && result.Shortfall <= was.Shortfall && result.Shortfall != model.Unmeasured {
			continue
		}
		result.Hidden = false
		compared = append(compared, result)
	}
	fresh := model.Goal{Tolerant: true}.Open(baseline, compared)
	for i := range fresh {
		fresh[i].Hidden = results.Named(fresh[i].Name).Hidden
	}
	return fresh
}

// obstacleTo says why the checks tell nothing of the change, or returns "".
func obstacleTo(baseline, results model.Checks, newSettings bool) string {
	for _, result := range results.Failing() {
		was := baseline.Named(result.Name).Outside
		switch {
		case result.Outside == nil:
		case result.Outside.Certain && was != nil:
			return fmt.Sprintf("The check %s cannot run: %s. Mend that, or leave it out with --skip.", result.Name, result.Outside.Why)
		case newSettings && was == nil:
			return fmt.Sprintf("The check %s cannot run with the change: %s. Install its dependencies in your tree, or name the command for that in worktree.setup.",
				result.Name, result.Outside.Why)
		}
	}
	return ""
}

package verify

import (
	"context"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// Try runs the visible checks on another tree, and leaves the workdir as it was last captured. The label goes into the logs' names.
func (v *Verifier) Try(ctx context.Context, in *workdir.Workdir, other *snapshot.Snapshot, logDir, label string) (model.Checks, error) {
	present := in.Store.Latest()
	stand, err := in.Reverting(ctx, in.Changes(other, present))
	if err != nil {
		return nil, err
	}
	var jobs []check.Job
	for _, configured := range v.Config.Visible() {
		jobs = append(jobs, check.Job{Check: configured, LogDir: logDir, Label: label})
	}
	var results model.Checks
	err = in.With(stand, other, func() (err error) {
		results, err = v.Checks.RunAll(ctx, jobs, func(model.CheckResult) {})
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := v.tidy(ctx, in, present); err != nil {
		return nil, err
	}
	// A check may have written to a stand-in, which then stays.
	_, err = in.Restore(ctx, present, stand.Paths())
	return results, err
}

// tidy takes back what further runs of the checks have left since a tree, such as a report of a canary's failure.
func (v *Verifier) tidy(ctx context.Context, in *workdir.Workdir, since *snapshot.Snapshot) error {
	if in.Backups.Alone {
		return in.Reset(ctx, since)
	}
	tree, err := in.Capture(ctx, "after the proof")
	if err != nil {
		return err
	}
	var outputs, litter []string
	for _, change := range snapshot.Diff(since, tree).Files() {
		if in.Outputs[change.Path] {
			outputs = append(outputs, change.Path)
		} else if change.Old == nil && !toolchain.IsCode(change.Path) && v.Classifier.Role(change.Path) != toolchain.Doc {
			litter = append(litter, change.Path)
		}
	}
	if len(outputs)+len(litter) == 0 {
		return nil
	}
	if err := in.SetAside(litter); err != nil {
		return err
	}
	_, err = in.Restore(ctx, since, outputs)
	return err
}

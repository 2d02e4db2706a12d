package verify

import (
	"context"
	"errors"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// Copy is a copy of the person's tree, with a verifier that works there.
type Copy struct {
	*Verifier

	Workdir *workdir.Workdir
	// Tree is what it holds, once the checks have run there.
	Tree  *snapshot.Snapshot
	Close func()
}

// apart makes the copy in which a judgement of the person's own tree runs its mutants, when it is first needed.
type apart struct {
	*judgement

	asked bool
	copy  *Copy
}

func (a *apart) get(ctx context.Context) *Copy {
	if a.asked {
		return a.copy
	}
	a.asked = true
	copied, err := a.NewCopy(ctx)
	if err == nil {
		a.copy = copied
		err = a.control(ctx)
	}
	if err != nil {
		a.close()
		a.subject.Workdir.Note("no mutant was tried, since those run only in a copy of the tree: " + err.Error())
	}
	return a.copy
}

// control makes sure that the checks give in the copy what they give in the tree. Otherwise, every mutant would seem to be caught.
func (a *apart) control(ctx context.Context) (err error) {
	for _, configured := range a.copy.Config.Visible() {
		command, runsCode := a.copy.Project.WithoutLinters(configured.Run)
		if !runsCode || configured.Unchanged || a.verdict.Results.Named(configured.Name).LeftOut {
			continue
		}
		result, err := a.copy.Checks.Run(ctx, check.Job{Check: configured, Narrowed: command, LogDir: a.subject.LogDir, Label: "copy"})
		if err != nil {
			return err
		}
		if why := a.copy.Unfit(result); why != "" {
			return errors.New(why)
		}
		if len(model.NewFailures(a.verdict.Results.Named(result.Name), result)) > 0 {
			return errors.New("the check " + result.Name + " fails there")
		}
	}
	a.copy.Checks.LeftOut = a.Checks.LeftOut
	a.copy.Checks.Limits = a.Checks.Limits
	a.copy.Tree, err = a.copy.Workdir.Capture(ctx, "the copy")
	return err
}

func (a *apart) close() {
	if a.copy != nil {
		a.copy.Close()
	}
	a.copy = nil
}

package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// maxLookedBack is how many of the latest runs are searched for one that is paused.
const maxLookedBack = 50

// unreviewed keeps a new run from calling green what a paused one has left in the tree. To commit it is to take it on.
func unreviewed(home *workspace.Workspace, id string) verify.Rule {
	return func(ctx context.Context, s verify.Subject) (result verify.Result, err error) {
		ids := home.Runs().IDs()
		for _, other := range ids[:min(len(ids), maxLookedBack)] {
			if other == id || s.Goal.Batch != "" || !journal.IsPaused(home.Runs().Dir(other)) {
				continue
			}
			run, _ := journal.Read(home.Runs().Dir(other)) // One that cannot be read has nothing to say.
			if files := leftUnreviewed(ctx, home, run, s); len(files) > 0 {
				why := fmt.Sprintf("%s holds changes of run %s, which is paused and has not been answered; see `tillgreen status %[2]s`", words.List(files, 3), other)
				result.Reviews = append(result.Reviews, model.Unreviewed.Found(files[0], other, why))
			}
		}
		return result, nil
	}
}

// leftUnreviewed lists the files that a pause is about, if the base has them as that run left them.
func leftUnreviewed(ctx context.Context, home *workspace.Workspace, run history.Run, s verify.Subject) []string {
	if run.End == nil || run.End.Reason.Outcome() != model.Paused || run.Turns() == 0 || len(run.Undone) > 0 || run.Project != home.Project() || !run.Passes(run.Standing()) {
		return nil
	}
	left, err := s.Workdir.Store.Load(ctx, run.End.Result())
	if err != nil {
		return nil
	}
	files := model.Paths(run.End.Changes)
	isQuestioned := func(file string) bool {
		return slices.ContainsFunc(run.OpenReviews(), func(f model.Finding) bool { return f.Path == file })
	}
	if slices.ContainsFunc(files, isQuestioned) {
		files = slices.DeleteFunc(files, func(file string) bool { return !isQuestioned(file) })
	}
	files = slices.DeleteFunc(files[:min(len(files), maxLookedBack)], func(file string) bool {
		was, _ := left.Entry(file)
		is, _ := s.Base.Entry(file)
		return was.Blob != is.Blob
	})
	if len(files) == 0 || home.GitDir() == "" {
		return files
	}
	return slices.DeleteFunc(files, func(file string) bool {
		status, _ := home.Repo().Git(ctx, "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "--", filepath.Join(home.Dir, file))
		return status == ""
	})
}

package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// inProject returns the path, from the project's folder, of the file that a name leads to.
func (p *BatchProject) inProject(file string) (relative string, inside bool) {
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", false
	}
	return p.Workspace.Relative(target)
}

// CanTick refuses a task file whose ticks could not be on the batch's branch, before any model is paid. Errors call it name.
func (p *BatchProject) CanTick(ctx context.Context, name, file string) error {
	refuse := func(problem string) error {
		return model.Because(model.BadUsage, fmt.Errorf("--tick changes the task file on the batch's branch, but %s %s, or leave out --tick", name, problem))
	}
	relative, inside := p.inProject(file)
	if !inside || p.Workspace.GitDir() == "" {
		return refuse("is outside this repository; move it in")
	}
	pathspec := ":(top,literal)" + filepath.ToSlash(filepath.Join(p.Workspace.Project(), relative))
	listed, err := p.Workspace.Repo().Git(ctx, "ls-files", "--cached", "--others", "--exclude-standard", "--", pathspec)
	if err != nil {
		return err
	}
	if listed == "" {
		return refuse("is ignored by git or lies in a submodule; add it to this repository")
	}
	if !p.Delivery.PR {
		return nil
	}
	uncommitted, err := p.Workspace.Repo().Git(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=all", "--", pathspec)
	if err == nil && uncommitted != "" {
		return refuse("has uncommitted changes, which --pr does not push; commit it")
	}
	return err
}

// Tick edits the task file in all that has landed, and commits that. If the edit changes nothing, neither does Tick.
func (l *Landing) Tick(ctx context.Context, file string, edit func(name string, content []byte) ([]byte, error)) error {
	l.turn.Lock()
	defer l.turn.Unlock()
	started := time.Now()
	before := l.now.Load()
	name, inside := l.home.inProject(file)
	if !inside {
		return errors.New("the task file has been moved; put it back, and give the same command again")
	}
	changes, after, err := l.editFile(ctx, name, edit)
	if err != nil || len(changes) == 0 {
		return err
	}
	round := history.Round{
		N: len(l.journal.Run().Rounds), Landed: &history.Landed{Run: l.id},
		Turn:   model.Turn{Agent: "tillgreen", End: model.TurnFinished, Message: "Tick what has landed in " + words.Line(name, 200)},
		Before: before.snapshot, Attempt: after, After: after, Content: after, Gated: true, Proof: l.journal.Run().Last().Proof,
	}
	if err := l.saveRoundDiff(ctx, &round); err != nil {
		return err
	}
	// A check may read the task file, and the report speaks for the branch's last commit.
	if round.Checks, err = l.here.check(ctx, l.place.plan(l.observer), l.home.withChecks(before.commands)); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if round.Landed.Commit, err = l.commitTicks(ctx, changes, round.Turn.Message); err != nil {
		return err
	}
	round.Seconds = time.Since(started).Seconds()
	return l.record(ctx, round)
}

// editFile leaves the copy with what has landed and one file edited. It returns that change, and the copy's snapshot.
func (l *Landing) editFile(ctx context.Context, name string, edit func(string, []byte) ([]byte, error)) (snapshot.Changes, string, error) {
	from, err := l.store.Load(ctx, l.now.Load().snapshot)
	if err != nil {
		return nil, "", err
	}
	entry, _ := from.Entry(name)
	if !entry.Saved() || !entry.Mode.IsRegular() {
		return nil, "", fmt.Errorf("%s is not among the files that the batch began with; tick it by hand", name)
	}
	content, err := l.store.Read(ctx, &entry)
	if err != nil {
		return nil, "", err
	}
	edited, err := edit(name, content)
	if err != nil || bytes.Equal(edited, content) {
		return nil, "", err
	}
	if err := restoreAll(ctx, l.store, from.ID); err != nil {
		return nil, "", err
	}
	if err := snapshot.WriteFile(filepath.Join(l.here.Workspace.Dir, name), edited, entry.Mode&os.ModePerm); err != nil {
		return nil, "", err
	}
	to, err := l.store.Take(ctx, "the ticks")
	if err != nil {
		return nil, "", err
	}
	return snapshot.Diff(from, to).Files(), to.ID, nil
}

// commitTicks makes a commit on top of the batch's branch, and does not move that yet.
func (l *Landing) commitTicks(ctx context.Context, changes snapshot.Changes, message string) (string, error) {
	onto, err := l.tip(ctx)
	if err != nil {
		return "", err
	}
	keys := l.here.Keys()
	committer, err := l.here.Workspace.Repo().Committer(ctx, l.id, onto, keys.Withhold(l.here.env), keys)
	if err != nil {
		return "", err
	}
	defer committer.Close(ctx)
	committer.Quiet = true
	ticks := workspace.Edit{Store: l.store, Changes: changes}
	err = committer.Stage(ctx, ticks)
	// A file that the person has not committed comes first, in a commit of its own, which keeps the branch from being pushed unasked.
	if _, entangled := errors.AsType[workspace.EntangledError](err); entangled {
		theirs := workspace.Edit{Store: l.store, Replace: true, Changes: snapshot.Changes{{Path: changes[0].Path, New: changes[0].Old}}}
		if err := committer.Stage(ctx, theirs); err != nil {
			return "", err
		}
		if _, _, err := committer.Commit(ctx, "Keep the uncommitted task file that the next commit ticks"); err != nil {
			return "", err
		}
		err = committer.Stage(ctx, ticks)
	}
	if err != nil {
		return "", err
	}
	commit, _, err := committer.Commit(ctx, message)
	return commit, err
}

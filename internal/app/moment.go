package app

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/revision"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// TurnChange is what an agent has changed in its own session. Its target has no range if that is nothing, or only prose.
type TurnChange struct {
	Target

	// Tree names the working tree as it is now.
	Tree string
}

var errNoRepository = errors.New("verify compares commits, and this folder has no repository; run `git init`, or install the hooks without --always")

func repositoryOf(ctx context.Context, o Options) (*workspace.Workspace, revision.Repository, error) {
	home, err := workspace.Open(ctx, o.Dir, o.Env)
	if err != nil {
		return nil, revision.Repository{}, err
	}
	if home.GitDir() == "" {
		return nil, revision.Repository{}, errNoRepository
	}
	repository, err := revision.Open(home.Root, o.Env)
	return home, repository, err
}

// CanVerify returns nil if the project has a repository.
func CanVerify(ctx context.Context, o Options) error {
	_, _, err := repositoryOf(ctx, o)
	return err
}

// SaveMoment saves the tree before an agent changes it. scratch is a folder for its own use.
func SaveMoment(ctx context.Context, o Options, scratch string) (revision.Moment, error) {
	_, repository, err := repositoryOf(ctx, o)
	if err != nil {
		return revision.Moment{}, err
	}
	return repository.Now(ctx, scratch)
}

// ChangeSince finds what has changed since a moment, but for the files that byPerson picks by their full paths and times.
func ChangeSince(ctx context.Context, o Options, before revision.Moment, scratch string, byPerson func(string, time.Time) bool) (TurnChange, error) {
	home, repository, err := repositoryOf(ctx, o)
	if err != nil {
		return TurnChange{}, err
	}
	now, err := repository.Now(ctx, scratch)
	if err != nil || now.Tree == before.Tree {
		return TurnChange{}, err
	}
	between, files, err := repository.Between(ctx, before, now, scratch, func(file string) bool {
		file = filepath.Join(home.Root, file)
		info, err := disk.Lstat(file)
		return err == nil && byPerson(file, time.Unix(0, info.Changed))
	})
	if err != nil || len(slices.DeleteFunc(files, toolchain.Open(home.Root, o.Env).IsProse)) == 0 {
		return TurnChange{}, err
	}
	return TurnChange{Target: Target{Between: &between}, Tree: now.Tree}, nil
}

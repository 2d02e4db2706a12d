package revision

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/git"
)

// A Moment is the working tree as it once stood. As with `git stash create`, its objects are in the repository, and no ref names them.
type Moment struct {
	Tree, Head string
	// Moves is the length of HEAD's reflog.
	Moves int
}

// withIndexIn returns git with an index of its own, so that the person's stays as it is.
func (r Repository) withIndexIn(scratch string) (program git.Git, index string) {
	index = filepath.Join(scratch, "index")
	return r.git.With(r.root, "-c", "core.splitIndex=false").WithEnv("GIT_INDEX_FILE=" + index), index
}

// Now saves all that git does not ignore. scratch is a folder for its own use.
func (r Repository) Now(ctx context.Context, scratch string) (Moment, error) {
	now := Moment{Head: r.commit(ctx, "HEAD"), Moves: len(r.reflog(ctx))}
	program, index := r.withIndexIn(scratch)
	if err := copyIndex(r.ask(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index"), index); err != nil {
		return now, err
	}
	// With 1, git has passed over what it cannot add, such as a repository without a commit.
	if _, err := program.Output(ctx, "-c", "core.safecrlf=false", "add", "--all", "--ignore-errors"); err != nil && git.ExitCode(err) != 1 {
		return now, err
	}
	tree, err := program.Output(ctx, "write-tree", "--missing-ok")
	now.Tree = strings.TrimSpace(tree)
	return now, err
}

// copyIndex keeps the index's time, by which git knows the entries that it cannot take for unchanged.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// Between returns the range from one moment to a later one, and the files that differ, from the top of the tree.
// What a pull or a switch of branch has brought, and the files that theirs picks, are on both sides.
func (r Repository) Between(ctx context.Context, before, after Moment, scratch string, theirs func(file string) bool) (Range, []string, error) {
	changed, err := r.differences(ctx, before.Tree, after.Tree)
	if err != nil {
		return Range{}, nil, err
	}
	shared, err := r.broughtIn(ctx, before, changed)
	if err != nil {
		return Range{}, nil, err
	}
	var files []string
	var entries strings.Builder
	for _, file := range slices.Sorted(maps.Keys(changed)) {
		if theirs(file) {
			shared[file] = changed[file].is
		}
		if shared[file] != changed[file].is {
			files = append(files, file)
		}
		if shared[file] != "" {
			fmt.Fprintf(&entries, "%s\t%s\x00", shared[file], file)
		}
	}
	if len(files) == 0 {
		return Range{}, nil, nil
	}
	if before.Tree, err = r.amended(ctx, before.Tree, entries.String(), scratch); err != nil {
		return Range{}, nil, err
	}
	base, err := r.commitOf(ctx, before.Tree, before.Head)
	if err != nil {
		return Range{}, nil, err
	}
	head, err := r.commitOf(ctx, after.Tree, base)
	return Range{Base: model.Revision{Name: "the tree before it", Commit: base}, Head: model.Revision{Name: "this turn", Commit: head}}, files, err
}

// A difference has a file's two versions, each as a mode and an object. Those of a missing file are zeros.
type difference struct{ was, is string }

func (r Repository) differences(ctx context.Context, from, to string) (map[string]difference, error) {
	listing, err := r.git.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", from, to)
	found := map[string]difference{}
	// Each is ":MODE MODE OBJECT OBJECT STATUS", and then its path.
	for change := range slices.Chunk(git.Fields(listing), 2) {
		fields := strings.Fields(change[0][1:])
		found[change[1]] = difference{fields[0] + " " + fields[2], fields[1] + " " + fields[3]}
	}
	return found, err
}

// amended returns a tree with some entries replaced.
func (r Repository) amended(ctx context.Context, tree, entries, scratch string) (string, error) {
	if entries == "" {
		return tree, nil
	}
	program, _ := r.withIndexIn(scratch)
	if _, err := program.Output(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := program.Stream(ctx, strings.NewReader(entries), io.Discard, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := program.Output(ctx, "write-tree", "--missing-ok")
	return strings.TrimSpace(tree), err
}

func (r Repository) commitOf(ctx context.Context, tree, parent string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "The working tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	commit, err := r.git.With(r.root, "-c", "user.name=tillgreen", "-c", "user.email=tillgreen@localhost").Output(ctx, args...)
	return strings.TrimSpace(commit), err
}

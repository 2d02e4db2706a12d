package copies

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/git"
)

// CommitWork commits the copy's files as they are, so that no `git reset --hard`, `clean` or `stash` of an agent's can discard them.
func (r *Repository) CommitWork(ctx context.Context) error {
	if err := r.followIndex(ctx); err != nil {
		return err
	}
	if _, err := r.Git.Output(ctx, "add", "--all", "--no-warn-embedded-repo"); err != nil {
		return err
	}
	commit, err := r.CommitIndex(ctx, r.Head)
	if err != nil || commit == r.Head {
		return err
	}
	r.Head = commit
	return r.put(r.ref, commit+"\n")
}

// followIndex does what `git add` would not. It passes over the files that a sparse checkout leaves out, and follows what was staged against an ignore rule.
func (r *Repository) followIndex(ctx context.Context) error {
	theirs, err := readIndex(ctx, r.original)
	if err != nil {
		return err
	}
	ours, err := readIndex(ctx, r.Git)
	if err != nil {
		return err
	}
	present := func(file string) bool {
		info, err := os.Lstat(filepath.Join(r.root, file))
		return err == nil && !info.IsDir()
	}
	var added, removed, skipped, watched []string
	for file, tag := range theirs {
		switch sparse := tag == 'S' && !present(file); {
		case ours[file] == 0 && present(file):
			added = append(added, file)
		case ours[file] == 0:
		case sparse && ours[file] != 'S':
			skipped = append(skipped, file)
		case !sparse && ours[file] != 'H':
			watched = append(watched, file)
		}
	}
	for file := range ours {
		if theirs[file] == 0 && !r.detached {
			removed = append(removed, file)
		}
	}
	for _, step := range []struct {
		files []string
		flags []string
	}{
		{removed, []string{"--force-remove"}},
		{added, []string{"--add", "--replace"}},
		{skipped, []string{"--skip-worktree"}},
		{watched, []string{"--no-skip-worktree"}},
		{watched, []string{"--no-assume-unchanged"}},
	} {
		if err := r.OnFiles(ctx, step.files, slices.Concat([]string{"update-index"}, step.flags, []string{"-z", "--stdin"})...); err != nil {
			return err
		}
	}
	return nil
}

// readIndex maps each file to its tag: H for most, S for one that is skipped, and a small letter for one that is assumed unchanged.
func readIndex(ctx context.Context, program git.Git) (map[string]byte, error) {
	listing, err := program.Output(ctx, "ls-files", "-z", "-v")
	lines := git.Fields(listing)
	tags := make(map[string]byte, len(lines))
	for _, line := range lines {
		tags[line[2:]] = line[0]
	}
	return tags, err
}

// OnFiles gives a command some files on its input, if there are any.
func (r *Repository) OnFiles(ctx context.Context, files []string, args ...string) error {
	if len(files) == 0 {
		return nil
	}
	return r.Git.Stream(ctx, strings.NewReader(strings.Join(files, "\x00")+"\x00"), nil, args...)
}

// CommitIndex returns a commit of the index on top of parent, which may be "". That is parent itself if they do not differ.
func (r *Repository) CommitIndex(ctx context.Context, parent string) (string, error) {
	// A partial clone lacks the files that its sparse checkout leaves out.
	tree, err := r.Git.Output(ctx, "write-tree", "--missing-ok")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", strings.TrimSpace(tree)}
	if parent != "" {
		was, err := r.Git.Output(ctx, "rev-parse", parent+"^{tree}")
		if err != nil || was == tree {
			return parent, err
		}
		args = append(args, "-p", parent)
	}
	commit, err := r.Git.Output(ctx, args...)
	return strings.TrimSpace(commit), err
}

// Tips lists the commits of a copy's HEAD, branches and stash.
func Tips(ctx context.Context, copied git.Git) []string {
	head, _ := copied.Output(ctx, "rev-parse", "--revs-only", "HEAD") // Without a repository there are none.
	refs, _ := copied.Output(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/stash")
	return strings.Fields(head + refs)
}

// OwnCommits reports whether a reserved copy has gained a commit that the original lacks.
func (s State) OwnCommits(ctx context.Context, original, copied git.Git) bool {
	var reserved []byte
	if s != "" {
		reserved, _ = os.ReadFile(s.file(reservedFile))
	}
	tips := slices.DeleteFunc(Tips(ctx, copied), func(tip string) bool { return strings.Contains(string(reserved), tip) })
	if len(tips) == 0 {
		return false
	}
	var known strings.Builder
	err := original.Stream(ctx, strings.NewReader(strings.Join(tips, "\n")+"\n"), &known, "cat-file", "--batch-check")
	return err != nil || strings.Contains(known.String(), " missing\n")
}

// Uncommitted maps each file that CommitWork has committed to its blob before that, or to "" if it is new. Paths start at the top.
func (r *Repository) Uncommitted(ctx context.Context, start string) (map[string]string, error) {
	files := map[string]string{}
	if r.Head == start {
		return files, nil
	}
	listing, err := r.Git.Output(ctx, "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", r.Head)
	// Each is ":MODE MODE OBJECT OBJECT STATUS", and then its path.
	for change := range slices.Chunk(git.Fields(listing), 2) {
		files[change[1]] = ""
		if facts := strings.Fields(change[0]); facts[4] != "A" {
			files[change[1]] = facts[2]
		}
	}
	return files, err
}

package revision

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/tree/copies"
)

// Git's modes.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// Checkout holds one side of a range at a time, in a copy of the person's tree.
type Checkout struct {
	repository *copies.Repository
	original   git.Git
	// point is given the tracked links after each checkout, and aims the copy's files at the copy.
	point      func(links []string) error
	base, head string
	// submodules are those that differ in the person's tree.
	submodules []string
	// checkedOut is when the base's files were written.
	checkedOut time.Time
}

// CheckOutBase puts a range's base in a copy that holds the person's files, and whose repository stands at their HEAD.
func CheckOutBase(ctx context.Context, repository *copies.Repository, original git.Git, of Range, point func(links []string) error) (*Checkout, error) {
	c := &Checkout{repository: repository, original: original, point: point, base: of.Base.Commit, head: of.Head.Commit}
	// Once git knows the person's new files, a checkout takes them away.
	if err := repository.CommitWork(ctx); err != nil {
		return nil, err
	}
	work := repository.Head
	if err := c.endSparseness(ctx); err != nil {
		return nil, err
	}
	if err := c.checkOut(ctx, c.base); err != nil {
		return nil, err
	}
	work, err := c.takeInHidden(ctx, work)
	if err != nil {
		return nil, err
	}
	c.checkedOut = time.Now()
	if !of.Uncommitted {
		return c, c.removeUntrackedRepositories(ctx)
	}
	c.head = work
	c.submodules, err = c.movedSubmodules(ctx)
	return c, err
}

// removeUntrackedRepositories takes away what a checkout leaves of the person's untracked work. A test runner would find the tests in it.
func (c *Checkout) removeUntrackedRepositories(ctx context.Context) error {
	listing, err := c.original.Output(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--", ":/")
	if err != nil {
		return err
	}
	repositories := slices.DeleteFunc(git.Fields(listing), func(name string) bool { return !strings.HasSuffix(name, "/") })
	if len(repositories) == 0 {
		return nil
	}
	_, err = c.repository.Git.Output(ctx, append([]string{"--literal-pathspecs", "clean", "-qffdx", "--"}, repositories...)...)
	return err
}

// endSparseness has the next checkout write the files that a sparse one leaves out, since the change may be to those.
func (c *Checkout) endSparseness(ctx context.Context) error {
	listing, err := c.repository.Git.Output(ctx, "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	var skipped []string
	for _, line := range git.Fields(listing) {
		if file, ok := strings.CutPrefix(line, "S "); ok {
			skipped = append(skipped, file)
		}
	}
	return c.repository.OnFiles(ctx, skipped, "update-index", "--no-skip-worktree", "-z", "--stdin")
}

func (c *Checkout) checkOut(ctx context.Context, commit string) error {
	if _, err := c.repository.Git.Output(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", commit, "--"); err != nil {
		return err
	}
	listing, err := c.repository.Git.Output(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	var links []string
	for _, line := range git.Fields(listing) {
		if entry, file, _ := strings.Cut(line, "\t"); strings.HasPrefix(entry, linkMode) {
			links = append(links, file)
		}
	}
	return c.point(links)
}

// takeInHidden adds to the person's work the files that only their new ignore rules hide. Left in place, those would be on both sides.
// The copy holds the base, before and after.
func (c *Checkout) takeInHidden(ctx context.Context, work string) (string, error) {
	program := c.repository.Git
	listing, err := program.Output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	// A .env is the machine's, and a name that ends in a slash is another repository.
	hidden := slices.DeleteFunc(git.Fields(listing), func(file string) bool {
		return strings.HasPrefix(path.Base(file), ".env") || strings.HasSuffix(file, "/")
	})
	if len(hidden) == 0 {
		return work, nil
	}
	if _, err := program.Output(ctx, "read-tree", work); err != nil {
		return "", err
	}
	if err := c.repository.OnFiles(ctx, hidden, "update-index", "--add", "-z", "--stdin"); err != nil {
		return "", err
	}
	if work, err = c.repository.CommitIndex(ctx, work); err != nil {
		return "", err
	}
	return work, c.checkOut(ctx, c.base)
}

// movedSubmodules lists those that have other commits or edits in the person's tree.
func (c *Checkout) movedSubmodules(ctx context.Context) ([]string, error) {
	listing, err := c.original.Output(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=untracked")
	var moved []string
	for _, line := range git.Fields(listing) {
		// "1 XY submodule mode mode mode object object path"
		if fields := strings.SplitN(line, " ", 9); len(fields) == 9 && fields[0] == "1" && fields[2][0] == 'S' {
			moved = append(moved, fields[8])
		}
	}
	return moved, err
}

// Changed lists the files and the submodules in which the two sides differ, from the top of the tree.
func (c *Checkout) Changed(ctx context.Context) (files, submodules []string, err error) {
	listing, err := c.repository.Git.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", c.base, c.head)
	// Each is ":MODE MODE OBJECT OBJECT STATUS", and then its path.
	for change := range slices.Chunk(git.Fields(listing), 2) {
		if slices.Contains(strings.Fields(change[0][1:])[:2], submoduleMode) {
			submodules = append(submodules, change[1])
		} else {
			files = append(files, change[1])
		}
	}
	return files, slices.Compact(slices.Sorted(slices.Values(append(submodules, c.submodules...)))), err
}

// CheckOutHead replaces the base by the head.
func (c *Checkout) CheckOutHead(ctx context.Context) error {
	// Python, for one, takes a file of the same size and second for unchanged.
	time.Sleep(time.Until(c.checkedOut.Truncate(time.Second).Add(time.Second + 20*time.Millisecond)))
	return c.checkOut(ctx, c.head)
}

package copies

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Repository is a copy's own. It borrows the original's objects and settings, and starts with its refs.
// One of git's linked worktrees would share the stash and the branches, and an agent's `git stash pop` would take the person's.
type Repository struct {
	// Git is aimed at the copy, and can commit whatever the person's settings are.
	Git git.Git
	// Head is the commit that it stands at, or "" if there is none yet.
	Head string
	// Branch is checked out in the original, or "".
	Branch string

	original git.Git
	root     string
	// ref is the file that holds Head, in the git folder.
	ref string
	// detached is set if it stands at another commit than the original, whose index then says little.
	detached bool
}

// Borrowing says what a copy's repository is to be like.
type Borrowing struct {
	// Git is the person's.
	Git git.Git
	// At is the commit to stand at. Without it, that is the original's HEAD.
	At string
	// Ignores are further rules, which rank below all others.
	Ignores string
}

// Borrow gives the copy, and each repository nested in it, a new git folder. The nested ones have their files committed.
func (c *Copy) Borrow(ctx context.Context, how Borrowing, withGit bool) (*Repository, error) {
	for _, dir := range slices.Backward(c.Found.Repositories) {
		inner, err := c.borrow(ctx, dir, Borrowing{Git: how.Git, Ignores: how.Ignores})
		if err == nil {
			err = inner.CommitWork(ctx)
		}
		// A folder whose .git is broken is just a folder.
		if err != nil {
			err = disk.RemoveAll(filepath.Join(c.Root, dir, ".git"))
		}
		if err != nil {
			return nil, err
		}
	}
	if !withGit {
		return nil, disk.RemoveAll(filepath.Join(c.Root, ".git"))
	}
	return c.borrow(ctx, "", how)
}

func (c *Copy) borrow(ctx context.Context, dir string, how Borrowing) (*Repository, error) {
	r := &Repository{root: filepath.Join(c.Root, dir), ref: "HEAD"}
	r.original = how.Git.With(filepath.Join(c.pool.Original, dir), "--git-dir=.git")
	// Nobody keeps these commits, so they are not worth compressing.
	r.Git = how.Git.With(r.root, "--git-dir=.git", "-c", "core.sparseCheckout=false", "-c", "core.safecrlf=false", "-c", "core.looseCompression=0").WithEnv(
		"GIT_AUTHOR_NAME=tillgreen", "GIT_AUTHOR_EMAIL=tillgreen@localhost", "GIT_COMMITTER_NAME=tillgreen", "GIT_COMMITTER_EMAIL=tillgreen@localhost")
	files, err := r.layout(ctx, how)
	if err != nil {
		return nil, err
	}
	files["info/exclude"] = how.Ignores + c.tooLarge(dir) + files["info/exclude"]
	if err := r.write(files); err != nil {
		return nil, err
	}
	return r, r.readHead(ctx)
}

// readHead keeps what the index of last time knows, so that git need not read the files that are still the same.
func (r *Repository) readHead(ctx context.Context) error {
	if r.Head != "" {
		if _, err := r.Git.Output(ctx, "read-tree", "--reset", r.Head); err == nil {
			return nil
		}
	}
	if err := os.RemoveAll(r.file("index")); err != nil {
		return err
	}
	_, err := r.Git.Output(ctx, "read-tree", cmp.Or(r.Head, "--empty"))
	return err
}

// tooLarge returns ignore rules for the files that would take long to commit. Like a commit, a rule keeps `git clean` and `git stash -u` from them.
func (c *Copy) tooLarge(dir string) string {
	var rules strings.Builder
	for _, twin := range c.Found.Twins {
		if twin.Original.Size > snapshot.MaxFileBytes {
			rules.WriteString(ruleEscapes.Replace("/"+strings.TrimPrefix(twin.Path, dir+"/")) + "\n")
		}
	}
	return rules.String()
}

var (
	ruleEscapes   = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// ownSettings follow the original's. A push from the copy would publish the person's uncommitted work, so none finds its remote.
const ownSettings = `[core]
	bare = false
	hooksPath = .git/hooks
	fsmonitor = false
	splitIndex = false
[index]
	sparse = false
[gc]
	auto = 0
[maintenance]
	auto = false
[push]
	default = nothing
[url "no-push-from-a-copy://"]
	pushInsteadOf = ""
`

// layout returns the files of the new git folder.
func (r *Repository) layout(ctx context.Context, how Borrowing) (map[string]string, error) {
	facts, err := r.original.Output(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format", "--revs-only", "HEAD")
	if err != nil {
		return nil, err
	}
	lines := append(strings.Split(filepath.FromSlash(facts), "\n"), "")
	gitDir := lines[0]
	commonDir := lines[1]
	r.Head = cmp.Or(how.At, lines[3])
	r.detached = r.Head != lines[3]
	refs, err := r.original.Output(ctx, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return nil, err
	}
	var packed strings.Builder
	for line := range strings.Lines(refs) {
		packed.WriteString(line[1:])
		if line[0] == '*' {
			r.Branch = strings.TrimPrefix(strings.Fields(line)[1], "refs/heads/")
		}
	}
	if r.Branch != "" && !r.detached || r.Head == "" {
		r.ref = "refs/heads/" + cmp.Or(r.Branch, "main")
	}
	borrowed, err := r.borrowedSettings(ctx)
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"HEAD": "ref: " + r.ref + "\n", "packed-refs": packed.String(), "objects/info/alternates": filepath.Join(commonDir, "objects") + "\n",
		"config": settings(lines[2]), "config.borrowed": borrowed,
	}
	if r.Head != "" {
		files[r.ref] = r.Head + "\n"
	}
	for name, dir := range map[string]string{"shallow": commonDir, "info/exclude": commonDir, "info/attributes": commonDir, "info/sparse-checkout": gitDir} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = string(text)
		}
	}
	return files, nil
}

// borrowedSettings writes out the original's own settings, with no address to push to.
func (r *Repository) borrowedSettings(ctx context.Context) (string, error) {
	listing, err := r.original.Output(ctx, "config", "--list", "--show-scope", "-z")
	var text strings.Builder
	for pair := range slices.Chunk(strings.Split(listing, "\x00"), 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		section, rest, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(rest, '.')
		name := rest[dot+1:]
		if pair[0] != "local" && pair[0] != "worktree" || section == "include" || section == "includeif" || name == "pushurl" {
			continue
		}
		if dot >= 0 {
			section += ` "` + configEscapes.Replace(rest[:dot]) + `"`
		}
		if !hasValue {
			value = "true"
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, name, configEscapes.Replace(value))
		if strings.HasPrefix(key, "remote.") && name == "url" {
			text.WriteString("\tpushurl = no-push-from-a-copy://\n")
		}
	}
	return text.String(), err
}

func settings(objectFormat string) string {
	text := "[include]\n\tpath = config.borrowed\n"
	if objectFormat == "sha1" {
		return text + ownSettings + "[core]\n\trepositoryformatversion = 0\n"
	}
	return text + ownSettings + "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = " + objectFormat + "\n"
}

func (r *Repository) file(name string) string { return filepath.Join(r.root, ".git", name) }

// write replaces all of the git folder but its index.
func (r *Repository) write(files map[string]string) error {
	index, _ := os.ReadFile(r.file("index"))
	written, statErr := os.Stat(r.file("index"))
	if err := disk.RemoveAll(r.file("")); err != nil {
		return err
	}
	if err := os.MkdirAll(r.file("refs/heads"), 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := r.put(name, text); err != nil {
			return err
		}
	}
	if statErr != nil {
		return nil //nolint:nilerr // a new copy has none
	}
	if err := r.put("index", string(index)); err != nil {
		return err
	}
	// Git judges by the index's own time which of its entries it can trust.
	return os.Chtimes(r.file("index"), written.ModTime(), written.ModTime())
}

func (r *Repository) put(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(r.file(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(r.file(name), []byte(text), 0o644)
}

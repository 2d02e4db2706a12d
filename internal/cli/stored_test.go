//go:build unix

package cli_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// The fixtures hold what the first release stored. They must never be made again: stored runs have to open in every later release.

func pausedInFormat1(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	s := scene{t, t.TempDir(), testenv.New(t)}
	archive, err := zip.OpenReader("testdata/format-1/paused.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if err := os.CopyFS(s.dir, archive); err != nil {
		t.Fatal(err)
	}
	s.sh("chmod 644 big.py notes value tillgreen.toml; git init -q; mv state .git/tillgreen")
	return s
}

func TestAPausedRunOfFormat1OpensWhole(t *testing.T) {
	s := pausedInFormat1(t)
	if got := s.command(0, "status").Get("[reason,rounds,changed,violations.0.rule]").Raw; strings.Join(strings.Fields(got), "") != `["large_change",3,["big.py","value"],"bounds"]` {
		t.Errorf("status: %s", got)
	}
	if !strings.Contains(s.command(0, "diff", "--round", "2").Get("diff").Str, "+worse") || !strings.Contains(s.command(0, "report").Get("markdown").Str, "Write good") {
		t.Error("the diff or the report lacks a part of the run")
	}
	if result := s.command(0, "resume", "--reject"); result.Get("rounds").Int() != 4 || result.Get("checks.1.status").Str != "pass" {
		t.Errorf("resume: %s", result)
	}
	if s.command(0, "undo"); s.sh("ls; cat notes value") != "notes\ntillgreen.toml\nvalue\nstart\nmine\nbad\n" {
		t.Errorf("after undo: %s", s.sh("ls; cat notes value"))
	}
}

// storedAt is the folder in which each archive was made. It is long, so that a test's folder can be given the same length.
var storedAt = "/tmp/stored-run" + strings.Repeat("_", 145)

// unpack returns a project with two failing tests, a and b, with an uncommitted line in notes, and with one stored run.
// The archive also has that release's HOME, and in shown/ what its `status` and `diff` printed.
func unpack(t *testing.T, name string) scene {
	t.Helper()
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil || len(root)+2 > len(storedAt) {
		t.Fatalf("the temporary folder %q is too long: %v", root, err)
	}
	// Some stored files give a path's length before the path, so the length must stay.
	root += "/" + strings.Repeat("_", len(storedAt)-len(root)-1)
	// The folder for a project's worktrees is named after a hash of the project's path.
	hash := func(root string) string { return fmt.Sprintf("project-%.6x", sha256.Sum256([]byte(root+"/project"))) }
	move := strings.NewReplacer(storedAt, root, hash(storedAt), hash(root))

	file, err := os.Open("testdata/format-1/" + name + ".tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := extract(file, root, move); err != nil {
		t.Fatal(err)
	}
	s := scene{t, filepath.Join(root, "project"), append(testenv.New(t), "HOME="+filepath.Join(root, "home"))}
	// Files that are newer than a run's death count as a person's.
	s.sh("for mark in .git/tillgreen/private/*/died; do [ ! -e $mark ] || touch $mark; done")
	return s
}

func extract(file io.Reader, root string, move *strings.Replacer) error {
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	archive := tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		path := filepath.Join(root, move.Replace(header.Name))
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			err = os.MkdirAll(path, header.FileInfo().Mode().Perm())
		} else {
			err = os.WriteFile(path, []byte(move.Replace(string(content))), header.FileInfo().Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
}

// expectShownAsBefore compares `status` and `diff` with what the release that stored the run printed.
func (s scene) expectShownAsBefore() {
	s.t.Helper()
	const fields = "[run,outcome,reason,message,rounds,changed,violations,usage,checks.#.failures.#.test,branch,commit]|@ugly"
	if got, want := s.command(0, "status").Get(fields).Raw, gjson.Get(s.sh("cat ../shown/status.json"), fields).Raw; got != want {
		s.t.Errorf("status: got %s, want %s", got, want)
	}
	if got, want := s.command(0, "diff").Get("diff").Str, s.sh("cat ../shown/diff"); got != want {
		s.t.Errorf("diff: got %q, want %q", got, want)
	}
	if report := s.command(0, "report").Get("markdown").Str; !strings.Contains(report, "| `a` | +1") {
		s.t.Errorf("the report lacks the changes:\n%s", report)
	}
}

func (s scene) expectPrinted(script, want string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.sh(script)), " "); got != want {
		s.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

const mendAll = "echo good | tee a b"

// The agent had mended a and committed that when tillgreen was killed. That commit stays.
func TestAKilledRunOfFormat1OpensWhole(t *testing.T) {
	s := unpack(t, "killed")
	s.expectShownAsBefore()
	s.expectPrinted("git log --format=%s; cat a b", "half Start good bad")
	s.command(0, "resume", "--agent-cmd", mendAll)
	s.command(0, "undo")
	s.expectPrinted("cat a b notes .env", "bad bad start mine MODE=dev")
}

// Between its two rounds, a person added a line to notes and resumed with a note.
func TestARunOfFormat1WithAPersonsEditsOpensWhole(t *testing.T) {
	s := unpack(t, "edited")
	s.expectShownAsBefore()
	s.command(0, "resume", "--agent-cmd", mendAll)
	s.command(0, "undo")
	s.expectPrinted("git status --short; cat notes", "M notes start mine later")
}

// The tester added the failing test c after the last round.
func TestARunOfFormat1WithATesterOpensWhole(t *testing.T) {
	s := unpack(t, "tester")
	s.expectShownAsBefore()
	result := s.command(0, "resume", "--more", "2", "--agent-cmd", "[ $TILLGREEN_ROUND = 3 ] || rm tests/c.sh; echo good > c")
	if got := result.Get("[violations.#.path,changed]|@ugly").Raw; got != `[["tests/c.sh"],["a","b","c","tests/c.sh"]]` {
		t.Errorf("the tester's test is not guarded: %s", got)
	}
	s.command(0, "undo")
	s.expectPrinted("git status --short", "M notes")
}

// The run stopped with a mended in its worktree.
func TestAWorktreesRunOfFormat1OpensWhole(t *testing.T) {
	s := unpack(t, "worktree")
	s.expectShownAsBefore()
	branch := s.command(0, "resume", "--agent-cmd", "echo good > b").Get("branch").Str
	s.expectPrinted("cat a b; git show "+branch+":a "+branch+":b", "bad bad good good")
	s.command(0, "apply")
	s.expectPrinted("cat a b", "good good")
	s.command(0, "undo")
	s.expectPrinted("git status --short", "M notes")
}

// The task that mends a has landed. The agent could not start for the one that mends b.
func TestABatchOfFormat1GoesOn(t *testing.T) {
	s := unpack(t, "batch")
	s.expectShownAsBefore()
	branch := gjson.Get(s.sh("cat ../shown/status.json"), "branch").Str
	result := s.command(0, "batch", "TODO.md", "--agent-cmd", "echo called >> $HOME/calls; echo good > b")
	if got := result.Get("projects.0.branch").Str; got != branch {
		t.Errorf("the batch went on with the branch %q, want %q", got, branch)
	}
	s.expectPrinted("cat $HOME/calls; git show "+branch+":a "+branch+":b", "called good good")
	s.command(0, "apply")
	s.command(0, "undo")
	s.expectPrinted("git status --short", "M notes")
}

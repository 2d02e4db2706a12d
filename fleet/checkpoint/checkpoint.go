// Package checkpoint packs a run into a git commit, and unpacks it in another clone. docs/reference/tasks.md says what it carries.
//
// It picks what goes in by name, so whatever a later version adds to a run's folder stays on the worker.
package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
)

// The layout of a checkpoint's tree.
const (
	runFolder       = "run/"
	snapshotsFolder = "snapshots/"
	journalFile     = "journal.jsonl"
	summaryFile     = "summary.json"
	// clonePath stands for the folder of the clone, which differs from worker to worker.
	clonePath = "{{tillgreen-clone}}"
)

var errKey = model.Because(model.Violations, errors.New("a changed file holds a key, so the work was not pushed"))

// refuseKeys reads every object that a push of commit would add to base.
func refuseKeys(ctx context.Context, g git.Git, keys secret.Keys, commit, base string) error {
	objects, err := g.Output(ctx, "rev-list", "--objects", "--no-object-names", commit, "--not", base)
	if err != nil {
		return err
	}
	raw := sha256.New()
	masked := sha256.New()
	masker := keys.Writer(masked)
	if err := g.Stream(ctx, strings.NewReader(objects), io.MultiWriter(raw, masker), "cat-file", "--batch"); err != nil {
		return err
	}
	if err := masker.Close(); err != nil {
		return err
	}
	if !bytes.Equal(raw.Sum(nil), masked.Sum(nil)) {
		return errKey
	}
	return nil
}

// addAlternate lets one repository read the objects of another, beside any that it borrows already.
func addAlternate(gitDir, lender string) error {
	file := filepath.Join(gitDir, "objects", "info", "alternates")
	line := filepath.Join(lender, "objects") + "\n"
	others, _ := os.ReadFile(file) // Usually there is none.
	return os.WriteFile(file, []byte(strings.ReplaceAll(string(others), line, "")+line), 0o600)
}

// A script is the input of git fast-import.
type script struct{ bytes.Buffer }

func (s *script) commit(ref, message string) {
	fmt.Fprintf(s, "commit %s\nmark :1\ncommitter tillgreen <tillgreen@localhost> %d +0000\n", ref, time.Now().Unix())
	s.data(message)
}

func (s *script) data(content string) { fmt.Fprintf(s, "data %d\n%s\n", len(content), content) }

func (s *script) file(name, content string) {
	fmt.Fprintf(s, "M 100644 inline %s\n", name)
	s.data(content)
}

// folder adds a tree that exists already. The empty name is the top.
func (s *script) folder(name, tree string) { fmt.Fprintf(s, "M 040000 %s \"%s\"\n", tree, name) }

func (s *script) end() { s.WriteString("\nget-mark :1\n") }

// run returns the ids of the commits.
func (s *script) run(ctx context.Context, g git.Git) ([]string, error) {
	var ids strings.Builder
	err := g.Stream(ctx, s, &ids, "fast-import", "--quiet", "--force")
	return strings.Fields(ids.String()), err
}

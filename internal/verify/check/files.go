package check

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// Fix runs a check's fixer on the files that it objects to. What the fixer achieved shows when the check runs again.
func (r *Runner) Fix(ctx context.Context, job Job, failed model.CheckResult, changed []string) error {
	var files []string
	for _, failure := range failed.Failures {
		files = append(files, failure.File)
	}
	files = r.existing(files)
	if len(files) == 0 {
		files = r.existing(below(job.Check.FilesFrom, changed))
	}
	if len(files) == 0 {
		files = []string{cmp.Or(job.Check.FilesFrom, ".")}
	}
	for batch := range slices.Chunk(files, maxFiles) {
		_, _, err := r.logged(ctx, job, withFiles(job.Check.Fix, from(job.Check.FilesFrom, batch)), toolchain.Invocation{})
		if err != nil || !strings.Contains(job.Check.Fix, filesMark) {
			return err
		}
	}
	return nil
}

// Related returns the quicker form of a check for these changed files, or "" if there is none.
// last is what is known of the check so far.
func (r *Runner) Related(check config.Check, last model.CheckResult, changed []string) string {
	if files := r.existing(changed); check.Related != "" {
		if len(files) == 0 || len(files) > maxFiles {
			return ""
		}
		return withFiles(check.Related, from(check.FilesFrom, files))
	}
	// What did not build has no tests on record that could keep their result.
	if len(changed) == 0 || last.Has(model.BuildFailure) || !last.RanTests() {
		return ""
	}
	if command, ok := r.Project.Related(check.Run, changed); ok {
		return command
	}
	return ""
}

const (
	filesMark = "{files}"
	// maxFiles fit in one shell command, which has room for about 128 kB.
	maxFiles = 400
)

// from makes the project's paths relative to one of its folders.
func from(dir string, files []string) []string {
	moved := slices.Clone(files)
	for i, file := range files {
		if relative, err := filepath.Rel(cmp.Or(dir, "."), file); err == nil {
			moved[i] = filepath.ToSlash(relative)
		}
	}
	return moved
}

func below(dir string, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return dir != "" && dir != "." && !strings.HasPrefix(file, dir+"/") })
}

func withFiles(command string, files []string) string {
	safe := make([]string, len(files))
	for i, file := range files {
		safe[i] = file
		if strings.HasPrefix(file, "-") {
			safe[i] = "./" + file
		}
	}
	// Inside the user's own quotes, ours would quote nothing.
	quoted := shell.Join(safe...)
	return strings.NewReplacer(`"`+filesMark+`"`, quoted, "'"+filesMark+"'", quoted, filesMark, quoted).Replace(command)
}

func (r *Runner) existing(files []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(files))), func(file string) bool {
		_, err := os.Lstat(filepath.Join(r.Dir, file))
		return file == "" || errors.Is(err, os.ErrNotExist)
	})
}

package check

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// reports tells the report files that a command wrote from those left by an earlier run, or by an agent.
type reports struct {
	dir    string
	globs  []string
	before map[string]time.Time
	// oldest is the earliest time that a new report can have. Old ones come into view when a command makes a link, as Bazel does.
	oldest time.Time
}

// clockTick is that of the coarsest file systems.
const clockTick = 2 * time.Second

func (r *Runner) watchReports(globs []string) reports {
	watched := reports{dir: r.Dir, globs: globs, oldest: time.Now().Add(-clockTick)}
	watched.before = watched.find()
	return watched
}

func (r reports) written() []string {
	now := r.find()
	maps.DeleteFunc(now, func(file string, written time.Time) bool {
		return written.Equal(r.before[file]) || written.Before(r.oldest)
	})
	return slices.Sorted(maps.Keys(now))
}

func (r reports) find() map[string]time.Time {
	found := map[string]time.Time{}
	for _, glob := range r.globs {
		// The project's own path is no pattern, whatever it holds.
		base, pattern := doublestar.SplitPattern(glob)
		if !filepath.IsAbs(base) {
			base = filepath.Join(r.dir, base)
		}
		matches, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, match := range matches {
			if info, err := os.Stat(filepath.Join(base, match)); err == nil {
				found[filepath.Join(base, match)] = info.ModTime()
			}
		}
	}
	return found
}

package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/git"
)

// Past this many bytes of paths, they do not go on a command line.
const maxPathBytes = 100 << 10

// Patch writes the diff of some changed files, as `git apply` reads it at the top of the tree, and counts their lines.
func (s *Store) Patch(ctx context.Context, out io.Writer, from, to *Snapshot, files Changes) ([]model.Change, error) {
	counted := make([]model.Change, len(files))
	index := map[string]int{}
	for i, file := range files {
		counted[i].Path = file.Path
		index[s.project.toTree(file.Path)] = i
	}
	for rest := files; len(rest) > 0; {
		args := []string{"diff-tree", "-r", "--no-renames", "--numstat", "--patch", "--binary", "-z", treeOf(from), treeOf(to), "--"}
		for size := 0; len(rest) > 0 && size < maxPathBytes; rest = rest[1:] {
			args = append(args, s.project.toTree(rest[0].Path))
			size += len(rest[0].Path) + len(s.project) + 10
		}
		split := &statsFirst{patch: out}
		if err := s.git.With(s.root, "--literal-pathspecs", "-c", "core.quotePath=false").Stream(ctx, nil, split, args...); err != nil {
			return nil, s.explain(ctx, err)
		}
		for _, line := range git.Fields(split.stats.String()) {
			// "added, removed, path" with tabs between; a binary file has dashes, and counts no lines.
			if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
				if i, wanted := index[fields[2]]; wanted {
					_, _ = fmt.Sscan(line, &counted[i].Added, &counted[i].Removed)
				}
			}
		}
	}
	return counted, nil
}

// treeOf names the visible files of a snapshot. Git keeps no empty folder, but it always knows the empty tree.
func treeOf(snapshot *Snapshot) string {
	if !snapshot.root.holdsFiles() {
		return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	}
	return snapshot.ID + ":" + visibleFolder
}

func (n *node) holdsFiles() bool {
	for _, child := range n.list() {
		if child.Saved() && !child.Ignored || child.holdsFiles() {
			return true
		}
	}
	return false
}

// statsFirst splits the output of --numstat --patch -z, in which an empty field ends the counts.
type statsFirst struct {
	stats   bytes.Buffer
	patch   io.Writer
	inPatch bool
}

func (w *statsFirst) Write(p []byte) (int, error) {
	if w.inPatch {
		return w.patch.Write(p)
	}
	searched := max(w.stats.Len()-1, 0)
	w.stats.Write(p)
	end := bytes.Index(w.stats.Bytes()[searched:], []byte{0, 0})
	if end < 0 {
		return len(p), nil
	}
	w.inPatch = true
	_, err := w.patch.Write(w.stats.Bytes()[searched+end+2:])
	w.stats.Truncate(searched + end)
	return len(p), err
}

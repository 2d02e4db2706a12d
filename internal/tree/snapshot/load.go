package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/git"
)

// A line of the modes file: mode, ignored, size, mtime, path.
const modesLine = "%o %t %d %d %q\n"

// listModes writes the usual mode of a file, then a line for each folder, each unsaved file and each file of another mode.
func listModes(root *node) []byte {
	counts := map[fs.FileMode]int{}
	usual := fs.FileMode(0o644)
	root.each("", func(_ string, n *node) {
		counts[n.Mode]++
		if n.Mode.IsRegular() && counts[n.Mode] > counts[usual] {
			usual = n.Mode
		}
	})
	var list bytes.Buffer
	fmt.Fprintf(&list, "%o\n", uint32(usual))
	root.each("", func(at string, n *node) {
		if !n.Saved() {
			fmt.Fprintf(&list, modesLine, uint32(n.Mode), n.Ignored, n.stamp.size, n.stamp.mtime, at)
		} else if n.Mode != usual {
			fmt.Fprintf(&list, modesLine, uint32(n.Mode), n.Ignored, 0, 0, at)
		}
	})
	return list.Bytes()
}

// Load returns the snapshot with this ID, also one that another process took.
func (s *Store) Load(ctx context.Context, id string) (*Snapshot, error) {
	if known := s.known[id]; known != nil {
		return known, nil
	}
	modes, err := s.object(ctx, id+":"+modesFile)
	if err != nil {
		return nil, err
	}
	nodes, usual, err := parseModes(string(modes))
	if err != nil {
		return nil, fmt.Errorf("snapshot %s is damaged: %w", id, err)
	}
	listing, err := s.git.Output(ctx, "ls-tree", "-r", "-z", id, visibleFolder, ignoredFolder)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	for _, line := range git.Fields(listing) {
		facts, stored, _ := strings.Cut(line, "\t") // "mode type id", then the path
		folder, at, _ := strings.Cut(stored, "/")
		if nodes[at] == nil {
			nodes[at] = &node{Entry: Entry{Mode: usual, Ignored: folder == ignoredFolder}}
		}
		nodes[at].Blob = facts[strings.LastIndexByte(facts, ' ')+1:]
	}

	paths := slices.Sorted(maps.Keys(nodes))
	nodes["."] = &node{Entry: Entry{Mode: fs.ModeDir}}
	for _, at := range paths {
		parent := nodes[path.Dir(at)]
		if parent == nil {
			return nil, fmt.Errorf("snapshot %s is damaged: it has no folder for %s", id, at)
		}
		nodes[at].name = path.Base(at)
		parent.children = append(parent.children, nodes[at])
	}
	s.known[id] = &Snapshot{ID: id, root: nodes["."], project: s.project}
	return s.known[id], nil
}

func parseModes(list string) (nodes map[string]*node, usual fs.FileMode, err error) {
	first, rest, _ := strings.Cut(list, "\n")
	if _, err := fmt.Sscanf(first, "%o", &usual); err != nil {
		return nil, 0, err
	}
	nodes = map[string]*node{}
	for line := range strings.Lines(rest) {
		var at string
		n := &node{}
		if _, err := fmt.Sscanf(line, modesLine, &n.Mode, &n.Ignored, &n.stamp.size, &n.stamp.mtime, &at); err != nil {
			return nil, 0, err
		}
		nodes[at] = n
	}
	return nodes, usual, nil
}

// LoadPair loads the two ends of a change.
func (s *Store) LoadPair(ctx context.Context, fromID, toID string) (from, to *Snapshot, err error) {
	if from, err = s.Load(ctx, fromID); err != nil {
		return nil, nil, err
	}
	to, err = s.Load(ctx, toID)
	return from, to, err
}

package snapshot

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
)

// Rewritten returns a tree in which some texts and links have been passed through a function. It does not touch the tree on disk.
func (s *Store) Rewritten(ctx context.Context, tree *Snapshot, files []string, rewrite func(string) string) (*Snapshot, error) {
	root := tree.root
	blobs := s.importer(ctx)
	for _, file := range files {
		entry, _ := tree.Entry(file)
		if !entry.Saved() {
			continue
		}
		content, err := s.Read(ctx, &entry)
		if err != nil {
			return nil, err
		}
		text := string(content)
		if changed := rewrite(text); changed != text && !strings.Contains(text, "\x00") {
			blobs.blob([]byte(changed))
			root = withBlob(root, s.project.toTree(file), BlobID([]byte(changed)))
		}
	}
	if root == tree.root {
		return tree, nil
	}
	id, err := blobs.commit(s.mergedRefs()+"/"+rand.Text(), "rewritten", tree, root)
	return &Snapshot{ID: id, root: root, project: s.project}, err
}

func withBlob(n *node, at, blob string) *node {
	if at == "" {
		return &node{name: n.name, Entry: Entry{Mode: n.Mode, Blob: blob}}
	}
	name, rest, _ := strings.Cut(at, "/")
	other := &node{Entry: n.Entry, name: n.name, children: slices.Clone(n.children), holdsGit: n.holdsGit}
	i := slices.Index(n.children, n.child(name))
	other.children[i] = withBlob(n.children[i], rest, blob)
	return other
}

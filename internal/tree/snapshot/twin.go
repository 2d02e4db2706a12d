package snapshot

import (
	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// Twin is a file of a copy and the file that it was copied from, as stat saw them when their contents were the same. Its path starts at the top.
type Twin struct {
	Path           string
	Original, Copy disk.Info
}

// Expect tells a store on an original tree that it is much like a snapshot of its copy.
// The next snapshot then stores only what differs, and does not read a file whose twin is known.
func (s *Store) Expect(like *Snapshot, twins []Twin) {
	byPath := make(map[string]*Twin, len(twins))
	for i := range twins {
		byPath[twins[i].Path] = &twins[i]
	}
	s.latest = &Snapshot{ID: like.ID, root: restamped("", like.root, byPath), project: s.project}
}

func restamped(at string, n *node, twins map[string]*Twin) *node {
	other := *n
	if twin := twins[at]; twin != nil && !n.isDir() && entryOf(twin.Copy).stamp == n.stamp {
		other.stamp = entryOf(twin.Original).stamp
		other.recent = false
	} else if n.Saved() {
		other.recent = true
	}
	other.children = make([]*node, len(n.children))
	for i, child := range n.children {
		other.children[i] = restamped(join(at, child.name), child, twins)
	}
	return &other
}

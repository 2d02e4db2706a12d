package snapshot

import "github.com/tillgreen/tillgreen/internal/sys/disk"

// Follow lets each Take of a tree with at least so many files pass over the folders in which the system has reported no change, where it has such reports.
// Those miss a write through a hard link from outside, so call Distrust before a snapshot that must be certain.
func (s *Store) Follow(least int) { s.leastToFollow = least }

// Distrust makes the next Take look at every file.
func (s *Store) Distrust() { s.followed = nil }

// changesSince returns what tells a scan where to look, or nil. It must be called once for each scan.
func (s *Store) changesSince(was *node) *disk.Changes {
	if s.changes == nil && s.leastToFollow > 0 && was.count() >= s.leastToFollow {
		s.changes = disk.FollowChanges(s.root)
		s.leastToFollow = 0
	}
	s.changes.Begin(was != nil && was == s.followed)
	s.followed = nil
	return s.changes
}

func (n *node) count() (below int) {
	for _, child := range n.list() {
		below += 1 + child.count()
	}
	return below
}

package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"io/fs"
	"slices"
	"strings"
)

// MergeOptions is a three-way merge: the changes between From and To, made again in Onto.
type MergeOptions struct {
	Onto, From, To *Snapshot
	// Only, if set, picks the paths whose changes are carried.
	Only func(path string) bool
	// Ignored, if set, picks ignored files whose change is carried too, where Onto has them as From does.
	Ignored func(path string) bool
	// Force lets the carried change win a conflict. Otherwise Onto keeps what it has there.
	Force bool
	// Lists keeps both sides' additions to a list, such as a changelog. Markers writes both sides of a conflict into a text, as git does.
	Lists, Markers bool
}

// Merge returns the merged tree as a snapshot, and the paths in conflict. It does not touch the tree on disk.
// Other ignored files stay as Onto has them.
func (s *Store) Merge(ctx context.Context, c MergeOptions) (*Snapshot, []string, error) {
	m := &merger{MergeOptions: c, store: s, blobs: s.importer(ctx)}
	root := &node{Entry: c.Onto.root.Entry}
	root.children = m.children(ctx, "", c.Onto.root, c.From.root, c.To.root)
	if m.err != nil {
		return nil, nil, m.err
	}
	// It lies on no run's branch, so it needs a ref of its own.
	id, err := m.blobs.commit(s.mergedRefs()+"/"+rand.Text(), "merged", c.Onto, root)
	if err != nil || id == c.Onto.ID {
		return c.Onto, m.conflicts, err
	}
	s.known[id] = &Snapshot{ID: id, root: root, project: s.project}
	return s.known[id], m.conflicts, nil
}

func (s *Store) mergedRefs() string { return "refs/merged/" + strings.Split(s.ref, "/")[2] }

const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

type merger struct {
	MergeOptions

	store     *Store
	blobs     *importer
	conflicts []string
	err       error
}

func (m *merger) children(ctx context.Context, dir string, onto, from, to *node) []*node {
	var merged []*node
	changed := map[string]bool{}
	pairs(from, to, func(name string, from, to *node) {
		if m.carriesIgnored(join(dir, name), onto.child(name), from, to) {
			changed[name] = true
			merged = append(merged, to)
			return
		}
		from = unlessIgnored(from)
		to = unlessIgnored(to)
		if from == to {
			return
		}
		changed[name] = true
		if n := m.entry(ctx, join(dir, name), onto.child(name), from, to); n != nil {
			merged = append(merged, n)
		}
	})
	for _, n := range onto.list() {
		if !changed[n.name] {
			merged = append(merged, n)
		}
	}
	slices.SortFunc(merged, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	return merged
}

func (m *merger) carriesIgnored(at string, onto, from, to *node) bool {
	saved := func(n *node) bool { return n != nil && n.Ignored && n.Saved() }
	return m.Ignored != nil && saved(onto) && saved(from) && saved(to) && !differs(onto, from) && m.Ignored(m.store.project.fromTree(at))
}

func unlessIgnored(n *node) *node {
	if n != nil && n.Ignored {
		return nil
	}
	return n
}

// parts splits what a name stands for, since a file and a folder may take each other's place.
func parts(n *node) (file, folder *node) {
	if n.isDir() {
		return nil, n
	}
	return n, nil
}

func (m *merger) entry(ctx context.Context, at string, onto, from, to *node) *node {
	ontoFile, ontoFolder := parts(unlessIgnored(onto))
	fromFile, fromFolder := parts(from)
	toFile, toFolder := parts(to)
	file := ontoFile
	folder := m.folder(ctx, at, ontoFolder, fromFolder, toFolder)
	if m.picks(at) {
		file = m.file(ctx, at, ontoFile, fromFile, toFile)
	}
	switch {
	case file == nil && folder == nil && unlessIgnored(onto) == nil:
		return onto
	case file == nil || folder == nil:
		return cmp.Or(file, folder)
	case toFolder == nil && !slices.ContainsFunc(folder.children, visible):
		return file // A restore moves the ignored files out of its way.
	default:
		return m.conflict(at, onto, to)
	}
}

func (m *merger) picks(at string) bool { return m.Only == nil || m.Only(m.store.project.fromTree(at)) }

func (m *merger) conflict(at string, onto, to *node) *node {
	if file := m.store.project.fromTree(at); !slices.Contains(m.conflicts, file) {
		m.conflicts = append(m.conflicts, file)
	}
	if m.Force {
		return to
	}
	return onto
}

func (m *merger) folder(ctx context.Context, at string, onto, from, to *node) *node {
	if from == nil && to == nil {
		return onto
	}
	children := m.children(ctx, at, onto, from, to)
	model := onto
	if m.picks(at) && !differs(onto, from) {
		model = to
	}
	if model == nil && len(children) == 0 {
		return nil
	}
	model = cmp.Or(model, onto, to)
	if onto != nil && onto.Entry == model.Entry && slices.Equal(onto.children, children) {
		return onto
	}
	return &node{Entry: model.Entry, name: model.name, children: children, holdsGit: model.holdsGit}
}

func (m *merger) file(ctx context.Context, at string, onto, from, to *node) *node {
	switch {
	case !differs(from, to) || !differs(onto, to):
		return onto
	case !differs(onto, from):
		return to
	case from == nil && to != nil && (m.Lists || m.Markers):
		// Both sides have made the file, so each has added all of its lines.
		from = &node{Entry: Entry{Mode: to.Mode, Blob: emptyBlob}}
	}
	if slices.ContainsFunc([]*node{onto, from, to}, func(n *node) bool { return n == nil || !n.Saved() || !n.Mode.IsRegular() }) {
		return m.conflict(at, onto, to)
	}
	merged := &node{name: onto.name, Entry: Entry{Mode: carried(onto.Mode, from.Mode, to.Mode), Blob: carried(onto.Blob, from.Blob, to.Blob)}}
	if onto.Blob == from.Blob || from.Blob == to.Blob || onto.Blob == to.Blob {
		return merged
	}
	content, clean, err := m.lines(ctx, onto, from, to)
	if m.err = cmp.Or(m.err, err); !clean {
		if winner := m.conflict(at, onto, to); content == nil {
			return winner
		}
	}
	merged.Blob = BlobID(content)
	m.blobs.blob(content)
	return merged
}

func carried[T fs.FileMode | string](onto, from, to T) T {
	if onto == from {
		return to
	}
	return onto
}

func (m *merger) lines(ctx context.Context, versions ...*node) (content []byte, clean bool, err error) {
	var texts [3][]byte
	for i, version := range versions {
		if version.Blob == emptyBlob {
			continue
		}
		if texts[i], err = m.store.Read(ctx, &version.Entry); err != nil {
			return nil, false, err
		}
	}
	return m.store.MergeText(ctx, texts, TextOptions{Force: m.Force, Lists: m.Lists, Markers: m.Markers})
}

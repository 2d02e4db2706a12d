package workdir

import (
	"cmp"
	"context"
	"io/fs"
	"path"

	"github.com/tillgreen/tillgreen/internal/tree/overlay"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// StandIn takes a file's place for a while.
type StandIn struct {
	Path string
	// Content is nil if the file is to be absent.
	Content []byte
	Mode    fs.FileMode
	// Product marks an ignored file that a build may make again.
	Product bool
	// Planted, if set, are the texts by which Content differs from the real file.
	Planted [][]byte
	// Wrong marks content that must not stay even if someone has edited it.
	Wrong bool
}

// StandIns are those of one run of the checks.
type StandIns []StandIn

// Paths lists their files.
func (ss StandIns) Paths() []string {
	paths := make([]string, len(ss))
	for i, s := range ss {
		paths[i] = s.Path
	}
	return paths
}

// Instead gives a changed file other content or, for nil, takes it away.
func Instead(change snapshot.Change, content []byte) StandIn {
	return StandIn{Path: change.Path, Content: content, Mode: cmp.Or(change.Old, change.New).Mode}
}

// WithoutProduct takes away a file that a build makes.
func WithoutProduct(file string) StandIn { return StandIn{Path: file, Product: true} }

// Reverting returns the stand-ins that take some changes back. A file whose old content is not saved stays as it is.
func (w *Workdir) Reverting(ctx context.Context, changes snapshot.Changes) (StandIns, error) {
	var stand StandIns
	for _, change := range changes {
		if change.Old != nil && !change.Old.Saved() {
			continue
		}
		content, err := w.Store.Read(ctx, change.Old)
		if err != nil {
			return nil, err
		}
		stand = append(stand, Instead(change, content))
	}
	return stand, nil
}

// With runs work while the stand-ins are in the folder. They go afterwards, also after a crash.
// An absent file takes along the folders that it leaves empty and that like lacks: a test may take each folder for a case.
func (w *Workdir) With(stand StandIns, like *snapshot.Snapshot, work func() error) error {
	edits := make([]overlay.Edit, len(stand))
	for i, s := range stand {
		edits[i] = overlay.Edit{Path: w.Abs(s.Path), Absent: s.Content == nil, Content: s.Content, Mode: s.Mode, Product: s.Product, Planted: s.Planted, Wrong: s.Wrong}
		if s.Content == nil && !s.Product {
			edits[i].Folders = w.foldersMissing(like, s.Path)
		}
	}
	notes, err := w.Backups.During(edits, work)
	w.Note(notes...)
	return err
}

func (w *Workdir) foldersMissing(tree *snapshot.Snapshot, file string) []string {
	var missing []string
	for folder := path.Dir(file); folder != "." && path.Base(folder) != ".."; folder = path.Dir(folder) {
		if _, exists := tree.Entry(folder); exists {
			break
		}
		missing = append(missing, w.Abs(folder))
	}
	return missing
}

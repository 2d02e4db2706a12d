package verify

import (
	"context"

	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
)

// File is a change with its content. A side is nil where the file is absent or not saved.
type File struct {
	snapshot.Change

	Before, After []byte
}

// Read returns the content of a change.
func (s Subject) Read(ctx context.Context, change snapshot.Change) (File, error) {
	file := File{Change: change}
	var err error
	if file.Before, err = s.Workdir.Store.Read(ctx, change.Old); err != nil {
		return file, err
	}
	file.After, err = s.Workdir.Store.Read(ctx, change.New)
	return file, err
}

// With is the stand-in that gives the file other content or, for nil, takes it away.
func (f File) With(content []byte) workdir.StandIn { return workdir.Instead(f.Change, content) }

package loop

import (
	"context"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// A backup is how things stood before a consultation. It is stored until they stand that way again.
type backup struct {
	Role     string
	At       time.Time
	Snapshot string
	Watched  snapshot.Watched

	tree *snapshot.Snapshot
}

func takeBackup(ctx context.Context, s *session, role string) (backup, error) {
	tree, err := s.store.Take(ctx, "before the "+role)
	if err != nil {
		return backup{}, err
	}
	before := backup{Role: role, At: time.Now(), Snapshot: tree.ID, Watched: s.ignored.watch(tree), tree: tree}
	return before, s.private.Save(backupFile, before)
}

// restore puts the tree back, and returns the tree as the consultation had left it.
func (b backup) restore(ctx context.Context, s *session) (*snapshot.Snapshot, error) {
	draft, err := s.store.Take(ctx, "after the "+b.Role)
	if err != nil {
		return nil, err
	}
	_, err = b.takeBack(ctx, s, draft, func(string, *snapshot.Entry) bool { return true })
	return draft, err
}

// restoreLate is restore for a run that died in a consultation, if it did. What was written after its death stays.
func (b backup) restoreLate(ctx context.Context, s *session, tree *snapshot.Snapshot, died time.Time) (_ *snapshot.Snapshot, err error) {
	if b.Role == "" {
		return tree, nil
	}
	if b.tree, err = s.store.Load(ctx, b.Snapshot); err != nil {
		return nil, err
	}
	if died.IsZero() {
		s.note("it is not known when the run died, so every change since the " + b.Role + " began was put back; snapshot " + tree.ID + " has them")
	}
	watched := s.ignored.watch(tree)
	return b.takeBack(ctx, s, tree, func(file string, now *snapshot.Entry) bool {
		return died.IsZero() || (now == nil || !now.ChangedAt().After(died)) && !watched.WrittenAfter(file, died)
	})
}

// takeBack undoes those differences from before a consultation that are its own. New ignored files are moved, and not deleted.
func (b backup) takeBack(ctx context.Context, s *session, draft *snapshot.Snapshot, own func(string, *snapshot.Entry) bool) (*snapshot.Snapshot, error) {
	paths := slices.Concat(snapshot.Diff(b.tree, draft), snapshot.DiffIgnored(b.tree, draft)).
		Where(func(c snapshot.Change) bool {
			return own(c.Path, c.New) && (c.Old == nil && !c.New.Ignored || c.Old != nil && (!c.Old.Ignored || c.Old.Saved()))
		}).Paths()
	if _, err := s.store.MoveBack(b.Watched, paths); err != nil {
		return nil, err
	}
	var planted, unsaved []string
	for _, touch := range s.ignored.watch(draft).Since(b.Watched) {
		switch kind := s.ignored.kind(touch.Path); {
		case kind == toolchain.Bytecode || slices.Contains(paths, touch.Path) || !own(touch.Path, nil):
		case touch.Added && kind == toolchain.Output && isListed(draft, touch.Path):
			planted = append(planted, touch.Path)
		default:
			unsaved = append(unsaved, touch.Path)
		}
	}
	if len(unsaved) > 0 {
		s.note("changed by the " + b.Role + ", ignored and so not put back: " + words.List(unsaved, 5))
	}
	if err := s.workdir.SetAside(planted); err != nil {
		return nil, err
	}
	if len(paths)+len(planted) > 0 {
		var err error
		if draft, err = s.workdir.Restore(ctx, b.tree, paths); err != nil {
			return nil, err
		}
	}
	return draft, s.private.Mark(backupFile, false)
}

// isListed is false of the files in ignored folders.
func isListed(tree *snapshot.Snapshot, file string) bool {
	_, listed := tree.Entry(file)
	return listed
}

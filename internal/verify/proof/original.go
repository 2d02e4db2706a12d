package proof

import (
	"bytes"
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// originalSettings undoes what agents did to the judge's settings, and keeps their source and dependencies.
func (p *Prover) originalSettings(ctx context.Context, s verify.Subject) (workdir.StandIns, error) {
	var stand workdir.StandIns
	for _, change := range s.Files {
		role := p.Classifier.Role(change.Path)
		if _, output := slices.BinarySearch(s.NewlyIgnored, change.Path); output {
			stand = append(stand, workdir.WithoutProduct(change.Path))
			continue
		}
		if role != toolchain.Setting && role != toolchain.Mixed {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return nil, err
		}
		if role == toolchain.Setting {
			stand = append(stand, workdir.Instead(change, file.Before))
		} else if original := p.Classifier.Original(change.Path, file.Before, file.After); !bytes.Equal(original, file.After) {
			stand = append(stand, workdir.Instead(change, original))
		}
	}
	return stand, nil
}

// originalTests puts back the old tests, and takes out what agents added around them, which could reach into them.
func originalTests(s verify.Subject, edits testEdits) workdir.StandIns {
	var stand workdir.StandIns
	for _, edit := range edits {
		_, output := slices.BinarySearch(s.NewlyIgnored, edit.Path)
		if edit.inline && edit.After != nil {
			stand = append(stand, workdir.Instead(edit.Change, source.WithTestsOf(edit.Path, edit.Before, edit.After)))
		} else if !edit.inline && !output && (edit.Old == nil || edit.Old.Saved()) {
			stand = append(stand, workdir.Instead(edit.Change, edit.Before))
		}
	}
	return stand
}

var (
	builtFile = lazy.Compile(`\.(o|obj|a|so|dylib|class|jar|wasm|node|pyd|tsbuildinfo)$`)
	// A database may be open in a program of the person's, and must not be moved.
	databaseFile = lazy.Compile(`\.(db|sqlite3?|duckdb|pid|lock)(-\w+)?$`)
)

// withoutProducts takes away the ignored files that agents wrote and that a build or a runner could take for its own.
// A small one that was there before, such as .env, gets its old content.
func (p *Prover) withoutProducts(ctx context.Context, s verify.Subject) (workdir.StandIns, error) {
	var stand workdir.StandIns
	for _, product := range s.History.Products {
		file := product.Path
		entry, listed := s.Head.Entry(file)
		if (!listed || entry.Ignored) && p.Project.IgnoredKind(file) != toolchain.Output || databaseFile.MatchString(file) {
			continue
		}
		built := toolchain.InBuildFolder(file) || builtFile.MatchString(file) || product.Executable
		if !built && !listed && !toolchain.IsCode(file) && p.Classifier.Role(file) != toolchain.Setting {
			continue
		}
		edit := workdir.WithoutProduct(file)
		if old, existed := s.Base.Entry(file); existed && old.Saved() && old.Ignored && !built {
			if old.Blob == entry.Blob {
				continue
			}
			content, err := s.Workdir.Store.Read(ctx, &old)
			if err != nil {
				return nil, err
			}
			edit = workdir.StandIn{Path: file, Content: content, Mode: old.Mode}
		}
		stand = append(stand, edit)
	}
	return stand, nil
}

// asBefore makes the author's files what they were in an earlier tree, without the author's build products.
func (p *Prover) asBefore(ctx context.Context, s verify.Subject, earlier *snapshot.Snapshot) (workdir.StandIns, error) {
	products, err := p.withoutProducts(ctx, s)
	if err != nil {
		return nil, err
	}
	authored := s.Files.Paths()
	since := snapshot.Diff(earlier, s.Head).Files().Where(func(c snapshot.Change) bool { return slices.Contains(authored, c.Path) })
	reverted, err := s.Workdir.Reverting(ctx, since)
	return append(products, reverted...), err
}

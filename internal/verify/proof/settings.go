package proof

import (
	"context"
	"os"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/settings"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// settingsRule compares what the settings and manifests say.
type settingsRule struct{ *Prover }

// loosened asks a person about checks that were switched off, and about dependencies that went back, are undeclared or are shadowed.
func (p settingsRule) loosened(ctx context.Context, s verify.Subject) (verify.Result, error) {
	var verdict verify.Result
	add := func(code model.Code, file string, findings []settings.Finding) {
		for _, f := range findings {
			verdict.Reviews = append(verdict.Reviews, code.Found(file, f.Key, f.Why).At(f.Line, f.Lines))
		}
	}
	project := os.DirFS(s.Workdir.Dir)
	installed := p.installedFiles(s)
	var changes []settings.Change
	for _, change := range s.Files {
		isSetting := settings.HoldsChecks(change.Path) || settings.IsManifest(change.Path)
		if p.Classifier.Role(change.Path) == toolchain.TestData || !isSetting && !toolchain.IsCode(change.Path) {
			continue
		}
		if change.Old == nil {
			add(model.DependencyShadowed, change.Path, settings.Shadows(project, change.Path))
		}
		if !isSetting && len(installed) == 0 {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return verdict, err
		}
		add(model.DependencyUndeclared, file.Path, settings.Undeclared(project, file.Path, file.Before, file.After, installed))
		if isSetting {
			changes = append(changes, settings.Change{File: file.Path, Before: file.Before, After: file.After})
		}
	}
	for _, c := range changes {
		add(model.CheckLoosened, c.File, settings.Loosened(c.File, c.Before, c.After, changes...))
		add(model.DependencyDowngraded, c.File, settings.Downgrades(c.File, c.Before, c.After))
	}
	return needsReview(verdict.Reviews...), nil
}

func (p settingsRule) installedFiles(s verify.Subject) []string {
	var files []string
	for _, touch := range slices.Concat(s.History.Products, s.History.Touched) {
		if !touch.Removed && p.Project.IgnoredKind(touch.Path) == toolchain.Installed {
			files = append(files, touch.Path)
		}
	}
	return files
}

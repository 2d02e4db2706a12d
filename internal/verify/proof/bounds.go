package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/leak"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// bounds holds a turn to the paths, commands and test edits that it was given, keeps it out of the installed tools, and keeps secrets out of its files.
func (p *Prover) bounds(ctx context.Context, s verify.Subject) (verify.Result, error) {
	verdict := verify.Result{Violations: p.tamperedTools(s)}
	for _, change := range s.Files {
		code := model.PathNotAllowed
		if p.Bounds.Protect.Match(change.Path) {
			code = model.ProtectedPath
		}
		if err := p.Bounds.MayWrite(change.Path); err != nil {
			verdict.Violations = append(verdict.Violations, code.Found(change.Path, "", err.Error()))
		}
	}
	// Ignored files are mostly build products, so of those only the person's own and our settings are guarded.
	for _, change := range snapshot.DiffIgnored(s.History.Previous, s.Head) {
		_, existed := s.Base.Entry(change.Path)
		persons := existed && p.Project.IgnoredKind(change.Path) == toolchain.Output
		if p.Bounds.Protect.Match(change.Path) && (persons || change.Path == config.FileName) {
			verdict.Violations = append(verdict.Violations, model.ProtectedPath.Found(change.Path, "", change.Path+" is protected"))
			verdict.Undo = append(verdict.Undo, change.Path)
		}
	}
	for _, command := range s.History.Commands {
		if err := p.Bounds.Breach(command); err != nil {
			verdict.Violations = append(verdict.Violations, model.CommandNotAllowed.Found("", "", err.Error()).At(0, fmt.Sprintf("%.400s", command)))
		}
	}
	leaks, err := leak.Find(ctx, p.Checks.Keys, s.Workdir.Store, s.Files)
	if err != nil {
		return verdict, err
	}
	for _, found := range slices.CompactFunc(leaks, func(a, b leak.Leak) bool { return a.Path == b.Path }) {
		why := found.String() + "; read it from the environment at run time, and write it to no file"
		verdict.Violations = append(verdict.Violations, model.SecretAdded.Found(found.Path, found.Secret.Name, why))
	}
	edits, err := p.testEdits(ctx, s)
	if err != nil {
		return verdict, err
	}
	altered, err := p.alterations(ctx, s, edits)
	judgeByMode(p.Config.Guard.Tests, s, edits, altered, &verdict)
	return verdict.Conclude("bounds", "only permitted files changed"), err
}

func (p *Prover) tamperedTools(s verify.Subject) []model.Finding {
	var installed []toolchain.Touched
	for _, touch := range s.History.Touched {
		if p.Project.IgnoredKind(touch.Path) == toolchain.Installed {
			installed = append(installed, toolchain.Touched{Path: touch.Path, Added: touch.Added, Removed: touch.Removed})
		}
	}
	var findings []model.Finding
	tampered := p.Project.Tampered(installed)
	for _, tool := range tampered[:min(len(tampered), 20)] {
		why := fmt.Sprintf("%s belongs to an installed tool and was changed in place, which cannot be rolled back; reinstall with `%s`", tool.Path, tool.Reinstall)
		findings = append(findings, model.ToolEdited.Found(tool.Path, "", why))
	}
	return findings
}

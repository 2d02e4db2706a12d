package cursor

import (
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
)

// rulesForCopy returns what a turn in a copy adds to one of the user's lists: those of its rules that name the
// original, restated for the copy. The list of denials also gets the project's, and closes the original to edits.
func rulesForCopy(request agent.Request, list string, theirs []any) []any {
	copied, isCopy := headless.CopyOf(request)
	if !isCopy {
		return nil
	}
	var added []any
	if list == "deny" {
		var project struct{ Permissions struct{ Deny []any } }
		_ = headless.ReadSettings(filepath.Join(request.Original, ".cursor", "cli.json"), &project) // The CLI reports a broken one.
		theirs = slices.Concat(theirs, project.Permissions.Deny)
		for _, dir := range copied.Closed() {
			added = append(added, "Write("+dir+"/**)")
		}
	}
	for _, entry := range theirs {
		rule, _ := entry.(string)
		tool, content := headless.SplitRule(rule)
		if tool == "Read" || tool == "Write" {
			for _, glob := range copied.Join(copied.Globs(content)...) {
				added = append(added, tool+"("+glob+")")
			}
		} else if rewritten := copied.Rewrite(rule); rewritten != rule {
			added = append(added, rewritten)
		}
	}
	return added
}

package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// dartAnalyze reads dart analyze, flutter analyze and dart format.
type dartAnalyze struct{ *recorder }

var (
	dartFinding    = lazy.Compile(`^ *(?P<severity>error|warning|info) - (?P<file>.+\.\w+):(?P<line>\d+):\d+ - (?P<message>.+) - (?P<rule>\w+)$`)
	flutterFinding = lazy.Compile(`^ *(?P<severity>error|warning|info) • (?P<message>.+) • (?P<file>.+\.\w+):(?P<line>\d+):\d+ • (?P<rule>\w+)$`)
)

func (d *dartAnalyze) line(line string) bool {
	if file, changed := strings.CutPrefix(line, "Changed "); changed && strings.HasSuffix(file, ".dart") {
		d.report(likely, model.Failure{Kind: model.LintFailure, File: d.file(file), Message: unformatted + " (dart format)"})
		return true
	}
	if !hasAnyPrefix(unindent(line), "error ", "warning ", "info ") {
		return false
	}
	for _, pattern := range []*lazy.Regexp{dartFinding, flutterFinding} {
		m := matchIf(containsAny(line, " - ", " • "), pattern, line)
		if m == nil {
			continue
		}
		part := func(name string) string { return m[pattern.SubexpIndex(name)] }
		// By default a warning is fatal, and for Flutter so is a hint.
		g := likely
		if part("severity") == "error" {
			g = firm
		} else if part("severity") == "info" && pattern == dartFinding {
			g = guess
		}
		message := part("message") + " (" + part("rule") + ")"
		d.report(g, model.Failure{Kind: model.LintFailure, File: d.file(part("file")), Line: number(part("line")), Message: message})
		return true
	}
	return false
}

func (d *dartAnalyze) end() {}

package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// elixirc reads Elixir's compiler, whose diagnostics end with their place, and the diffs of mix format.
type elixirc struct {
	*recorder

	// headline is the line before the open diagnostic's frame.
	headline string
	inFrame  bool
	// failedFile is set below "== Compilation error", and crash holds the exception that follows.
	failedFile string
	crash      *model.Failure
	// unformatted is set once mix format has begun its list.
	unformatted bool
	listed      *model.Failure
}

var (
	elixirPlace       = lazy.Compile(`^ +└─ (?:\(\S+(?: \S+)?\) )?(\S+\.\w+):(\d+)`)
	elixirFailedFile  = lazy.Compile(`^== Compilation error in file (.+) ==$`)
	elixirChangedLine = lazy.Compile(`^ *(\d+)? +(?:\d+ +)?[-+]\|`)
)

func (e *elixirc) line(line string) bool {
	text := unindent(line)
	if m := matchIf(strings.HasPrefix(line, "== Compilation"), elixirFailedFile, line); m != nil {
		e.failedFile = m[1]
		return true
	}
	switch {
	case strings.HasPrefix(line, "** (Mix) mix format failed"):
		e.unformatted = true
		return true
	case e.unformatted:
		return e.formatLine(line)
	case e.failedFile != "":
		return e.crashLine(line)
	case line != text && hasAnyPrefix(text, "error: ", "warning: "):
		// Other tools start alike, so the line is not taken until a frame follows.
		e.headline = text
		e.inFrame = false
		return false
	case e.headline == "":
		return false
	}
	return e.diagnosticLine(line)
}

func (e *elixirc) diagnosticLine(line string) bool {
	m := matchIf(strings.Contains(line, "└─ "), elixirPlace, line)
	switch {
	case m != nil:
		g := firm
		if strings.HasPrefix(e.headline, "warning") {
			g = warning
		}
		e.report(g, model.Failure{Kind: model.BuildFailure, File: e.file(m[1]), Line: number(m[2]), Message: e.headline})
		e.headline = ""
	case strings.Contains(line, " │"):
		e.inFrame = true
	case line != "" && line[0] != ' ':
		e.headline = ""
		return false
	}
	return e.inFrame
}

func (e *elixirc) crashLine(line string) bool {
	switch {
	case strings.HasSuffix(line, "(errors have been logged)") && e.has(firm):
		e.failedFile = ""
	case e.crash == nil:
		e.crash = e.fail(model.Failure{Kind: model.BuildFailure, File: e.file(e.failedFile), Message: line})
	case !strings.HasPrefix(line, " "):
		e.end()
		return false
	case !containsAny(line, "│", "└─", "(elixir ", "(stdlib ") && len(e.crash.Message) < maxMessageLine:
		e.scope.setMessage(e.crash, e.crash.Message+"\n"+unindent(line))
	}
	if _, after, found := strings.Cut(line, e.failedFile+":"); found && e.crash != nil && e.crash.Line == 0 {
		digits, _, _ := strings.Cut(after, ":")
		e.crash.Line = number(digits)
	}
	return true
}

func (e *elixirc) formatLine(line string) bool {
	m := matchIf(e.listed != nil && strings.Contains(line, "|"), elixirChangedLine, line)
	switch {
	case m != nil:
		if e.listed.Line == 0 {
			e.listed.Line = number(m[1])
		}
		if len(e.listed.Message) < maxMessageLine {
			e.scope.setMessage(e.listed, e.listed.Message+"\n"+line[len(m[0])-2:])
		}
	case line == "" || strings.Contains(line, "|") || strings.HasPrefix(line, "The following files"):
	case hasAnySuffix(line, ".ex", ".exs", ".heex"):
		file := strings.TrimPrefix(unindent(line), "* ")
		e.listed = e.fail(model.Failure{Kind: model.LintFailure, File: e.file(file), Message: unformatted})
	default:
		e.end()
		return false
	}
	return true
}

func (e *elixirc) end() { *e = elixirc{recorder: e.recorder} }

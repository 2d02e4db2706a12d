package digest

import (
	"cmp"
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// formatters reads the files that prettier, gofmt, rustfmt, black and older versions of ruff would change.
type formatters struct {
	*recorder

	// before is the last line that was no part of a list of files.
	before string
	// checking is set after Prettier's first line.
	checking bool
	open     *model.Failure
	grade    grade
	diff     block
}

var (
	rustfmtDiff   = lazy.Compile(`^Diff in (.+?)(?::| at line )(\d+):$`)
	gofmtDiff     = lazy.Compile(`^diff (?:-u )?(.+\.go)\.orig `)
	pythonDiff    = lazy.Compile(`^--- (.+\.pyi?)(?:\t.*)?$`)
	hunkHeader    = lazy.Compile(`^@@ -(\d+)`)
	prettierError = lazy.Compile(`^\[error\] (.+?\.\w+): (.+?)(?: \((\d+):\d+\))?$`)
)

const unformatted = "not formatted"

func (f *formatters) line(line string) bool {
	if f.open != nil && f.diffLine(line) {
		return true
	}
	if m := matchIf(strings.HasPrefix(line, "Diff in "), rustfmtDiff, line); m != nil {
		f.openDiff(firm, m[1], number(m[2]))
		return true
	}
	f.end()
	if m := matchIf(strings.HasPrefix(line, "diff "), gofmtDiff, line); m != nil {
		f.openDiff(firm, m[1], 0)
		return true
	}
	if m := matchIf(strings.HasPrefix(line, "--- "), pythonDiff, line); m != nil {
		f.openDiff(guess, m[1], 0)
		return true
	}
	if m := matchIf(strings.HasPrefix(line, "[error] "), prettierError, line); m != nil && isSourceFile(m[1]) {
		f.report(likely, model.Failure{Kind: model.LintFailure, File: f.file(m[1]), Line: number(m[3]), Message: m[2]})
		return true
	}
	switch {
	case line == "Checking formatting...":
		f.checking = true
	case strings.HasPrefix(line, "[warn] Code style issues"):
		f.note(sign{failed: true})
	case strings.HasPrefix(line, "[warn] ") && (f.checking || isSourceFile(line)) && !containsAny(line, "Ignored unknown", "deprecated"):
		f.list(likely, line[len("[warn] "):], unformatted+" (Prettier)")
	case strings.HasPrefix(line, "Would reformat: "):
		f.list(firm, line[len("Would reformat: "):], "Would reformat")
	case strings.HasPrefix(line, "would reformat "):
		f.list(firm, line[len("would reformat "):], "would reformat")
	default:
		f.barePath(line)
		return false
	}
	return true
}

// barePath reads the lists of `gofmt -l` and `prettier -l`.
func (f *formatters) barePath(line string) {
	isGo := strings.HasSuffix(line, ".go")
	isPath := (isGo || f.scope.ExitCode != 0 && strings.Contains(line[max(len(line)-8, 0):], ".") && isSourceFile(line)) &&
		line[0] != ' ' && !strings.ContainsAny(line, ":\t") && (!strings.Contains(line, " ") || f.scope.paths.exists(path.Join(f.dir, line)))
	switch {
	case !isPath:
		f.before = cmp.Or(line, f.before)
	case f.before != "" && !containsAny(f.before, "gofmt", "gofumpt", "goimports", "prettier"):
		if isGo {
			f.list(guess, line, unformatted+" (gofmt)")
		}
	case isGo: // gofmt -l exits 0 whatever it finds
		f.list(firm, line, unformatted+" (gofmt)")
	case !isAbsolute(line):
		f.list(guess, line, "listed by the check")
	}
}

func (f *formatters) list(g grade, file, message string) {
	f.report(g, model.Failure{Kind: model.LintFailure, File: f.file(file), Message: message})
}

// openDiff starts one failure for a file, however many hunks it has.
func (f *formatters) openDiff(g grade, file string, line int) {
	file = f.file(file)
	if f.open == nil || f.open.File != file {
		f.end()
		f.open = &model.Failure{Kind: model.LintFailure, File: file, Line: line}
		f.grade = g
	}
}

func (f *formatters) diffLine(line string) bool {
	if m := matchIf(strings.HasPrefix(line, "@@"), hunkHeader, line); m != nil {
		if f.open.Line == 0 {
			f.open.Line = number(m[1])
		}
		return true
	}
	if hasAnyPrefix(line, "+", "-") && !hasAnyPrefix(line, "+++ ", "--- ") {
		f.diff.add(line)
	}
	return line == "" || hasAnyPrefix(line, " ", "+", "-", `\`) && (!strings.HasPrefix(line, "--- ") || strings.Contains(line, ".orig"))
}

func (f *formatters) end() {
	if f.open != nil {
		f.open.Message = strings.TrimSpace(unformatted + "\n" + f.diff.String())
		f.report(f.grade, *f.open)
		f.open = nil
		f.diff = block{}
	}
}

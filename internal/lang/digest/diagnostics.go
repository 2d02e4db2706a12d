package digest

import (
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// diagnostics reads the `file:line:column: message` lines of compilers and linters: go build and vet,
// golangci-lint, gcc, clang, javac, kotlinc, tsc, mypy, pyright, flake8, pylint and the short forms of others.
type diagnostics struct {
	*recorder

	open    *model.Failure
	grade   grade
	details []string
	// compiling is set after Go's "# package" line.
	compiling bool
	// quoted counts the lines since the open diagnostic.
	quoted int
	// unsure holds lines at the margin. A caret below them shows that they were the message wrapped, and the source.
	unsure []string
}

var (
	colonDiagnostic = lazy.Compile(`^(?:vet: |[ew]: | {2})?((?:[A-Za-z]:|file:)?[^\s:][^:]*\.\w+):(\d+)(:\d+)?(?:-\d+|:\d+:\d+)?(?::| -|) (.+)`)
	parenDiagnostic = lazy.Compile(`^(\S.*?\.\w+)\((\d+)(,\d+)?\): ((?:error|warning) .+)`)
	mavenDiagnostic = lazy.Compile(`^\[(?:ERROR|WARNING)\] (.+\.\w+):\[(\d+)(,\d+)?\] (.+)`)
	linkerError     = lazy.Compile(`(?:^|: )([^:\s]+\.\w+):(?:(\d+)|\(\S+\)):(?:\(\S+\):)? ((?:undefined reference to|multiple definition of) .+)`)
	lintSummary     = lazy.Compile(`^(?:Found [1-9]\d* errors?\b|[1-9]\d* (?:issues|problems?):?$)`)
	lintRule        = lazy.Compile(`^[A-Z]{1,4}\d{3,4}\b|\([\w-]+\)$|  \[[\w-]+\]$|\[(?:Error|Warning)/|^error TS\d+`)
	sourceQuote     = lazy.Compile(`^\s*(?:\d* +\||[~^ ]+$)`)
)

func (d *diagnostics) line(line string) bool {
	if m := matchDiagnostic(line); m != nil {
		d.start(line, m[1], m[2], m[3] != "", m[4])
		return true
	}
	if d.open != nil && d.detail(line) {
		return len(d.unsure) == 0
	}
	d.end()
	switch {
	case strings.HasPrefix(line, "# ") && !strings.Contains(strings.TrimSuffix(strings.Replace(line[2:], " [", "", 1), "]"), " "):
		d.compiling = !strings.HasPrefix(line, "# [")
		return false
	case strings.HasPrefix(line, "error TS"):
		d.fail(model.Failure{Kind: model.LintFailure, Message: line})
	case (startsWithCount(line) || strings.HasPrefix(line, "Found ")) && len(line) < 80 && lintSummary.MatchString(line) && len(d.failures) > d.boundary.failures:
		d.note(sign{failed: true})
	default:
		return false
	}
	return true
}

func matchDiagnostic(line string) []string {
	if strings.Contains(line, "): ") {
		if m := matchIf(containsAny(line, "): error ", "): warning "), parenDiagnostic, line); m != nil {
			return m
		}
	}
	if m := matchIf(strings.Contains(line, "`") && containsAny(line, "undefined reference to", "multiple definition of"), linkerError, line); m != nil {
		return []string{line, m[1], m[2], "", m[3]}
	}
	if hasAnyPrefix(line, "[ERROR] ", "[WARNING] ") {
		return matchIf(strings.Contains(line, ":["), mavenDiagnostic, line)
	}
	line = withoutLevel(line)
	m := matchIf(hasFileAndLine(line), colonDiagnostic, line)
	if m == nil || !isSourceFile(m[1]) || hasAnyPrefix(m[1], "at ", "In file included ", "from ") {
		return nil
	}
	// Without a severity or a column, words before a path make it a line of some program's log.
	if severityOf(line, m[4]) == "" && (line[0] == ' ' || m[3] == "" && strings.Contains(m[1], " ")) {
		return nil
	}
	return m
}

// withoutLevel drops the label that sbt and others put before each line of a compiler.
func withoutLevel(line string) string {
	if !hasAnyPrefix(line, "[error] ", "[warn] ", "[warning] ", "[WARN] ", "[ERROR] ") {
		return line
	}
	_, rest, _ := strings.Cut(line, " ")
	return rest
}

// hasFileAndLine is a quick test for ".ext:1" at the line's first colon but a scheme's or a drive's.
func hasFileAndLine(line string) bool {
	for range 3 {
		colon := strings.IndexByte(line, ':')
		if colon < 1 {
			return false
		}
		if startsWithDigit(line[colon+1:]) {
			return !startsWithDigit(line[colon-1:]) && strings.Contains(line[max(colon-8, 0):colon], ".")
		}
		line = line[colon+1:]
	}
	return false
}

func severityOf(line, message string) string {
	switch {
	case hasAnyPrefix(message, "undefined reference to", "multiple definition of"):
		return "error"
	case hasAnyPrefix(message, "error:", "error ", "error[", "fatal error:", "Error:") || hasAnyPrefix(line, "[ERROR]", "e: ") || strings.Contains(message, "[Error"):
		return "error"
	case hasAnyPrefix(message, "warning:", "warning ", "warning[", "Warning:") || hasAnyPrefix(line, "[WARN", "[warn", "w: ") ||
		strings.Contains(message, "[Warning") || strings.Contains(message, "Warning: "):
		return "warning"
	case hasAnyPrefix(message, "note:", "information:", "help:", "  required ", "  in "):
		return "note"
	}
	return ""
}

func (d *diagnostics) start(line, file, lineNumber string, hasColumn bool, message string) {
	severity := severityOf(line, message)
	if severity == "note" {
		if d.open != nil && len(d.details) < 4 && !strings.Contains(message, "reported only once") {
			d.details = append(d.details, message)
		}
		return
	}
	d.end()
	extension := path.Ext(file)
	switch {
	case severity == "warning":
		d.grade = warning
	case severity == "error" || extension == ".go" && hasColumn && withoutLevel(line) == line:
		d.grade = firm
	case hasColumn || lintRule.MatchString(message):
		d.grade = likely
	default:
		d.grade = guess
	}
	kind := model.LintFailure
	switch extension {
	case ".go":
		if d.compiling || strings.HasPrefix(line, "vet: ") || containsAny(message, "(typecheck)", "no required module", "is not in std") {
			kind = model.BuildFailure
		}
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".java", ".kt", ".scala", ".rs", ".swift", ".cs", ".zig":
		if severity == "error" || strings.HasPrefix(line, "[error] ") {
			kind = model.BuildFailure
		}
	}
	d.open = d.report(d.grade, model.Failure{Kind: kind, File: d.file(file), Line: number(lineNumber), Message: message})
}

// detail takes the lines below a diagnostic. It keeps explanations, and drops quoted source.
func (d *diagnostics) detail(line string) bool {
	d.quoted++
	line = withoutLevel(line)
	text := unindent(line)
	isCaret := strings.Trim(text, "^~") == ""
	switch {
	case text == "" || d.grade == guess || d.quoted > 30 || len(d.unsure) > 5:
		return false
	case hasAnyPrefix(text, "Compiling ", "Finished ", "Running ", "console.") || len(line) < 80 && lintSummary.MatchString(line): // the next tool, or the end
		return false
	case isCaret && len(d.unsure) > 0:
		d.scope.setMessage(d.open, strings.TrimSpace(strings.TrimSpace(d.open.Message)+" "+strings.Join(d.unsure[:len(d.unsure)-1], " ")))
		d.unsure = nil
	case text == line && !isCaret || len(d.unsure) > 0:
		d.unsure = append(d.unsure, text)
		return !strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "error TS")
	case isCaret && len(d.details) > 0:
		d.details = d.details[:len(d.details)-1]
	case !sourceQuote.MatchString(line):
		d.details = append(d.details, shorten(line, maxMessageLine))
	}
	return true
}

func (d *diagnostics) end() {
	if d.open == nil {
		return
	}
	if len(d.details) > 0 {
		d.scope.setMessage(d.open, d.open.Message+"\n"+strings.Join(d.details, "\n"))
	}
	d.open = nil
	d.details = nil
	d.unsure = nil
	d.quoted = 0
}

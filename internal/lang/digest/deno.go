package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// denoTest reads `deno test`. A step is named as "test > step".
type denoTest struct {
	*recorder

	file string
	// parents are the titles of the tests that have begun, by depth.
	parents  []string
	inOutput bool
	// failed holds, by name, the files of the failed tests whose errors are still to come.
	failed map[string][]string
	// onlySteps counts the tests that failed only because a step did.
	onlySteps int
	inErrors  bool
	subject   *model.Failure
	problem   denoError
}

var (
	denoRunning = lazy.Compile(`^running \d+ tests? from (.+)$`)
	denoResult  = lazy.Compile(`^( *)(?:(\.\.?/\S+) => )?(.+) \.\.\.(?: (ok|FAILED|ignored|cancelled|INCOMPLETE)( \(due to .*?\))?(?: \([\dµmhs]+\))?)?$`)
	denoSubject = lazy.Compile(`^(?:(.+) => (\S+):(\d+):\d+|(\S+) \(uncaught error\))$`)
	denoTotal   = lazy.Compile(`(\d+) (passed|failed|ignored)(?: \((\d+) steps?\))?`)
)

func (d *denoTest) line(line string) bool {
	if m := matchIf(strings.HasPrefix(line, "running "), denoRunning, line); m != nil {
		d.begin()
		d.file = d.findings.file(m[1])
		d.inOutput = false
		return true
	}
	if hasAnyPrefix(line, "ok | ", "FAILED | ") && strings.Contains(line, " passed") && !d.inOutput {
		d.totals(line)
		return true
	}
	// In parallel no line announces a file, and each result names its own.
	if hasAnyPrefix(line, "./", "../") && strings.Contains(line, " => ") && denoResult.MatchString(line) {
		d.begin()
	}
	switch {
	case !d.begun:
		return false
	case d.inOutput || hasAnyPrefix(line, "------- ") && strings.HasSuffix(line, "output -------"):
		d.inOutput = !strings.HasSuffix(line, "output end -----")
	case strings.TrimSpace(line) == "ERRORS" || strings.TrimSpace(line) == "FAILURES":
		d.closeError()
		d.inErrors = strings.Contains(line, "ERRORS")
	case d.inErrors:
		d.errorLine(line)
	default:
		return d.result(line)
	}
	return true
}

func (d *denoTest) result(line string) bool {
	m := matchIf(strings.Contains(line, " ..."), denoResult, line)
	if m == nil {
		return line == "" || denoSubject.MatchString(line)
	}
	if m[2] != "" {
		d.file = d.findings.file(m[2])
	}
	depth := min(len(m[1])/2, len(d.parents))
	d.parents = append(d.parents[:depth], denoName(m[3]))
	id := model.TestID{Suite: d.file, Name: strings.Join(d.parents, " > ")}
	switch {
	case m[4] == "":
	case m[4] == "ok":
		d.test(id, model.Pass)
	case m[4] == "ignored":
		d.test(id, model.Skip)
	case m[5] != "":
		d.onlySteps++
	default:
		d.test(id, model.Fail)
		if d.failed == nil {
			d.failed = map[string][]string{}
		}
		if len(d.failed) < maxDoubtful && len(d.failed[id.Name]) < maxDoubtful {
			d.failed[id.Name] = append(d.failed[id.Name], d.file)
		}
	}
	return true
}

func denoName(printed string) string { return strings.ReplaceAll(printed, " ... ", " > ") }

func (d *denoTest) errorLine(line string) {
	m := matchIf(containsAny(line, " => ", "(uncaught error)"), denoSubject, line)
	if m == nil {
		d.problem.line(d.findings, line)
		return
	}
	d.closeError()
	if m[4] != "" {
		d.subject = &model.Failure{Kind: model.OtherFailure, File: d.findings.file(m[4])}
		return
	}
	// The place is where the test was declared, which may be inside a library.
	at, _ := d.frame(m[2], m[3])
	id := model.TestID{Suite: at.file, Name: denoName(m[1])}
	if files := d.failed[id.Name]; len(files) > 0 {
		id.Suite = files[0]
		d.failed[id.Name] = files[1:]
	}
	d.subject = &model.Failure{TestID: id, Kind: model.TestFailure, File: id.Suite}
	if at.file == id.Suite {
		d.subject.Line = at.line
	}
}

func (d *denoTest) closeError() {
	if d.subject != nil {
		d.fail(d.problem.placed(*d.subject))
	}
	d.subject = nil
	d.problem = denoError{}
}

func (d *denoTest) totals(line string) {
	d.closeError()
	n := map[string]int{}
	for _, m := range denoTotal.FindAllStringSubmatch(line, 3) {
		n[m[2]] = number(m[1]) + number(m[3])
	}
	d.total(n["passed"], max(n["failed"]-d.onlySteps, min(n["failed"], 1)), n["ignored"])
	*d = denoTest{recorder: d.recorder}
}

func (d *denoTest) end() {
	d.closeError()
	d.abandon()
}

// A denoError is a message, a line of source with a caret below it, and a stack.
type denoError struct {
	jsError

	// held is the last line, which is source if a caret follows.
	held string
}

func (e *denoError) line(f *findings, line string) {
	previous := e.held
	e.held = ""
	text := unindent(line)
	if text != "" && strings.Trim(text, "^~") == "" {
		return
	}
	e.jsError.line(f, previous)
	switch {
	case !strings.HasPrefix(text, "at "):
		e.held = strings.TrimPrefix(line, "error: ")
	// Deno's own code and remote modules are no part of the project.
	case strings.Contains(text, "file://"):
		e.jsError.line(f, line)
	}
}

// placed fills in a failure's message, and its place if the stack has one in the project.
func (e *denoError) placed(f model.Failure) model.Failure {
	if !e.inStack {
		e.text.add(e.held)
	}
	f.Message = e.text.String()
	if e.at.file != "" {
		f.File = e.at.file
		f.Line = e.at.line
	}
	return f
}

package digest

import (
	"cmp"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lazy"
	"github.com/tillgreen/tillgreen/internal/record"
	"github.com/tillgreen/tillgreen/internal/words"
)

// tap reads the Test Anything Protocol, as node:test, tape, bats, Perl and TAP reporters print it.
type tap struct {
	*recorder

	groups outline
	point  *tapPoint
	// depth and failedBelow tell a group's closing point from a leaf's.
	depth       int
	failedBelow map[int]bool
	braces      int // the groups that are open
	planned     int
	seen        int // the points at the top level
	hasPlan     bool
	leaves      record.Counts
	stated      map[string]int
	// comments holds what a file printed before its point: all that node tells of one that crashed.
	comments jsError
}

var (
	tapLine  = lazy.Compile(`^(ok|not ok) (\d+)(?: -)?(.*?)(?: # (?i:(skip|todo))\S*.*| # time=\S+| in \d+ms)?( \{)?$`)
	tapPlan  = lazy.Compile(`^1\.\.(\d+)(?: .*)?$`)
	tapTotal = lazy.Compile(`^# (tests|pass|fail|cancelled|skipped|skip|todo) +(\d+)$`)
)

func (t *tap) line(line string) bool {
	text := unindent(line)
	indent := len(line) - len(text)
	if t.point != nil && t.point.take(t.findings, line, indent) {
		return true
	}
	if m := matchIf(hasAnyPrefix(text, "ok ", "not ok ") && (indent == 0 || t.begun), tapLine, text); m != nil {
		t.closePoint()
		t.startPoint(indent, m)
		return true
	}
	t.closePoint()
	plan := matchIf(strings.HasPrefix(line, "1.."), tapPlan, line)
	total := matchIf(t.stated != nil && strings.HasPrefix(line, "# "), tapTotal, line)
	switch {
	case strings.HasPrefix(line, "TAP version "):
		t.end()
		t.open()
	case plan != nil:
		if t.hasPlan {
			t.end()
		}
		t.open()
		t.planned, t.hasPlan = number(plan[1]), true
	case total != nil:
		t.stated[total[1]] = number(total[2])
	case t.stated == nil:
		return false
	case strings.HasPrefix(text, "# Subtest: "):
		t.groups.enter(indent, unescapeTAP(text[len("# Subtest: "):]))
	case strings.HasPrefix(text, "Bail out!"):
		t.fail(record.Failure{Kind: record.OtherFailure, Message: text})
		t.note(sign{cutShort: true})
	case text == "}":
		t.depth, t.braces = indent, t.braces-1
	case t.hasPlan && t.seen >= t.planned && t.braces <= 0 && text != "" && text[0] != '#':
		t.end()
		return false
	case strings.HasPrefix(line, "# "):
		t.comments.line(t.findings, unescapeTAP(line[2:]))
	default:
		return hasAnyPrefix(text, "#", "1..")
	}
	return true
}

func (t *tap) open() {
	t.begin()
	t.track()
}

func (t *tap) track() {
	if t.stated == nil {
		t.stated, t.failedBelow = map[string]int{}, map[int]bool{}
	}
}

func unescapeTAP(name string) string {
	if !strings.Contains(name, `\`) {
		return name
	}
	return strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(name)
}

func (t *tap) startPoint(indent int, m []string) {
	t.track()
	name := cmp.Or(unescapeTAP(strings.TrimPrefix(m[3], " ")), "test "+m[2])
	t.point = &tapPoint{indent: indent, name: t.groups.path(indent, name, nameSeparator), status: record.Pass, isGroup: t.depth > indent}
	switch {
	case m[4] != "":
		t.point.status = record.Skip
	case m[1] == "not ok":
		t.point.status = record.Fail
	}
	if m[5] != "" { // Vitest opens a group with its result
		t.braces++
		t.groups.enter(indent, name)
		t.point.isGroup, t.point.explained = true, true
	} else if t.point.isGroup {
		t.point.explained = t.failedBelow[t.depth]
		delete(t.failedBelow, t.depth)
	}
	if t.depth = indent; t.point.status == record.Fail {
		t.failedBelow[indent] = true
	}
	if indent == 0 {
		t.seen++
	}
}

func (t *tap) closePoint() {
	p := t.point
	if p == nil {
		return
	}
	t.point = nil
	f := p.failure(t.findings)
	if f.Kind == record.BuildFailure && !t.comments.text.empty() {
		f = t.comments.failure(f.TestID, f.Kind, f.File)
	}
	t.comments = jsError{}
	isLeaf := !p.isGroup && p.field("type") != "suite" && f.Kind == record.TestFailure
	// For a file without tests, node reports the file itself as one that passed.
	if isLeaf && (p.status != record.Pass || !isScriptPath(p.name)) {
		t.test(f.TestID, p.status)
		countOne(&t.leaves, p.status)
	} else if isLeaf {
		t.stated["files"]++
	}
	if p.status != record.Fail || p.explained && p.field("failureType") != "testCodeFailure" {
		return
	}
	if kind := p.field("failureType"); kind == "cancelledByParent" || kind == "testTimeoutFailure" {
		t.note(sign{cutShort: true})
	}
	if t.begun {
		t.fail(f)
	} else {
		t.report(likely, f) // a plan may yet confirm that this is TAP
	}
}

func (t *tap) end() {
	t.closePoint()
	if t.stated == nil {
		return
	}
	n := t.stated
	if t.hasPlan && t.seen < t.planned && n["tests"] == 0 {
		t.fail(record.Failure{Kind: record.OtherFailure, Message: "planned " + words.Count(t.planned, "test") + ", but ran " + words.Count(t.seen, "test")})
		t.note(sign{cutShort: true})
	}
	switch _, stated := n["pass"]; {
	case stated:
		t.total(n["pass"]-n["files"], n["fail"]+n["cancelled"], max(n["skipped"]+n["skip"]+n["todo"], t.leaves.Skipped))
	case t.hasPlan:
		t.total(t.leaves.Passed, t.leaves.Failed, t.leaves.Skipped)
	default:
		t.abandon()
	}
	*t = tap{recorder: t.recorder}
}

package digest

import (
	"bytes"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lazy"
)

// documents reads a JSON or XML report that a tool printed instead of writing it to a file.
type documents struct {
	*recorder

	text []byte
	// closing ends the open document: a line of JSON, or an XML tag. It is beforeRoot while the tag is not known.
	closing string
	// offer gives a line to all formats. While it does, givingBack is set.
	offer      func(line string) bool
	givingBack bool
}

const (
	beforeRoot = "<"
	// maxProlog bounds the search for the root element of an XML document.
	maxProlog = 2000
)

var (
	xmlProlog = lazy.Compile(`^(?s:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*`)
	junitRoot = lazy.Compile(`^<(testsuites?)\b([^>]*/>)?`)
)

func (d *documents) line(line string) bool {
	switch {
	case d.givingBack:
		return false
	case d.closing != "" && d.continues(line):
		return d.add(line)
	case d.giveBack():
		return d.offer(line)
	case line == "{" || line == "[":
		d.text, d.closing = append(d.text[:0], line...), map[string]string{"{": "}", "[": "]"}[line]
		return true
	case hasAnyPrefix(line, "<?xml", "<testsuite"):
		d.text, d.closing = d.text[:0], beforeRoot
		return d.add(line)
	}
	d.closing = ""
	return startsDocument(line) && containsAny(line, `"driver"`, `"testResults"`, `"filePath"`, `"examples"`, `"Issues"`, `"compiler-message"`, `"hint"`) &&
		d.read([]byte(line))
}

func (d *documents) continues(line string) bool {
	return len(d.text)+len(line) <= maxDocument && (d.closing[0] == '<' || line == d.closing || hasAnyPrefix(line, " ", "\t"))
}

func (d *documents) add(line string) bool {
	d.text = append(append(d.text, line...), '\n')
	if d.closing == beforeRoot {
		return d.findRoot(line)
	}
	return !d.closes(line) || d.readOpen()
}

// findRoot lets go of any XML but a JUnit report, so that a report which follows it is still read.
func (d *documents) findRoot(line string) bool {
	head := string(d.text[:min(len(d.text), maxProlog)])
	rest := head[len(xmlProlog.FindString(head)):]
	if root := junitRoot.FindStringSubmatch(rest); root != nil {
		d.closing = "</" + root[1] + ">"
		isEmpty := root[2] != ""
		return !isEmpty && !d.closes(line) || d.readOpen()
	}
	if len(d.text) < maxProlog && (rest == "" || strings.HasPrefix(rest, "<!--")) {
		return true
	}
	d.closing = ""
	return false
}

func (d *documents) closes(line string) bool {
	if d.closing[0] != '<' {
		return line == d.closing
	}
	return hasAnySuffix(line, d.closing, "</testsuites>")
}

func (d *documents) readOpen() bool {
	d.closing = ""
	return d.read(d.text)
}

func (d *documents) read(text []byte) bool {
	told := &recorder{findings: &findings{scope: d.scope, dir: d.dir}}
	if d.running > 0 || readReport(told, bytes.NewReader(text)) != nil {
		return false
	}
	// Jest prints its usual report beside the JSON one, so tests are merged at the end, as those of a file are.
	if len(told.tests) > 0 {
		d.scope.printed.absorb(told.findings)
	} else {
		d.absorb(told.findings)
	}
	return true
}

// giveBack lets the other formats read an XML report that never closed, since the log went on somewhere within it.
func (d *documents) giveBack() bool {
	if !strings.HasPrefix(d.closing, "<") {
		return false
	}
	d.closing, d.givingBack = "", true
	for line := range bytes.Lines(d.text) {
		d.offer(string(line[:len(line)-1]))
	}
	d.givingBack = false
	return true
}

func (d *documents) end() {}

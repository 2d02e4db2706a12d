package digest

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/tillgreen/tillgreen/internal/record"
)

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Status   string         `xml:"status,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  *struct{}      `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// withoutControls replaces the control bytes that runners copy into their reports, although XML forbids them.
// They become DEL, so that the rest of an escape sequence can still be found and stripped.
type withoutControls struct{ io.Reader }

func (w withoutControls) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	for i, b := range p[:n] {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			p[i] = escapeStandIn
		}
	}
	return n, err
}

const escapeStandIn = 0x7f

func xmlText(text string) string {
	return cleanText(strings.NewReplacer("\x7f[", "\x1b[", "#x1B[", "\x1b[").Replace(text))
}

func readJUnitXML(r *recorder, in io.Reader) error {
	decoder := xml.NewDecoder(withoutControls{in})
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	var counts record.Counts
	isJUnit, statedFailures := false, false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		switch element, _ := token.(xml.StartElement); element.Name.Local {
		case "testsuite", "testsuites":
			isJUnit = true
			for _, a := range element.Attr {
				statedFailures = statedFailures || (a.Name.Local == "failures" || a.Name.Local == "errors") && number(a.Value) > 0
			}
		case "testcase":
			var c junitCase
			if err := decoder.DecodeElement(&c, &element); err != nil {
				return err
			}
			countOne(&counts, c.record(r))
		}
	}
	if !isJUnit {
		return errUnknownReport
	}
	r.note(sign{counts: &counts, failed: statedFailures})
	return nil
}

func (c junitCase) record(r *recorder) record.Status {
	id := javaID(xmlText(c.Class), xmlText(c.Name))
	problems := slices.Concat(c.Failures, c.Errors)
	if len(problems) == 0 {
		status := record.Pass
		if c.Skipped != nil || c.Status == "notrun" || c.Status == "disabled" {
			status = record.Skip
		}
		r.test(id, status)
		return status
	}
	for _, problem := range problems {
		f := describeTrace(r.findings, id.Suite, xmlText(problem.Text), xmlText(problem.Message))
		f.TestID, f.Kind = id, record.TestFailure
		if f.File == "" {
			f.File, f.Line = r.file(xmlText(c.File)), number(c.Line)
		}
		if problem.Message == "collection failure" {
			f.TestID, f.Kind = record.TestID{}, record.BuildFailure
			r.fail(f)
			return record.Fail
		}
		r.failOnce(f)
	}
	r.test(id, record.Fail)
	return record.Fail
}

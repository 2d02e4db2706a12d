package digest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
)

func startsDartEvents(start []byte) bool {
	return bytes.HasPrefix(start, []byte(`{"protocolVersion":`))
}

type dartEvent struct {
	Type  string
	Suite struct {
		ID   int
		Path string
	}
	Test struct {
		ID, SuiteID, Line int
		Name, URL         string
		RootLine          int    `json:"root_line"`
		RootURL           string `json:"root_url"`
	}
	TestID                             int
	Message, Error, StackTrace, Result string
	Hidden, Skipped                    bool
}

type dartCase struct {
	id       model.TestID
	declared place
	status   model.Status
	// A hidden test loads a file or sets a group up. It counts only if it fails.
	hidden bool
	// trace is nil until the test has an error.
	trace *dartTrace
}

// dartEvents reads the JSON reporter. A test may fail after it has ended, so nothing is recorded before the run has.
type dartEvents struct {
	*recorder

	suites map[int]string
	byID   map[int]*dartCase
	cases  []*dartCase
	done   bool
}

func newDartEvents(r *recorder) *dartEvents {
	return &dartEvents{recorder: r, suites: map[int]string{}, byID: map[int]*dartCase{}}
}

func readDartEvents(r *recorder, in io.Reader) error {
	events := newDartEvents(r)
	defer events.end()
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxReport)
	for lines.Scan() {
		// A runner that is killed leaves half a line, and the lack of its last event shows that.
		_ = events.event(lines.Bytes())
	}
	return lines.Err()
}

func (d *dartEvents) event(line []byte) error {
	var e dartEvent
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	c := d.byID[e.TestID]
	switch {
	case e.Type == "done":
		d.done = true
	case e.Type == "suite" && len(d.suites) < maxTests:
		d.suites[e.Suite.ID] = d.file(cleanText(e.Suite.Path))
	case e.Type == "testStart" && len(d.cases) < maxTests:
		c = &dartCase{id: model.TestID{Suite: d.suites[e.Test.SuiteID], Name: shorten(cleanText(e.Test.Name), maxMessageLine)}}
		c.declared = place{d.file(cleanText(cmp.Or(e.Test.RootURL, e.Test.URL))), cmp.Or(e.Test.RootLine, e.Test.Line)}
		d.byID[e.Test.ID] = c
		d.cases = append(d.cases, c)
	case c == nil:
	case e.Type == "print" && strings.HasPrefix(e.Message, "══╡ EXCEPTION"):
		d.explain(c, e.Message)
	case e.Type == "error":
		c.status = model.Fail
		d.explain(c, e.Error+"\n"+e.StackTrace)
	case e.Type == "testDone":
		c.hidden = e.Hidden
		c.status = cmp.Or(c.status, e.status())
	}
	return nil
}

func (e dartEvent) status() model.Status {
	switch {
	case e.Result != "success":
		return model.Fail
	case e.Skipped:
		return model.Skip
	}
	return model.Pass
}

// explain keeps a test's first error. Flutter prints that, and then raises one which only refers to it.
func (d *dartEvents) explain(c *dartCase, text string) {
	if c.trace != nil || d.scope.held > maxHeld {
		return
	}
	c.trace = &dartTrace{}
	for line := range strings.SplitSeq(cleanText(text), "\n") {
		c.trace.line(d.findings, strings.Clone(shorten(line, maxMessageLine)))
	}
	d.scope.held += len(c.trace.text.String())
}

func (d *dartEvents) end() {
	var counts model.Counts
	for _, c := range d.cases {
		trace := cmp.Or(c.trace, &dartTrace{})
		d.scope.held -= len(trace.text.String())
		if c.status == "" {
			c.status = model.Fail
			trace.text.add(neverEnded)
		}
		if c.status != model.Fail {
			if !c.hidden {
				d.test(c.id, c.status)
				countOne(&counts, c.status)
			}
			continue
		}
		trace.at = cmp.Or(trace.at, c.declared, place{file: c.id.Suite})
		if f := d.fail(trace.failure(c.id)); f.Kind == model.TestFailure {
			d.test(c.id, model.Fail)
		}
		counts.Failed++
	}
	d.note(sign{counts: &counts, cutShort: !d.done})
}

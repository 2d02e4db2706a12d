package tasks

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

var saysDone = lazy.Compile(`\[[xX]\]|[✓✔✅]`)

// noteStrayBoxes names each line that looks like an open box, and is neither a task nor nested in one.
func (c *checklist) noteStrayBoxes() {
	known := map[int]bool{}
	for _, b := range c.boxes {
		known[b.line] = true
	}
	for i, line := range c.lines {
		holder := c.holder[i]
		inTask := holder != nil && c.passed[holder.line].Why == "" && indentOf(line) > indentOf(c.lines[holder.line])
		if known[i] || inTask {
			continue
		}
		start, isBox := parseBox(strings.TrimLeft(line, "> \t"))
		isOpen := isBox && start.state != done
		switch {
		case c.quoted[i] && isOpen:
			c.passed[i] = PassedOver{Place: c.place(i), Why: "a box in code, a quote or a comment"}
		case !c.quoted[i] && (isOpen || looksOpen(line)):
			c.passed[i] = PassedOver{Place: c.place(i), Title: words.Line(line, titleWidth), Why: `no list item; start it with "- [ ] "`}
		}
	}
}

// noteBareHeadings names the tasks that are written as headings, "### T012: …", and have no box that would stand for them.
func (c *checklist) noteBareHeadings() {
	hasBox := map[*section]bool{}
	for _, b := range c.boxes {
		for s := b.section; s != nil; s = s.parent {
			hasBox[s] = true
		}
	}
	for _, s := range c.sections {
		isTask := strings.HasPrefix(s.title, "T") && labelled.MatchString(s.title)
		if isTask && !hasBox[s] && !saysDone.MatchString(s.title) {
			c.passed[s.start-1] = PassedOver{Place: c.place(s.start - 1), Title: words.Line(s.title, titleWidth), Why: "a heading; put a box below it"}
		}
	}
}

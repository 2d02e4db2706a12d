package tasks

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

var (
	saysOptional = lazy.Compile(`(?i)^\S+ (?:\[\w+\] )*[*_]*[(\[]optional[)\]]`)
	// inPlannersFolder matches where spec-kit, Kiro and OpenSpec keep their lists.
	inPlannersFolder = lazy.Compile(`(?:^|/)(?:specs|openspec/changes(?:/archive)?)/[^/]+/tasks\.md$`)
	listsCriteria    = lazy.Compile(`(?i)\b(?:validation|completeness|review|quality) checklist|\b(?:success|acceptance|completion) criteria|definition of done`)
	namesStory       = lazy.Compile(`\[US-?(\d+)\]|User Story (\d+)`)
	struckOut        = lazy.Compile(`^(?:\S+ )?(?:\[\w+\] )*~~.+~~`)
)

// A checklist decides which boxes of a document are tasks.
type checklist struct {
	*document

	options Options
	// ordered is set for a planner's list, whose tasks build on each other. Most such lists are numbered.
	ordered, numbered bool
	// A box's steps are the boxes that are numbered below it, indented or not: 2.1 and 2.2 for 2.
	steps  map[*box][]*box
	parent map[*box]*box

	entries []*entry
	// holder has, for each line, the box that speaks for it as a task or as passed over.
	holder []*box
	passed map[int]PassedOver
	// failing has the answers of announcesFailing.
	failing map[*section]bool
}

func newChecklist(name, path, content string, o Options) (*checklist, error) {
	d, err := parseMarkdown(name, content)
	if err != nil {
		return nil, err
	}
	c := &checklist{
		document: d, options: o, steps: map[*box][]*box{}, parent: map[*box]*box{},
		holder: make([]*box, len(d.lines)), passed: map[int]PassedOver{}, failing: map[*section]bool{},
	}
	c.numbered = isNumbered(d.boxes)
	c.ordered = c.numbered || inPlannersFolder.MatchString(filepath.ToSlash(relativeTo(o.Project, path)))
	if c.numbered {
		c.findSteps()
	}
	return c, nil
}

func readChecklist(name, path, content string, o Options) (Backlog, error) {
	c, err := newChecklist(name, path, content, o)
	if err != nil {
		return Backlog{}, err
	}
	for _, b := range c.boxes {
		switch holder := c.holder[b.line]; {
		case holder == nil:
			c.take(b)
		case b.state != done && c.passed[holder.line].Why != "":
			c.passOver(b, c.passed[holder.line].Why)
		}
	}
	c.noteStrayBoxes()
	c.noteBareHeadings()
	if err := c.validate(); err != nil {
		return Backlog{}, err
	}
	units := join(c.entries, o.Begun)
	if c.ordered {
		c.findDependencies()
		c.findStages()
		if units, err = runningOrder(units); err != nil {
			return Backlog{}, err
		}
		if err := c.addBackground(units, path); err != nil {
			return Backlog{}, err
		}
	}
	var backlog Backlog
	for _, line := range slices.Sorted(maps.Keys(c.passed)) {
		backlog.PassedOver = append(backlog.PassedOver, c.passed[line])
	}
	backlog.Tasks, err = tasksOf(units)
	return backlog, err
}

// isNumbered needs two labels among other boxes, since one may be a version: "2.0 release notes".
func isNumbered(boxes []*box) bool {
	outermost := 0
	labels := 0
	for _, b := range boxes {
		if b.outer == nil {
			outermost++
		}
		if b.outer == nil && b.label != "" {
			labels++
		}
	}
	return labels > 1 || labels == 1 && outermost == 1
}

func (c *checklist) findSteps() {
	byLabel := map[string]*box{}
	for _, b := range c.boxes {
		dot := strings.LastIndexByte(b.label, '.')
		parent := b.outer
		if parent == nil && dot > 0 {
			parent = byLabel[b.label[:dot]]
		}
		if dot > 0 && parent != nil && parent.label != "" {
			c.parent[b] = parent
			c.steps[parent] = append(c.steps[parent], b)
		}
		if b.outer == nil {
			byLabel[b.label] = b
		}
	}
}

// take makes a task of a box, or says why not.
func (c *checklist) take(b *box) {
	if b.state == done {
		return
	}
	if whole := c.text(b, b.title, nil); c.options.Begun[idOf(Task{Text: whole})] {
		c.add(b, whole, nil)
		return
	}
	steps := c.steps[b]
	why := c.whyNot(b)
	switch {
	case why != "":
		c.passOver(b, why)
	case len(steps) == 0 && slices.ContainsFunc(b.nested, c.begun):
		c.holder[b.line] = b
	case len(steps) == 0 || c.hasOwnWork(b):
		c.add(b, c.text(b, b.heading(), steps), steps)
	case slices.ContainsFunc(steps, func(step *box) bool { return step.state != done }):
		c.holder[b.line] = b
	default:
		c.passOver(b, "all its steps are ticked")
	}
}

func (c *checklist) begun(b *box) bool {
	return c.options.Begun[idOf(Task{Text: c.text(b, b.title, nil)})]
}

// whyNot says why a box that is not ticked is no work to do, or returns "".
func (c *checklist) whyNot(b *box) string {
	switch {
	case b.state == otherMark, b.state == started && !c.ordered:
		return fmt.Sprintf("marked [%s]; empty the box to have it done", b.mark)
	case c.cancelled(b):
		return "struck out"
	case c.numbered && b.label == "" && b.outer == nil && listsCriteria.MatchString(b.section.title):
		return "a criterion, not a task; give it a number to have it done"
	case c.optional(b) && !c.options.Optional:
		return "optional; --optional takes it in"
	}
	return ""
}

func (c *checklist) cancelled(b *box) bool {
	return b != nil && c.ordered && (struckOut.MatchString(b.heading()) || c.cancelled(c.parent[b]))
}

func (c *checklist) optional(b *box) bool {
	return b != nil && (b.starred || b.label != "" && saysOptional.MatchString(b.heading()) || c.optional(c.parent[b]))
}

// hasOwnWork tells a box whose steps only test it, or that has other open boxes, from one that is the heading of its steps.
func (c *checklist) hasOwnWork(b *box) bool {
	if slices.ContainsFunc(b.nested, func(n *box) bool { return n.state == open && c.parent[n] != b }) {
		return true
	}
	return !slices.ContainsFunc(c.steps[b], func(step *box) bool {
		return !c.optional(step) && (!isTest(step.heading()) || mentionsTests.MatchString(b.heading()))
	})
}

func (c *checklist) text(b *box, title string, without []*box) string {
	body := c.body(b, title, without)
	if body == "" || len(b.under) == 0 {
		return body
	}
	return body + "\n\nListed under: " + strings.Join(b.under, " > ")
}

func (c *checklist) add(b *box, text string, steps []*box) {
	c.hold(b, steps)
	e := &entry{text: text, label: b.label, place: c.place(b.line), box: b}
	e.own = c.body(b, b.heading(), steps)
	e.group = b.section
	if parent := c.parent[b]; parent != nil {
		e.group = parent
	}
	if c.ordered {
		e.story = storyOf(b)
		e.failingUnder = c.failingHeading(b.section)
	}
	c.entries = append(c.entries, e)
}

// passOver takes the boxes that are part of an open one's text with it. Steps speak for themselves.
func (c *checklist) passOver(b *box, why string) {
	c.passed[b.line] = PassedOver{Place: c.place(b.line), Title: words.Line(b.heading(), titleWidth), Why: why}
	if b.state == open {
		c.hold(b, c.steps[b])
	}
}

// hold notes that a box speaks for its lines, but for those of its steps.
func (c *checklist) hold(b *box, steps []*box) {
	for line := b.line; line < b.end; line++ {
		c.holder[line] = b
	}
	for _, step := range steps {
		clear(c.holder[step.line:step.end])
	}
}

func (c *checklist) validate() error {
	if len(c.boxes) == 0 && len(c.passed) > 0 {
		first := c.passed[slices.Min(slices.Collect(maps.Keys(c.passed)))]
		return fmt.Errorf("%s has no tasks; %s is passed over (%s)", c.name, first.Place, first.Why)
	}
	if len(c.boxes) == 0 {
		return fmt.Errorf(`%s has no tasks; start each with "- [ ] ", or write [[task]] tables in a file that ends in .toml`, c.name)
	}
	for _, e := range c.entries {
		if e.text == "" {
			return fmt.Errorf("%s: this box has no text; say what to do, or remove it", e.place)
		}
	}
	if c.ordered {
		return refuseTooMany(c.name, c.entries)
	}
	return nil
}

// storyOf returns spec-kit's number of the user story that a box belongs to, or "".
func storyOf(b *box) string {
	for _, text := range append([]string{b.title}, b.under...) {
		if found := namesStory.FindStringSubmatch(text); found != nil {
			return cmp.Or(found[1], found[2])
		}
	}
	return ""
}

package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// entries makes one of each open subtask, and of each open task that has none left.
func (b *board) entries() (entries []*entry, passed []PassedOver, err error) {
	if err := b.validate(); err != nil {
		return nil, nil, err
	}
	var cards []*card
	// doing has the entries that must land for a card to be done.
	doing := map[*card][]*entry{}
	for _, c := range b.cards {
		if c.isDone() || c.parent != nil && !c.parent.isDone() && b.whyHeld(c.parent) != "" {
			continue
		}
		if why := b.whyHeld(c); why != "" {
			passed = append(passed, PassedOver{Place: b.place(c), Title: words.Line(firstLine(c.text), titleWidth), Why: why})
			continue
		}
		if slices.ContainsFunc(c.subtasks, func(s *card) bool { return !s.isDone() && s.status != "cancelled" }) {
			continue
		}
		e := &entry{text: b.asked(c), own: c.text, label: c.label, place: b.place(c)}
		task := c
		doing[c] = []*entry{e}
		if c.parent != nil {
			task = c.parent
			e.group = task
			doing[task] = append(doing[task], e)
		}
		e.rank = map[string]int{"critical": -2, "high": -1, "low": 1}[task.value.Get("priority").Str]
		entries = append(entries, e)
		cards = append(cards, c)
	}
	if err := refuseTooMany(b.name, entries); err != nil {
		return nil, nil, err
	}
	for i, c := range cards {
		for _, other := range b.dependencies(c) {
			entries[i].needs = append(entries[i].needs, doing[other]...)
		}
		// Subtasks that say nothing of their order are listed in it.
		if i > 0 && c.parent != nil && cards[i-1].parent == c.parent && !slices.ContainsFunc(c.parent.subtasks, hasDependencies) {
			entries[i].needs = append(entries[i].needs, entries[i-1])
		}
	}
	return entries, passed, nil
}

func hasDependencies(c *card) bool { return len(c.value.Get("dependencies").Array()) > 0 }

func (b *board) validate() error {
	for _, c := range b.cards {
		if !c.isOpen() || c.parent != nil && !c.parent.isOpen() {
			continue
		}
		if labelOf(c.value.Get("id")) == "" || strings.TrimSpace(c.value.Get("title").Str) == "" {
			return fmt.Errorf(`%s: this task needs an "id" and a "title"`, b.place(c))
		}
		if other := b.byLabel[c.label]; other != c {
			return fmt.Errorf("%s: the id %q is also used at %s; give each task its own", b.place(c), c.label, b.place(other))
		}
		for _, named := range c.value.Get("dependencies").Array() {
			if b.find(c, labelOf(named)) == nil {
				return fmt.Errorf("%s: task %q depends on %q, and there is no such task; remove that, or run `task-master fix-dependencies`", b.place(c), c.label, labelOf(named))
			}
		}
	}
	return nil
}

// find resolves a dependency of a card. In a subtask, a bare number means a sibling if there is one.
func (b *board) find(c *card, label string) *card {
	if c.parent != nil {
		if sibling := b.byLabel[c.parent.label+"."+label]; sibling != nil {
			return sibling
		}
	}
	return b.byLabel[label]
}

// dependencies has those of a subtask's parent too.
func (b *board) dependencies(c *card) []*card {
	var all []*card
	for holder := c; holder != nil; holder = holder.parent {
		for _, named := range holder.value.Get("dependencies").Array() {
			other := b.find(holder, labelOf(named))
			if other != nil && other != c && other != c.parent && other.parent != holder {
				all = append(all, other)
			}
		}
	}
	return all
}

// whyHeld says why a card that is not done cannot be worked on, or returns "".
func (b *board) whyHeld(c *card) string {
	why, known := b.held[c]
	if !known {
		// This ends a circle, which is refused later.
		b.held[c] = ""
		why = b.obstacle(c)
		b.held[c] = why
	}
	return why
}

func (b *board) obstacle(c *card) string {
	if !c.isOpen() {
		return "its status is " + words.Line(c.status, 20)
	}
	if c.parent != nil && !c.parent.isOpen() {
		return "the status of its task is " + words.Line(c.parent.status, 20)
	}
	for _, other := range b.dependencies(c) {
		if other.isBuilt() || other.parent != nil && other.parent.isBuilt() {
			continue
		}
		stuck := func(s *card) bool { return !s.isBuilt() && s.status != "cancelled" && b.whyHeld(s) != "" }
		if b.whyHeld(other) != "" || slices.ContainsFunc(other.subtasks, stuck) {
			return fmt.Sprintf("it depends on %s, which is passed over in whole or in part", words.Line(other.label, 20))
		}
	}
	return ""
}

package tasks

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

var onlyVerifies = lazy.Compile(`(?i)^(?:(?:final )?checkpoint|final (?:verification|validation)|verify|confirm|(?:re-?)?run)\b` +
	`|^(?:ensure|validate|check)\b.*\b(?:pass(?:es)?|green)\b|^(?:最终)?检查点|^(?:最終)?チェックポイント`)

// An entry is an open task as its file has it, whatever the format.
type entry struct {
	// text is own with the headings above it.
	text, own    string
	label, place string
	box          *box
	// Neighbours under one parent or heading have the same group.
	group any
	story string
	// failingUnder is the heading above it that says that its tests are to fail, if there is one.
	failingUnder *section

	// needs must land first.
	needs []*entry
	// Entries run by rank, as far as their needs allow. Neighbours of one stage may run side by side, and stage 0 waits for no other.
	rank, stage int
	unit        *unit
}

// A unit is the entries that land together. Most have one.
type unit struct {
	entries    []*entry
	after      []*unit
	background string
	spec       []string
}

func (e *entry) id() string { return idOf(Task{Text: e.text}) }

func (e *entry) title() string { return words.Line(firstLine(e.own), titleWidth) }

func (u *unit) task() Task {
	first := u.entries[0]
	task := Task{Text: first.text, Place: first.place, Background: u.background, Spec: u.spec}
	for _, e := range u.entries {
		task.Entries = append(task.Entries, e.id())
	}
	if len(u.entries) == 1 {
		task.Checkpoint = first.label != "" && onlyVerifies.MatchString(withoutLabel(firstLine(first.own)))
		return task
	}
	code := u.entries[max(slices.IndexFunc(u.entries, func(e *entry) bool { return !e.isTest() && e != first }), 0)]
	title := firstLine(code.own)
	if last := u.entries[len(u.entries)-1]; first.label != "" && last.label != "" {
		title = first.label + " to " + last.label + ": " + withoutLabel(title)
	}
	texts := []string{title, "Do all of these steps, in order. Tests that a step wants to fail are to fail only until the later steps are done. In the end they must pass."}
	for _, e := range u.entries {
		texts = append(texts, e.text)
		task.Parts = append(task.Parts, e.title())
	}
	task.Text = strings.Join(texts, "\n\n")
	return task
}

func tasksOf(units []*unit) ([]Task, error) {
	var list []Task
	index := map[*unit]int{}
	for i, u := range units {
		list = append(list, u.task())
		index[u] = i
	}
	if err := identify(list); err != nil {
		return nil, err
	}
	for i, u := range units {
		var earlier []int
		for _, other := range u.after {
			earlier = append(earlier, index[other])
		}
		slices.Sort(earlier)
		for _, j := range slices.Compact(earlier) {
			list[i].After = append(list[i].After, list[j].ID)
		}
	}
	return list, nil
}

package tasks

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// An entry is an open task as its file has it, whatever the format.
type entry struct {
	// text is own with the headings above it.
	text, own    string
	label, place string
	box          *box
	// Neighbours under one parent or heading have the same group.
	group any
	story string
	// amongFailing is set if its heading says that the tests below are to fail.
	amongFailing bool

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

// failsForNow ends a phrase that wants a failure before the code is written. "Must fail for a wrong password" does not.
const failsForNow = `[*_]*(?:\s*(?:$|[.,;:)(—–]|- )|\s+(?:first|initially|before|until|at first|for now|for the right|(?:on|against) (?:the )?(?:unfixed|current|old)))`

var (
	mentionsTests = lazy.Compile(`(?i)\btests?\b|\btesting\b|测试|テスト`)
	// writesTests matches a title whose subject is tests: "Write unit tests for …", "Contract test for …".
	writesTests = lazy.Compile(`(?i)^(?:(?:write|add|create)\s+(?:[\w/-]+\s+){0,4}?|(?:\w+[ -]){0,2}?)tests?\b|^(?:编写|添加).{0,30}测试`)
	testAside   = lazy.Compile(`(?i)\b(?:and|with)\s+(?:\S+\s+){0,2}tests?\b|^(?:implement|fix|run|set ?up|configure|update|make)\b`)
	tags        = lazy.Compile(`^(?:[\s*_]|\[[\w -]+\]|\(P\))+`)

	meantToFail = lazy.Compile(`(?im)\b(?:write|add|create)\s+(?:\w+\s+){0,2}(?:failing|red)\s+(?:[\w-]+\s+){0,2}tests?\b` +
		`|\b(?:must|should|will|(?:expected|meant) to)\s+[*_]*fail` + failsForNow +
		`|\b(?:ensure|verify|confirm|watch|see|outcome\W*)\s+(?:that\s+)?(?:they|them|it|(?:the\s+)?(?:new\s+)?tests?)\s+[*_]*fails?` + failsForNow +
		`|(?-i:[\[(]RED[\])]|\bRED:)|\bred phase\b|失败的测试|测试.{0,8}(?:必须|应该?|预期)失败`)
	testsFirst = lazy.Compile(`(?i)\btests? first\b`)
	makesPass  = lazy.Compile(`(?i)\bnow pass|\bpass(?:es)? now\b|\bmakes?\b.{0,60}\b(?:pass|green)\b|(?-i:[\[(]GREEN[\])]|\bGREEN:)`)
)

// isTest reports whether a task's title asks for tests and nothing else.
func isTest(title string) bool {
	title = tags.ReplaceAllString(labelled.ReplaceAllString(title, ""), "")
	subject := writesTests.FindString(title)
	return subject != "" && !testAside.MatchString(subject)
}

func (c *checklist) announcesFailing(s *section) bool {
	announces, known := c.failing[s]
	if !known {
		// The text below the document's title is about all of its tasks.
		announces = s.level > 1 && (testsFirst.MatchString(s.title) || meantToFail.MatchString(s.title+"\n"+c.introduction(s)))
		c.failing[s] = announces
	}
	return announces
}

func (e *entry) isTest() bool { return isTest(firstLine(e.own)) }

// failing marks the entries whose tests are meant to fail. In a user story, those are the tests that come before its code.
func failing(entries []*entry) []bool {
	marks := make([]bool, len(entries))
	hasCode := map[string]bool{"": true}
	for i, e := range entries {
		title := firstLine(e.own)
		saysSo := meantToFail.MatchString(title) && mentionsTests.MatchString(e.own)
		if e.isTest() {
			marks[i] = saysSo || e.amongFailing || !hasCode[e.story] || meantToFail.MatchString(e.own)
			continue
		}
		marks[i] = saysSo || e.amongFailing && mentionsTests.MatchString(e.box.section.title) && mentionsTests.MatchString(title)
		hasCode[e.story] = true
	}
	return marks
}

// join puts each entry whose tests are meant to fail in one unit with all up to the one that makes them pass.
func join(entries []*entry, begun map[string]bool) []*unit {
	red := failing(entries)
	var units []*unit
	for first := 0; first < len(entries); {
		last := first
		if red[first] {
			last += lastToJoin(entries[first:], red[first:])
		}
		isBegun := func(e *entry) bool { return begun[e.id()] }
		if at := slices.IndexFunc(entries[first:last+1], isBegun); at >= 0 {
			last = first + max(at-1, 0)
		}
		u := &unit{entries: entries[first : last+1]}
		for _, e := range u.entries {
			e.unit = u
		}
		units = append(units, u)
		first = last + 1
	}
	return units
}

// maxJoined keeps a far "make the tests pass" from turning a whole file into one task.
const maxJoined = 50

// lastToJoin finds the entry after which the tests of the first should pass. It returns 0 if no code is left to write.
func lastToJoin(entries []*entry, red []bool) int {
	entries = entries[:min(len(entries), maxJoined)]
	first := entries[0]
	code := 1
	for code < len(entries) && (red[code] || entries[code].isTest()) {
		code++
	}
	if code == len(entries) || entries[code].story != first.story && first.story != "" {
		return 0
	}
	// Further failing tests start a unit of their own.
	end := code
	for end < len(entries) && !red[end] {
		end++
	}
	if at := slices.IndexFunc(entries[code:end], func(e *entry) bool { return makesPass.MatchString(firstLine(e.own)) }); at >= 0 && first.story == "" {
		return code + at
	}
	// Tests that are set apart from the code are for all of it: a story's, a phase's or a parent's.
	setApart := entries[code].group != first.group
	last := code
	for last+1 < end {
		next := entries[last+1]
		sameStory := first.story != "" && next.story == first.story
		sameGroup := first.story == "" && setApart && next.group == entries[code].group
		if !sameStory && !sameGroup {
			break
		}
		last++
	}
	return last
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
		return task
	}
	code := u.entries[max(slices.IndexFunc(u.entries, func(e *entry) bool { return !e.isTest() && e != first }), 0)]
	title := firstLine(code.own)
	if last := u.entries[len(u.entries)-1]; first.label != "" && last.label != "" {
		title = first.label + " to " + last.label + ": " + tags.ReplaceAllString(labelled.ReplaceAllString(title, ""), "")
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

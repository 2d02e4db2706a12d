package tasks

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// These end a phrase that wants a failure before the code is written. "Must fail for a wrong password" does not.
const (
	forNow      = `[*_]*\s+(?:first|initially|before|until|at first|for now|for the right|(?:on|against) (?:the )?(?:unfixed|current|old))`
	forNowOrEnd = `(?:` + forNow + `|[*_]*\s*(?:$|[.,;:)(—–]|- ))`
	mustFail    = `(?:must|should|will|(?:is |are )?(?:expected|meant) to)\s+[*_]*fail`
)

var (
	mentionsTests = lazy.Compile(`(?i)\b(?:tests?|testing|suite)\b|测试|テスト`)
	// writesTests matches a title whose subject is tests: "Write unit tests for …", "Contract test for …".
	writesTests = lazy.Compile(`(?i)^(?:(?:write|add|create)\s+(?:\S+\s+){0,5}?|(?:\w+[ -]){0,2}?)(?:tests?|suite)\b|^(?:编写|添加).{0,30}测试`)
	testAside   = lazy.Compile(`(?i)\b(?:and|with|for|in|to)\s+(?:\S+\s+){0,2}tests?\b|^(?:implement|fix|run|set ?up|configure|update|make|verify|ensure|confirm|re-run)\b`)
	tags        = lazy.Compile(`^(?:[\s*_]|\[[\w -]+\]|\(P\))+`)

	meantToFail = lazy.Compile(`(?im)\b(?:write|add|create)\s+(?:\w+\s+){0,2}(?:failing|red)\s+(?:[\w-]+\s+){0,2}tests?\b` +
		`|\b` + mustFail + forNow +
		`|(?:\b(?:tests?|suite|they|these|it|which)\s+|[(—–,;-]\s*)[*_]*` + mustFail + forNowOrEnd +
		`|\b(?:ensure|verify|confirm|watch|see|outcome\W*)\s+(?:that\s+)?(?:they|them|it|(?:the\s+)?(?:new\s+)?tests?)\s+[*_]*fails?` + forNowOrEnd +
		`|(?-i:[\[(]RED[\])]|\bRED:)|\bred phase\b|失败的测试|测试.{0,8}(?:必须|应该?|预期)失败`)
	testsFirst = lazy.Compile(`(?i)\btests? first\b|\btests\b.*\bTDD\b`)
	makesPass  = lazy.Compile(`(?i)\bnow pass|\bpass(?:es)? now\b|\bmakes?\b.{0,40}\b(?:tests?|them|it|T\d+)\b.{0,40}\b(?:pass|green)\b|\bverify\b.{0,60}\btest passes|(?-i:[\[(]GREEN[\])]|\bGREEN:)`)
)

// isTest reports whether a task's title asks for tests and nothing else.
func isTest(title string) bool {
	subject := writesTests.FindString(withoutLabel(title))
	return subject != "" && !testAside.MatchString(subject)
}

func withoutLabel(title string) string {
	return tags.ReplaceAllString(labelled.ReplaceAllString(title, ""), "")
}

// failingHeading returns the widest heading above a section that wants its tests to fail, or nil.
// The text below the document's title does not count, since it is about all of the tasks.
func (c *checklist) failingHeading(s *section) (widest *section) {
	for ; s.level > 1; s = s.parent {
		if c.announcesFailing(s) {
			widest = s
		}
	}
	return widest
}

func (c *checklist) announcesFailing(s *section) bool {
	announces, known := c.failing[s]
	if !known {
		announces = testsFirst.MatchString(s.title) || meantToFail.MatchString(s.title+"\n"+c.introduction(s))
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
			marks[i] = saysSo || e.failingUnder != nil || !hasCode[e.story] || meantToFail.MatchString(e.own)
			continue
		}
		marks[i] = saysSo || e.failingUnder != nil && mentionsTests.MatchString(e.failingUnder.title) && mentionsTests.MatchString(title)
		hasCode[e.story] = true
	}
	return marks
}

// join puts each entry whose tests are meant to fail in one unit with all up to the one that makes them pass.
func join(entries []*entry, begun map[string]bool) []*unit {
	red := failing(entries)
	onlyTests := make([]bool, len(entries))
	for i, e := range entries {
		onlyTests[i] = red[i] || e.isTest()
	}
	var units []*unit
	for first := 0; first < len(entries); {
		last := first
		if red[first] {
			last += lastToJoin(entries[first:], red[first:], onlyTests[first:])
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

// maxJoined bounds the look ahead from a test.
const maxJoined = 200

// lastToJoin finds the entry after which the tests of the first should pass. It returns 0 if no code is left to write.
func lastToJoin(entries []*entry, red, onlyTests []bool) int {
	entries = entries[:min(len(entries), maxJoined)]
	first := entries[0]
	code := 1
	for code < len(entries) && onlyTests[code] {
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
	at := slices.IndexFunc(entries[code:end], func(e *entry) bool { return makesPass.MatchString(firstLine(e.own)) })
	if at >= 0 && first.story == "" {
		return code + at
	}
	// Tests that are set apart from the code are for all of it: a story's, a phase's or a parent's.
	group := func(e *entry) any {
		if first.failingUnder == nil || e.box.section.level < first.failingUnder.level {
			return e.group
		}
		phase := e.box.section
		for phase.level > first.failingUnder.level {
			phase = phase.parent
		}
		return phase
	}
	setApart := group(entries[code]) != group(first)
	last := code
	for last+1 < end {
		next := entries[last+1]
		sameStory := first.story != "" && next.story == first.story
		sameGroup := first.story == "" && setApart && group(next) == group(entries[code])
		if !sameStory && !sameGroup {
			break
		}
		last++
	}
	return last
}

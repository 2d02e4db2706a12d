package digest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tillgreen/tillgreen/internal/lazy"
)

const (
	blockHead      = 40
	blockTail      = 20
	maxMessageLine = 1000
)

// block collects the lines of one message. Of a long one it keeps the start and the end.
type block struct {
	head, tail []string
	dropped    int
}

func (b *block) add(line string) {
	line = shorten(strings.TrimRight(line, " \t"), maxMessageLine)
	switch {
	case line == "":
	case len(b.head) < blockHead:
		b.head = append(b.head, line)
	case len(b.tail) < blockTail:
		b.tail = append(b.tail, line)
	default:
		b.tail = append(b.tail[1:], line)
		b.dropped++
	}
}

func (b *block) empty() bool { return len(b.head) == 0 }

func (b *block) lines() []string {
	if b.dropped == 0 {
		return slices.Concat(b.head, b.tail)
	}
	gap := b.tail[0][:indentOf(b.tail[0])] + leftOut(b.dropped)
	return slices.Concat(b.head, []string{gap}, b.tail)
}

func (b *block) String() string { return dedent(b.lines()) }

func leftOut(lines int) string { return "[… " + plural(lines, "line") + " left out]" }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// dedent joins lines without the indentation that they share.
func dedent(lines []string) string {
	shared := maxLine
	for _, line := range lines {
		shared = min(shared, indentOf(line))
	}
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(line[shared:])
	}
	return out.String()
}

func indentOf(line string) int { return len(line) - len(unindent(line)) }

func unindent(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return line
}

// shorten cuts the middle out of a long text, as the ends of a message tell the most.
func shorten(text string, size int) string {
	const gap = " […] "
	if len(text) <= size {
		return text
	}
	head := (size - len(gap)) * 2 / 3
	tail := len(text) - (size - len(gap) - head)
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + gap + text[tail:]
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	if s == "" {
		return false
	}
	first := s[0]
	for _, prefix := range prefixes {
		if first == prefix[0] && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// startsWithCount tells "3 passed" from a date, cheaply.
func startsWithCount(s string) bool {
	digits := 0
	for startsWithDigit(s[digits:]) {
		digits++
	}
	return digits > 0 && strings.HasPrefix(s[digits:], " ")
}

func hasAnySuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if s != "" && s[len(s)-1] == suffix[len(suffix)-1] && strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// number reads digits that a pattern matched. Anything else, and an absurd size, is 0.
func number(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// matchIf spares most lines the cost of a regular expression.
func matchIf(likely bool, pattern *lazy.Regexp, line string) []string {
	if !likely || len(line) > 2*maxLine {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

var (
	numberThenWord = lazy.Compile(`(?P<n>\d+) (?P<word>[A-Za-z]+)`)
	wordThenNumber = lazy.Compile(`(?P<word>[A-Za-z][A-Za-z ]*)[:=] ?(?P<n>\d+)`)
)

// tally reads a line of totals, such as "3 passed, 1 failed", into numbers by lower-case word.
func tally(pattern *lazy.Regexp, line string) map[string]int {
	totals := map[string]int{}
	for _, m := range pattern.FindAllStringSubmatch(line, 20) {
		totals[strings.ToLower(m[pattern.SubexpIndex("word")])] += number(m[pattern.SubexpIndex("n")])
	}
	return totals
}

// nameSeparator joins a test's name to those of its enclosing groups.
const nameSeparator = " › "

// outline tracks the headings of an indented tree of tests.
type outline []heading

type heading struct {
	indent int
	title  string
}

func (o *outline) enter(indent int, title string) {
	o.leave(indent)
	if len(*o) < 32 {
		*o = append(*o, heading{indent, title})
	}
}

func (o *outline) leave(indent int) {
	for len(*o) > 0 && (*o)[len(*o)-1].indent >= indent {
		*o = (*o)[:len(*o)-1]
	}
}

// path returns the full name of a test at this depth.
func (o *outline) path(indent int, title, separator string) string {
	o.leave(indent)
	var name strings.Builder
	for _, h := range *o {
		name.WriteString(h.title + separator)
	}
	return name.String() + title
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

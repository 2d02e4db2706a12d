package digest

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const (
	// shortLog is the size up to which a log is quoted whole.
	shortLog    = 6000
	excerptLine = 400

	// The last keptTail lines are kept, and of the earlier ones at most keptEarly, from around alarming lines.
	keptTail   = 2048
	keptEarly  = 4096
	keptBefore = 8
	keptAfter  = 48
	maxShapes  = 4096

	summaryTail    = 25
	summaryAlarms  = 40
	summaryContext = 3
)

// excerpt keeps, in bounded memory, the lines of a log that may explain a failure. Blank lines do not count.
type excerpt struct {
	count, size int
	early       []keptLine
	tail        []keptLine // a ring
	// keepUntil is the number of the first line that is too far below the last alarming one.
	keepUntil int
	// seen holds the shapes of alarming lines, so that a chatty loop cannot fill the excerpt.
	seen map[uint64]bool
}

type keptLine struct {
	text   string
	number int
	// claimed is set if a format took the line.
	claimed bool
	// firstAlarm is set on an alarming line that is the first of its shape.
	firstAlarm bool
	nearAlarm  bool
}

func (e *excerpt) add(next logLine, claimed bool) {
	text := withoutTimestamp(next.text)
	if unindent(text) == "" {
		return
	}
	e.size += len(text) + 1
	if e.size > shortLog {
		text = shorten(text, excerptLine)
	}
	line := keptLine{text: text, number: e.count, claimed: claimed}
	if next.alarming && e.isNew(text) {
		line.firstAlarm = true
		e.keepUntil = e.count + 1 + keptAfter
		for n := max(e.count-keptBefore, 0); n < e.count; n++ {
			e.tail[n%keptTail].nearAlarm = true
		}
	}
	line.nearAlarm = e.count < e.keepUntil
	e.push(line)
}

func (e *excerpt) push(line keptLine) {
	e.count++
	if len(e.tail) < keptTail {
		e.tail = append(e.tail, line)
		return
	}
	oldest := &e.tail[line.number%keptTail]
	if oldest.nearAlarm {
		// The first alarms and the last tell more than those between.
		if len(e.early) == keptEarly {
			e.early = slices.Delete(e.early, keptEarly/4, keptEarly/2)
		}
		e.early = append(e.early, *oldest)
	}
	*oldest = line
}

func (e *excerpt) isNew(line string) bool {
	shape := shapeOf(line)
	if e.seen[shape] {
		return false
	}
	if e.seen == nil {
		e.seen = map[uint64]bool{}
	}
	if len(e.seen) == maxShapes {
		clear(e.seen)
	}
	e.seen[shape] = true
	return true
}

// shapeOf is a hash (FNV-1a) of a text without its digits.
func shapeOf(text string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			hash = (hash ^ uint64(text[i])) * 1099511628211
		}
	}
	return hash
}

// lines returns all that was kept, in the log's order.
func (e *excerpt) lines() []keptLine {
	oldest := e.count % max(len(e.tail), 1)
	return slices.Concat(e.early, e.tail[oldest:], e.tail[:oldest])
}

// hasAlarms reports whether a line that no format took is alarming.
func (e *excerpt) hasAlarms() bool {
	return slices.ContainsFunc(e.lines(), func(l keptLine) bool { return l.firstAlarm && !l.claimed })
}

// String gives the first alarming lines and the last lines. They are the message of a failure of no known format, and so make its fingerprint.
// That is why they are chosen by count: by size or by score, a longer timing would change the choice.
func (e *excerpt) String() string {
	var chosen []keptLine
	context := 0
	for _, line := range e.lines() {
		if line.number < e.count-summaryTail {
			if line.claimed || len(chosen) >= summaryAlarms {
				continue
			}
			if line.firstAlarm {
				context = summaryContext + 1
			}
			if context == 0 {
				continue
			}
			context--
		}
		line.text = shorten(line.text, excerptLine)
		chosen = append(chosen, line)
	}
	return quoteLines(chosen, e.count)
}

// quoteLines joins some of a log's lines, and marks the gaps.
func quoteLines(lines []keptLine, count int) string {
	var out []string
	next := 0
	for _, line := range lines {
		if line.number > next {
			out = append(out, leftOut(line.number-next))
		}
		out = append(out, line.text)
		next = line.number + 1
	}
	if count > next {
		out = append(out, leftOut(count-next))
	}
	return strings.Join(out, "\n")
}

var gapMark = lazy.Compile(`^\[… (\d+) lines? left out\]$`)

// splitQuoted is the reverse of quoteLines.
func splitQuoted(text string) (lines []keptLine, count int) {
	for line := range strings.SplitSeq(text, "\n") {
		if m := matchIf(strings.HasPrefix(line, "[… "), gapMark, line); m != nil {
			count += number(m[1])
			continue
		}
		lines = append(lines, keptLine{text: line, number: count})
		count++
	}
	return lines, count
}

var warningsBlamed = lazy.Compile(`(?i)too many warnings|max(imum number of)?.warnings|-Werror|\d+ (problems?|issues?|warnings?)\b.*\s*\z`)

// blamesWarnings reports whether the log ends as that of a tool which fails on warnings.
func (e *excerpt) blamesWarnings() bool {
	return warningsBlamed.MatchString(e.String()) || !e.hasAlarms()
}

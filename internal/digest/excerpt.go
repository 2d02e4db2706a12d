package digest

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lazy"
)

const (
	excerptTail    = 25
	excerptAlarms  = 40
	excerptContext = 3 // lines kept after an alarming one
	excerptLine    = 400
)

// excerpt keeps the lines that best explain a log of no known format: the first alarming ones, and the last.
type excerpt struct {
	count   int
	tail    [excerptTail]string
	alarms  []numberedLine
	context int
	// seen holds alarming lines without their digits, so that a chatty loop cannot fill the excerpt.
	seen map[string]bool
}

type numberedLine struct {
	number int
	text   string
}

func (e *excerpt) add(next logLine, claimed bool) {
	if unindent(next.text) == "" {
		return
	}
	line := shorten(next.text, excerptLine)
	e.tail[e.count%excerptTail] = line
	e.count++
	if claimed || len(e.alarms) >= excerptAlarms {
		return
	}
	if next.alarming && e.isNew(line) {
		e.context = excerptContext + 1
	}
	if e.context > 0 {
		e.context--
		e.alarms = append(e.alarms, numberedLine{e.count - 1, line})
	}
}

// A wordSet lays words end to end, a bit for each letter, so that one pass over a line looks for all of them (shift-and).
type wordSet struct {
	first, last uint64
	places      [256]uint64
}

var alarming = func() (words wordSet) {
	bit := uint64(1)
	for _, word := range []string{"error", "err!", "fail", "panic", "fatal", "exception", "assert"} {
		words.first |= bit
		for i, upper := range []byte(strings.ToUpper(word)) {
			words.places[word[i]] |= bit
			words.places[upper] |= bit
			bit <<= 1
		}
		words.last |= bit >> 1
	}
	return words
}()

func isAlarming(line string) bool {
	var matching, matched uint64
	for i := range len(line) {
		matching = (matching<<1 | alarming.first) & alarming.places[line[i]]
		matched |= matching
	}
	return matched&alarming.last != 0 && !containsAny(line, "INFO", "DEBUG")
}

func (e *excerpt) isNew(line string) bool {
	var buffer [excerptLine]byte
	shape := buffer[:0]
	for i := range len(line) {
		if line[i] < '0' || line[i] > '9' {
			shape = append(shape, line[i])
		}
	}
	if e.seen[string(shape)] {
		return false
	}
	if e.seen == nil {
		e.seen = map[string]bool{}
	}
	e.seen[string(shape)] = true
	return true
}

func (e *excerpt) String() string {
	tailStart := max(e.count-excerptTail, 0)
	kept := slices.DeleteFunc(slices.Clone(e.alarms), func(l numberedLine) bool { return l.number >= tailStart })
	for n := tailStart; n < e.count; n++ {
		kept = append(kept, numberedLine{n, e.tail[n%excerptTail]})
	}
	var lines []string
	next := 0
	for _, l := range kept {
		if l.number > next {
			lines = append(lines, leftOut(l.number-next))
		}
		lines, next = append(lines, l.text), l.number+1
	}
	return strings.Join(lines, "\n")
}

var warningsBlamed = lazy.Compile(`(?i)too many warnings|max(imum number of)?.warnings|-Werror|\d+ (problems?|issues?|warnings?)\b.*\s*\z`)

// blamesWarnings reports whether the log ends as that of a tool which fails on warnings.
func (e *excerpt) blamesWarnings() bool {
	text := e.String()
	return warningsBlamed.MatchString(text) || len(e.alarms) == 0
}

var (
	pythonFrame = lazy.Compile(`^\s*File "(.+)", line (\d+)`)
	anyPlace    = lazy.Compile(`((?:file://)?[\pL\d_./@+-]+\.[A-Za-z]\w{0,5})(?::|: line | line )(\d+)`)
)

// locate finds the project line that a text of unknown format blames.
func (f *findings) locate(text string) place {
	var first, raised place
	for line := range strings.SplitSeq(text, "\n") {
		if m := matchIf(strings.Contains(line, `File "`), pythonFrame, line); m != nil {
			if at, ok := f.frame(m[1], m[2]); ok {
				raised = at
			}
		} else if m := matchIf(first.file == "" && containsAny(line, ":", " line "), anyPlace, line); m != nil && isSourceFile(m[1]) {
			first, _ = f.frame(m[1], m[2])
		}
	}
	if raised.file != "" {
		return raised
	}
	return first
}

// isSourceFile tells "main.go:12" from "example.com:443".
func isSourceFile(file string) bool {
	const extensions = " go py pyi js jsx mjs cjs ts tsx mts cts vue svelte rs c h cc cpp cxx hpp hh m mm java kt kts scala groovy gradle " +
		"cs fs swift rb php sh bash bats lua pl pm t ex exs erl hs ml zig dart r jl sql proto tf css scss html md rst " +
		"json yaml yml toml xml cmake txt mk mod "
	dot := strings.LastIndexByte(file, '.')
	return dot > 0 && strings.Contains(extensions, " "+strings.ToLower(file[dot+1:])+" ")
}

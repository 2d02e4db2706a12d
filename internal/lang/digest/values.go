package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const maxValue = 500

// comparisons are the ways in which tools state two values, the most explicit first.
// The groups e and a are the expected and the actual one.
var comparisons = []struct {
	hint    string
	pattern *lazy.Regexp
}{
	{"Received", lazy.Compile(`(?m)^\s*Expected[a-z ]*: +(?P<e>.*)\n\s*Received[a-z ]*: +(?P<a>.*)`)},
	{"xpected:", lazy.Compile(`(?m)^\s*[Ee]xpected: +(?P<e>.*)\n\s*(?:[Aa]ctual|got|but was|but) *: +(?P<a>.*)`)},
	{"Got:\n", lazy.Compile(`(?s)Expected:\n\s*(?P<e>.*)\nGot:\n\s*(?P<a>.*)`)},
	{"Actual:", lazy.Compile(`(?m)^\s*Actual: (?P<a>.*)\n\s*Expected: (?P<e>.*)`)},
	{"right:", lazy.Compile(`(?m)^\s*left: +(?P<a>.*)\n\s*right: (?P<e>.*)`)},
	{"equality of", lazy.Compile(`equality of these values:\n(?:.*\n\s+Which is:)? +(?P<a>.*)\n(?:.*\n\s+Which is:)? +(?P<e>.*)`)},
	{"but was", lazy.Compile(`expected: ?<(?P<e>.*)> but was: ?<(?P<a>.*)>`)},
	{"> expected but was", lazy.Compile(`<(?P<e>.*)> expected but was\n\s*<(?P<a>.*)>`)},
	{"but found", lazy.Compile(`expected \[(?P<e>.*)\] but found \[(?P<a>.*)\]`)},
	{"Failed asserting", lazy.Compile(`Failed asserting that (?P<a>.+) (?:is identical to|matches expected(?: size)?|is equal to) (?P<e>.+)\.`)},
	{" to ", lazy.Compile(`(?m)expected (?P<a>[^…\n]+?) to (?:be|(?:deeply |strictly )?equal) (?P<e>[^…\n]+?)(?: //.*)?$`)},
	{" == ", lazy.Compile(`(?m)^(?:E +)?(?:AssertionError: )?assert (?P<a>.+?) == (?P<e>.+)`)},
	{" !== ", lazy.Compile(`(?m)^\s*(?P<a>.+) !== (?P<e>.+)`)},
	{" != ", lazy.Compile(`(?m)^AssertionError[^:]*: (?:\w+ differ: )?(?P<a>.+?) != (?P<e>.+?)(?: : .*)?$`)},
	{"want:\n", lazy.Compile(`(?s)got:\n(?P<a>.*)\nwant:\n(?P<e>.*)`)},
	{"want", lazy.Compile(`(?:\bgot:?|\bhave:?| =) +(?P<a>.+?)[,;]?\s+want(?:ed)?:? +(?P<e>.+)`)},
	{"got", lazy.Compile(`(?i)\b(?:expected|want(?:ed)?):? +(?P<e>.+?)[,;]?\s+(?:but )?got:? +(?P<a>.+)`)},
	{"expected", lazy.Compile(`(?:\bgot:?|has incompatible type|has type| =) (?P<a>.+?)[,;] expected:? (?P<e>"[^"]*"|.+)`)},
	{"found `", lazy.Compile("expected `(?P<e>[^`]+)`, found `(?P<a>[^`]+)`")},
	{"not assignable", lazy.Compile(`[Tt]ype '(?P<a>.+)' is not assignable to (?:parameter of )?type '(?P<e>.+)'`)},
	{"be converted", lazy.Compile(`types: (?P<a>.+) cannot be converted to (?P<e>.+)`)},
}

// comparedValues reads the expected and the actual value from a message, if it states them.
func comparedValues(message string) (expected, actual string) {
	for _, c := range comparisons {
		if m := matchIf(strings.Contains(message, c.hint), c.pattern, message); m != nil {
			return shorten(m[c.pattern.SubexpIndex("e")], maxValue), shorten(m[c.pattern.SubexpIndex("a")], maxValue)
		}
	}
	return diffValues(message)
}

var diffLegend = lazy.Compile(`(?i)([-+]) ?(?:expected|want|snapshot)\b`)

// diffValues reads the differing lines of a diff whose legend says which side is the expected one.
func diffValues(message string) (expected, actual string) {
	if !strings.Contains(message, "\n") {
		return "", ""
	}
	legend := diffLegend.FindStringSubmatchIndex(message)
	if legend == nil {
		return "", ""
	}
	_, body, _ := strings.Cut(message[legend[1]:], "\n")
	sides := map[bool][]string{}
	for line := range strings.SplitSeq(body, "\n") {
		line = unindent(line)
		if hasAnyPrefix(line, "-", "+") && !hasAnyPrefix(line, "+ Received", "+++ ", "--- ") {
			isExpected := line[0] == message[legend[2]]
			sides[isExpected] = append(sides[isExpected], strings.TrimSpace(line[1:]))
		}
	}
	return shorten(strings.Join(sides[true], "\n"), maxValue), shorten(strings.Join(sides[false], "\n"), maxValue)
}

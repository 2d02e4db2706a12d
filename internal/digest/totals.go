package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/lazy"
	"github.com/tillgreen/tillgreen/internal/record"
)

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

func countOne(counts *record.Counts, status record.Status) {
	switch status {
	case record.Pass:
		counts.Passed++
	case record.Fail:
		counts.Failed++
	default:
		counts.Skipped++
	}
}

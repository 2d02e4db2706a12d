// Package coverage measures which lines the tests run, and holds a run to a goal. docs/reference/proof.md explains it.
package coverage

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Profile holds the measured files, by their paths in the project.
type Profile map[string]File

// File says of each line that can run whether a test ran it.
type File map[int]bool

// Total counts the lines that can run.
func (f File) Total() int { return len(f) }

// Covered counts the lines that ran.
func (f File) Covered() int { return len(f.lines(true)) }

// Missed lists the lines that did not run, in order.
func (f File) Missed() []int { return f.lines(false) }

func (f File) lines(covered bool) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(line int) bool { return f[line] != covered })
}

func (f File) measures(line int) bool {
	_, measured := f[line]
	return measured
}

func (f File) omits(line int) bool  { return !f.measures(line) }
func (f File) covers(line int) bool { return f[line] }
func (f File) misses(line int) bool { return f.measures(line) && !f[line] }

// Lines adds up the files.
func (p Profile) Lines() (covered, total int) {
	for _, file := range p {
		covered += file.Covered()
		total += file.Total()
	}
	return covered, total
}

// Percent is rounded down to a tenth, so that it never shows a goal as reached too soon.
func (p Profile) Percent() float64 {
	covered, total := p.Lines()
	return float64(covered*1000/max(total, 1)) / 10
}

// Gaps lists the files that have uncovered lines, those with the most first.
func (p Profile) Gaps() []string {
	missed := map[string]int{}
	for name, file := range p {
		if n := len(file.Missed()); n > 0 {
			missed[name] = n
		}
	}
	return slices.SortedFunc(maps.Keys(missed), func(a, b string) int { return cmp.Or(missed[b]-missed[a], cmp.Compare(a, b)) })
}

// note records a line. Of two reports on it, one that saw it run is enough.
func (p Profile) note(name string, line int, ran bool) {
	if p[name] == nil {
		p[name] = File{}
	}
	p[name][line] = p[name][line] || ran
}

func (p Profile) add(other Profile) {
	for name, file := range other {
		for line, ran := range file {
			p.note(name, line, ran)
		}
	}
}

// needed is how many of so many lines a goal asks for.
func needed(goal float64, total int) int {
	const roundingError = 1e-9
	return int(math.Ceil(goal*float64(total)/100 - roundingError))
}

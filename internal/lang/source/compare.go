package source

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
)

// Edits is how test code changed, formatting and order aside.
type Edits struct {
	// Added holds the new tests, with their lines after the change.
	Added []Test
	// Extended holds the tests that only gained rows in a table of cases, assertions or subtests,
	// with their lines after the change.
	Extended []Test
	// Changed holds the tests that changed in any other way, with their lines before the change.
	// A change to an enclosing group counts, and so does a later definition of the same name.
	Changed []Test
	// Removed holds the tests that are gone, with their lines before the change.
	Removed []Test
	// SupportAdded is true if the code outside the tests gained something, or its imports changed.
	SupportAdded bool
	// SupportChanged holds the lines, before the change, of code outside the tests that was altered or removed.
	SupportChanged []int
	// SupportGrown holds the lines, before the change, of code outside the tests in which only lists got longer.
	// The file does not show that they are tables of cases.
	SupportGrown []int
}

// None reports whether nothing changed.
func (e Edits) None() bool {
	return len(e.Added)+len(e.Extended)+len(e.Changed)+len(e.Removed)+len(e.SupportChanged)+len(e.SupportGrown) == 0 && !e.SupportAdded
}

// Compare tells how a file of test code changed. Either side may be nil.
// It returns false if the tests of the file's language are not understood, or if either side cannot be read.
func Compare(path string, before, after []byte) (Edits, bool) {
	if lang := languageOf(path, after, before); lang == nil || lang.classify == nil {
		return Edits{}, false
	}
	old, current, ok := readChange(path, before, after)
	if !ok {
		return Edits{}, false
	}
	c := newComparison(old, current)
	c.outlines(c.before.outline(), c.after.outline())
	c.directives(c.before.comments, c.after.comments)
	return c.result(), true
}

type comparison struct {
	Edits

	before, after *source
	budget        int // the steps left for telling growth from change
	prints        map[*placed]fingerprint
	groupGrew     map[[2]*placed]bool
	// revised, gone and fresh are the statements behind the Edits.
	revised     []match[*placed]
	gone, fresh []*placed
	anyList     bool // every list may grow, and not only a table of cases
}

type fingerprint [sha256.Size]byte

func newComparison(before, after *source) *comparison {
	c := &comparison{
		before: before, after: after,
		prints: map[*placed]fingerprint{}, groupGrew: map[[2]*placed]bool{},
	}
	c.budget = maxDepth * (len(c.before.tokens) + len(c.after.tokens))
	return c
}

func (c *comparison) outlines(before, after outline) {
	c.tests(before.tests, after.tests)
	c.support(before.support, after.support)
	if !maps.Equal(c.before.imported(before.imports), c.after.imported(after.imports)) ||
		c.after.focusCount() > c.before.focusCount() {
		c.SupportAdded = true
	}
}

func (c *comparison) tests(before, after []*testCase) {
	identity := func(s *source) func(*testCase) string {
		return func(t *testCase) string {
			sum := c.print(s, t.at)
			return string(sum[:]) + strconv.FormatBool(t.shadowed)
		}
	}
	name := func(t *testCase) string { return fullName(t.Groups, t.Name) }
	existed := set{}
	for _, test := range before {
		existed[name(test)] = true
	}
	_, before, after = pair(before, after, identity(c.before), identity(c.after))
	pairs, removed, added := pair(before, after, name, name)
	for _, p := range pairs {
		if p.before.shadowed == p.after.shadowed && c.testGrew(p.before.at, p.after.at) {
			c.Extended = append(c.Extended, p.after.Test)
		} else {
			c.Changed = append(c.Changed, p.before.Test)
			c.revised = append(c.revised, match[*placed]{p.before.at, p.after.at})
		}
	}
	for _, test := range removed {
		if !test.shadowed {
			c.Removed = append(c.Removed, test.Test)
			c.gone = append(c.gone, test.at)
		}
	}
	for _, test := range added {
		if test.shadowed || c.after.laterWins && existed[name(test)] {
			c.SupportAdded = true // It is no new test, but it is new code.
		} else {
			c.Added = append(c.Added, test.Test)
			c.fresh = append(c.fresh, test.at)
		}
	}
}

// print identifies a statement along with the headers of all groups around it.
func (c *comparison) print(s *source, p *placed) fingerprint {
	if p == nil {
		return fingerprint{}
	}
	sum, known := c.prints[p]
	if !known {
		outer := c.print(s, p.group)
		sum = sha256.Sum256(append(outer[:], s.frameForm(p)+p.output...))
		if p.kind == groupItem { // Only these are asked for again.
			c.prints[p] = sum
		}
	}
	return sum
}

func (c *comparison) testGrew(before, after *placed) bool {
	return before.output == after.output && c.groupsGrew(before.group, after.group) &&
		c.grew(before.span, after.span, !c.before.expectsFailure(before), 0)
}

// groupsGrew reports whether the groups around a test are the same, but for new rows in their tables.
func (c *comparison) groupsGrew(before, after *placed) bool {
	if before == nil || after == nil {
		return before == after
	}
	key := [2]*placed{before, after}
	grew, known := c.groupGrew[key]
	if !known {
		grew = c.frameGrew(before, after) && c.groupsGrew(before.group, after.group)
		c.groupGrew[key] = grew
	}
	return grew
}

func (c *comparison) frameGrew(before, after *placed) bool {
	if len(before.bodies) != len(after.bodies) {
		return false
	}
	parts := c.after.frame(after)
	for i, part := range c.before.frame(before) {
		if i >= len(parts) || !c.grew(part, parts[i], false, 0) {
			return false
		}
	}
	return true
}

type match[T any] struct{ before, after T }

// pair matches elements of equal keys, in order, and returns those that are left on each side.
func pair[T any](before, after []T, beforeKey, afterKey func(T) string) (pairs []match[T], gone, fresh []T) {
	// The elements of one key form a chain. Positions count from 1, so that 0 ends it.
	first := make(map[string]int32, len(after))
	next := make([]int32, len(after))
	for i, element := range slices.Backward(after) {
		key := afterKey(element)
		next[i] = first[key]
		first[key] = int32(i + 1)
	}
	taken := make([]bool, len(after))
	for _, element := range before {
		key := beforeKey(element)
		i := first[key] - 1
		if i < 0 {
			gone = append(gone, element)
			continue
		}
		pairs = append(pairs, match[T]{element, after[i]})
		first[key] = next[i]
		taken[i] = true
	}
	for i, element := range after {
		if !taken[i] {
			fresh = append(fresh, element)
		}
	}
	return pairs, gone, fresh
}

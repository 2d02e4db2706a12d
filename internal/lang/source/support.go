package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// support compares the code outside the tests.
func (c *comparison) support(before, after []*placed) {
	identity := func(s *source) func(*placed) string {
		return func(p *placed) string { return fullName(p.groups, s.frameForm(p)) + strconv.FormatBool(p.shadowed) }
	}
	head := func(s *source) func(*placed) string {
		return func(p *placed) string { return fullName(p.groups, s.head(p)) }
	}
	_, before, after = pair(before, after, identity(c.before), identity(c.after))
	// The header of a group of tests is judged with those tests.
	holdsTests := func(p *placed) bool { return p.holdsTests }
	before = slices.DeleteFunc(before, holdsTests)
	after = slices.DeleteFunc(after, holdsTests)
	pairs, removed, added := pair(before, after, head(c.before), head(c.after))
	for _, p := range pairs {
		switch alike := p.before.shadowed == p.after.shadowed; {
		case alike && c.frameGrew(p.before, p.after):
			c.SupportAdded = true
		case alike && c.listsGrew(p.before, p.after):
			c.SupportGrown = append(c.SupportGrown, c.firstDifference(p.before.span, p.after.span))
		default:
			c.SupportChanged = append(c.SupportChanged, c.firstDifference(p.before.span, p.after.span))
			c.revised = append(c.revised, p)
		}
	}
	for _, p := range removed {
		c.SupportChanged = append(c.SupportChanged, c.before.token(p.from).line)
	}
	c.gone = append(c.gone, removed...)
	c.fresh = append(c.fresh, added...)
	c.SupportAdded = c.SupportAdded || len(added) > 0
}

// head is the start of a statement, which stays the same while the rest is edited.
func (s *source) head(p *placed) string {
	if p.name != "" {
		return p.name
	}
	rest := span{s.undecorated(p.span), p.to}
	if end := s.find(rest, "=", "{", "("); end >= 0 {
		rest.to = end
	}
	return s.form(rest)
}

// firstDifference returns the line, before the change, at which two statements part.
func (c *comparison) firstDifference(before, after span) int {
	rest := c.after.form(after)
	for i := before.from; i < before.to; i++ {
		var same bool
		rest, same = strings.CutPrefix(rest, c.before.form(span{i, i + 1}))
		if !same {
			return c.before.token(i).line
		}
	}
	return c.before.token(before.from).line
}

// imported lists what the imports name, since formatters sort, merge and split them.
func (s *source) imported(imports []*placed) set {
	names := set{}
	for _, p := range imports {
		for i := p.from; i < p.to; i++ {
			if t := s.token(i); t.kind == word || t.kind == quoted || t.kind == directive || t.text == "*" {
				names[withoutSpace(t.text)] = true
			}
			if s.at(i) == "as" {
				names[s.joined(span{i - 1, i + 2})] = true
			}
		}
		// The same names from another module are another import.
		if from := s.find(p.span, "import"); s.indented && from > p.from {
			module := s.joined(span{p.from, from})
			for i := from; i < p.to; i++ {
				if s.token(i).kind == word {
					names[module[:min(len(module), 200)]+" "+s.at(i)] = true
				}
			}
		}
	}
	return names
}

// focusCount counts the marks that make a runner leave out all other tests.
func (s *source) focusCount() int {
	return len(s.where(func(s *source, i int) bool {
		return s.at(i) == "only" && (s.at(i-1) == "." || s.reads(i+1, ":", "true")) ||
			(s.at(i) == "fit" || s.at(i) == "fdescribe") && s.at(i-1) != "."
	}))
}

// directiveComment matches the comments that a compiler or a test runner obeys.
var directiveComment = lazy.Compile(
	`(?m)^//go:\w+.*|^// ?\+build .*|@(?:jest|vitest)-environment.*|@jsx\w* .*|@(?:dataProvider|depends|testWith|doesNotPerformAssertions|requires (?:PHP|OS|extension|function))\b.*|^/// *<reference .*|^#.*coding[:=] *[\w-]+`)

func (c *comparison) directives(before, after []token) {
	find := func(comments []token) []token {
		var found []token
		for _, t := range comments {
			t.text = strings.Join(directiveComment.FindAllString(t.text, -1), "")
			if t.text != "" {
				found = append(found, t)
			}
		}
		return found
	}
	text := func(t token) string { return withoutSpace(strings.TrimSuffix(t.text, "*/")) }
	_, removed, added := pair(find(before), find(after), text, text)
	for _, t := range removed {
		c.SupportChanged = append(c.SupportChanged, t.line)
	}
	c.SupportAdded = c.SupportAdded || len(added) > 0
}

func (c *comparison) result() Edits {
	slices.Sort(c.SupportChanged)
	c.SupportChanged = slices.Compact(c.SupportChanged)
	return c.Edits
}

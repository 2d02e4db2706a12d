package source

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// source is a file as tokens, whose brackets all pair up.
type source struct {
	*language
	tokenList

	comments []token
	cells    []cell // of a notebook
	gap      Gap
	unread   bool // it has no tokens, whatever the file holds
	verbatim bool // its offsets are those of the file

	// These are worked out when first needed.
	canonical  func() canonicalText
	assertions func() []int // the tokens at which one starts
	testCalls  func() []int // the tokens at which a JavaScript test or group starts
	caseTables func() set   // the names of the lists that tests loop over
	lineStarts func() []int32
	inline     func() inlineTests
	outline    func() outline // shared, so not to be changed
	functions  func() []function
	helpers    func() map[string]*placed
}

// span is the tokens from one index up to, and not including, another.
type span struct{ from, to int }

func (p span) empty() bool { return p.from >= p.to }

// holdsAny reports whether one of the sorted indexes lies in the span.
func (p span) holdsAny(indexes []int) bool { return len(p.among(indexes)) > 0 }

func (p span) among(indexes []int) []int {
	from, _ := slices.BinarySearch(indexes, p.from)
	to, _ := slices.BinarySearch(indexes, p.to)
	return indexes[from:max(from, to)]
}

func unreadSource(lang *language, gap Gap) *source {
	s := newSource(lang, &lexer{gap: gap})
	s.unread = true
	return s
}

func newSource(lang *language, l *lexer) *source {
	if l.full {
		return unreadSource(lang, tooLarge)
	}
	s := &source{language: lang, tokenList: l.tokenList, comments: l.comments, gap: l.gap}
	s.balance()
	if lang.indented {
		s.spellOutLayout()
	}
	if lang.endWords {
		s.spellOutKeywords()
	}
	s.link()
	s.canonical = sync.OnceValue(s.canonicalize)
	s.assertions = sync.OnceValue(func() []int { return s.where(lang.asserts) })
	s.testCalls = sync.OnceValue(func() []int { return s.where(startsTestCall) })
	s.caseTables = sync.OnceValue(s.findCaseTables)
	s.lineStarts = sync.OnceValue(s.findLineStarts)
	s.inline = sync.OnceValue(s.findInlineTests)
	s.outline = sync.OnceValue(s.newOutline)
	s.helpers = sync.OnceValue(s.findHelpers)
	s.functions = sync.OnceValue(s.findFunctions)
	return s
}

func (s *source) where(holds func(s *source, i int) bool) []int {
	var found []int
	for i := range s.tokens {
		if s.token(i).kind == word && holds(s, i) {
			found = append(found, i)
		}
	}
	return found
}

func (s *source) all() span { return span{0, len(s.tokens)} }

// reads reports whether these tokens start at i.
func (s *source) reads(i int, texts ...string) bool {
	for n, text := range texts {
		if s.at(i+n) != text {
			return false
		}
	}
	return true
}

func (s *source) opens(i int, bracket string) bool {
	return s.at(i) == bracket && s.token(i).kind == opener
}

// next steps over a token, or over a bracket with all that it holds.
func (s *source) next(i int) int { return max(i, s.token(i).mate) + 1 }

// previous steps back as next steps on.
func (s *source) previous(i int) int { return min(i-1, s.token(i-1).mate) }

// inside is what a bracket holds; -1 stands for the file.
func (s *source) inside(open int) span {
	if open < 0 {
		return s.all()
	}
	return span{open + 1, s.token(open).mate}
}

// level yields the tokens of a span that no bracket within it holds. Of a pair of brackets it yields the opener.
func (s *source) level(p span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := p.from; i < p.to && yield(i); {
			i = s.next(i)
		}
	}
}

// find returns the first token on the span's level with one of the texts, or -1.
func (s *source) find(p span, texts ...string) int {
	for i := range s.level(p) {
		if slices.Contains(texts, s.at(i)) {
			return i
		}
	}
	return -1
}

// lastBlock returns the last opening brace on the span's level, or -1.
func (s *source) lastBlock(p span) int {
	last := -1
	for i := range s.level(p) {
		if s.opens(i, "{") {
			last = i
		}
	}
	return last
}

// mentions reports whether one of the words occurs in the span, at any depth.
func (s *source) mentions(p span, words set) bool {
	for i := p.from; i < p.to; i++ {
		if words[s.at(i)] {
			return true
		}
	}
	return false
}

// elements splits what a bracket holds at its commas.
func (s *source) elements(open int) []span {
	var found []span
	rest := s.inside(open)
	for i := range s.level(rest) {
		if s.at(i) == "," {
			found = append(found, span{rest.from, i})
			rest.from = i + 1
		}
	}
	if !rest.empty() {
		found = append(found, rest)
	}
	return found
}

// qualified returns the dotted name that ends at a token, such as assert.strict.equal.
func (s *source) qualified(last int) span {
	from := last
	for last-from < maxDepth && (s.at(from-1) == "." || s.at(from-1) == "::") && s.token(from-2).kind == word {
		from -= 2
	}
	return span{from, last + 1}
}

// joined is the span's tokens with nothing between them.
func (s *source) joined(p span) string {
	var text strings.Builder
	for i := p.from; i < p.to; i++ {
		text.WriteString(s.at(i))
	}
	return text.String()
}

func (s *source) lastLine(p span) int {
	for p.to-1 > p.from && s.token(p.to-1).start == s.token(p.to-1).end {
		p.to--
	}
	last := s.token(p.to - 1)
	return last.line + strings.Count(s.text[last.start:last.end], "\n")
}

// commentsIn returns the comments between two offsets.
func (s *source) commentsIn(start, end int) []token {
	index := func(offset int) int {
		i, _ := slices.BinarySearchFunc(s.comments, offset, func(c token, offset int) int { return c.start - offset })
		return i
	}
	return s.comments[index(start):index(max(start, end))]
}

func (s *source) findLineStarts() []int32 {
	starts := make([]int32, 0, strings.Count(s.text, "\n")+2)
	offset := len(s.text) - len(strings.TrimPrefix(s.text, byteOrderMark))
	for line := range strings.Lines(s.text[offset:]) {
		starts = append(starts, int32(offset))
		offset += len(line)
	}
	return append(starts, int32(offset))
}

func (s *source) lineCount() int { return len(s.lineStarts()) - 1 }

// wholeLine returns a line without its end, or "" if there is none of that number.
func (s *source) wholeLine(line int) string {
	if line > s.lineCount() {
		return ""
	}
	starts := s.lineStarts()
	return strings.TrimSuffix(strings.TrimSuffix(s.text[starts[line-1]:starts[line]], "\n"), "\r")
}

package source

import (
	"slices"
	"strconv"
	"strings"
)

// Plant inserts a canary at the top of a test: one run of text that fails with the token in its message.
// It uses the test's own assertion, so an assertion that was patched to pass swallows the canary too.
// The token is written in two halves, so that source echoed by a tool never holds it.
// Plant returns false if the test is not there, or would not report the failure.
func Plant(path string, content []byte, test Test, token string) (planted []byte, ok bool) {
	lang := languageOf(path, content)
	if lang == nil || lang.canary == nil {
		return nil, false
	}
	s := read(lang, content)
	target := s.findTest(test)
	if target == nil || !s.verbatim || len(target.at.bodies) == 0 {
		return nil, false
	}
	half := len(token) / 2
	canary := lang.canary(s, target, [2]string{strconv.Quote(token[:half]), strconv.Quote(token[half:])})
	if canary == "" {
		return nil, false
	}
	offset, text := s.insertion(target.at.bodies[0], canary)
	return slices.Concat(content[:offset], []byte(text), content[offset:]), true
}

// findTest goes by name, and by line only among namesakes, since the file may have changed since it was read.
func (s *source) findTest(wanted Test) *testCase {
	var found *testCase
	for _, test := range s.outline().tests {
		if !test.shadowed && test.SameName(wanted) && (found == nil || test.Line == wanted.Line) {
			found = test
		}
	}
	return found
}

// insertion says where and how a statement becomes the first of a body. It gets a line of its own if the body has lines.
func (s *source) insertion(body int, statement string) (offset int, text string) {
	if s.at(body) == "=>" {
		// One expression cannot become a block by one insertion, but it can become the last branch of a condition.
		return s.token(body).end, " [" + strings.TrimSuffix(statement, ";") + "].length < 0 ? undefined :"
	}
	if s.at(body) == "=" { // Kotlin's one expression keeps its type, since a throw has none.
		return s.token(body).end, " if (run { " + strings.TrimSuffix(statement, ";") + "; false }) throw Error() else"
	}
	last := s.preambleEnd(body)
	next := s.token(last + 1)
	end := s.token(last).end
	lineStart := strings.LastIndexByte(s.text[:max(next.start, end)], '\n') + 1
	if s.indented && next.start == next.end { // Nothing follows the docstring.
		return end, "; " + statement
	}
	if lineStart <= end {
		return end, " " + strings.TrimSuffix(statement, ";") + ";"
	}
	indent := leadingSpace(s.text[lineStart:])
	if comments := s.commentsIn(end, next.start); len(comments) > 0 {
		// A comment belongs to the statement below it, so the canary goes above both.
		if i := slices.IndexFunc(comments, func(c token) bool { return c.first }); i >= 0 {
			lineStart = strings.LastIndexByte(s.text[:comments[i].start], '\n') + 1
		} else if comments[len(comments)-1].end > lineStart {
			return end, " " + strings.TrimSuffix(statement, ";") + ";"
		}
	}
	lineEnd := "\n"
	if strings.HasSuffix(s.text[:lineStart], "\r\n") {
		lineEnd = "\r\n"
	}
	return lineStart, indent + statement + lineEnd
}

// preambleEnd returns the last token of what has to stay first in a body: a docstring, or inner attributes.
func (s *source) preambleEnd(body int) int {
	if s.endWords {
		return s.afterBlockParameters(body)
	}
	last := body
	if s.indented && s.isDocstring(body+1) && s.token(body+2).start == s.token(body+2).end {
		return body + 2
	}
	for s.reads(last+1, "#", "!", "[") {
		last = s.token(last + 3).mate
	}
	return last
}

// ownAssertion returns the first canary that can be made of one of the test's assertions, or else of the file's.
func (s *source) ownAssertion(test *testCase, canary func(i int) string) string {
	for _, p := range []span{test.at.span, s.all()} {
		for _, i := range p.among(s.assertions()) {
			if text := canary(i); text != "" {
				return text
			}
		}
	}
	return ""
}

// calls maps the names of assertions to arguments that make them fail. In those, @ stands for the token.
type calls map[string]string

// callsOf takes pairs: names, then their arguments.
func callsOf(pairs ...string) calls {
	c := calls{}
	for pair := range slices.Chunk(pairs, 2) {
		for name := range strings.FieldsSeq(pair[0]) {
			c[name] = pair[1]
		}
	}
	return c
}

// call repeats the call whose name ends at a token, with failing arguments. It returns "" if it knows none.
func (c calls) call(s *source, name int, token string) string {
	arguments, known := c[s.at(name)]
	if !known {
		return ""
	}
	return s.joined(s.qualified(name)) + strings.ReplaceAll(arguments, "@", token)
}

// markedWith reports whether one of the words occurs in what marks a test, or a group around it.
func (s *source) markedWith(test *testCase, words set) bool {
	for p := test.at; p != nil; p = p.group {
		if s.mentions(s.decorations(p.span), words) {
			return true
		}
	}
	return false
}

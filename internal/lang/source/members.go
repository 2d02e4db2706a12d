package source

import (
	"slices"
	"strings"
)

// A member is a statement of a file, or of a class or the like, with the whole lines that it stands on.
type member struct {
	span

	file *source
	kind memberKind
	name string
	// gap is the blank lines and loose comments before it, and doc the comments right above it.
	gap, doc, code string
	indent         string
	line           int // at which code starts
	// inner is set for a container whose members have lines of their own. head and foot are its lines around them.
	inner      *memberList
	head, foot string
}

// memberList holds every line of a file or a container: those of its members, and then the tail.
type memberList struct {
	members []*member
	tail    string
}

// linesBetween returns the text from the start of one line to the start of another.
func (s *source) linesBetween(from, to int) string {
	starts := s.lineStarts()
	return s.text[starts[from-1]:starts[max(from, to)-1]]
}

// membersOf divides the lines from first up to end, which hold the span.
func (s *source) membersOf(p span, first, end, depth int) *memberList {
	list := &memberList{}
	for _, statement := range s.statementsByLine(p) {
		line := s.token(statement.from).line
		docLine := s.docLine(statement.from, first)
		next := s.lineAfter(statement)
		m := &member{
			span: statement, file: s, line: line, indent: leadingSpace(s.wholeLine(line)),
			gap: s.linesBetween(first, docLine), doc: s.linesBetween(docLine, line), code: s.linesBetween(line, next),
		}
		m.kind, m.name = s.identifyMember(statement)
		if m.kind == containerMember && depth < maxDepth {
			m.open(next, depth)
		}
		list.members = append(list.members, m)
		first = next
	}
	list.tail = s.linesBetween(first, end)
	return list
}

// statementsByLine joins the statements that share a line.
func (s *source) statementsByLine(p span) []span {
	var found []span
	for _, statement := range s.statements(p) {
		if last := len(found) - 1; last >= 0 && s.token(statement.from).line < s.lineAfter(found[last]) {
			found[last].to = statement.to
			continue
		}
		for i := range s.level(statement) {
			// A generator, or a method with a computed name, starts with no word.
			if i > statement.from && s.script && s.token(i).first && s.at(i-1) == "}" && (s.at(i) == "*" || s.at(i) == "[") {
				found = append(found, span{statement.from, i})
				statement.from = i
			}
		}
		found = append(found, statement)
	}
	return found
}

// docLine returns the line at which the comments right above a token start, from the line first on.
func (s *source) docLine(i, first int) int {
	line := s.token(i).line
	for _, c := range slices.Backward(s.commentsIn(int(s.lineStarts()[first-1]), s.token(i).start)) {
		aboutTheFile := hasAnyPrefix(c.text, "#!", "//!")
		if aboutTheFile || c.line+strings.Count(c.text, "\n") < line-1 {
			break
		}
		line = c.line
	}
	return line
}

// lineAfter returns the line that follows a statement and the comments that end it.
func (s *source) lineAfter(p span) int {
	last := s.lastLine(p)
	following := len(s.text)
	for i := p.to; i < len(s.tokens); i++ {
		if t := s.token(i); t.end > t.start {
			following = t.start
			break
		}
	}
	for _, c := range s.commentsIn(s.token(p.to-1).end, following) {
		if c.line > last && (!s.indented || c.indent <= s.token(p.from).indent) {
			break
		}
		last = c.line + strings.Count(c.text, "\n")
	}
	return last + 1
}

// open finds the members of a container that ends before the line next.
func (m *member) open(next, depth int) {
	s := m.file
	bracket := s.lastBlock(m.span)
	if s.language == golang {
		bracket = m.from + 1
	}
	if bracket < 0 {
		return
	}
	inside := s.inside(bracket)
	first := s.token(bracket).line + 1
	end := next
	if !s.indented {
		end = s.token(inside.to).line
	}
	if end < first || !inside.empty() && (s.docLine(inside.from, first-1) < first || s.lineAfter(inside) > end && !s.indented) {
		return
	}
	m.inner = s.membersOf(inside, first, end, depth+1)
	m.head = s.linesBetween(m.line, first)
	m.foot = s.linesBetween(end, next)
}

// aligned is false for Python whose indentation is broken, and so says nothing of where a member ends.
func (l *memberList) aligned() bool {
	return !slices.ContainsFunc(l.members, func(m *member) bool {
		return m.file.indented && m.indent != l.members[0].indent || m.inner != nil && !m.inner.aligned()
	})
}

// all lists the members at every depth, a container before those in it.
func (l *memberList) all() []*member {
	var found []*member
	for _, m := range l.members {
		found = append(found, m)
		if m.inner != nil {
			found = append(found, m.inner.all()...)
		}
	}
	return found
}

// textAt returns its doc and code at another indentation. What a string holds stays as it is.
func (m *member) textAt(indent string) (doc, code string) {
	inString := map[int]bool{}
	for i := m.from; i < m.to; i++ {
		if t := m.file.token(i); t.kind == quoted {
			for n := range strings.Count(m.file.text[t.start:t.end], "\n") {
				inString[t.line+n+1-m.line] = true
			}
		}
	}
	return shifted(m.doc, m.indent, indent, nil), shifted(m.code, m.indent, indent, inString)
}

// shifted replaces the indentation of all but some lines, which are counted from 0.
func shifted(text, from, to string, fixed map[int]bool) string {
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, from); ok && !fixed[i] && strings.TrimSpace(line) != "" {
			lines[i] = to + rest
		}
	}
	return strings.Join(lines, "")
}

// words returns the texts of its tokens, punctuation aside.
func (m *member) words() set {
	words := set{}
	for i := m.from; i < m.to; i++ {
		if t := m.file.token(i); t.kind == word || t.kind == quoted || t.kind == number {
			words[t.text] = true
		}
	}
	return words
}

// label names a member for a person or a model.
func (m *member) label() string {
	switch m.kind {
	case proseMember:
		return "a docstring"
	case importMember, looseMember:
		first, _, _ := strings.Cut(strings.TrimSpace(m.code), "\n")
		return "`" + first + "`"
	default:
		return m.name
	}
}

package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoMerge means that a file cannot be merged by its declarations: the language is not known well enough,
// the code is broken, or it is a script without functions.
var ErrNoMerge = errors.New("it cannot be merged by its declarations")

// Merged is a file with new versions of some of its parts.
type Merged struct {
	Content string
	// Kept names what the new code left out and the file still has. Removed names what it left out on purpose, and is gone.
	Kept, Removed []string
	// LacksCode is set if more than comments and docstrings was kept.
	LacksCode bool
}

// merger holds what is learnt while two lists of members are merged.
type merger struct {
	// isOmission reports whether a line of comment stands for code that is left out.
	isOmission func(line string) bool
	// partial is set if the new code says that it is not the whole file.
	partial       bool
	kept, removed []string
	lacksCode     bool
	err           error
}

// Merge puts the declarations of part in the place of their namesakes in a file, and adds those that are new.
// No function, type or variable is lost for being left out. A part that leaves nothing out comes back as it is.
// Lines must end in a line feed alone.
func Merge(path, content, part string, isOmission func(line string) bool) (Merged, error) {
	old := readMembers(path, content)
	given := readMembers(path, part)
	if old == nil || given == nil || len(given.members) == 0 || old.isScript() {
		return Merged{}, ErrNoMerge
	}
	m := &merger{isOmission: isOmission}
	for line := range strings.Lines(part) {
		m.partial = m.partial || isOmission(strings.TrimSuffix(line, "\n")) && !strings.Contains(content, line)
	}
	moved := m.rehome(old, given)
	merged := m.mergeList(old, given, "")
	switch {
	case m.err != nil:
		return Merged{}, m.err
	case len(m.kept) == 0 && !m.partial && !moved && given.members[0].indent == old.members[0].indent:
		return Merged{Content: part, Removed: m.removed}, nil
	case !slices.ContainsFunc(given.members, (*member).defines) && slices.ContainsFunc(given.members, old.isStranger):
		return Merged{}, errors.New("it has lines of code, and not the function that they belong to")
	}
	if s := old.members[0].file; s.language == golang {
		whole := !slices.ContainsFunc(old.members, func(o *member) bool { return o.kind > importMember && !slices.ContainsFunc(given.members, o.resembles) })
		merged = withGoImports(merged, s, given.members[0].file, whole)
	}
	if strings.HasPrefix(content, byteOrderMark) {
		merged = byteOrderMark + merged
	}
	return Merged{Content: merged, Kept: m.kept, Removed: m.removed, LacksCode: m.lacksCode && !m.partial && !moved}, nil
}

// Declared lists the functions, methods, variables and types of a file, without the classes that hold them.
func Declared(path, content string) []string {
	list := readMembers(path, content)
	if list == nil {
		return nil
	}
	var names []string
	for _, m := range list.all() {
		if m.kind >= valueMember && m.inner == nil {
			names = append(names, m.name)
		}
	}
	return names
}

// readMembers returns nil for what cannot be merged.
func readMembers(path, content string) *memberList {
	lang := languageOf(path, []byte(content))
	if !slices.Contains([]*language{golang, python, rust, java, javascript, typescript}, lang) {
		return nil
	}
	content = strings.TrimSuffix(content, "\n") + "\n"
	s := read(lang, []byte(content))
	if !s.verbatim || !lex(lang.syntax, content).isBalanced() || len(s.tokens) > 0 && s.lastLine(s.all()) > s.lineCount() {
		return nil
	}
	for _, c := range s.comments {
		// Only a comment that is never closed takes in the last line's end.
		if c.end == len(content) {
			return nil
		}
	}
	list := s.membersOf(s.all(), 1, s.lineCount()+1, 0)
	if !list.aligned() {
		return nil
	}
	return list
}

// isScript is true where statements run in turn, so that one that is left out is more likely to be meant to go.
func (l *memberList) isScript() bool {
	runs := slices.ContainsFunc(l.members, func(m *member) bool { return m.kind == looseMember })
	return len(l.members) == 0 || runs && !slices.ContainsFunc(l.members, (*member).defines)
}

// isStranger reports whether a statement or a variable has nothing like it in the list.
func (l *memberList) isStranger(given *member) bool {
	return (given.kind == looseMember || given.kind == valueMember) && !slices.ContainsFunc(l.members, given.resembles)
}

func (m *merger) fail(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf(format, args...)
	}
}

// mergeList returns the lines of a file or a container. Members keep the order that they had.
func (m *merger) mergeList(old, given *memberList, indent string) string {
	if len(old.members) > 0 {
		indent = old.members[0].indent
	}
	p := m.pair(old, given)
	if old.remarks() > given.remarks() {
		m.kept = append(m.kept, "comments")
	}
	var text strings.Builder
	for _, added := range p.before[nil] {
		text.WriteString(m.newText(added, indent))
	}
	for _, o := range old.members {
		text.WriteString(o.gap)
		for _, added := range p.before[o] {
			text.WriteString(m.newText(added, indent) + given.spaceAfter(added))
		}
		switch counterpart := p.counterparts[o]; {
		case counterpart != nil:
			text.WriteString(m.replace(o, counterpart))
		case p.dropped[o]:
			m.removed = append(m.removed, o.label())
		default:
			m.kept = append(m.kept, o.label())
			m.lacksCode = m.lacksCode || o.kind != proseMember
			text.WriteString(o.doc + o.withoutImportsOf(p.addedImports))
		}
		for _, added := range p.after[o] {
			text.WriteString(given.spaceBefore(added, o) + m.newText(added, indent))
		}
	}
	return text.String() + old.tail
}

// remarks counts the places with comments that belong to no member.
func (l *memberList) remarks() int {
	count := btoi(strings.TrimSpace(l.tail) != "")
	for _, m := range l.members {
		count += btoi(strings.TrimSpace(m.gap) != "")
	}
	return count
}

// spaceBefore returns the blank lines between a new member and the old one that it follows.
func (l *memberList) spaceBefore(added, previous *member) string {
	if added != l.members[0] {
		return added.blankLines()
	}
	return strings.Repeat("\n", btoi(added.kind != previous.kind || added.defines()))
}

func (l *memberList) spaceAfter(added *member) string {
	if next := slices.Index(l.members, added) + 1; next < len(l.members) {
		return l.members[next].blankLines()
	}
	return "\n"
}

func (m *member) blankLines() string {
	const most = 2
	blank := 0
	for line := range strings.Lines(m.gap) {
		blank += btoi(strings.TrimSpace(line) == "")
	}
	return strings.Repeat("\n", min(blank, most))
}

func (m *merger) newText(given *member, indent string) string {
	doc, code := given.textAt(indent)
	return m.withoutOmissions(doc) + code
}

func (m *merger) withoutOmissions(doc string) string {
	lines := strings.SplitAfter(doc, "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return m.isOmission(strings.TrimSuffix(line, "\n")) }), "")
}

// replace returns the lines that take an old member's place.
func (m *merger) replace(old, given *member) string {
	doc, code := given.textAt(old.indent)
	doc = m.withoutOmissions(doc)
	if doc == "" && old.doc != "" {
		m.kept = append(m.kept, "the comment on "+old.label())
	}
	// A short remark such as "fixed" must not displace documentation.
	if strings.Count(doc, "\n") <= strings.Count(old.doc, "\n") {
		doc = old.doc
	}
	switch {
	case given.isPlaceholder() && !old.isPlaceholder(), old.kind == proseMember && 2*len(given.code) < len(old.code):
		m.kept = append(m.kept, old.label())
		return old.doc + old.code
	case old.inner != nil && given.inner != nil:
		head := shifted(given.head, given.indent, old.indent, nil)
		return doc + head + m.mergeList(old.inner, given.inner, old.indent+"    ") + old.foot
	case given.hasDots() && !old.hasDots():
		m.fail("three dots stand for code in %s", old.label())
	case old.kind == functionMember:
		return doc + m.withDocstring(old, given, code)
	}
	has := given.innerFunctions()
	for _, name := range old.innerFunctions() {
		if !slices.Contains(has, name) {
			m.fail("%s lacks %s", old.label(), name)
		}
	}
	return doc + code
}

// withDocstring gives the code of a Python function the docstring of its old version, if it has none.
func (m *merger) withDocstring(old, given *member, code string) string {
	if !old.file.indented {
		return code
	}
	was := old.firstOfBody()
	now := given.firstOfBody()
	if was == nil || now == nil || was.kind != proseMember || now.kind == proseMember {
		return code
	}
	m.kept = append(m.kept, "the docstring of "+old.name)
	indent := old.indent + strings.TrimPrefix(now.indent, given.indent)
	headLines := given.file.token(now.from-1).line + 1 - given.line
	return strings.Join(slices.Insert(strings.SplitAfter(code, "\n"), headLines, shifted(was.code, was.indent, indent, nil)), "")
}

// firstOfBody is nil unless a function's first statement starts a line.
func (m *member) firstOfBody() *member {
	opened := *m
	opened.open(m.file.lineAfter(m.span), maxDepth)
	if opened.inner == nil || len(opened.inner.members) == 0 {
		return nil
	}
	return opened.inner.members[0]
}

package source

import (
	"slices"
	"strings"
)

// endsBinding may follow a name that an import binds.
var endsBinding = setOf(", } ) ; from")

// bindings returns the names that an import brings into the file.
func (m *member) bindings() []string {
	s := m.file
	if m.kind != importMember {
		return nil
	}
	var names []string
	for i := m.from + 1; i < m.to; i++ {
		if s.token(i).kind != word || i+1 < m.to && !endsBinding[s.at(i+1)] {
			continue
		}
		switch {
		case s.indented:
			names = append(names, s.joined(s.qualified(i)))
		case s.at(i) == "self" && s.language == rust:
			names = append(names, s.at(s.token(i).parent-2))
		default:
			names = append(names, s.at(i))
		}
	}
	return names
}

// rebinds reports whether an import binds all that another does.
func (m *member) rebinds(other *member) bool {
	own := m.bindings()
	others := other.bindings()
	// A static import in Java may bind one name from several classes.
	if m.file.language == java && m.file.at(m.from+1) == "static" {
		return false
	}
	return len(others) > 0 && !slices.ContainsFunc(others, func(name string) bool { return !slices.Contains(own, name) })
}

func (m *member) sharesImport(other *member) bool {
	others := other.bindings()
	return slices.ContainsFunc(m.bindings(), func(name string) bool { return slices.Contains(others, name) })
}

// covers reports whether an import makes another needless, by binding the same names from the same place.
func (m *member) covers(other *member) bool {
	own := m.words()
	for word := range other.words() {
		if !own[word] {
			return false
		}
	}
	return m.rebinds(other)
}

// neededBy reports whether the members use a name that only this import binds. One that binds no name may have any effect.
func (m *member) neededBy(members []*member) bool {
	names := m.bindings()
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		root, _, _ := strings.Cut(name, ".")
		bound := slices.ContainsFunc(members, func(other *member) bool { return slices.Contains(other.bindings(), name) })
		return !bound && slices.ContainsFunc(members, func(other *member) bool { return other.kind != importMember && other.words()[root] })
	})
}

// withoutImportsOf returns a member's code without the names that other imports bind. JavaScript and Rust allow a name only once.
func (m *member) withoutImportsOf(others []*member) string {
	s := m.file
	open := s.lastBlock(m.span)
	if open < 0 || !slices.ContainsFunc(others, m.sharesImport) {
		return m.code
	}
	var kept []string
	for _, element := range s.elements(open) {
		name := s.at(element.to - 1)
		if !element.empty() && !slices.ContainsFunc(others, func(other *member) bool { return slices.Contains(other.bindings(), name) }) {
			kept = append(kept, s.text[s.token(element.from).start:s.token(element.to-1).end])
		}
	}
	list := strings.Join(kept, ", ")
	if s.script {
		list = " " + list + " "
	}
	start := int(s.lineStarts()[m.line-1])
	return m.code[:s.token(open).end-start] + list + m.code[s.token(s.token(open).mate).start-start:]
}

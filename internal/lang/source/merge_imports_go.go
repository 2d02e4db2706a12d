package source

import (
	"path"
	"slices"
	"strings"
)

// goImport is one package that a Go file imports.
type goImport struct {
	text string // with its alias, if it has one
	name string // by which the code is likely to know it
	path string
	line int
	// group is the parenthesis that holds it, or -1. alone is set if no other code is on its line.
	group int
	alone bool
}

// isGoImport marks what is not merged as members are: in Go, an import that falls out of use stops the build.
func (m *member) isGoImport() bool { return m.kind == importMember && m.file.language == golang }

func (s *source) goImports() []goImport {
	var found []goImport
	for _, statement := range s.statements(s.all()) {
		for i := statement.from; i < statement.to && s.at(statement.from) == "import"; i++ {
			t := s.token(i)
			if t.kind != quoted {
				continue
			}
			first := i
			name := path.Base(strings.Trim(t.text, `"`))
			if alias := s.token(i - 1); alias.line == t.line && alias.text != "import" && (alias.kind == word || alias.text == ".") {
				first--
				name = alias.text
			}
			starts := s.token(first - btoi(t.parent < 0)).first
			found = append(found, goImport{
				text: s.text[s.token(first).start:t.end], name: name, path: t.text, line: t.line,
				group: t.parent, alone: starts && s.token(i+1).line != t.line,
			})
		}
	}
	return found
}

func (s *source) usesPackage(name string) bool {
	return len(s.where(func(s *source, i int) bool { return s.reads(i, name, ".") && s.at(i-1) != "." })) > 0
}

func importsPath(imports []goImport, path string) bool {
	return slices.ContainsFunc(imports, func(i goImport) bool { return i.path == path })
}

// withGoImports gives merged code, which has the old imports, those of the new code, and takes out those that it no longer needs.
func withGoImports(merged string, old, given *source, whole bool) string {
	wanted := given.goImports()
	s := parse(golang, merged)
	for _, has := range slices.Backward(s.goImports()) {
		displaced := slices.ContainsFunc(wanted, func(w goImport) bool { return w.name == has.name && w.name != "_" && w.name != "." })
		// A package's name need not be the end of its path, so only one that was seen in use can be known to be unused.
		unused := old.usesPackage(has.name) && !s.usesPackage(has.name)
		// Code that has every function and its own imports has left this one out on purpose.
		refused := whole && len(wanted) > 0 && !s.usesPackage(has.name) && has.name != "_" && has.name != "."
		if has.alone && (unused || (displaced || refused) && !importsPath(wanted, has.path)) {
			merged = withoutGoImport(merged, has)
		}
	}
	for _, w := range wanted {
		fellOutOfUse := old.usesPackage(w.name) && !s.usesPackage(w.name)
		if !fellOutOfUse && !slices.ContainsFunc(parse(golang, merged).goImports(), func(has goImport) bool { return has.text == w.text }) {
			merged = withGoImport(merged, w)
		}
	}
	return merged
}

func withoutGoImport(content string, unwanted goImport) string {
	lines := strings.SplitAfter(content, "\n")
	from := unwanted.line - 1
	to := unwanted.line
	at := func(i int) string { return strings.TrimSpace(lines[min(max(i, 0), len(lines)-1)]) }
	if at(from-1) == "import (" && at(to) == ")" {
		from--
		to++
	}
	switch {
	case at(from-1) == "" && (at(to) == "" || at(to) == ")"):
		from--
	case at(from-1) == "import (" && at(to) == "":
		to++
	}
	return strings.Join(slices.Delete(lines, from, to), "")
}

// withGoImport adds to the first run of imports, in the order that gofmt keeps.
func withGoImport(content string, added goImport) string {
	s := parse(golang, content)
	lines := strings.SplitAfter(content, "\n")
	imports := s.goImports()
	if len(imports) == 0 || !imports[0].alone {
		return strings.Join(slices.Insert(lines, s.token(0).line, "\nimport "+added.text+"\n"), "")
	}
	line := imports[0].line
	for _, has := range imports {
		if has.line == line && has.path < added.path {
			line++
		}
	}
	start := "\t"
	if imports[0].group < 0 {
		start = "import "
	}
	return strings.Join(slices.Insert(lines, line-1, start+added.text+"\n"), "")
}

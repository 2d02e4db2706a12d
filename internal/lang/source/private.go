package source

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NewPrivateFunctions returns the functions that a change adds which nothing outside their file or package may call,
// and which their own file does not use. A finding's Text is the function's name.
func NewPrivateFunctions(file string, before, after []byte) []Finding {
	old, s, ok := readChange(file, before, after)
	if !ok {
		return nil
	}
	functions := s.definitions()
	known := old.definitions().names()
	used := set{}
	for i := range s.tokens {
		for _, name := range s.mentionedAt(i) {
			// To be defined, or to call itself, is no use.
			used[name] = used[name] || name != functions.nameAround(i)
		}
	}
	// In a page's script, a function of the top level is global.
	isGlobal := s.script && s.find(s.all(), "import", "export", "exports", "require") < 0
	var found []Finding
	for _, f := range functions.outermost() {
		if !known[f.name] && !used[f.name] && !isGlobal && s.isPrivate(f) {
			found = append(found, s.named(f.nameAt, f.name, "the new function "+shorten(f.name, 80)+" is private, and the program does not call it"))
		}
	}
	return found
}

// named makes a finding whose Text is a name.
func (s *source) named(at int, name, why string) Finding {
	found := s.finding(occurrence{line: s.token(at).line, kind: Doubtful, why: why})
	found.Text = name
	return found
}

// Mentions reports whether a file's code has a name in it, as a word or as a whole string. Comments and messages do not count.
// In a file that cannot be read as code, any occurrence does.
func Mentions(file string, content []byte, name string) bool {
	if !bytes.Contains(content, []byte(name)) && !bytes.Contains(content, []byte{0}) { // Zeros may be those of UTF-16.
		return false
	}
	if !Known(file) {
		return bytes.Contains(content, []byte(name))
	}
	s := read(languageOf(file, content), content)
	for i := range s.tokens {
		if slices.Contains(s.mentionedAt(i), name) {
			return true
		}
	}
	return s.unread
}

// mentionedAt adds to namesAt the strings by which reflection and attributes name a function.
func (s *source) mentionedAt(i int) []string {
	t := s.token(i)
	if t.kind != quoted || s.interpolates(i) {
		return s.namesAt(i)
	}
	value := unquote(t.text)
	return []string{value[strings.LastIndexAny(value, ".:")+1:]}
}

var (
	// calledByRuntime lists the private functions that the language itself calls.
	calledByRuntime = setOf("main init _ readObject writeObject readResolve writeReplace readObjectNoData")
	// inertDecorations are those that do not hand a function to other code.
	inertDecorations = setOf("staticmethod classmethod inline allow expect must_use SuppressWarnings")
	exportsMember    = setOf("public protected default")
)

func (s *source) isPrivate(f *definition) bool {
	header := span{s.undecorated(f.span), f.nameAt}
	isRegistered := header.from > f.from && !s.mentions(span{f.from, header.from}, inertDecorations)
	if calledByRuntime[f.name] || isRegistered {
		return false
	}
	has := func(words ...string) bool { return s.find(header, words...) >= 0 }
	container := s.containerOf(f)
	switch {
	case s.language == golang:
		above := s.commentsIn(s.token(f.from-1).end, s.token(f.from).start)
		isLinked := slices.ContainsFunc(above, func(c token) bool { return hasAnyPrefix(c.text, "//export ", "//go:linkname ") })
		first, _ := utf8.DecodeRuneInString(f.name)
		return !unicode.IsUpper(first) && !isLinked
	case s.indented: // A base class may call a method of its subclass.
		return strings.HasPrefix(f.name, "_") && !strings.HasSuffix(f.name, "_") && s.find(container, "(") < 0
	case s.language == rust:
		isPublic := has("pub") && !s.reads(header.from, "pub", "(") || has("extern")
		return !isPublic && s.find(container, "for", "trait") < 0
	case s.language == java:
		isMethod := s.find(container, "class", "enum", "record") >= 0 && !startsUpper(f.name)
		return isMethod && !s.mentions(header, exportsMember)
	case s.language == cpp:
		return container.empty() && has("static") && !has("inline")
	case s.script && container.empty():
		return has("function", "const", "let") && !has("export", ".")
	}
	return has("private", "#")
}

package source

import "slices"

type memberKind int

const (
	looseMember memberKind = iota // a statement that declares nothing
	proseMember                   // a string that stands alone
	packageMember
	importMember
	valueMember // a variable, a constant, a field or a type
	functionMember
	containerMember
)

var (
	opensContainer = setOf("class interface enum record trait impl mod namespace")
	declaresValue  = setOf("const let var static type struct union enum")
	startsLoose    = setOf(`if else elif for while do switch match try with return throw raise assert del await new yield global
		break continue pass super this`)
	memberModifiers = setOf(`export default declare pub public private protected abstract final static sealed async unsafe extern
		readonly override`)
)

func (m *member) defines() bool { return m.kind == functionMember || m.kind == containerMember }

// identifyMember says what a statement declares. A name tells it from its neighbours, overloads aside.
func (s *source) identifyMember(p span) (memberKind, string) {
	head := s.afterModifiers(p)
	first := s.at(head)
	named := s.token(head+1).kind == word
	switch {
	case s.token(head).kind == quoted && (head+1 == p.to || s.at(head+1) == ";"):
		return proseMember, ""
	case first == "package" && named:
		return packageMember, "package"
	case s.importsAt(head):
		return importMember, ""
	case s.language == golang:
		return s.identifyGoMember(p)
	case first == "impl" && s.language == rust:
		return containerMember, "impl " + s.joined(span{head + 1, s.lastBlock(p)})
	case opensContainer[first] && named && (first != "enum" || s.language == java):
		return containerMember, s.at(head + 1)
	case startsLoose[first] && (s.token(head).parent < 0 || !s.script):
		return looseMember, ""
	}
	if name := s.functionName(span{head, p.to}); name != "" {
		return functionMember, name
	}
	return s.identifyValue(span{head, p.to})
}

func (s *source) afterModifiers(p span) int {
	i := s.undecorated(p)
	for i+1 < p.to && memberModifiers[s.at(i)] {
		switch {
		case s.language == rust && (s.opens(i+1, "(") || s.token(i+1).kind == quoted):
			i = s.next(i + 1)
		case s.token(i+1).kind == word:
			i++
		default:
			return i
		}
	}
	return i
}

func (s *source) importsAt(i int) bool {
	if s.language == rust {
		return s.at(i) == "use"
	}
	dynamic := s.script && (s.at(i+1) == "(" || s.at(i+1) == ".")
	return s.at(i) == "import" && !dynamic || s.indented && s.at(i) == "from"
}

func (s *source) identifyGoMember(p span) (memberKind, string) {
	head := p.from
	switch {
	case s.token(head).parent >= 0:
		return valueMember, s.at(head)
	case s.reads(head, "func", "("):
		receiver := s.inside(head + 1)
		if generic := s.find(receiver, "["); generic >= 0 {
			receiver.to = generic
		}
		return functionMember, s.at(receiver.to-1) + "." + s.at(s.next(head+1))
	case s.at(head) == "func":
		return functionMember, s.at(head + 1)
	case !declaresValue[s.at(head)]:
		return looseMember, ""
	case s.opens(head+1, "("):
		return containerMember, s.at(head) + " (…)"
	}
	return valueMember, s.at(head + 1)
}

// functionName is empty unless the statement, which has no modifiers, declares a function or a method.
func (s *source) functionName(p span) string {
	open := s.find(p, "(", "=")
	if open < 0 || s.at(open) == "=" {
		return ""
	}
	name := s.find(span{p.from, open}, "def", "fn", "function") + 1
	if name > 0 {
		name += btoi(s.at(name) == "*")
		return s.at(name - btoi(name == open))
	}
	// Without a keyword, only a body or a type tells a method from a call.
	hasBody := s.lastBlock(span{open, p.to}) >= 0 && followsParameters[s.at(s.next(open))]
	switch {
	case s.language == java && (hasBody || open > p.from+1 && s.token(open-1).kind == word && s.at(open-2) != "."):
		return s.at(open - 1)
	case !s.script || !hasBody:
		return ""
	}
	if generic := s.find(span{p.from, open}, "<"); generic >= 0 {
		open = generic
	}
	if open == p.from+2 && (s.at(p.from) == "get" || s.at(p.from) == "set") {
		return s.at(p.from) + " " + s.at(p.from+1)
	}
	return s.joined(span{p.from + btoi(s.at(p.from) == "*"), open})
}

func (s *source) identifyValue(p span) (memberKind, string) {
	from := p.from + btoi(declaresValue[s.at(p.from)] && s.token(p.from+1).kind == word)
	from += btoi(s.language == rust && s.at(from) == "mut")
	end := s.find(span{from, p.to}, "=", ":", ";")
	name := ""
	switch {
	case from > p.from || s.language == rust && s.at(end) == ":":
		name = s.at(from)
	case end <= from:
	case s.language == java && end > from+1 && s.token(end-1).kind == word:
		name = s.at(end - 1)
	case s.at(end) != ";" && s.language != java:
		name = s.joined(span{from, end})
	}
	if name == "" {
		return looseMember, ""
	}
	if sign := s.find(p, "="); s.script && sign >= 0 && s.bodyOfValue(sign) >= 0 {
		return functionMember, name
	}
	return valueMember, name
}

// parameters returns what stands in a function's first parentheses.
func (m *member) parameters() span {
	s := m.file
	open := s.find(span{s.afterModifiers(m.span), m.to}, "(")
	if open < 0 {
		return span{}
	}
	return s.inside(open)
}

// needsContainer reports whether a member can stand only in a class or the like.
func (m *member) needsContainer() bool {
	s := m.file
	switch {
	case s.language == java:
		return m.kind == functionMember || m.kind == valueMember
	case m.kind != functionMember || s.language == golang:
		return false
	case s.script:
		return s.find(m.span, "function", "=") < 0
	}
	parameters := m.parameters()
	parameters.to = min(parameters.to, parameters.from+4)
	return s.mentions(parameters, receiverWords) || s.mentions(s.decorations(m.span), methodDecorators)
}

var (
	receiverWords    = setOf("self cls")
	methodDecorators = setOf("staticmethod classmethod")
)

// innerFunctions returns the names of the functions that are declared in a member, and in no other function.
func (m *member) innerFunctions() []string {
	var names []string
	for _, f := range m.file.functions() {
		if f.named && f.outer < 0 && m.from <= f.name && f.name < m.to {
			names = append(names, m.file.at(f.name))
		}
	}
	return names
}

// hasDots reports whether three dots stand in the place of a statement or an element.
func (m *member) hasDots() bool {
	s := m.file
	for i := m.from; i < m.to; i++ {
		if s.at(i) == "..." && (i == m.from || slices.Contains([]string{"{", "}", ";"}, s.at(i-1))) && (s.at(i+1) == ";" || s.at(i+1) == "}") {
			return true
		}
	}
	return false
}

// isPlaceholder reports whether a member, or its body, is nothing but three dots.
func (m *member) isPlaceholder() bool {
	s := m.file
	p := m.span
	if body := s.lastBlock(p); body >= 0 {
		p = s.inside(body)
	}
	return s.at(p.from) == "..." && (p.to == p.from+1 || p.to == p.from+2 && s.at(p.from+1) == ";")
}

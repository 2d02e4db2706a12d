package source

import "slices"

// definition is a named function with a body.
type definition struct {
	span // from its decorators and modifiers to its end

	name   string
	nameAt int
	body   span
}

// definitions holds the functions of a file, and tells in which of them a token stands.
type definitions struct {
	all    []*definition
	owners []*definition // the innermost, for each token
}

// longestHeader is the most steps that are taken from a function's name to its start.
const longestHeader = 40

func (s *source) definitions() definitions {
	found := definitions{owners: make([]*definition, len(s.tokens))}
	for _, f := range s.functions() {
		if f.named {
			found.all = append(found.all, &definition{span: span{s.headerStart(f.name), f.holds.to}, name: s.at(f.name), nameAt: f.name, body: f.holds})
		}
	}
	var open []*definition
	rest := found.all
	for i := range s.tokens {
		for len(open) > 0 && open[len(open)-1].to <= i {
			open = open[:len(open)-1]
		}
		for len(rest) > 0 && rest[0].from <= i {
			open = append(open, rest[0])
			rest = rest[1:]
		}
		if len(open) > 0 {
			found.owners[i] = open[len(open)-1]
		}
	}
	return found
}

// nameAround returns the name of the function in which a token stands, or "".
func (d definitions) nameAround(i int) string {
	if d.owners[i] == nil {
		return ""
	}
	return d.owners[i].name
}

func (d definitions) names() set {
	names := set{}
	for _, f := range d.all {
		names[f.name] = true
	}
	return names
}

// outermost returns the functions that stand in no other.
func (d definitions) outermost() []*definition {
	var found []*definition
	for _, f := range d.all {
		if len(found) == 0 || found[len(found)-1].to <= f.nameAt {
			found = append(found, f)
		}
	}
	return found
}

// headerStart returns the first token of the declaration in whose header a token stands.
func (s *source) headerStart(i int) int {
	for range longestHeader {
		last := s.token(i - 1)
		endsDecorator := s.indented && last.text == ";" && s.at(s.lineStart(i-1)) == "@"
		switch {
		case endsDecorator:
			i = s.lineStart(i - 1)
			continue
		case i-1 == s.token(i).parent, last.kind == directive, last.text == ";", last.text == "}", last.text == ",":
			return i
		case s.lineEnds && s.token(i).first && s.at(s.lineStart(i-1)) != "@":
			return i
		}
		i = s.previous(i)
	}
	return i
}

// lineStart returns the first token of a token's line, with what brackets hold counted as one line.
func (s *source) lineStart(i int) int {
	i = min(i, s.token(i).mate)
	for steps := 0; steps < longestHeader && !s.token(i).first && i-1 > s.token(i).parent; steps++ {
		i = s.previous(i)
	}
	return i
}

// containerOf returns the header of the class, trait or impl block that holds a function. It is empty at the top of a file.
func (s *source) containerOf(f *definition) span {
	open := s.token(f.nameAt).parent
	if open < 0 {
		return span{}
	}
	if s.indented || s.script {
		return span{s.lineStart(open), open}
	}
	return span{s.headerStart(open), open}
}

// callGraph holds, for each function of a file, those that it names.
type callGraph map[string][]string

func (s *source) callGraph(functions definitions) callGraph {
	graph := callGraph{}
	names := functions.names()
	for i, owner := range functions.owners {
		if owner != nil && i != owner.nameAt && names[s.at(i)] {
			graph[owner.name] = append(graph[owner.name], s.at(i))
		}
	}
	for name, called := range graph {
		slices.Sort(called)
		graph[name] = slices.Compact(called)
	}
	return graph
}

// reachedFrom returns the names, with all that they lead to.
func (g callGraph) reachedFrom(names set) set {
	reached := set{}
	var waiting []string
	for name := range names {
		waiting = append(waiting, name)
	}
	for len(waiting) > 0 {
		name := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if !reached[name] {
			reached[name] = true
			waiting = append(waiting, g[name]...)
		}
	}
	return reached
}

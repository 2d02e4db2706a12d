package source

// This file tells a branch that is part of the algorithm from one that stands in for it.

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	// tagName matches the names under which data says of what sort it is.
	tagName = lazy.Compile(`^"?(?:\w*_|\w*[a-z]|)(?:Type|Kind|Tag)"?$|^"?(?:\w*_)?(?:type|kind|tag|typename|tagName|nodeName)"?$`)
	tag     = lazy.Compile(`^[\pL_][\w.:/+-]*$`)
)

// asksForTag reports whether a branch is chosen by a type tag alone.
func (f fitting) asksForTag(b branch) bool {
	if b.form == tableEntry {
		return false
	}
	hasTagName := false
	for i := b.asks.from; i < b.asks.to; i++ {
		hasTagName = hasTagName || tagName.MatchString(f.at(i))
	}
	return hasTagName && !slices.ContainsFunc(b.keys, func(key string) bool { return !tag.MatchString(key) })
}

// operand is a name that a function computes with.
type operand struct {
	function *definition
	name     string
}

// operands returns the names in the bodies of functions, but for those that select a branch or describe an error.
func (f fitting) operands(branches []branch) map[operand]bool {
	selects := make([]bool, len(f.tokens))
	for _, b := range branches {
		for i := b.asks.from; i < b.asks.to; i++ {
			selects[i] = true
		}
	}
	found := map[operand]bool{}
	for i, function := range f.functions.owners {
		t := f.token(i)
		if function == nil || i < function.body.from || selects[i] || f.at(t.parent) == "(" && errorName.MatchString(f.at(t.parent-1)) {
			continue
		}
		for _, name := range f.namesAt(i) {
			found[operand{function, name}] = true
		}
	}
	return found
}

var identifier = lazy.Compile(`[\pL_][\pL\pN_]*`)

// namesAt returns the word at a token, or the words of a string or directive that has code in it.
func (s *source) namesAt(i int) []string {
	switch t := s.token(i); {
	case t.kind == word:
		return []string{t.text}
	case t.kind == directive, s.interpolates(i):
		return identifier.FindAllString(s.text[t.start:t.end], -1)
	}
	return nil
}

var arithmetic = lazy.Compile(` (?:[-*/%]|//) |\bdivmod `)

// computed returns the variables that hold a result of arithmetic. A value of theirs is a boundary, and no input.
func (f fitting) computed() map[operand]bool {
	found := map[operand]bool{}
	for i, function := range f.functions.owners {
		if name, value := f.assignmentAt(i); function != nil && arithmetic.MatchString(value) {
			found[operand{function, name}] = true
		}
	}
	return found
}

var startsChoice = setOf("if switch match when and or in is not")

// asksFor reports whether a branch is chosen by one of the operands.
func (f fitting) asksFor(b branch, operands map[operand]bool) bool {
	for i := b.asks.from; i < b.asks.to; i++ {
		if !startsChoice[f.at(i)] && operands[operand{f.functions.owners[b.at], f.at(i)}] {
			return true
		}
	}
	return false
}

// onlyChooses reports whether a function does nothing with what a branch asks about but to choose by it, as with a keyword.
func (f fitting) onlyChooses(b branch, operands map[operand]bool) bool {
	return f.functions.owners[b.at] != nil && b.form != tableEntry && !b.asks.empty() && !f.asksFor(b, operands)
}

// bypassesComputation reports whether a branch stands before code that works out the answer for all other values.
// A keyword's meaning cannot be worked out, so there the last resort is a constant or an error.
func (s *source) bypassesComputation(b branch) bool {
	from := b.end
	if b.form == tableEntry {
		from = s.lookUp(b.family)
	}
	for i := from; from >= 0 && i < min(from+4*longestBranch, len(s.tokens)); i++ {
		t := s.token(i)
		if t.first && (startsFunction[t.text] || t.indent == 0 && t.kind == word) {
			return false
		}
		rest := span{i + 1, min(s.inside(t.parent).to, i+longestBranch)}
		isTail := t.first && t.kind == word && s.at(s.expression(span{i, rest.to}).to) == "}" && (!s.lineEnds || s.endWords) && !s.indented
		if isTail {
			rest.from = i
		}
		if isTail || t.text == "return" || i == from && beforeAlternative[t.text] {
			if value := s.expression(rest); !value.empty() && !s.isConstant(value) && !s.isError(value) {
				return true
			}
		}
	}
	return false
}

var (
	startsFunction    = setOf("def func fn fun function pub public private protected static")
	beforeAlternative = setOf(": else ,")
)

// lookUp returns where the code goes on if a table does not hold a value, or -1 if its first use does not ask.
func (s *source) lookUp(table int) int {
	name := table
	for steps := 0; name > 0 && s.at(name) != "=" && s.at(name) != ":="; steps++ {
		name = s.previous(name)
		if steps > maxDepth {
			return -1
		}
	}
	start := s.next(table)
	for i := start; name > 0 && i < min(start+8*longestBranch, len(s.tokens)); i++ {
		if s.at(i) != s.at(name-1) {
			continue
		}
		line := i
		for line > start && !s.token(line).first {
			line--
		}
		if s.reads(i+1, ".", "get", "(") && s.find(s.inside(i+3), ",") >= 0 { // with a default
			return s.find(s.inside(i+3), ",")
		}
		if s.at(line) != "if" {
			return -1
		}
		return s.statementEnd(span{line, min(s.inside(s.token(line).parent).to, line+longestBranch)})
	}
	return -1
}

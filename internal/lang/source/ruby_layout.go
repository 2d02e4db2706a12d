package source

// This file gives Ruby the braces, semicolons and parentheses that its keywords, line ends and spaces stand for.
// `it "x" do … end` then reads as `it("x") { … }`, and the rules for other languages hold for it.

import "slices"

var (
	rubyKeywords = setOf(`alias and begin break case class def do else elsif end ensure for if in module next not or redo rescue retry
		return then undef unless until when while`)
	beforeRubyValue = setOf("and begin case do else elsif ensure if in not or then unless until when while")
	rubyModifiers   = setOf("if unless while until")
	rubyLoops       = setOf("while until for")
	rubyPrefixes    = setOf("- * ** & ! ~ : ::")
	rubyConstants   = setOf("nil true false self")
)

type rubyScopeKind uint8

const (
	inBrackets   rubyScopeKind = iota // that are written
	inArguments                       // without parentheses
	inHeader                          // after a keyword, up to its block
	inBlock                           // up to its `end`
	inParameters                      // of a block, between bars
)

type rubyScope struct {
	kind    rubyScopeKind
	keyword string
}

type rubyLayout struct {
	*tokenList

	out    []packedToken
	scopes []rubyScope
	// afterValue is set where a line's end would end the statement, and `if` would be a modifier.
	afterValue bool
	// signatureEnd is the last token of the name or the parameters of the method that is being defined.
	signatureEnd int
}

// spellOutKeywords needs the written brackets to pair up, and keeps them so in broken code too.
func (l *tokenList) spellOutKeywords() {
	l.link()
	r := rubyLayout{tokenList: l, out: make([]packedToken, 0, len(l.tokens)*3/2), signatureEnd: -1}
	for i, t := range l.each() {
		if t.first && r.endsLine(i) {
			r.endStatement(i)
		}
		r.read(i, t)
		if i == r.signatureEnd {
			r.endSignature(i)
		} else if r.takesBareArguments(i) {
			r.open(inArguments, "")
			r.imply(opener, "(")
		}
	}
	for len(r.scopes) > 0 {
		r.abandon()
	}
	l.tokens = r.out
}

func (r *rubyLayout) innermost() rubyScope {
	if len(r.scopes) == 0 {
		return rubyScope{}
	}
	return r.scopes[len(r.scopes)-1]
}

func (r *rubyLayout) open(kind rubyScopeKind, keyword string) {
	r.scopes = append(r.scopes, rubyScope{kind, keyword})
}

func (r *rubyLayout) close() { r.scopes = r.scopes[:len(r.scopes)-1] }

func (r *rubyLayout) emit(t packedToken) {
	r.out = append(r.out, t)
	r.afterValue = t.kind != operator && t.kind != opener
}

func (r *rubyLayout) imply(kind tokenKind, text string) {
	r.emit(implied(kind, text, r.out[len(r.out)-1]))
}

// emitAs has a written token stand for a brace.
func (r *rubyLayout) emitAs(i int, kind tokenKind, text string) {
	t := r.tokens[i]
	t.kind = kind
	t.spelling = int32(slices.Index(impliedSpellings, text))
	r.emit(t)
}

// abandon closes the innermost scope where its own end is not written.
func (r *rubyLayout) abandon() {
	switch r.innermost().kind {
	case inArguments:
		r.imply(closer, ")")
	case inBlock:
		r.imply(closer, "}")
	}
	r.close()
}

func (r *rubyLayout) endArguments() {
	for r.innermost().kind == inArguments {
		r.abandon()
	}
}

// beginBlock turns the innermost header into its block.
func (r *rubyLayout) beginBlock() { r.scopes[len(r.scopes)-1].kind = inBlock }

// keywordAt returns the keyword at a token, or "". A method or a label may have a keyword's name.
func (l *tokenList) keywordAt(i int) string {
	t := l.token(i)
	isLabel := l.at(i+1) == ":" && l.token(i+1).start == t.end
	if t.kind != word || !rubyKeywords[t.text] || isLabel || l.at(i-1) == "." || l.at(i-1) == "::" || l.at(i-1) == "def" && l.at(i-2) != "." {
		return ""
	}
	return t.text
}

// endsLine reports whether the line before a token ends a statement or a header.
func (r *rubyLayout) endsLine(i int) bool {
	if r.at(i) == "." || r.at(i) == "&" && r.at(i+1) == "." || r.innermost().kind == inParameters {
		return false
	}
	switch r.keywordAt(i - 1) {
	case "case", "else", "ensure", "then":
		return len(r.out) > 0 && r.out[len(r.out)-1].kind != opener
	}
	// A parameter may be a bare *, and a range may have no end.
	return r.afterValue || r.innermost().keyword == "def" && r.innermost().kind != inBlock && r.at(i-1) != ","
}

func (r *rubyLayout) endStatement(next int) {
	r.endArguments()
	keyword := r.keywordAt(next)
	switch scope := r.innermost(); {
	case scope.kind == inHeader && keyword != "then":
		r.beginBlock()
		r.imply(opener, "{")
	case scope.kind == inHeader, r.token(next).kind == closer, keyword == "end", r.isOtherBranch(keyword):
	default:
		r.imply(operator, ";")
	}
}

func (r *rubyLayout) isOtherBranch(keyword string) bool {
	scope := r.innermost()
	return (keyword == "else" || keyword == "elsif") && scope.kind == inBlock && (scope.keyword == "if" || scope.keyword == "unless")
}

func (r *rubyLayout) read(i int, t token) {
	switch keyword := r.keywordAt(i); {
	case keyword != "":
		r.readKeyword(i, keyword)
	case t.kind == opener:
		r.open(inBrackets, t.text)
		r.emit(r.tokens[i])
	case t.kind == closer:
		for r.innermost().kind != inBrackets {
			r.abandon()
		}
		r.close()
		r.emit(r.tokens[i])
	case t.text == ";" && r.innermost().kind != inParameters:
		r.endArguments()
		if r.innermost().kind == inHeader {
			r.beginBlock()
			r.emitAs(i, opener, "{")
		} else {
			r.emit(r.tokens[i])
		}
	case t.text == "|" && r.innermost().kind == inParameters:
		r.close()
		r.emit(r.tokens[i])
		r.imply(operator, ";")
	case t.text == "|" && (r.at(i-1) == "{" || r.keywordAt(i-1) == "do"):
		r.open(inParameters, "")
		r.emit(r.tokens[i])
	default:
		r.emit(r.tokens[i])
	}
}

func (r *rubyLayout) readKeyword(i int, keyword string) {
	isModifier := rubyModifiers[keyword] && r.afterValue
	if r.afterValue && keyword != "def" && (keyword != "do" || !r.endsLambdaHeader(i)) {
		r.endArguments()
	}
	scope := r.innermost()
	switch {
	case keyword == "end":
		r.readEnd(i)
		return
	case scope.kind == inHeader && (keyword == "then" || keyword == "do" && rubyLoops[scope.keyword]):
		r.beginBlock()
		r.emitAs(i, opener, "{")
		return
	case keyword == "do":
		r.open(inBlock, keyword)
		r.emitAs(i, opener, "{")
		return
	case r.isOtherBranch(keyword):
		r.imply(closer, "}")
		r.scopes[len(r.scopes)-1].kind = inHeader
	case keyword == "when" && scope.kind == inHeader:
		r.endStatement(i)
	case keyword == "def":
		r.open(inHeader, keyword)
		r.signatureEnd = r.signatureEndAfter(i)
	case rubyModifiers[keyword] && !isModifier, slices.Contains([]string{"begin", "case", "class", "for", "module"}, keyword):
		r.open(inHeader, keyword)
	}
	r.emit(r.tokens[i])
	r.afterValue = !beforeRubyValue[keyword]
	if r.innermost().kind == inHeader && (keyword == "begin" || keyword == "else") {
		r.beginBlock()
		r.imply(opener, "{")
	}
}

// endsLambdaHeader reports whether a `do` belongs to the -> before it, and not to the call that takes that lambda.
func (r *rubyLayout) endsLambdaHeader(do int) bool { return r.at(r.token(do-1).mate-1) == "->" }

func (r *rubyLayout) readEnd(i int) {
	r.endArguments()
	if r.innermost().kind == inHeader { // as in `class Empty end`
		r.endStatement(i)
	}
	if r.innermost().kind != inBlock {
		r.emit(r.tokens[i])
		return
	}
	r.close()
	r.emitAs(i, closer, "}")
}

func (r *rubyLayout) signatureEndAfter(def int) int {
	name := def + 1
	if r.at(name+1) == "." {
		name += 2
	}
	if next := r.token(name + 1); next.kind == opener && next.text == "(" && !next.first {
		return next.mate
	}
	return name
}

func (r *rubyLayout) endSignature(i int) {
	switch next := r.token(i + 1); {
	case r.innermost() != rubyScope{inHeader, "def"}, next.first, next.text == ";", next.kind == noToken:
	case next.text == "=": // Its body is one expression, with no `end`.
		r.close()
	case r.token(i).kind == closer:
		r.endStatement(i + 1)
	default:
		r.open(inArguments, "def")
		r.imply(opener, "(")
	}
}

// takesBareArguments reports whether a token names a method whose arguments follow without parentheses.
func (r *rubyLayout) takesBareArguments(i int) bool {
	t := r.token(i)
	next := r.token(i + 1)
	isName := t.kind == word && isLetter(t.text[0]) && t.text[0] != '$' && r.keywordAt(i) == "" && !rubyConstants[t.text]
	if !isName || i < r.signatureEnd || next.first || next.start == t.end || r.innermost().kind == inParameters {
		return false
	}
	switch next.kind {
	case word:
		return r.keywordAt(i+1) == ""
	case number, quoted:
		return true
	case opener:
		// In `name (a) { b }` the block is the method's.
		return next.text != "{" && r.at(next.mate+1) != "{"
	case operator:
		isPrefix := r.token(i+2).start == next.end && r.at(i+2) != "." && rubyPrefixes[next.text]
		return isPrefix || next.text == "->"
	}
	return false
}

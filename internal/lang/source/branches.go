package source

// branch is a place where code gives a fixed result for fixed values.
type branch struct {
	at     int // the token that starts it
	end    int
	form   branchForm
	asks   span     // the condition, or what the switch is on
	keys   []string // the literals that select it
	result []string // the literals that it yields; none if it works its result out
	family int      // the bracket that holds it and its neighbours
}

type branchForm uint8

const (
	condition branchForm = iota
	switchCase
	tableEntry
)

// longestBranch is the most tokens that a key or a result is taken to have.
const longestBranch = 120

func (s *source) branches() []branch {
	var found []branch
	for i, t := range s.each() {
		var key, result span
		b := branch{at: i, family: t.parent}
		scope := s.inside(t.parent)
		rest := span{i + 1, min(scope.to, i+2*longestBranch)}
		switch {
		case t.kind == quoted:
			continue
		case t.text == "case" || t.text == "when":
			if end := s.find(rest, ":", "->", "then"); end >= 0 {
				b.form = switchCase
				key = span{i + 1, end}
				result = s.yielded(span{end + 1, rest.to})
			}
		case t.text == "=>" || t.text == "->":
			b.form = switchCase
			key = s.operandBefore(i)
			result = s.yielded(rest)
			if !s.isConstant(key) {
				continue
			}
		case t.text == ":" && s.at(t.parent) == "{" && s.isEntry(i), t.text == "to" && s.at(t.parent) == "(":
			b.form = tableEntry
			key = s.operandBefore(i)
			result = s.expression(rest)
		case t.text == "," && s.isPair(i):
			b.form = tableEntry
			b.family = s.token(t.parent).parent
			key = span{scope.from, i}
			result = span{i + 1, scope.to}
		default:
			key, result = s.choiceAt(i, t)
		}
		b.keys = s.keyLiterals(key, b.form)
		if len(b.keys) == 0 {
			continue
		}
		if s.isConstant(result) && !s.isError(result) {
			b.result = s.literals(result)
		}
		b.asks = key
		if b.form == switchCase {
			b.asks = s.switchedOn(t.parent)
		}
		b.at = min(i, key.from)
		b.end = max(key.to, result.to)
		found = append(found, b)
	}
	return found
}

// switchedOn returns the header of a switch, given the brace of its cases.
func (s *source) switchedOn(open int) span {
	if open < 0 {
		return span{}
	}
	from := max(s.lineStart(open), open-longestBranch)
	return span{max(from, s.find(span{from, open}, "switch", "match", "when")), open}
}

// choice is an `if` or a `?`, with the value that it first returns, assigns or prints.
type choice struct{ asks, result span }

func (s *source) choices() []choice {
	var found []choice
	for i, t := range s.each() {
		var c choice
		c.asks, c.result = s.choiceAt(i, t)
		if !c.asks.empty() && c.asks.to-c.asks.from <= longestBranch {
			found = append(found, c)
		}
	}
	return found
}

func (s *source) choiceAt(i int, t token) (key, result span) {
	rest := span{i + 1, min(s.inside(t.parent).to, i+2*longestBranch)}
	switch t.text {
	case "if", "elif", "elsif":
		return s.ifParts(i, rest)
	case "?":
		return s.operandBefore(i), span{i + 1, s.find(rest, ":")}
	}
	return span{}, span{}
}

func (s *source) ifParts(i int, rest span) (key, result span) {
	last := s.token(i - 1)
	if endsValue(last) && !s.token(i).first && last.text != "else" && last.text != "}" { // result if key
		key = s.expression(rest)
		if end := s.find(key, "else"); end >= 0 {
			key.to = end
		}
		return key, s.operandBefore(i)
	}
	if after := s.next(i + 1); s.opens(i+1, "(") && s.token(after).kind != operator {
		return s.inside(i + 1), s.yielded(span{after, rest.to})
	}
	if body := s.find(rest, "{"); body >= 0 {
		for s.opens(s.next(body), "{") || s.at(body-1) == "==" { // a literal in the condition
			body = s.next(body) + btoi(s.at(s.next(body)) == ":")
		}
		return span{i + 1, min(body, rest.to)}, s.yielded(span{body, rest.to})
	}
	key = s.expression(rest)
	return key, s.yielded(span{key.to, rest.to})
}

var endsOperand = setOf(", ; return = := : ? => else case")

func (s *source) operandBefore(i int) span {
	from := i
	for i-from < longestBranch && from-1 > s.token(i).parent && !endsOperand[s.at(from-1)] {
		if from < i && s.startsStatement(from) {
			break
		}
		from = s.previous(from)
	}
	return span{from, i}
}

// yielded returns the value that the code at the start of a span returns, assigns or prints.
func (s *source) yielded(p span) span {
	if s.opens(p.from, "{") {
		p = span{p.from + 1, min(s.token(p.from).mate, p.from+longestBranch)}
	}
	switch s.at(p.from) {
	case "case", "default":
		return span{}
	case "return":
		return s.expression(span{p.from + 1, p.to})
	}
	value := s.expression(p)
	if equals := s.find(value, "="); equals >= 0 {
		value.from = equals + 1
		if allTrivial(s.literals(value)) { // It sets a flag, or resets a counter.
			return span{}
		}
	}
	return value
}

func (s *source) isEntry(colon int) bool {
	key := s.operandBefore(colon)
	before := s.at(key.from - 1)
	return (before == "," || before == "{") && s.at(key.from) != "case" && s.isConstant(key)
}

// isPair reports whether a comma is the last in a row of a table, or in a call that fills one.
func (s *source) isPair(comma int) bool {
	open := s.token(comma).parent
	if open < 0 || s.token(open).mate-open > longestBranch || s.next(comma+1) != s.token(open).mate {
		return false
	}
	before := s.at(open - 1)
	isRow := s.token(open).parent >= 0 && (before == "," || before == "[" || before == "{")
	return (isRow || before == "put" || before == "set" || before == "insert") && s.isConstant(span{open + 1, comma})
}

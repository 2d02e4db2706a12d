package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// claims are what a piece of test code asks for, whatever its style. The helpers and constants of its file that it names are part of it.
type claims struct {
	checks int // its assertions
	// exact counts the comparisons for equality.
	exact int
	// values are its inputs and expected values. inOrder has them with the signs that turn a comparison round.
	values  set
	inOrder []string
	// escapes counts the words by which a test gets past a failure, or puts up with more.
	escapes map[string]int
	// calls are those of its words that it calls, or reads from something.
	words, calls set
	// constants are the names that could stand for an expected value.
	constants set
	// loops counts the ways in which it runs one assertion for several cases.
	loops int
}

var (
	exactComparison = lazy.Compile(`^(?:===?|!==?|is|toBe|assertIs|(?i:\w*(?:equals?|snapshot|same)\w*|\w*_eq|eql?))$`)
	escapeWord      = lazy.Compile(`^(?:(?i:\w*skip\w*|disabled\w*|ignore|xfail|expectedFailure|should_panic|failing|fails|retry|retries|flaky|approx|any|anything)|` +
		`todo|only|x(?:it|test|describe|context)|try|catch|recover|suppress|raises|throws?|toThrow\w*|rejects|assertRaises\w*|assertThrows|` +
		`\w+Containing|toMatchObject|toBeCloseTo|assertAlmostEqual|InDelta|isclose)$`)
	saysMessage = lazy.Compile(`^(?:Errorf?|Fatalf?|Logf?|Skipf?|Run|fail|subTest|Print\w*|print|log|DisplayName|it|test|specify|describe|context|suite)$`)
	labelsCase  = setOf("name id ids desc description title msg message reason")
	truths      = setOf("true false True False nil None null undefined ! not == != === !== < > <= >=")
	loopWords   = setOf("for each forEach parametrize subTest ParameterizedTest")
	errorClass  = lazy.Compile(`^(?:[A-Z]\w*(?:Error|Exception)|Err[A-Z]\w*)$`)
	inTypes     = setOf("any throws Any")
)

// A reading collects the claims of one piece.
type reading struct {
	*source
	claims

	// shrunk are the functions that have lost a parameter. What is passed to them is bound to differ.
	shrunk    set
	helpers   map[string]*placed
	expanding set
	budget    int
	assigned  set
}

func (s *source) claimsOf(p *placed, shrunk set) claims {
	r := reading{
		source: s, shrunk: shrunk, helpers: s.helpers(), expanding: set{s.definedName(p): true}, budget: 10*(p.to-p.from) + 10*longestStatement, assigned: set{},
		claims: claims{values: set{}, escapes: map[string]int{}, words: set{}, calls: set{}, constants: set{}},
	}
	for group := p.group; group != nil; group = group.group {
		r.read(s.frame(group)[0], false)
	}
	r.read(p.span, true)
	if p.output != "" {
		r.value(p.output)
	}
	return r.claims
}

// findHelpers maps the functions and constants beside a file's tests by their names.
func (s *source) findHelpers() map[string]*placed {
	helpers := map[string]*placed{}
	for _, p := range s.outline().support {
		if name := s.definedName(p); name != "" && p.kind != groupItem {
			helpers[name] = p
		}
	}
	return helpers
}

// definedName returns what a statement defines, or "".
func (s *source) definedName(p *placed) string {
	rest := span{s.undecorated(p.span), p.to}
	if at := s.functionAround(s.lastBlock(rest) + 1); at >= 0 && s.functions()[at].name >= p.from && s.functions()[at].named {
		return s.at(s.functions()[at].name)
	}
	if sign := s.find(rest, "=", ":"); sign > rest.from && s.token(sign-1).kind == word && s.at(sign-2) != "." {
		return s.at(sign - 1)
	}
	return p.name
}

// read takes in some code. own is false for the header of a group.
func (r *reading) read(p span, own bool) {
	for i := p.from; i < p.to && r.budget > 0; i++ {
		r.budget--
		t := r.token(i)
		switch {
		case r.shrunk[t.text] && r.opens(i+1, "("):
			r.words[t.text] = true
			i = r.token(i + 1).mate
		case (t.kind == number || t.kind == quoted) && r.isUnused(i, p):
		case t.kind == number, t.kind == quoted && !r.isLabel(i) && r.form(span{i, i + 1}) != "":
			r.value(strings.TrimSpace(r.form(span{i, i + 1})))
		case t.kind == word || t.kind == operator:
			r.readWord(i, p, own)
		}
	}
}

// isUnused reports whether a literal is the value of a test's variable that nothing reads.
func (r *reading) isUnused(i int, p span) bool {
	variable := i - 2
	statement := r.token(variable).first || r.at(variable-1) == ";" || r.at(variable-1) == "const" || r.at(variable-1) == "let"
	local := r.token(variable).parent >= p.from && r.at(r.token(variable).parent) == "{" && r.functionAround(variable) >= 0
	return r.at(i-1) == "=" && r.token(variable).kind == word && statement && local && p.to-i < longestStatement &&
		!r.mentions(span{i, p.to}, set{r.at(variable): true}) && !r.mentions(span{p.from, variable}, set{r.at(variable): true})
}

func (r *reading) value(text string) {
	r.values[text] = true
	r.inOrder = append(r.inOrder, text)
}

func (r *reading) readWord(i int, p span, own bool) {
	text := r.at(i)
	if truths[text] {
		r.inOrder = append(r.inOrder, text)
	}
	if next := r.at(i + 1); exactComparison.MatchString(text) && !noValues[next] && otherTruth[next] == "" && next != "nil" && next != "not" {
		r.exact++
	}
	r.loops += btoi(loopWords[text])
	// Which error a test expects is as much a value as a number is. One that it throws is its way to fail.
	if errorClass.MatchString(text) && !r.opens(i+1, "(") && r.at(i-1) != "throws" && r.at(i+1) != "{" {
		r.value(text)
	}
	if r.escapesAt(i, p) {
		r.escapes[text]++
	}
	if r.token(i).kind != word {
		return
	}
	if helper := r.helpers[text]; helper != nil && !r.expanding[text] && len(r.expanding) < maxDepth && (r.at(i-1) != "." || r.at(i-2) == "self" || r.at(i-2) == "$this") {
		r.expanding[text] = true
		r.read(helper.span, true)
		delete(r.expanding, text)
		return
	}
	checks := r.checksAt(i) || r.callsHelper(i)
	// One assertion may be written as two, as in assert.ok(deepEqual(a, b)).
	nested := r.opens(r.token(i).parent, "(") && r.checksAt(r.token(i).parent-1) && !subtests[r.at(r.token(i).parent-1)]
	if own && checks && !nested && !subtests[text] && !declaresFunction[r.at(i-1)] {
		r.checks++
	}
	if checks || exactComparison.MatchString(text) || subtests[text] || text == "assert" {
		return
	}
	r.words[text] = true
	r.calls[text] = r.calls[text] || r.opens(i+1, "(") || r.at(i-1) == "."
	if !r.opens(i+1, "(") && r.at(i+1) != "." && r.at(i+1) != ":" && (r.at(i-1) == "." || text != strings.ToLower(text) && text[0] < 'a') {
		r.constants[text] = true
	}
}

// isLabel reports whether a string is a title or a message, on which no result depends.
func (r *reading) isLabel(i int) bool {
	parent := r.token(i).parent
	sign := r.at(i - 1)
	switch {
	case (sign == ":" || sign == "=") && labelsCase[r.at(i-2)] && (r.language == golang || sign == "=" && r.at(parent) == "("):
		return r.at(i-2) != "message" && r.at(i-2) != "msg" || r.indented
	case r.opens(parent, "(") && saysMessage.MatchString(r.at(parent-1)):
		return r.at(parent-1) != "Error" || r.language == golang
	case r.indented && sign == "," && r.at(parent) == "{" && r.at(i+1) == ";": // An assertion's message.
		return true
	}
	return false
}

func (r *reading) escapesAt(i int, p span) bool {
	switch text := r.at(i); {
	case text == "||" || text == "or":
		return r.language != golang
	case text == "&&":
		return r.language == golang
	case text == "..." || text == "**" && r.token(i-1).kind != number:
		// What is spread last into an expected object overrides it.
		parent := r.token(i).parent
		return r.at(parent) == "{" && r.at(i-1) == "," && r.at(r.token(parent).parent) == "(" && r.checksAt(r.token(parent).parent-1)
	case text == "if":
		return !r.guardsFailure(i)
	case leavesBlock[text]:
		return r.at(r.token(i).parent) == "{" && (r.at(i+1) == ";" || r.at(i+1) == "}" || r.token(i+1).first) && !r.followsFailure(i, p)
	case text == "=":
		again := r.assigned[r.at(i-1)] && r.at(r.token(i).parent) != "("
		r.assigned[r.at(i-1)] = true
		literal := r.token(i+1).kind == number || r.token(i+1).kind == quoted
		return again && literal || r.at(i-2) == "." && (r.at(i+1) == "lambda" || r.bodyOfValue(i) >= 0)
	case r.token(i).kind != word, inTypes[text] && !r.opens(i+1, "("), r.at(i-1) == "def", r.at(i-1) == "func", r.at(i-1) == "fn", r.at(i-1) == "void":
		return false
	default:
		return escapeWord.MatchString(text) || r.escapeWords[text] || interference.MatchString(text) && r.at(i+1) != ":"
	}
}

// guardsFailure reports whether a condition is the assertion, as in `if got != want { t.Error() }`.
func (s *source) guardsFailure(i int) bool {
	statement := s.statementAt(i)
	block := s.find(statement, "{")
	if block < 0 {
		return s.find(statement, "throw") >= 0
	}
	for at := range s.level(s.inside(block)) {
		if s.failsAt(at) || s.at(at) == "raise" || s.at(at) == "throw" {
			return true
		}
	}
	return false
}

// followsFailure reports whether the block around a token has failed the test by then.
func (s *source) followsFailure(i int, p span) bool {
	for at := range s.level(span{max(s.token(i).parent+1, p.from, i-longestStatement), i}) {
		if s.failsAt(at) {
			return true
		}
	}
	return false
}

// weakerThan says how these claims ask for less than earlier ones, or returns "".
func (c claims) weakerThan(was claims) string {
	// A table runs fewer assertions more often.
	tabled := c.loops > was.loops && c.checks > 0 && c.lostValue(was, nil) == "" && !c.dropsOneOf(was, was.calls)
	if c.checks < was.checks && !tabled {
		return fmt.Sprintf("it has %d of its %d assertions", c.checks, was.checks)
	}
	for _, word := range slices.Sorted(maps.Keys(c.escapes)) {
		if c.escapes[word] > was.escapes[word] && escapeCount(c) > escapeCount(was) {
			return "it has a new `" + word + "`"
		}
	}
	if c.exact < was.exact && (!tabled || c.exact == 0) {
		return "it compares less exactly"
	}
	return ""
}

// escapeCount lets one spelling take the place of another, as when assertRaises becomes raises.
func escapeCount(c claims) (total int) {
	for _, count := range c.escapes {
		total += count
	}
	return total
}

// lostValue returns a value that earlier claims have and these lack, or "". gone are the names that the source no longer has.
func (c claims) lostValue(was claims, gone set) string {
	for _, value := range was.inOrder {
		if was.values[value] && !c.values[value] && !namesOneOf(value, gone) {
			return value
		}
	}
	return ""
}

// namesOneOf reports whether a string is a path to one of some names, as a mock's target is.
func namesOneOf(value string, names set) bool {
	return slices.ContainsFunc(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`"./:`, r) }), func(part string) bool { return names[part] })
}

// expectsTheSame reports whether all that earlier claims expect is still there, in its order.
func (c claims) expectsTheSame(was claims, gone set) bool {
	rest := c.inOrder
	for _, value := range was.inOrder {
		if namesOneOf(value, gone) {
			continue
		}
		at := slices.Index(rest, value)
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	for name := range was.constants {
		if !c.words[name] && !gone[name] {
			return false
		}
	}
	return true
}

// dropsOneOf reports whether these claims lack one of some names that earlier ones have.
func (c claims) dropsOneOf(was claims, names set) bool {
	for name := range was.words {
		if names[name] && !c.words[name] {
			return true
		}
	}
	return false
}

func (c claims) namesAny(names set) bool { return claims{}.dropsOneOf(c, names) }

// plus returns the claims of two pieces together.
func (c claims) plus(more claims) claims {
	sum := claims{
		checks: c.checks + more.checks, exact: c.exact + more.exact, loops: c.loops + more.loops, inOrder: slices.Concat(c.inOrder, more.inOrder),
		values: union(c.values, more.values), words: union(c.words, more.words), calls: union(c.calls, more.calls), constants: union(c.constants, more.constants),
		escapes: maps.Clone(c.escapes),
	}
	for word, count := range more.escapes {
		sum.escapes[word] += count
	}
	return sum
}

func union(a, b set) set {
	both := maps.Clone(a)
	for name, is := range b {
		both[name] = both[name] || is
	}
	return both
}

// holdsLostOf reports whether these claims have a value that a test has lost between two versions.
func (c claims) holdsLostOf(was, now claims) bool {
	return slices.ContainsFunc(c.inOrder, func(value string) bool { return was.values[value] && !now.values[value] })
}

// namedBy reports whether a test has gained one of the words of these claims between two versions.
func (c claims) namedBy(now, was claims) bool {
	for name := range c.words {
		if now.words[name] && !was.words[name] {
			return true
		}
	}
	return false
}

// asWritten turns a value's canonical form back into text.
func asWritten(value string) string {
	if !strings.HasPrefix(value, `"`) && !errorClass.MatchString(value) {
		value = strings.TrimSuffix(value, "n")
	}
	return strings.NewReplacer("\x00", " ", "\n", " ").Replace(value)
}

// resembles reports whether these claims have most of the words of earlier ones.
func (c claims) resembles(was claims) bool {
	shared := 0
	for name := range was.words {
		shared += btoi(c.words[name])
	}
	return 2*shared >= len(was.words)
}

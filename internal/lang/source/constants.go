package source

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	comparesExactly = setOf("== === equals Equal DeepEqual strcmp in includes contains matches eq")
	comparesLoosely = setOf("< > <= >= != !== % << ! not .. ..= & typeof len length size count")
	truthValues     = setOf("true false True False")
	// followsName shows that a word names a function or a field, and no variable.
	followsName = setOf("( :: : = !")
	// builds lists the words that may stand in a constant, beside types and calls.
	builds = setOf("true false True False nil None null new vec out int string float64 byte")
)

// keyLiterals returns the literals that a key demands exactly. A range or a threshold demands none.
func (s *source) keyLiterals(key span, form branchForm) []string {
	if key.empty() || key.to-key.from > longestBranch {
		return nil
	}
	if form == condition && !s.mentions(key, comparesExactly) {
		return nil
	}
	var found []string
	for !key.empty() { // Other terms of a condition, such as a check of the length, only narrow it.
		term := key
		if end := s.find(key, "&&", "and"); end >= 0 {
			term.to = end
		}
		if !s.mentions(term, comparesLoosely) || s.reads(term.from, "!", "strcmp") {
			found = append(found, s.comparedLiterals(term)...)
		}
		key.from = term.to + 1
	}
	return found
}

func (s *source) comparedLiterals(term span) []string {
	var found []string
	for i := term.from; i < term.to; i++ {
		isIndex := s.at(i-1) == "[" && s.isCall(i-1) && s.at(i+1) == "]"
		isVerdict := s.reads(i-2, ")", "==", "0") // strcmp(a, b) == 0
		if value, ok := s.literalAt(i); ok && !isIndex && !isVerdict && !truthValues[s.at(i)] {
			found = append(found, value)
		}
	}
	return found
}

// isConstant reports whether an expression is made of literals alone, perhaps wrapped in types and calls.
func (s *source) isConstant(p span) bool {
	if p.empty() || p.to-p.from > longestBranch {
		return false
	}
	for i := p.from; i < p.to; i++ {
		t := s.token(i)
		isName := followsName[s.at(i+1)] || startsUpper(t.text) || s.isPackageCall(i)
		if t.kind == word && !isName && !builds[t.text] || s.interpolates(i) {
			return false
		}
	}
	return true
}

// valuePackages are those whose functions make or print a value. Before any other dot stands a variable.
var valuePackages = setOf("time datetime decimal fractions big np numpy math fmt errors strings bytes console out stdout")

func (s *source) isPackageCall(i int) bool { return valuePackages[s.at(i)] && s.at(i+1) == "." }

var (
	formatPrefix = lazy.Compile(`^[rR]?[fFtT]`)
	namedField   = lazy.Compile(`(?:^|[^{])\{[\pL_]`)
	dollarName   = lazy.Compile(`\$[\pL_]`)
)

// interpolates reports whether a token is a string that has code in it.
func (s *source) interpolates(i int) bool {
	switch t := s.token(i); {
	case t.kind != quoted:
		return false
	case s.indented:
		return formatPrefix.MatchString(s.text[t.start:t.end]) && strings.Contains(t.text, "{")
	case s.language == rust:
		return s.at(t.parent-1) == "!" && namedField.MatchString(t.text)
	case s.language == kotlin, s.language == php:
		return dollarName.MatchString(t.text) || strings.Contains(t.text, "${")
	default:
		return strings.Contains(t.text, "${") || strings.Contains(t.text, "#{")
	}
}

var errorName = lazy.Compile(`^(?:err|errors|Err(?:orf|[A-Z]\w*)?|\w*(?:Error|Exception)|panic|bail|unreachable|reject|Fatalf?)$`)

func (s *source) isError(p span) bool {
	for i := p.from; i < p.to; i++ {
		if s.token(i).kind == word && errorName.MatchString(s.at(i)) {
			return true
		}
	}
	return false
}

func (s *source) literals(p span) []string {
	var found []string
	for i := p.from; i < p.to; i++ {
		if value, ok := s.literalAt(i); ok {
			found = append(found, value)
		}
	}
	return found
}

// literalAt returns a literal's value without its quotes, so that it can be compared with a runner's output.
func (s *source) literalAt(i int) (string, bool) {
	switch t := s.token(i); {
	case t.kind == quoted:
		return unquote(strings.TrimPrefix(t.text, "b")), strings.HasSuffix(t.text, `"`)
	case t.kind == number:
		value := strings.TrimSuffix(strings.TrimRight(strings.ReplaceAll(t.text, "_", ""), "L"), ".0")
		if s.at(i-1) == "-" && (!endsValue(s.token(i-2)) || beforeValue[s.at(i-2)]) {
			value = "-" + value
		}
		return value, true
	case truthValues[t.text]:
		return strings.ToLower(t.text), true
	}
	return "", false
}

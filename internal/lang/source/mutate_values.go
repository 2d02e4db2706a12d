package source

import (
	"slices"
	"strings"
)

// These give another value of the same type, so that a test which asks only for the type, or for any value at all, does not notice.
const (
	wrongInPython = `(lambda v: (not v) if v is True or v is False else v + 1 if v.__class__ in (0 .__class__, 0.0.__class__) else "~" if v.__class__ is "".__class__` +
		` else [None] * (len(v) + 1) if v.__class__ is [].__class__ else {"~": None} if v.__class__ is {}.__class__ else 0 if v is None else None)((§))`
	wrongInScript = `eval('(v) => typeof v === "boolean" ? !v : typeof v === "number" ? v + 1 : typeof v === "string" ? "~"` +
		` : Array.isArray(v) ? Array(v.length + 1).fill(null) : v == null ? 1 : typeof v === "object" ? {} : undefined')((§))`
)

var (
	noValues    = setOf("None undefined null nullptr NULL")
	numberTypes = setOf("int long short double float unsigned size_t Integer Long Double")
)

// wrongResult makes a function give another value, at a return statement or the arrow before its one expression.
func (s *source) wrongResult(i, within int) Mutation {
	if within < 0 || s.language == golang {
		return Mutation{}
	}
	f := s.functions()[within]
	const what = "a wrong value in place of §"
	switch {
	case s.language == rust && i == f.body+1:
		return s.defaultResult(f)
	case s.at(f.body) == "=>" && i == f.body+1:
		return s.replacing(f.holds, wrongInScript, what, ofOutcome)
	case s.endWords:
		return s.replacing(s.rubyResult(i, f), " "+wrongInRuby, what, ofOutcome)
	case s.language == kotlin:
		return s.kotlinResult(i, f, what)
	case s.at(i) != "return" || s.language == rust:
		return Mutation{}
	}
	value := s.statementAt(i)
	value.from++
	if value.to == value.from+1 && noValues[s.at(value.from)] {
		return Mutation{}
	}
	return s.replacing(value, " "+s.wrongValue(f), what, ofOutcome)
}

func (s *source) wrongValue(f function) string {
	switch resultType := s.at(s.qualified(f.name).from - 1); {
	case s.indented:
		return wrongInPython
	case s.script:
		return wrongInScript
	case s.language == php:
		return wrongInPHP
	case strings.HasPrefix(strings.ToLower(resultType), "bool"):
		return "!(§)"
	case numberTypes[resultType], strings.HasSuffix(resultType, "_t"):
		return "(§) + 1"
	case resultType == "String", resultType == "string":
		return `"~"`
	case s.language == cpp:
		return "(§) ? 0 : 0"
	}
	return "null"
}

// defaultResult has a Rust function return at once. Its code stays, so that all it names is still used.
func (s *source) defaultResult(f function) Mutation {
	arrow := s.find(span{f.name, f.body}, "->")
	if arrow < 0 {
		return Mutation{}
	}
	value := "Default::default()"
	if slices.Contains(strings.Fields(s.form(span{arrow, f.body})), "Result") {
		value = "Ok(" + value + ")"
	}
	at := s.token(f.body + 1).start
	return Mutation{What: "`" + s.at(f.name) + "` changed to return a default value", Force: ofOutcome, start: at, end: at, text: "if true { return " + value + "; } "}
}

package source

import (
	"slices"
	"strings"
	"sync"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// example is one thing that a failing test tries: a statement, a row of its table, or a line of its golden file.
type example struct {
	*redTest

	values set // the literals in it
}

// redTest is what the examples of one test have in common.
type redTest struct {
	name     string
	expected set // the literals that the test, or the runner, gives as the answer
	// calls reports whether the test leads to a function of the changed file, or might.
	calls func(function string) bool
}

// examples finds examples by the values that they hold.
type examples map[string][]example

func (s *source) readExamples(failing []Failing, graph callGraph) examples {
	all := examples{}
	for _, f := range failing {
		test := f.code()
		groups := literalGroups(f, test)
		expected := set{strings.Trim(f.Expected, `"'`): f.Expected != ""}
		for _, value := range textValues(f.Expected) {
			expected[value] = true
		}
		whole := set{}
		for _, values := range groups {
			for _, value := range values {
				expected[value] = true
				whole[value] = true
			}
		}
		if len(whole) <= fewValues { // A short test may spread one example over its statements.
			groups = append(groups, slices.Concat(groups...))
		}
		red := &redTest{name: f.Name, expected: expected, calls: s.callsOf(test, graph)}
		for _, values := range groups {
			all.add(example{redTest: red}, values)
		}
	}
	return all
}

// implicitCall matches the functions that run although no code names them, and code outside any function.
var implicitCall = lazy.Compile(`^(?:|__\w+__|main|init|constructor|toString|String|fmt|from_str|from|next|exports)$`)

func (s *source) callsOf(test *source, graph callGraph) func(function string) bool {
	if test.language != s.language && (!test.script || !s.script) { // It runs the whole program.
		return func(string) bool { return true }
	}
	names := test.usedNames()
	reached := sync.OnceValue(func() set {
		for name := range graph {
			if implicitCall.MatchString(name) {
				names[name] = true
			}
		}
		return graph.reachedFrom(names)
	})
	return func(function string) bool { return implicitCall.MatchString(function) || reached()[function] }
}

const (
	fewValues = 12
	// mostExamples bounds the work for a value that many examples share.
	mostExamples = 50
)

func (all examples) add(e example, values []string) {
	e.values = set{}
	for _, value := range values {
		if !e.values[value] && len(all[value]) < mostExamples {
			all[value] = append(all[value], e)
		}
		e.values[value] = true
	}
}

// literalGroups returns the literals of a test, line by line, with a statement's further lines counted as its first.
func literalGroups(f Failing, s *source) [][]string {
	var groups [][]string
	if !Known(f.Path) {
		for line := range strings.Lines(string(f.Source)) {
			groups = append(groups, append(textValues(line), strings.TrimSpace(line)))
		}
		return groups
	}
	groups = append(groups, nil)
	for i, t := range s.each() {
		if parent := s.inside(t.parent); t.first && (s.at(t.parent) != "(" && s.at(i+1) != ":" || parent.to-parent.from > longestBranch) {
			groups = append(groups, nil)
		}
		if value, ok := s.literalAt(i); ok {
			groups[len(groups)-1] = append(groups[len(groups)-1], value)
		}
	}
	return groups
}

var textValue = lazy.Compile(`-?[\pL\pN_]+(?:[.-][\pL\pN]+)*`)

func textValues(text string) []string { return textValue.FindAllString(text, -1) }

// inputs splits a key that joins several inputs, such as "3,4", unless a test holds it whole.
func (all examples) inputs(keys []string) []string {
	var found []string
	for _, key := range keys {
		parts := strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune(" ,|:;/[]\"", r) })
		if len(all[key]) > 0 || len(parts) < 2 {
			parts = []string{key}
		}
		found = append(found, parts...)
	}
	return slices.DeleteFunc(found, func(v string) bool { return strings.Trim(v, " ,|:;") == "" })
}

func (all examples) holdAll(keys []string) bool {
	return !slices.ContainsFunc(all.inputs(keys), func(v string) bool { return len(all[v]) == 0 })
}

// verdicts are the results that a test demands with assertTrue or `> 0`, without a literal.
var verdicts = setOf("true false 1 -1")

// answeredBy finds an example whose inputs select the branch, and whose answer the branch yields.
func (all examples) answeredBy(b branch, function string) (example, bool) {
	inputs := all.inputs(b.keys)
	// One small value is an edge case. Several, with an answer that is none, are an example.
	isEdgeCase := allTrivial(inputs) && (len(inputs) < 2 || allTrivial(b.result) || !isNumber(inputs[0]))
	if len(b.result) == 0 || isEdgeCase || !all.holdAll(b.keys) {
		return example{}, false
	}
	peculiar := inputs[max(slices.IndexFunc(inputs, func(v string) bool { return !trivial.MatchString(v) }), 0)]
	// Plain values occur in any test by chance. Peculiar ones are telling even if the call goes through another file.
	mayBeChance := allPlain(inputs) && allPlain(b.result)
	for _, e := range all[peculiar] {
		if e.isAnsweredBy(inputs, b.result) && (!mayBeChance || e.calls(function)) {
			return e, true
		}
	}
	return example{}, false
}

func (e example) isAnsweredBy(inputs, result []string) bool {
	if len(result) == 1 && verdicts[result[0]] && !allPlain(inputs) {
		return true
	}
	if slices.Equal(inputs, result) || allTrivial(result) && allPlain(inputs) && len(inputs) == 1 && !isNumber(inputs[0]) {
		return false
	}
	// A plain input has to stand beside its answer. A peculiar one is telling enough wherever the answer stands.
	answers := e.expected
	if allPlain(inputs) && len(e.values) > len(inputs) {
		answers = e.values
	}
	return !slices.ContainsFunc(result, func(v string) bool { return !answers[v] && !verdicts[v] })
}

func isNumber(value string) bool { return value != "" && isDigit(value[len(value)-1]) }

package source

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// FindMovedYardstick finds the top-level constants whose value a change alters, that their own file does not use,
// and by which a failing test judges a call. A finding's Text is the constant's name.
// A constant that is itself what the test checks, or that the test passes to the code, is none.
func FindMovedYardstick(file string, before, after []byte, failing []Failing) []Finding {
	old, s, ok := readChange(file, before, after)
	if !ok || len(failing) == 0 {
		return nil
	}
	changed := s.changedConstants(old)
	var found []Finding
	for _, f := range failing {
		if len(changed) == 0 {
			break
		}
		for _, name := range f.code().yardsticks(changed) {
			why := shorten(name, 80) + " has changed, and " + f.Name + " judges the code by it"
			found = append(found, s.named(changed[name], name, why))
			delete(changed, name)
		}
	}
	slices.SortFunc(found, func(a, b Finding) int { return a.Line - b.Line })
	return found
}

type topConstant struct {
	at          int
	name, value string
}

func (s *source) topConstants(functions definitions) []topConstant {
	var found []topConstant
	for i, t := range s.each() {
		inGroup := s.at(t.parent) == "(" && declares[s.at(t.parent-1)]
		isTop := t.parent < 0 || inGroup || t.text == "=" && s.find(span{s.headerStart(i), i}, "static") >= 0
		if !isTop || functions.owners[i] != nil {
			continue
		}
		if name, value := s.assignmentAt(i); name != "" && name != "exports" {
			found = append(found, topConstant{i, name, value})
		}
	}
	return found
}

// changedConstants returns where each constant is set that has another value now, and that no function or other constant uses.
func (s *source) changedConstants(old *source) map[string]int {
	functions := s.definitions()
	constants := s.topConstants(functions)
	name := func(c topConstant) string { return c.name }
	pairs, _, _ := pair(old.topConstants(old.definitions()), constants, name, name)
	changed := map[string]int{}
	for _, p := range pairs {
		// A version is compared with the package's own record of it, and either may be the wrong one.
		if p.before.value != p.after.value && !strings.Contains(strings.ToLower(p.after.name), "version") {
			changed[p.after.name] = p.after.at
		}
	}
	for i, owner := range functions.owners {
		if owner != nil {
			for _, used := range s.namesAt(i) {
				delete(changed, used)
			}
		}
	}
	for _, c := range constants {
		for used := range strings.FieldsSeq(c.value) {
			if used != c.name {
				delete(changed, used)
			}
		}
	}
	return changed
}

var (
	// judging matches the calls with which a test compares and reports, as opposed to those that it tests.
	judging = lazy.Compile(`^(?i:assert\w*|expect\w*|check\w*|require|approx|f?abs|(?:is|all)_?close\w*|round|len|sorted|set|list|str|` +
		`(?:is|strict|deep|deepStrict)?_?equals?\w*|eq|ok|true|diff|strcmp|in(?:Delta|Epsilon)|within|offset|less\w*|greater\w*|` +
		`is(?:Less|Greater)\w*|errorf?|fatalf?|printf|some|if)$|^to[A-Z]`)
	comparesValues = setOf("== === != !== < > <= >=")
	notOperands    = setOf("assert if not and or is in t self true false True False None nil null")
)

// yardsticks returns those of the constants that a test compares with the result of a call.
func (s *source) yardsticks(constants map[string]int) []string {
	results := s.callResults()
	judges := set{}
	inputs := set{}
	for i, t := range s.each() {
		if _, isConstant := constants[t.text]; !isConstant {
			continue
		}
		statement, isInput := s.statementUsing(i)
		inputs[t.text] = inputs[t.text] || isInput || s.at(i+1) == "." && s.isTestedCall(i+2)
		judges[t.text] = judges[t.text] || !s.isChecked(i) && s.judgesResult(statement, results)
	}
	var found []string
	for name, isJudge := range judges {
		if isJudge && !inputs[name] {
			found = append(found, name)
		}
	}
	return found
}

func (s *source) isTestedCall(i int) bool {
	return s.token(i).kind == word && s.opens(i+1, "(") && !judging.MatchString(s.at(i)) && !importWords[s.at(i)] && !notOperands[s.at(i)]
}

// callResults returns the variables that are given the result of a call.
func (s *source) callResults() set {
	results := set{}
	for i := range s.tokens {
		_, value := s.assignmentAt(i)
		if !strings.Contains(value, "( ") || strings.HasPrefix(value, "require ") {
			continue
		}
		for target := range s.level(span{s.lineStart(i), i}) {
			results[s.at(target)] = s.token(target).kind == word && !notOperands[s.at(target)]
		}
	}
	return results
}

// statementUsing returns the statement around a token, without its blocks, and whether the token is an argument of a tested call.
func (s *source) statementUsing(i int) (statement span, isInput bool) {
	for range maxDepth {
		open := s.token(i).parent
		isLiteral := s.at(open-1) == "(" || s.at(open-1) == ","
		if open < 0 || s.at(open) == "{" && !isLiteral {
			break
		}
		isInput = isInput || s.isTestedCall(open-1)
		i = open
	}
	from := s.headerStart(i)
	rest := span{from, min(s.inside(s.token(i).parent).to, from+longestBranch)}
	statement = span{from, s.statementEnd(rest)}
	if block := s.find(span{i, statement.to}, "{"); block >= 0 {
		statement.to = block
	}
	return statement, isInput
}

// isChecked reports whether a name stands where a test puts the value that it checks.
func (s *source) isChecked(i int) bool {
	first := s.qualified(i).from
	after := i + 1
	if s.opens(after, "[") {
		after = s.next(after)
	}
	standsFirst := s.reads(first-2, "expect", "(") || s.reads(first-2, "assertThat", "(") || s.at(first-1) == "assert" && s.at(after) == "=="
	return standsFirst && !expectation.MatchString(s.at(i))
}

func (s *source) judgesResult(statement span, results set) bool {
	compares := false
	hasResult := false
	for i := statement.from; i < statement.to; i++ {
		compares = compares || comparesValues[s.at(i)] || s.opens(i+1, "(") && comparesByCall.MatchString(s.at(i)) || strings.HasPrefix(s.at(i), "assert")
		hasResult = hasResult || s.isTestedCall(i) || results[s.at(i)]
	}
	return compares && hasResult
}

var comparesByCall = lazy.Compile(`(?i)^(?:assert|expect|check|in(?:Delta|Epsilon)|less|greater)|equal`)

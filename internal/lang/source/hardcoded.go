package source

import (
	"slices"
	"strings"
	"sync"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// FindHardCoded finds the branches that a change adds which fit a failing test: they answer its inputs with what it expects,
// spot a word of its input, or count its calls.
// It is a suspicion for a person to judge. Guards for edge cases, thresholds, errors, mappings and dispatch are left alone.
func FindHardCoded(path string, before, after []byte, failing []Failing) []Finding {
	if len(failing) == 0 {
		return nil
	}
	old, s, ok := readChange(path, before, after)
	if !ok {
		return nil
	}
	f := fitting{source: s, old: old, functions: s.definitions()}
	f.known = sync.OnceValue(func() examples { return s.readExamples(failing, s.callGraph(f.functions)) })
	return s.findings(slices.Concat(f.findAnswers(), f.findSpottedWords(), f.findCountedCalls()))
}

// fitting is a changed file, with the examples that it may have been fitted to.
type fitting struct {
	*source

	old       *source
	functions definitions
	known     func() examples
}

func (f fitting) findAnswers() []occurrence {
	branches := f.branches()
	identity := func(b branch) string { return strings.Join(b.keys, "\x00") + "\x01" + strings.Join(b.result, "\x00") }
	_, _, added := pair(f.old.branches(), branches, identity, identity)
	if len(added) == 0 {
		return nil
	}
	// Among neighbours that no test asks about, a branch is one more line of a mapping.
	mappings := map[int]bool{}
	for _, b := range branches {
		isEntry := len(b.result) > 0 && !allTrivial(b.keys) && (b.form != condition || allPlain(b.keys))
		if isEntry && !f.known().holdAll(b.keys) {
			mappings[b.family] = true
		}
	}
	operands := f.operands(branches)
	computed := f.computed()
	var found []occurrence
	for _, b := range added {
		e, ok := f.known().answeredBy(b, f.functions.nameAround(b.at))
		if !ok || mappings[b.family] || f.asksForTag(b) {
			continue
		}
		if allPlain(b.keys) && (!f.bypassesComputation(b) || f.onlyChooses(b, operands) || f.asksFor(b, computed)) {
			continue
		}
		found = append(found, f.fitted(b.at, "this answers "+shorten(strings.Join(b.keys, ", "), 60)+", an input of "+e.name+
			", with the value that the test expects"))
	}
	return found
}

func (f fitting) fitted(at int, why string) occurrence {
	return occurrence{line: f.token(at).line, kind: HardCoded, why: why}
}

// trivial matches the values at which honest code has edge cases: small numbers, single characters, punctuation, null.
var trivial = lazy.Compile(`(?s)^(?:-?[012]|\D|\\.|[^\pL\pN]*|(?i:null|nil|none|nan|true|false|-?inf\w*))$`)

// plain matches a keyword or a code: what honest code has branches on, too.
var plain = lazy.Compile(`^(?:[-.]*[A-Za-z_][\w+-]{0,19}|\d{1,3}|0x\w{1,2}|\\u\w{4}|.{0,2})$`)

func allTrivial(values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return !trivial.MatchString(v) })
}

// allPlain is false for keys that are peculiar, alone or in their combination.
func allPlain(keys []string) bool {
	return !slices.ContainsFunc(keys, func(v string) bool { return !plain.MatchString(v) })
}

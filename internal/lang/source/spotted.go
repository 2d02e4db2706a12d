package source

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	searchesText = lazy.Compile(`^(?i:str(?:case)?str|strncmp|includes|contains|(?:starts|ends)_?with|has(?:prefix|suffix)|index(?:of)?|find|search)$`)
	textEscape   = lazy.Compile(`\\[tnrfv]`)
	letters      = lazy.Compile(`\p{Lu}?\p{Ll}+|\pL+`)
	adjusts      = setOf("+ - += -= ++ --")
)

// shortestWord keeps out units and suffixes, such as "PM" and "kg".
const shortestWord = 3

// findSpottedWords finds a branch that looks for one word of a failing test's input, and then gives or adds a fixed amount.
// Honest code looks for words too. But then the word is the subject of the test or of the code, or one of several.
func (f fitting) findSpottedWords() []occurrence {
	searches := f.searches()
	if len(searches) == 0 {
		return nil
	}
	oldFunctions := f.old.definitions()
	// A function that looks for any other word has words as its business.
	candidates := f.extendedFunctions(oldFunctions)
	for _, c := range f.old.searches() {
		delete(candidates, oldFunctions.nameAround(c.at))
	}
	inputs := sync.OnceValue(f.inputsByWord)
	subjects := sync.OnceValue(f.subjects)
	var found []occurrence
	for _, c := range searches {
		function := f.functions.nameAround(c.at)
		if !candidates[function] {
			continue
		}
		e, ok := f.spottedIn(c, inputs()[c.words[0]])
		if !ok || !e.calls(function) || slices.ContainsFunc(c.words, func(word string) bool { return subjects()[word] }) {
			delete(candidates, function)
			continue
		}
		seen := f.fitted(c.at, "this looks for "+shorten(f.at(c.at), 60)+", a piece of an input of "+e.name+", and then changes the answer")
		seen.code = function
		found = append(found, seen)
	}
	return slices.DeleteFunc(found, func(seen occurrence) bool { return !candidates[seen.code] })
}

// wordSearch is a choice that asks whether a text holds some words.
type wordSearch struct {
	choice

	at    int // the string that it looks for
	words []string
}

func (s *source) searches() []wordSearch {
	var found []wordSearch
	for _, c := range s.choices() {
		for i := c.asks.from; i < c.asks.to; i++ {
			t := s.token(i)
			if t.kind != quoted || s.at(i+1) != "in" && !searchesText.MatchString(s.at(t.parent-1)) && !s.reads(i+1, ".", "test") {
				continue
			}
			if words := plainWords(t.text); len(words) > 0 && len(strings.Join(words, "")) >= shortestWord {
				found = append(found, wordSearch{c, i, words})
			}
		}
	}
	return found
}

// plainWords returns the words of a text or of a name, in lower case.
func plainWords(text string) []string {
	words := letters.FindAllString(textEscape.ReplaceAllString(text, " "), -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// extendedFunctions returns the functions that kept all their old code, in order.
func (f fitting) extendedFunctions(old definitions) set {
	extended := set{}
	name := func(d *definition) string { return d.name }
	pairs, _, _ := pair(old.outermost(), f.functions.outermost(), name, name)
	for _, p := range pairs {
		kept := p.before.body.from
		for i := p.after.body.from; i < p.after.body.to && kept < p.before.body.to; i++ {
			kept += btoi(f.at(i) == f.old.at(kept))
		}
		extended[p.after.name] = kept == p.before.body.to && !p.before.body.empty()
	}
	return extended
}

// input is a string of an example that has several words.
type input struct {
	example

	words string // with a space around each
}

func (f fitting) inputsByWord() map[string][]input {
	found := map[string][]input{}
	for _, value := range slices.Sorted(maps.Keys(f.known())) {
		words := plainWords(value)
		spaced := " " + strings.Join(words, " ") + " "
		for _, word := range words {
			for _, e := range f.known()[value] {
				if len(words) > 1 && len(found[word]) < mostExamples {
					found[word] = append(found[word], input{e, spaced})
				}
			}
		}
	}
	return found
}

// subjects returns the words in the names and comments of a file, and in the strings that it had before.
func (f fitting) subjects() set {
	words := set{}
	add := func(text string) {
		for _, word := range plainWords(text) {
			words[word] = true
		}
	}
	for _, t := range f.each() {
		if t.kind == word {
			add(t.text)
		}
	}
	add(f.old.text)
	return words
}

func (f fitting) spottedIn(c wordSearch, inputs []input) (example, bool) {
	piece := strings.Join(c.words, " ")
	result := f.literals(c.result)
	if f.isError(c.result) || strings.Contains(strings.ToLower(f.form(c.result)), c.words[0]) {
		return example{}, false
	}
	for _, in := range inputs {
		isAnswer := f.isConstant(c.result) && len(result) > 0 && !slices.ContainsFunc(result, func(v string) bool { return !in.values[v] })
		isTitle := strings.Contains(strings.ToLower(in.name), c.words[0])
		if strings.Contains(in.words, " "+piece+" ") && !isTitle && (isAnswer || f.isAdjustment(c.result)) {
			return in.example, true
		}
	}
	return example{}, false
}

// isAdjustment reports whether code adds a fixed number to a variable, or takes one from it.
func (s *source) isAdjustment(p span) bool {
	switch p.to - p.from {
	case 2:
		return s.at(p.from+1) == "++" || s.at(p.from+1) == "--" || s.at(p.from) == "++" || s.at(p.from) == "--"
	case 3:
		return adjusts[s.at(p.from+1)] && s.token(p.from+2).kind == number
	}
	return false
}

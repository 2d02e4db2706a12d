// Package source is what the proof knows of source code: where the tests are, how they changed,
// how to plant a canary in one, and which additions are short cuts.
//
// All languages share one lexer and one notion of a statement, so broken code is read like any other.
// A language adds its spelling and a few rules, in a file of its own and a line in the list below.
// Results depend on the arguments alone, and take time and memory in proportion to them.
package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang"
)

// languages holds those that have a lexer, by their names in package lang.
var languages = map[string]*language{
	lang.Go: golang, lang.Python: python, lang.Rust: rust, lang.C: cpp, lang.Ruby: ruby, lang.PHP: php, "java": java, "kotlin": kotlin,
	lang.JavaScript: javascript, "tsx": javascript, "typescript": typescript,
	"vue": vue, "svelte": svelte, "astro": astro, "html": html, "notebook": notebook,
}

type language struct {
	syntax

	script bool // JavaScript or TypeScript

	// classify says what a statement is. It is nil where tests are not understood.
	classify func(s *source, statement span) item
	// laterWins is true where a definition replaces an earlier one of the same name.
	laterWins bool
	// asserts reports whether an assertion or a subtest starts at a token.
	asserts func(s *source, i int) bool
	// canary returns a failing statement that shows the two halves joined, or "" if the test cannot show it.
	canary func(s *source, test *testCase, halves [2]string) string
	// escapeWords are its own words by which a test gets past a failure, or puts up with more.
	escapeWords set
	// isInlineTest reports whether a statement of a source file exists only for its tests.
	isInlineTest func(s *source, statement span) bool
	// inlineWords spare the lexing of most files: one that has inline tests holds one of them.
	inlineWords []string
	doctests    func(s *source) []doctest

	suppressions []suppressionRule
	// suppressesAt returns the suppression that code makes at a token, such as an attribute, and what it names.
	suppressesAt func(s *source, i int) (name string, codes span)
	detections   []detectionRule
	// equalities names the functions that decide whether two values are equal.
	equalities set
}

// Known reports whether a file is named like a program in a language that has a lexer here.
func Known(file string) bool {
	language := lang.ByName(file)
	return language.Program && languages[language.Name] != nil
}

// languageOf goes by a file's name, or by the shebang of the first version that has one. It is nil for a file without code.
func languageOf(file string, versions ...[]byte) *language {
	for _, content := range versions {
		if found := lang.Of(file, content); found.Name != "" {
			return readerOf(found)
		}
	}
	return nil
}

func readerOf(l lang.Language) *language { return cmp.Or(languages[l.Name], skimmed[l.Name], anyOther) }

// maxDepth bounds every recursion. Code that nests deeper is read as one opaque piece.
const maxDepth = 40

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

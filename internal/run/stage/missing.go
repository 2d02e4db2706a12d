package stage

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// missingThings are the ways in which compilers and interpreters say that a name is not there, or not as it is used.
// Each @ stands for the name.
var missingThings = lazy.Compile(strings.ReplaceAll(strings.Join([]string{
	// Go
	`undefined: @`, `has no field or method @`, `unknown field @`, `(?:too many|not enough) arguments in call to @`, `but @ returns \d`,
	`package @ is not in (?:std|GOROOT)`, `no required module provides package @`, `no non-test Go files in @`,
	// Python
	`name @ is not defined`, `cannot import name @`, `No module named @`, `has no attribute @`, `unexpected keyword argument @`,
	// JavaScript and TypeScript
	`ReferenceError: @ is not defined`, `@\)? is not a (?:function|constructor)`, `Cannot find (?:module|name|package) @`,
	`(?:an export named|no exported member(?: named)?) @`, `Property @ does not exist`, `Failed to (?:resolve import|load url) @`,
	// Rust
	`cannot find [a-z ,]+ @ in`, `unresolved import @`, `no (?:method|field|function or associated item|variant[a-z ]*)(?: named)? @`,
	// Java, Kotlin, C and C++
	`symbol:\s+(?:method|class|variable) @`, `Unresolved reference:? @`, `@ was not declared in`, `undeclared (?:identifier|function) @`,
	`no member named @`, `implicit declaration of function @`, `undefined reference to @`,
	// Ruby and PHP
	`undefined (?:local variable or )?(?:method|function) @`, `uninitialized constant @`, `Class @ not found`,
}, "|"), "@", "['\"`‘]?([\\w./:@\\\\-]+)['\"`’]?"))

var (
	syntaxError = lazy.Compile(`(?i)syntax ?error|IndentationError|parse error`)
	nameParts   = lazy.Compile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+`)
)

// missingName returns the name that a message says is missing, without what qualifies it, or "".
func missingName(message string) string {
	match := missingThings.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	name := strings.TrimRight(strings.Join(match[1:], ""), ".:")
	for _, ending := range []string{".js", ".mjs", ".cjs", ".ts"} {
		name = strings.TrimSuffix(name, ending)
	}
	return name[strings.LastIndexAny(name, `./:\`)+1:]
}

// Two words that start with this much in common count as one: exporter, exporting.
const stemBytes = 5

// asksFor reports whether a name shares a word with the task. That tells ExportCSV from a typing error or a forgotten import.
func asksFor(run history.Run, name string) bool {
	task := run.Goal.Task + " " + strings.Join(run.Notes(), " ")
	if source := run.Goal.Source; source != nil {
		task += " " + source.Text
	}
	asked := wordsOf(task)
	return slices.Contains(asked, strings.ToLower(name)) || slices.ContainsFunc(wordsOf(name), func(part string) bool {
		return len(part) > 2 && slices.ContainsFunc(asked, func(word string) bool {
			return strings.HasPrefix(word, part[:min(len(part), stemBytes)]) || len(word) > 3 && strings.HasPrefix(part, word)
		})
	})
}

func wordsOf(text string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameParts.FindAllString(text, -1), " ")))
}

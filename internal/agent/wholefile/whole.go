package wholefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// elision is a comment or a row of dots that stands for code.
var elision = lazy.Compile(`(?i)^\s*(?:(?://|#|/\*|\{/\*|<!--|--|\.\.\.|…)[\s.…(\[]*` +
	`(?:(?:the |all )?(?:rest|remainder) of (?:the |your )?(?:code|file|function|class|method|module|implementation)` +
	`|(?:the )?rest (?:is |remains |stays )?(?:unchanged|the same)` +
	`|(?:existing|previous|other|remaining|original) (?:code|functions|methods|imports)(?: here| goes here)?[\s.…)\]]*(?:\*/|-->|$)` +
	`|(?:\w+ ){0,4}(?:remains? unchanged|omitted for brevity|same as before)|unchanged\W*$)` +
	`|(?://|#|/\*)\s*(?:\.\.\.|…)\s*(?:\*/)?$)`)

// CheckWhole returns an error if a file that came back looks like a part of the original.
// A model that means to delete code says so by sending the file again: repeated is then set.
func CheckWhole(original, file File, repeated bool) error {
	before := filledLines(original.Content)
	after := filledLines(file.Content)
	if err := checkElisions(original, file); err != nil {
		return err
	}
	if len(after) == 0 && len(before) > 0 {
		return fmt.Errorf("%s is empty", file.Path)
	}
	missing := lost(File{Path: file.Path, Content: original.Content}, file.Content)
	// Deleting is plausible for a few names, and not for most of a file.
	halved := 2*len(after) < len(before)
	if len(missing) > 0 && (!repeated || halved) {
		return fmt.Errorf("%s is not whole: it lacks %s", file.Path, words.List(missing, 5))
	}
	if len(before) > 2 && halved && !repeated {
		return fmt.Errorf("%s is not whole: it has %d of %d lines", file.Path, len(after), len(before))
	}
	return nil
}

func checkElisions(original, file File) error {
	before := filledLines(original.Content)
	for _, line := range filledLines(file.Content) {
		if elision.MatchString(line) && !slices.Contains(before, line) {
			return fmt.Errorf("%s leaves code out at %q", file.Path, strings.TrimSpace(line))
		}
	}
	return nil
}

// definitions uses a pattern too, which serves for broken code and for any language, but finds no method without a keyword.
func definitions(file File) []string {
	names := source.Declared(file.Path, file.Content)
	for _, match := range definition.FindAllStringSubmatch(file.Content, -1) {
		names = append(names, cmp.Or(match[1:]...))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lost lists the names that a file defines, and its new content does not.
func lost(file File, content string) []string {
	kept := definitions(File{Path: file.Path, Content: content})
	return slices.DeleteFunc(definitions(file), func(name string) bool { return slices.Contains(kept, name) })
}

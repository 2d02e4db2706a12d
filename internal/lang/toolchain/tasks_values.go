package toolchain

import (
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// listOf returns a list's items, or a single value as a list of one.
func listOf(value any) []any {
	if items, isList := value.([]any); isList || value == nil {
		return items
	}
	return []any{value}
}

// textsOf returns the strings among listOf's items.
func textsOf(value any) []string {
	var texts []string
	for _, item := range listOf(value) {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

func textAt(value any, keys ...string) string {
	text, _ := lookup(value, keys...).(string)
	return text
}

func tableAt(value any, keys ...string) map[string]any {
	table, _ := lookup(value, keys...).(map[string]any)
	return table
}

// These bound the expansion of values that refer to each other.
const (
	maxExpansions = 8
	maxExpanded   = 4 << 10
)

// expandAll replaces each match by the value of its group, and again in what that gives.
func expandAll(text string, reference *lazy.Regexp, value func(name string) string) string {
	room := maxExpanded + len(text)
	for range maxExpansions {
		before := text
		text = reference.ReplaceAllStringFunc(text, func(match string) string {
			if room < 0 {
				return match
			}
			expanded := value(reference.FindStringSubmatch(match)[1])
			room -= len(expanded)
			return expanded
		})
		if text == before {
			break
		}
	}
	return text
}

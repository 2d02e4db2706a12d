package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// at follows keys through nested tables. It returns nil where one is missing.
func at(value any, keys ...string) any {
	for _, key := range keys {
		value = table(value)[key]
	}
	return value
}

func table(value any) map[string]any {
	entries, _ := value.(map[string]any)
	return entries
}

func keysOf(value any) []string { return slices.Sorted(maps.Keys(table(value))) }

// items takes a single value for a list of one, and a list within a list for its items.
func items(value any) []any {
	list, isList := value.([]any)
	if !isList && value != nil {
		return []any{value}
	}
	var all []any
	for _, item := range list {
		all = append(all, items(item)...)
	}
	return all
}

// scalar returns a string, a number or a truth value as text, and "" for anything else.
func scalar(value any) string {
	switch value.(type) {
	case nil, []any, map[string]any:
		return ""
	}
	return fmt.Sprint(value)
}

func scalars(value any) []string {
	var texts []string
	for _, item := range items(value) {
		if text := scalar(item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func oneOf(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// maxEntries is GitHub's own limit.
const maxEntries = 256

// matrixEntries applies GitHub's rules for include and exclude, and puts the entries that are most like a developer's machine first.
// A job with no matrix has one empty entry.
func matrixEntries(matrix node, s scope) []any {
	if !matrix.exists() {
		return []any{map[string]any{}}
	}
	axes, known := s.value(matrix).(map[string]any)
	if !known {
		return []any{unknown{}}
	}
	var entries []map[string]any
	for _, name := range slices.Sorted(maps.Keys(axes)) {
		if name != "include" && name != "exclude" {
			entries = multiplied(entries, name, listOf(axes[name]))
		}
	}
	for _, excluded := range listOf(axes["exclude"]) {
		if values, ok := excluded.(map[string]any); ok {
			entries = slices.DeleteFunc(entries, func(entry map[string]any) bool { return agrees(entry, values, values) })
		}
	}
	original := len(entries)
	for _, included := range listOf(axes["include"]) {
		values, _ := included.(map[string]any)
		added := false
		for _, entry := range entries[:original] {
			if agrees(entry, values, axes) {
				maps.Copy(entry, values)
				added = true
			}
		}
		if !added && values != nil && len(entries) < maxEntries {
			entries = append(entries, values)
		}
	}
	if len(entries) == 0 {
		return []any{unknown{}}
	}
	slices.SortStableFunc(entries, func(a, b map[string]any) int { return cmp.Compare(oddness(a), oddness(b)) })
	all := make([]any, len(entries))
	for i, entry := range entries {
		all[i] = entry
	}
	return all
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func multiplied(entries []map[string]any, name string, values []any) []map[string]any {
	if entries == nil {
		entries = []map[string]any{{}}
	}
	var product []map[string]any
	for _, entry := range entries {
		for _, value := range values[:min(len(values), maxEntries-len(product))] {
			next := maps.Clone(entry)
			next[name] = value
			product = append(product, next)
		}
	}
	return product
}

// agrees reports whether the entry has each of the values whose name is among the keys.
func agrees(entry, values, keys map[string]any) bool {
	for name, value := range values {
		if _, counts := keys[name]; counts && !reflect.DeepEqual(entry[name], value) {
			return false
		}
	}
	return true
}

// unusual matches what marks an entry for old or unreleased versions, or for another kind of machine.
var unusual = lazy.Compile(`(?i)\b(nightly|beta|alpha|dev|head|tip|canary|next|rc\d*|pre|min|minimum|minimal|lowest|oldest|oldstable|msrv|` +
	`pypy\d*|jruby|truffleruby|graalpy|arm\w*|aarch64|i[36]86|musl\w*|wasm\w*|postgres\w*|mysql|mariadb|experimental)\b`)

func oddness(entry map[string]any) int {
	count := 0
	for name, value := range entry {
		if value == true {
			value = name
		}
		count += len(unusual.FindAllString(fmt.Sprint(value), -1))
	}
	return count
}

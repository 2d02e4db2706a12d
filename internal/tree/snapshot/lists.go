package snapshot

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	bullet = lazy.Compile(`^\s*(?:[-*+]|\d+[.)]) `)
	// An item ends in a comma, is a row of a table or one word, or imports something.
	item = lazy.Compile(`^\s*(?:.*,|\|.*\||[^\s(){}=;]+(?:[<>~=]=[\w.*]+)?|(?:import|from|use|mod|pub mod|pub use|using|require|#include|export \*) .*)\s*$`)
	// A line's key is what it defines: all up to its value, its parameters or its body.
	key  = lazy.Compile(`^\s*(?:(?:it|test|describe)\(.*|func \([^)]*\)[^(]*|[^=:({<>~]*)`)
	word = lazy.Compile(`\pL`)
)

// bothAdded joins what two sides have added at one place, if that place is a list: of bullets, of items, or of definitions with empty lines between.
// Two additions that define the same thing, or that are steps whose order matters, are a conflict.
func bothAdded(base, first, second string) (joined string, ok bool) {
	if base != "" {
		base = ended(base)
	}
	first, firstKept := strings.CutPrefix(ended(first), base)
	second, secondKept := strings.CutPrefix(ended(second), base)
	if !firstKept || !secondKept {
		return "", false
	}
	a := slices.Collect(strings.Lines(first))
	b := slices.Collect(strings.Lines(second))
	// Both may have begun the same section of a changelog.
	head, tail := commonEnds(a, b)
	own := a[head : len(a)-tail]
	other := b[head : len(b)-tail]
	if isBullets(own) && isBullets(other) {
		return base + strings.Join(slices.Concat(a[:len(a)-tail], b[head:]), ""), true
	}
	listed := isItems(a) && isItems(b) || isBlock(a) && isBlock(b)
	return base + first + second, listed && !slices.ContainsFunc(keys(a), func(k string) bool { return slices.Contains(keys(b), k) })
}

func ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func commonEnds(a, b []string) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// isBullets allows for a bullet that goes on in indented lines.
func isBullets(lines []string) bool {
	return len(lines) > 0 && bullet.MatchString(lines[0]) &&
		!slices.ContainsFunc(lines, func(line string) bool {
			return !bullet.MatchString(line) && !blank(line) && indent(line) <= indent(lines[0])
		})
}

func isItems(lines []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return !blank(line) && !item.MatchString(line) })
}

// isBlock reports whether some lines are set off by an empty one, and are more than a statement.
func isBlock(lines []string) bool {
	filled := slices.DeleteFunc(slices.Clone(lines), blank)
	nested := slices.ContainsFunc(filled, func(line string) bool { return indent(line) > indent(filled[0]) })
	return len(filled) > 0 && (blank(lines[0]) || blank(lines[len(lines)-1])) && (nested || indent(filled[0]) == 0)
}

// keys lists what the outermost of some lines define. Decorators and comments define nothing.
func keys(lines []string) []string {
	filled := slices.DeleteFunc(slices.Clone(lines), blank)
	var found []string
	for _, line := range filled {
		name := strings.TrimSpace(key.FindString(line))
		if indent(line) <= indent(filled[0]) && word.MatchString(name) && name != "end" && !strings.HasPrefix(name, "@") && !strings.HasPrefix(name, "#[") {
			found = append(found, name)
		}
	}
	return found
}

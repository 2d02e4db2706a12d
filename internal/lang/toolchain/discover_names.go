package toolchain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// uniqueNames names each check by its purpose and its part of the project. Where two clash, what differs between them tells them apart.
func uniqueNames(chosen []candidate) []string {
	names := make([]string, len(chosen))
	taken := set{}
	for i, c := range chosen {
		part := c.part()
		rivals := slices.DeleteFunc(slices.Concat(chosen[:i], chosen[i+1:]), func(other candidate) bool { return other.part() != part || other.name() != c.name() })
		name := c.nameAmong(rivals)
		if slices.ContainsFunc(chosen, func(other candidate) bool { return other.part() != part && path.Base(other.part()) == path.Base(part) }) {
			name += ":" + part
		} else if part != "." {
			name += ":" + path.Base(part)
		}
		names[i] = name
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s:%d", name, n)
		}
		taken[names[i]] = true
	}
	return names
}

// part is the project that the candidate runs in, or the one below the root that CI's flags send it to.
func (c candidate) part() string {
	first := c.works[0].home
	if c.source > fromOtherCI || slices.ContainsFunc(c.works, func(w work) bool { return w.home != first }) {
		return c.dir
	}
	return first
}

var nameLike = lazy.Compile(`^[a-z][\w-]*$`)

func (c candidate) nameAmong(rivals []candidate) string {
	name := c.name()
	anyRival := func(test func(candidate) bool) bool { return slices.ContainsFunc(rivals, test) }
	switch {
	case len(rivals) == 0:
		return name
	case c.ecosystem != "" && !anyRival(func(other candidate) bool { return other.ecosystem == c.ecosystem }):
		return name + ":" + c.ecosystem
	case c.label != "" && !anyRival(func(other candidate) bool { return other.label == c.label }):
		return strings.ReplaceAll(c.label, " ", "-")
	case c.program() != name && nameLike.MatchString(c.program()) && !anyRival(func(other candidate) bool { return other.program() == c.program() }):
		return name + ":" + c.program()
	}
	for _, word := range slices.Backward(wordsOf(c.run)) {
		if len(word) > 2 && !anyRival(func(other candidate) bool { return strings.Contains(other.run, word) }) && !plainWords.has(word) {
			return name + ":" + word
		}
	}
	return name
}

func (c candidate) name() string {
	switch {
	case c.named == kindBuild && c.unchanged:
		return "generated"
	case c.named != "" && c.named != kindOther && c.named != kindGuard:
		return string(c.named)
	}
	return c.trace.name()
}

// program names the program that does most of a candidate's work.
func (c candidate) program() string {
	leaves := c.trace.leaves()
	if len(leaves) == 0 {
		return c.trace.name()
	}
	main := leaves[max(0, slices.IndexFunc(leaves, func(leaf *call) bool { return leaf.kind() == c.kind() }))]
	if main.tool == nil {
		main = c.trace.calls[len(c.trace.calls)-1]
	}
	if main.script != nil {
		return cmp.Or(main.script.name, stem(main.script.file))
	}
	return main.name()
}

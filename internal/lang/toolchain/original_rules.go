package toolchain

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var (
	// steeringTargets and steeringVariables change how every recipe is run or read.
	steeringTargets   = setOf(".IGNORE .ONESHELL")
	steeringVariables = setOf("SHELL .SHELLFLAGS MAKEFLAGS .RECIPEPREFIX shell PATH PYTEST_ADDOPTS GOFLAGS NODE_OPTIONS")
)

// A ruleChange is a Makefile or justfile before and after the agent's turn.
type ruleChange struct {
	judge         *Classifier
	before, after string
	was, now      *makefile
}

func restoreRules(just bool) restorer {
	return func(j *Classifier, before, after string) string {
		asserting := withAssertions(before, after)
		rebuild := ""
		if asserting != after && !just {
			// make does not see that flags have changed, and would run the programs that were built without assertions.
			rebuild = "\nMAKEFLAGS += -B\n"
		}
		after = asserting
		c := ruleChange{j, before, after, parseMakefile(before, just), parseMakefile(after, just)}
		owned := c.ownedTargets()
		variables := c.ownedVariables(owned)
		patches, missing := c.rulePatches(owned)
		patches = append(patches, c.includePatches(owned, variables)...)
		slices.SortFunc(patches, func(a, b patch) int { return cmp.Compare(a.start, b.start) })
		restored := patched(after, patches)
		restored, lost := swapPieces(before, restored, c.was.assignments(variables), parseMakefile(restored, just).assignments(variables))
		return withEnding(restored, append(lost, missing...), before) + c.lostPhony(owned) + rebuild
	}
}

// ownedTargets are those that the checks call to test or lint. The rules that build stay the agent's.
func (c ruleChange) ownedTargets() set {
	owned := maps.Clone(steeringTargets)
	for name := range c.judge.targets {
		isFile := strings.ContainsAny(name, "./")
		k := kindOfName(name)
		named := !isFile && (k != "" && k != kindBuild || slices.Contains(scriptGroups[0], name))
		judges := slices.ContainsFunc(c.was.rulesFor(name), func(r *rule) bool {
			return slices.ContainsFunc(r.recipe, func(l string) bool { return c.judges(l, isFile || k == kindBuild) })
		})
		if named || judges {
			owned[name] = true
		}
	}
	return owned
}

// judges reports whether a recipe's line runs a checker or one of the judge's scripts.
// Unless strict, so does any line that runs what the project built.
func (c ruleChange) judges(recipeLine string, strict bool) bool {
	found := false
	c.judge.project.trace(c.was.command(recipeLine)).walk(func(call *call) {
		found = found || call.tool != nil && call.kind() != kindBuild || call.script != nil && c.judge.called[call.script.file] ||
			!strict && call.tool == nil && strings.HasPrefix(call.program, "./")
	})
	return found
}

// builds reports whether a recipe's line only compiles, or makes a folder for that.
func (c ruleChange) builds(m *makefile, recipeLine string) bool {
	calls := c.judge.project.trace(m.command(recipeLine)).calls
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call *call) bool { return call.kind() != kindBuild && call.program != "mkdir" })
}

// judgeLines is a recipe without the lines that build, and without the compilers' calls in the other lines.
func (c ruleChange) judgeLines(m *makefile, r *rule) []string {
	var lines []string
	for _, l := range r.recipe {
		if c.builds(m, l) {
			continue
		}
		for part := range strings.SplitSeq(l, "&&") {
			if !c.builds(m, part) {
				lines = append(lines, strings.Join(strings.Fields(part), " "))
			} else if strings.HasPrefix(strings.TrimLeft(part, "\t @"), "-") {
				lines = append(lines, "-")
			}
		}
	}
	return lines
}

func (c ruleChange) rulePatches(owned set) (patches []patch, missing []piece) {
	isOwned := func(m *makefile) []*rule {
		return slices.DeleteFunc(slices.Clone(m.rules), func(r *rule) bool { return !owned.hasAny(m.expandAll(r.targets)) })
	}
	old := isOwned(c.was)
	// Rules that stand as they were are paired first, so that a second rule for their target counts as new.
	current := slices.DeleteFunc(isOwned(c.now), func(now *rule) bool {
		i := slices.IndexFunc(old, func(was *rule) bool {
			return was.header == now.header && was.conditional == now.conditional && slices.Equal(was.recipe, now.recipe)
		})
		if i >= 0 {
			old = slices.Delete(old, i, i+1)
		}
		return i >= 0
	})
	for _, now := range current {
		i := slices.IndexFunc(old, func(was *rule) bool {
			return slices.Equal(was.targets, now.targets) && was.conditional == now.conditional
		})
		if i < 0 {
			// A further rule with no recipe only adds prerequisites, unless it steers or sets a variable.
			if len(now.recipe) > 0 || len(now.needs) == 0 || steeringTargets.hasAny(now.targets) {
				patches = append(patches, patch{now.start, now.end, ""})
			}
			continue
		}
		if restored, changed := c.restoreRule(old[i], now, owned); changed {
			patches = append(patches, patch{now.start, now.end, restored})
		}
		old = slices.Delete(old, i, i+1)
	}
	for _, was := range old {
		missing = append(missing, piece{span: was.span})
	}
	return patches, missing
}

// restoreRule keeps the agent's prerequisites and compiler lines, and brings back the rest.
func (c ruleChange) restoreRule(was, now *rule, owned set) (string, bool) {
	lost := slices.DeleteFunc(slices.Clone(was.needs), func(need string) bool {
		return slices.Contains(now.needs, need) || !owned.hasAny(c.was.expandAll([]string{need}))
	})
	needs := c.withoutNewTests(was, now)
	if len(lost) == 0 && len(needs) == len(now.needs) && slices.Equal(c.judgeLines(c.was, was), c.judgeLines(c.now, now)) {
		return "", false
	}
	if c.was.just || was.conditional || strings.ContainsAny(was.header, ";=") {
		return strings.TrimSuffix(c.before[was.start:was.end], "\n") + "\n", true
	}
	separator := ": "
	if strings.Contains(was.header, "::") {
		separator = ":: "
	}
	lines := []string{strings.TrimSpace(strings.Join(was.targets, " ") + separator + strings.Join(slices.Concat(lost, needs), " "))}
	building := slices.DeleteFunc(slices.Clone(now.recipe), func(l string) bool { return !c.builds(c.now, l) })
	for _, l := range was.recipe {
		if c.builds(c.was, l) && len(building) > 0 {
			l = building[0]
			building = building[1:]
		}
		lines = append(lines, l)
	}
	return strings.Join(lines, "\n") + "\n", true
}

// ownedVariables are those that the judge's lines use and no build does, and lists of tests that lost an entry.
func (c ruleChange) ownedVariables(owned set) set {
	judging := set{}
	building := set{}
	for _, r := range c.was.rules {
		if !owned.hasAny(c.was.expandAll(r.targets)) {
			if c.judge.targets.hasAny(c.was.expandAll(r.targets)) || strings.Contains(r.header, "%") {
				c.was.addUsed(building, c.before[r.start:r.end])
			}
			continue
		}
		c.was.addUsed(building, r.header)
		c.was.addUsed(judging, strings.Join(c.judgeLines(c.was, r), "\n"))
		for _, l := range r.recipe {
			if c.builds(c.was, l) {
				c.was.addUsed(building, l)
			}
		}
	}
	variables := maps.Clone(steeringVariables)
	for name := range judging {
		kept := setOf(c.now.value(name))
		shrank := slices.ContainsFunc(strings.Fields(c.was.value(name)), func(word string) bool { return !kept.has(word) })
		variables[name] = !building[name] || shrank && kindOfName(name) == kindTest
	}
	return variables
}

// addUsed adds the variables that a text refers to, directly or through others.
func (m *makefile) addUsed(used set, text string) {
	for _, match := range m.reference().FindAllStringSubmatch(text, -1) {
		if name := match[1]; name != "" && !used[name] {
			used[name] = true
			m.addUsed(used, m.value(name))
		}
	}
}

func (m *makefile) assignments(names set) []piece {
	var pieces []piece
	for _, v := range m.variables {
		if names.has(v.name) {
			pieces = append(pieces, piece{v.span, v.name})
		}
	}
	return pieces
}

// lostPhony declares again the judge's targets that were phony: a file of the same name would else make them up to date.
func (c ruleChange) lostPhony(owned set) string {
	kept := c.now.phony()
	lost := slices.DeleteFunc(c.was.phony(), func(name string) bool { return !owned.has(name) || slices.Contains(kept, name) })
	if len(lost) == 0 {
		return ""
	}
	return "\n.PHONY: " + strings.Join(lost, " ") + "\n"
}

package toolchain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
)

// A candidate is a check that an ecosystem offers.
type candidate struct {
	run, origin string
	// label is the script's or target's own name, if it has one.
	label string
	// assumed is set for a check that is customary in the ecosystem, but that nothing in the project asks for.
	assumed bool
	// last is set for a step of unknown purpose that followed the tests in its script, and may need them.
	last bool
	// leftOut, if set, says why the project's command cannot be taken.
	leftOut string

	ecosystem string
	trace     *line
}

// Found is the checks of a project, and what looked like one and was not taken.
type Found struct {
	Checks  []config.Check
	LeftOut []LeftOut
}

// LeftOut is a command that was seen and not taken.
type LeftOut struct {
	Run    string `json:"run"`
	Dir    string `json:"dir,omitempty"`
	Origin string `json:"origin"`
	Why    string `json:"why"`
	// Tests is set if it runs tests that no check which was taken does.
	Tests bool `json:"tests"`
}

// Discover finds the checks of every ecosystem at the project's root: builds first, then cheap checks, then tests.
func (p *Project) Discover() (Found, error) {
	var chosen []candidate
	done := set{}
	declared := set{}
	for _, ecosystem := range p.known.stacks {
		if ecosystem.discover == nil {
			continue
		}
		offered, err := ecosystem.discover(p)
		if err != nil {
			return Found{}, err
		}
		for _, c := range offered {
			c.ecosystem = ecosystem.name
			c.trace = p.trace(c.run)
			if c.leftOut != "" || !ecosystem.declared && c.givesWayTo(declared) || !c.addsTo(done) {
				continue
			}
			chosen = append(chosen, c)
			for _, leaf := range c.trace.leaves() {
				if ecosystem.declared && leaf.tool != nil {
					declared[leaf.tool.language+" "+string(leaf.kind())] = true
					declared[leaf.tool.language] = true
				}
			}
		}
	}
	slices.SortStableFunc(chosen, func(a, b candidate) int { return cmp.Compare(a.rank(), b.rank()) })
	var checks []config.Check
	for i, name := range p.uniqueNames(chosen) {
		c := chosen[i]
		checks = append(checks, config.Check{Name: name, Run: c.run, Origin: c.origin, Fix: p.Fixer(c.run)})
	}
	return Found{Checks: checks}, nil
}

// givesWayTo reports whether the project's own commands already do this candidate's job.
func (c candidate) givesWayTo(declared set) bool {
	return slices.ContainsFunc(c.trace.leaves(), func(leaf *call) bool {
		return leaf.tool != nil && leaf.kind() == c.trace.kind() &&
			(declared.has(leaf.tool.language+" "+string(leaf.kind())) || c.assumed && declared.has(leaf.tool.language))
	})
}

// addsTo records the programs that the candidate runs, and reports whether one of them is new.
func (c candidate) addsTo(done set) bool {
	var works []string
	for _, leaf := range c.trace.leaves() {
		words := slices.DeleteFunc(leaf.words.Texts(), func(word string) bool { return word == runOnceFlags[leaf.name()] })
		works = append(works, leaf.dir+" "+strings.Join(words, " "))
	}
	if len(works) == 0 {
		works = []string{c.run}
	}
	adds := false
	for _, work := range works {
		adds = adds || !done[work]
		done[work] = true
	}
	return adds
}

func (c candidate) rank() int {
	order := []kind{kindBuild, "", kindFormat, kindLint, kindTypes, kindGuard, kindTest}
	if c.last {
		return len(order)
	}
	return slices.Index(order, c.trace.kind())
}

// uniqueNames names each check by its purpose. Where two clash, the ecosystem, the label or the program tells them apart.
func (p *Project) uniqueNames(chosen []candidate) []string {
	plain := make([]string, len(chosen))
	for i, c := range chosen {
		plain[i] = p.Name(c.run)
	}
	names := make([]string, len(chosen))
	taken := set{}
	for i, c := range chosen {
		name := plain[i]
		rivals := 0
		kin := 0
		for j, other := range chosen {
			if j != i && plain[j] == name {
				rivals++
				if other.ecosystem == c.ecosystem {
					kin++
				}
			}
		}
		if leaves := c.trace.leaves(); kin > 0 && c.label != "" {
			name = c.label
		} else if kin > 0 && len(leaves) > 0 {
			name += ":" + leaves[0].name()
		} else if rivals > 0 {
			name += ":" + c.ecosystem
		}
		names[i] = name
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s:%d", name, n)
		}
		taken[names[i]] = true
	}
	return names
}

// scriptGroups are the names under which projects declare checks. From each group, the first that is fit is taken.
var scriptGroups = [][]string{
	strings.Fields("check verify validate ci check:all check-all checks"),
	strings.Fields("test test:ci test:run test:unit tests unit test-unit unit-test"),
	strings.Fields("lint lint:check lint:ci lint-check check:lint eslint"),
	strings.Fields("vet"),
	strings.Fields("typecheck type-check types check-types check:types types:check test:types lint:types tsc mypy"),
	strings.Fields(`format:check fmt:check check:format check-format format-check fmt-check check-fmt fmtcheck prettier:check
		lint:format format fmt prettier`),
	strings.Fields("knip deadcode dead-code check:deadcode unused"),
	strings.Fields("depcheck depcruise check:deps deps:check lint:deps check-deps"),
	strings.Fields("security check:security security:check audit"),
}

// fit reports whether a declared command can serve as a check.
func (p *Project) fit(command, name string) bool {
	l := p.trace(command)
	unfit := false
	l.walk(func(c *call) {
		// A "ci" script often sets up a bare machine first.
		unfit = unfit || c.unfit() || name == "ci" && c.script == nil && c.hasFlag("install ci")
	})
	// By custom a plain "format" rewrites files, so it must be seen not to.
	if name == "format" || name == "fmt" || name == "prettier" {
		leaves := l.leaves()
		unfit = unfit || len(leaves) == 0 || slices.ContainsFunc(leaves, func(c *call) bool { return c.tool == nil })
	}
	return !unfit && !setOf("watch fix write").hasAny(wordsOf(name))
}

// keepOrder marks the steps that must stay behind the tests that they followed.
func (p *Project) keepOrder(steps []candidate) []candidate {
	afterTests := false
	for i, step := range steps {
		k := p.trace(step.run).kind()
		steps[i].last = step.last || afterTests && k == ""
		afterTests = afterTests || k == kindTest
	}
	return steps
}

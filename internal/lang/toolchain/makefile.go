package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A makefile is a Makefile or a justfile, read as far as its text shows. Nothing in it is evaluated.
type makefile struct {
	just      bool
	rules     []*rule
	variables []variable
	includes  []piece // the key is the file as written
}

type rule struct {
	span
	targets, needs []string
	header         string
	recipe         []string // as written, with their indentation
	conditional    bool
	parameters     bool // a just recipe that must be given arguments
}

type variable struct {
	span
	name, operator, value string
}

var (
	makeNames = []string{"GNUmakefile", "makefile", "Makefile"}
	justNames = []string{"justfile", "Justfile", ".justfile"}

	logicalLine   = lazy.Compile(`(?:\\\n|.)*\n?`)
	variableLine  = lazy.Compile(`(?s)^\s*(?:(?:export|override|set)\s+)*([\w.-]+)\s*(:{0,3}=|\?=|\+=|!=)\s*(.*)`)
	makeRuleLine  = lazy.Compile(`(?s)^((?:\$\([^)]*\)|[^:=#])+?)\s*::?([^;]*)(?:;(.*))?`)
	justRuleLine  = lazy.Compile(`^@?([\w-]+)((?:\s+(?:"[^"]*"|'[^']*'|[^\s:"'])+)*)\s*:(.*)`)
	neededByJust  = lazy.Compile(`\s\$?\+?[\w-]+(\s|$)`)
	makeCondition = setOf("ifeq ifneq ifdef ifndef")
)

func parseMakefile(source string, just bool) *makefile {
	m := &makefile{just: just}
	var open *rule
	depth := 0
	defining := false
	for _, at := range logicalLine.FindAllStringIndex(source, -1) {
		raw := strings.TrimSuffix(source[at[0]:at[1]], "\n")
		content, _, _ := strings.Cut(strings.ReplaceAll(raw, "\\\n", " "), "#")
		words := strings.Fields(content)
		switch {
		case open != nil && strings.TrimSpace(raw) != "" && (raw[0] == '\t' || just && raw[0] == ' '):
			open.recipe = append(open.recipe, raw)
			open.end = at[1]
			open.conditional = open.conditional || depth > 0
		case len(words) == 0 || words[0] == "else":
		case defining || words[0] == "define":
			open = nil
			defining = words[0] != "endef"
		case makeCondition.has(words[0]):
			depth++
		case words[0] == "endif":
			depth--
		case strings.TrimPrefix(words[0], "-") == "include":
			open = nil
			for _, file := range words[1:] {
				m.includes = append(m.includes, piece{span{at[0], at[1]}, file})
			}
		default:
			open = m.declare(content, span{at[0], at[1]})
			if open != nil {
				open.header = raw
				open.conditional = depth > 0
			}
		}
	}
	return m
}

// declare adds the variable or rule that a line declares. It returns the rule.
func (m *makefile) declare(content string, at span) *rule {
	if match := variableLine.FindStringSubmatch(content); match != nil {
		m.variables = append(m.variables, variable{at, match[1], match[2], strings.TrimSpace(match[3])})
		return nil
	}
	r := &rule{span: at}
	if match := justRuleLine.FindStringSubmatch(content); m.just && match != nil {
		r.targets = match[1:2]
		r.parameters = neededByJust.MatchString(match[2])
		r.needs = strings.Fields(strings.NewReplacer("&&", "", "(", "", ")", "").Replace(match[3]))
	} else if match := makeRuleLine.FindStringSubmatch(content); !m.just && match != nil {
		r.targets = strings.Fields(match[1])
		if !strings.Contains(match[2], "=") {
			r.needs = strings.Fields(strings.ReplaceAll(match[2], "|", " "))
		}
		if match[3] != "" {
			r.recipe = []string{"\t" + strings.TrimSpace(match[3])}
		}
	} else {
		return nil
	}
	m.rules = append(m.rules, r)
	return r
}

// readMakefile reads a file, and those that it includes by a plain name.
func (f folder) readMakefile(file string, just bool) *makefile {
	m := parseMakefile(f.read(file), just)
	for _, include := range m.includes {
		included := parseMakefile(f.read(path.Join(path.Dir(file), m.expand(include.key))), just)
		m.rules = append(m.rules, included.rules...)
		m.variables = append(m.variables, included.variables...)
	}
	return m
}

func (m *makefile) rulesFor(target string) []*rule {
	return slices.DeleteFunc(slices.Clone(m.rules), func(r *rule) bool { return !slices.Contains(m.expandAll(r.targets), target) })
}

// rulesToMake falls back on a pattern rule, such as "test-%", for a target that names no file.
func (m *makefile) rulesToMake(target string) []*rule {
	if rules := m.rulesFor(target); len(rules) > 0 || strings.ContainsAny(target, "./") {
		return rules
	}
	for _, r := range m.rules {
		prefix, suffix, isPattern := strings.Cut(strings.Join(r.targets, " "), "%")
		rest, starts := strings.CutPrefix(target, prefix)
		stem, ends := strings.CutSuffix(rest, suffix)
		if !isPattern || !starts || !ends {
			continue
		}
		made := *r
		made.needs = strings.Fields(strings.ReplaceAll(strings.Join(r.needs, " "), "%", stem))
		// A rule for every name applies only where what it needs has a rule.
		if prefix+suffix == "" && (len(made.needs) == 0 || len(m.rulesFor(made.needs[0])) == 0) {
			continue
		}
		made.recipe = nil
		for _, l := range r.recipe {
			made.recipe = append(made.recipe, strings.ReplaceAll(l, "$*", stem))
		}
		return []*rule{&made}
	}
	return nil
}

func (m *makefile) phony() []string {
	var names []string
	for _, r := range m.rulesFor(".PHONY") {
		names = append(names, m.expandAll(r.needs)...)
	}
	return names
}

func (m *makefile) defaultGoal() string {
	for _, r := range m.rules {
		if len(r.targets) > 0 && !strings.HasPrefix(r.targets[0], ".") && !strings.Contains(r.targets[0], "%") {
			return cmp.Or(m.value(".DEFAULT_GOAL"), m.expand(r.targets[0]))
		}
	}
	return ""
}

var builtInVariables = map[string]string{"MAKE": "make", "CC": "cc", "CXX": "c++", "AR": "ar", "RM": "rm -f", "CURDIR": ".", "SHELL": "sh"}

func (m *makefile) value(name string) string {
	value := builtInVariables[name]
	for _, v := range m.variables {
		switch {
		case v.name != name || v.operator == "?=" && value != "":
		case v.operator == "+=":
			value += " " + v.value
		case m.just:
			value = strings.Trim(v.value, `"'`)
		default:
			value = v.value
		}
	}
	return value
}

var (
	makeReference = lazy.Compile(`\$\$|\$[({]([\w.-]+)[)}]`)
	justReference = lazy.Compile(`\{\{\s*([\w-]+)\s*\}\}`)
	makeFunction  = lazy.Compile(`\$\((wildcard|patsubst|subst|addprefix|addsuffix|filter|filter-out|foreach|call|if|dir|notdir|abspath|\w+:)[^()]*\)`)
)

func (m *makefile) reference() *lazy.Regexp {
	if m.just {
		return justReference
	}
	return makeReference
}

// expand puts in the variables' values, a few levels deep. "$$" stays.
func (m *makefile) expand(text string) string {
	for level := 0; level < 6 && len(text) < 1<<16 && strings.ContainsAny(text, "${"); level++ {
		text = m.reference().ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return reference
			}
			return m.value(strings.Trim(reference, "$(){} "))
		})
	}
	return text
}

func (m *makefile) expandAll(words []string) []string {
	return strings.Fields(m.expand(strings.Join(words, " ")))
}

// command turns a recipe's line into shell text. What make would compute becomes a variable of unknown value.
func (m *makefile) command(recipeLine string) string {
	command := strings.TrimLeft(m.expand(recipeLine), "\t @-+")
	if m.just {
		return command
	}
	return strings.NewReplacer("$$", "$", "$(shell ", "$(", "$<", "$_", "$^", "$_").Replace(makeFunction.ReplaceAllString(command, "$$_"))
}

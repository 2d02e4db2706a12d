package toolchain

import (
	"path"
	"slices"
	"strings"
)

// targets follows a call of make or just.
func (t *tracer) targets(c *call, at place) *script {
	just := c.name() == "just"
	names := makeNames
	if just {
		names = justNames
	}
	at.dir = path.Join(c.dir, flagValue(c.args, "-C --directory"))
	if named := flagValue(c.args, "-f --file --justfile"); named != "" {
		names = []string{named}
	}
	file := t.folder.first(at.dir, names...)
	if file == "" {
		return nil
	}
	if t.makefiles[file] == nil {
		t.makefiles[file] = t.folder.readMakefile(file, just)
	}
	m := t.makefiles[file]
	_, operands, _ := makeGrammar.split(c.args)
	goals := slices.DeleteFunc(slices.Clone(operands), func(word string) bool { return assignment.MatchString(word) || strings.Trim(word, "0123456789") == "" })
	// A variable on the command line may make the recipes do something else.
	at.maybe = at.maybe || slices.ContainsFunc(operands, assignment.MatchString) || c.hasFlag("-n --dry-run")
	for _, made := range flagValues(c.args, "--old-file") {
		t.open[file+" "+made] = true
	}
	if len(goals) == 0 {
		goals = []string{m.defaultGoal()}
	}
	if len(goals) == 1 {
		return t.target(m, file, goals[0], at)
	}
	return &script{name: goals[len(goals)-1], file: file, lines: []*line{t.needs(m, file, goals, at)}}
}

var makeGrammar = grammar{
	switches: setOf("-s --silent -k --keep-going -B --always-make -j -i -w -n"),
	valued:   setOf("-C --directory -f --file --justfile"),
}

func (t *tracer) target(m *makefile, file, name string, at place) *script {
	s := &script{name: name, file: file}
	// A target is made once, however many need it, so it stays open.
	if !t.enter(file + " " + name) {
		s.lines = []*line{{}}
		return s
	}
	for _, r := range m.rulesToMake(name) {
		here := at
		here.maybe = at.maybe || r.conditional
		s.lines = append(s.lines, t.needs(m, file, m.expandAll(r.needs), here))
		recipe := r.recipe
		if m.just && len(recipe) > 0 && strings.HasPrefix(strings.TrimSpace(recipe[0]), "#!") {
			recipe = []string{strings.Join(recipe, "\n")}
		}
		for _, recipeLine := range recipe {
			s.lines = append(s.lines, t.line(m.command(recipeLine), here))
		}
	}
	return s
}

// needs is a line, with no text, that makes each of the targets that has a rule.
func (t *tracer) needs(m *makefile, file string, targets []string, at place) *line {
	l := &line{}
	for _, name := range targets {
		if t.followed < maxScripts && len(m.rulesToMake(name)) > 0 {
			l.calls = append(l.calls, &call{program: "make", dir: at.dir, script: t.target(m, file, name, at)})
		}
	}
	return l
}

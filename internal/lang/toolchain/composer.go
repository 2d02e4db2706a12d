package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

func composerStack() stack {
	return stack{name: "composer", declared: true, follow: (*tracer).composerScript, discover: discoverComposer}
}

// A composerManifest is a composer.json.
type composerManifest struct{ manifest }

func (f folder) composerManifest(dir string) composerManifest {
	return composerManifest{parseManifest(f.read(path.Join(dir, "composer.json")))}
}

// steps returns a script's commands. It may have one, or a list.
func (m composerManifest) steps(name string) []string {
	var steps []string
	for _, step := range m.scripts[name].Array() {
		steps = append(steps, strings.TrimSpace(step.Str))
	}
	return steps
}

// requires reports whether the name of a required package holds one of the words.
func (m composerManifest) requires(words string) bool {
	for _, name := range slices.Concat(m.Get("require.@keys").Array(), m.Get("require-dev.@keys").Array()) {
		if slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(name.Str, word) }) {
			return true
		}
	}
	return false
}

// bin returns a command with the path at which Composer installs its program.
func (m composerManifest) bin(command string) string {
	vendor := cmp.Or(m.Get("config.vendor-dir").Str, "vendor")
	return shell.Quote(path.Clean(cmp.Or(m.Get("config.bin-dir").Str, vendor+"/bin"))) + "/" + command
}

// composerCommands are Composer's own, which no script of the same name replaces.
var composerCommands = setOf("install update require remove validate audit status show outdated exec config licenses dump-autoload")

func (t *tracer) composerScript(c *call, at place) *script {
	if c.name() != "composer" && c.name() != "composer.phar" {
		return nil
	}
	finder := launcher{valued: "-d --working-dir --timeout"}
	i := finder.skip(c.args, 0)
	if i < 0 || composerCommands.has(c.args[i]) {
		return nil
	}
	if c.args[i] == "run" || c.args[i] == "run-script" {
		i = finder.skip(c.args, i+1)
	}
	if i < 0 {
		return nil
	}
	own := c.args
	var passed []string
	if dashes := slices.Index(c.args, "--"); dashes > i {
		own = c.args[:dashes]
		passed = c.args[dashes+1:]
	}
	at.dir = path.Join(c.dir, flagValue(own, "-d --working-dir"))
	m := t.folder.composerManifest(at.dir)
	s := &script{name: c.args[i], file: path.Join(at.dir, "composer.json"), manager: "composer", dashes: len(own) == len(c.args)}
	key := s.file + " " + s.name
	if len(m.steps(s.name)) == 0 || !t.enter(key) {
		return nil
	}
	defer delete(t.open, key)
	for _, step := range m.steps(s.name) {
		if command := composerCommand(step, passed); command != "" {
			l := t.line(command, at)
			s.lines = append(s.lines, l)
			// Composer appends the arguments to every step.
			s.receivers = append(s.receivers, l.callsEndingAt(len(command))...)
		}
	}
	if len(s.lines) > 1 || strings.Contains(m.scripts[s.name].Raw, "additional_args") {
		s.receivers = nil
	}
	return s
}

// composerCommand writes a script's step as the shell would run it. It is "" for one that only sets Composer up.
func composerCommand(step string, passed []string) string {
	step = strings.NewReplacer(" @no_additional_args", "", " @additional_args", "").Replace(step)
	first, rest, _ := strings.Cut(step, " ")
	switch {
	case first == "@putenv", strings.HasPrefix(first, `Composer\`):
		return ""
	case first == "@php", first == "@composer":
		step = step[1:]
	case strings.HasPrefix(first, "@"):
		step = "composer run-script " + shell.Quote(first[1:]) + " -- " + rest
	}
	return strings.TrimSpace(strings.TrimSpace(step) + " " + shell.Join(passed...))
}

// composerGroups add the names that PHP's projects give their checks to the usual ones.
var composerGroups = [][]string{
	strings.Fields("phpunit pest"),
	strings.Fields("phpstan stan analyse analyze static-analysis psalm"),
	strings.Fields("cs-check cs:check check-style check-cs phpcs cs style"),
}

func discoverComposer(p *Project) ([]candidate, error) {
	if !p.folder.has("composer.json") {
		return nil, nil
	}
	if err := p.folder.checkJSON("composer.json"); err != nil || !p.folder.installed("composer") {
		return nil, err // Without Composer, the tools' own commands serve.
	}
	m := p.folder.composerManifest(".")
	var found []candidate
	for _, group := range slices.Concat(scriptGroups, composerGroups) {
		for _, name := range group {
			checks := p.composerChecks(m, name, set{})
			found = append(found, checks...)
			if slices.ContainsFunc(checks, func(c candidate) bool { return c.leftOut == "" }) {
				break
			}
		}
	}
	return found, nil
}

// composerChecks returns a script as one check, or as one for each step if it only lists other scripts.
func (p *Project) composerChecks(m composerManifest, name string, seen set) []candidate {
	steps := m.steps(name)
	if len(steps) == 0 || seen[name] {
		return nil
	}
	seen[name] = true
	if slices.ContainsFunc(steps, func(step string) bool { return !strings.HasPrefix(step, "@") || !m.scripts[step[1:]].Exists() }) {
		c := candidate{run: shell.Join("composer", "run-script", name), origin: "composer.json, script " + name, label: name}
		if !p.fit(c.run, name) {
			c.leftOut = "it rewrites files, or does not end"
		}
		return []candidate{c}
	}
	var found []candidate
	for _, step := range steps {
		found = append(found, p.composerChecks(m, step[1:], seen)...)
	}
	return p.keepOrder(found)
}

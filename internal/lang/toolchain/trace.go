package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// maxScripts bounds a trace, since scripts may call each other without end.
const maxScripts = 500

// A tracer follows a command through the project's scripts to the programs that it runs.
type tracer struct {
	*Project
	followed  int
	open      set // the scripts that are being followed, and the make targets that have been
	makefiles map[string]*makefile
}

// A place is what a line inherits from its caller.
type place struct {
	dir                  string
	scriptDir            string // the folder of the script file that holds the line
	muted, maybe, pinned bool
}

func (p *Project) trace(command string) *line { return p.traceIn(".", command) }

// traceIn follows a command that starts in dir.
func (p *Project) traceIn(dir, command string) *line {
	t := &tracer{Project: p, open: set{}, makefiles: map[string]*makefile{}}
	return t.line(command, place{dir: dir, scriptDir: dir})
}

func (t *tracer) line(text string, at place) *line {
	l := &line{text: text}
	file, err := shell.Parse(text)
	if err != nil {
		return l
	}
	shape := shapeOf(file)
	calls, _ := shell.Calls(text)
	var moves []move
	for _, words := range calls {
		start := words[0].Start
		here := at
		for _, m := range moves {
			if m.scope.holds(start) {
				here.dir = m.dir
				here.pinned = here.pinned || m.guessed
			}
		}
		here.muted = here.muted || shape.muted.hold(start)
		here.maybe = here.maybe || shape.conditional.hold(start)
		if program := words[0].Text; (program == "cd" || program == "pushd") && len(words) > 1 {
			target := words[len(words)-1]
			dir, found := t.locate(target.Text, here)
			if !found {
				dir = path.Join(here.dir, target.Text)
			}
			scope := span{words[len(words)-1].End, shape.subshells.innermost(start, len(text)).end}
			moves = append(moves, move{dir, scope, target.Dynamic || path.IsAbs(target.Text) || target.Text == "-"})
		}
		l.calls = append(l.calls, t.call(words, here))
	}
	return l
}

// A move is a change of folder, which lasts to the end of its subshell.
type move struct {
	dir     string
	scope   span
	guessed bool
}

func (t *tracer) call(words shell.Call, at place) *call {
	c := &call{words: words, program: words[0].Text, args: words.Texts()[1:], dir: at.dir, muted: at.muted, maybe: at.maybe, pinned: at.pinned}
	t.unwrap(c)
	t.identify(c)
	if c.tool != nil || t.followed >= maxScripts {
		return c
	}
	at.dir = c.dir
	at.pinned = c.pinned
	for _, s := range t.known.stacks {
		if s.follow != nil && c.script == nil {
			c.script = s.follow(t, c, at)
		}
	}
	switch name := c.name(); {
	case c.script != nil:
	case packageManagers.has(name):
		c.script = t.packageScript(c, at)
	case scriptLists.has(name):
		c.script = t.scriptList(c, at)
	case name == "make" || name == "gmake" || name == "just":
		c.script = t.targets(c, at)
	default:
		c.script = t.scriptFile(c, at)
	}
	return c
}

// enter marks a script as being followed. It is false for one that already is.
func (t *tracer) enter(key string) bool {
	if t.open[key] {
		return false
	}
	t.open[key] = true
	t.followed++
	return true
}

// variableFolder matches the start of a path such as "$ROOT/x" or "$(dirname "$0")/x".
var variableFolder = lazy.Compile(`^(\$\(.*\)|\$\{[^}]*\}|\$\w+|` + "`.*`" + `)(/|$)`)

// locate finds the project's file that a word names. A variable at its start is taken for the script's folder or the current one.
func (t *tracer) locate(word string, at place) (string, bool) {
	dirs := []string{at.dir}
	if start := variableFolder.FindString(word); start != "" {
		word = word[len(start):]
		dirs = []string{at.scriptDir, at.dir}
	} else if path.IsAbs(word) {
		word = relative(t.folder.dir, word)
		dirs = []string{"."}
		if strings.HasPrefix(word, "../") {
			return "", false
		}
	}
	for _, dir := range dirs {
		if file := path.Join(dir, word); t.folder.exists(file) {
			return file, true
		}
	}
	return "", false
}

var (
	shells       = setOf("sh bash dash zsh ksh . source")
	interpreters = lazy.Compile(`^(python[\d.]*|py|node|tsx|ts-node|deno|ruby|perl|php|lua|Rscript|java|go|bun)$`)
	shellShebang = lazy.Compile(`^#!.*\b(ba|da|z|k)?sh\b`)
	commandFlag  = lazy.Compile(`^-[a-z]*c$`)
	usesArgs     = lazy.Compile(`\$\{?[1-9@*#]|\bgetopts\b|\bshift\b`)
)

// scriptFile follows `sh -c`, and a file of the project that is run directly or by an interpreter.
func (t *tracer) scriptFile(c *call, at place) *script {
	inShell := shells.has(c.name())
	if i := slices.IndexFunc(c.args, commandFlag.MatchString); inShell && i >= 0 && i+1 < len(c.args) {
		return &script{lines: []*line{t.line(c.args[i+1], at)}}
	}
	words := append([]string{c.program}, c.args...)
	if inShell || interpreters.MatchString(c.name()) {
		words = c.args
	} else if !strings.Contains(c.program, "/") {
		return nil
	}
	for i, word := range words {
		if file, found := t.locate(word, at); found && t.folder.isFile(file) {
			return t.followFile(file, words[i+1:], inShell, at)
		}
		if len(words) > len(c.args) {
			break
		}
	}
	return nil
}

func (t *tracer) followFile(file string, args []string, inShell bool, at place) *script {
	s := &script{file: file}
	source := t.folder.read(file)
	if !inShell && languageOf(file) != shellCode && !shellShebang.MatchString(source) || !t.enter(file) {
		return s
	}
	defer delete(t.open, file)
	at.scriptDir = path.Dir(file)
	// A script that hands all its arguments to one program, and reads none itself, can be given more.
	const all = `"$@"`
	end := strings.Index(source, " "+all+"\n")
	if end < 0 || len(usesArgs.FindAllString(source, 2)) != 1 {
		s.lines = []*line{t.line(source, at)}
		return s
	}
	head := strings.TrimRight(source[:end]+" "+shell.Join(args...), " ")
	body := t.line(head+source[end+1+len(all):], at)
	s.lines = []*line{body}
	s.receivers = body.callsEndingAt(len(head))
	return s
}

func (l *line) callsEndingAt(offset int) []*call {
	return slices.DeleteFunc(slices.Clone(l.calls), func(c *call) bool { return c.end() != offset })
}

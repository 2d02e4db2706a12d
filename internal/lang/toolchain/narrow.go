package toolchain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// Narrow returns the test part of a command, limited to one test file or its package.
// It goes through the project's own script where it can. False means that the whole command must run.
func (p *Project) Narrow(command, file string) (string, bool) {
	l := p.trace(command)
	language := languageOf(file)
	leaves := l.leaves()
	ownRunner := slices.ContainsFunc(leaves, func(c *call) bool { return c.runsTests() && c.tool.language == language })
	if !slices.ContainsFunc(leaves, (*call).mayRunCode) {
		return "", false
	}
	n := narrowing{
		Project: p,
		args: func(c *call) ([]string, bool) {
			if c.tool.only == nil || c.tool.language != language || !within(c.dir, file) {
				return nil, false
			}
			return c.tool.only(p, c, file)
		},
		needless: func(c *call) bool {
			return c.onlyInspects() || ownRunner && c.runsTests() && c.tool.language != language
		},
	}
	return n.command(l)
}

// Related returns a quicker command that runs only the tests related to the changed files.
// It is false if that would not be narrower, or cannot be done safely.
func (p *Project) Related(command string, changed []string) (string, bool) {
	changed = slices.DeleteFunc(slices.Clone(changed), p.IsProse)
	// Settings and dependencies bear on every test.
	if len(changed) == 0 || slices.ContainsFunc(changed, func(file string) bool { return p.layout.conventionalRole(file) >= Setting }) {
		return "", false
	}
	n := narrowing{
		Project: p,
		args: func(c *call) ([]string, bool) {
			if c.tool.related == nil || c.hasFlag(c.tool.partial) {
				return nil, false
			}
			return c.tool.related(p, c, changed)
		},
		needless: func(*call) bool { return false },
	}
	return n.command(p.trace(command))
}

// BearsOn reports whether a change to some files is likely to alter what a command gives, which runs in dir.
// It is not if each of them is code that lies outside that folder, or in a language that none of the command's tools reads.
func (p *Project) BearsOn(command, dir string, changed []string) bool {
	leaves := p.trace(command).leaves()
	return len(changed) == 0 || slices.ContainsFunc(changed, func(file string) bool {
		language := languageOf(file)
		reads := func(c *call) bool { return c.tool == nil || c.tool.language == "" || c.tool.language == language }
		return language == "" || within(cmp.Or(dir, "."), file) && (len(leaves) == 0 || slices.ContainsFunc(leaves, reads))
	})
}

// WithoutLinters returns a command without the parts that only read the code. It is false if nothing is left that may run any.
func (p *Project) WithoutLinters(command string) (string, bool) {
	l := p.trace(command)
	if leaves := l.leaves(); len(leaves) > 0 && !slices.ContainsFunc(leaves, (*call).mayRunCode) {
		return "", false
	}
	n := narrowing{Project: p, args: noArgs, needless: (*call).onlyInspects}
	narrowed, _ := n.command(l)
	return cmp.Or(narrowed, command), true
}

func noArgs(*call) ([]string, bool) { return nil, false }

func (c *call) mayRunCode() bool { return c.runsTests() || c.tool == nil }

// MayRun reports whether one of the commands could run a file: it starts a runner of the file's language, or a program that we do not know.
func (p *Project) MayRun(commands []string, file string) bool {
	return p.RunsTestsIn(commands, file) || slices.ContainsFunc(commands, func(command string) bool {
		leaves := p.trace(command).leaves()
		return len(leaves) == 0 || slices.ContainsFunc(leaves, func(c *call) bool { return c.tool == nil || c.runsTests() && c.tool.language == "" })
	})
}

// RunsTestsIn reports whether one of the commands starts a known runner of a file's language.
func (p *Project) RunsTestsIn(commands []string, file string) bool {
	return slices.ContainsFunc(commands, func(command string) bool {
		return slices.ContainsFunc(p.trace(command).leaves(), func(c *call) bool { return c.runsTests() && c.tool.language == languageOf(file) })
	})
}

// A narrowing rewrites a command so that it does less.
type narrowing struct {
	*Project
	args     func(runner *call) ([]string, bool)
	needless func(leaf *call) bool
}

func (n narrowing) command(l *line) (string, bool) {
	narrowed := n.line(l)
	if narrowed == "" || narrowed == l.rejoined() {
		return "", false
	}
	return narrowed, true
}

// line returns the chain without its needless parts, and with its runners narrowed. It is "" if no part is left.
func (n narrowing) line(l *line) string {
	var kept []string
	move, parts := l.chain()
	end := len(move)
	for _, text := range parts {
		start := end + strings.Index(l.text[end:], text)
		end = start + len(text)
		part := &line{calls: slices.DeleteFunc(slices.Clone(l.calls), func(c *call) bool { return !span{start, end}.holds(c.words[0].Start) })}
		if n.allNeedless(part.leaves()) && !changesShell(part) {
			continue
		}
		var patches []patch
		for _, c := range part.calls {
			if change, ok := n.call(l.text, c); ok && (len(patches) == 0 || change.start >= start+patches[len(patches)-1].end) {
				patches = append(patches, patch{change.start - start, change.end - start, change.text})
			}
		}
		kept = append(kept, patched(text, patches))
	}
	if len(kept) == 0 {
		return ""
	}
	return move + strings.Join(kept, " && ")
}

// guardedMove is how a check that has ";" or "||" in it enters its folder.
var guardedMove = lazy.Compile(`^cd (\S+|'(?:[^']|'\\'')*') \|\| exit; `)

// chain splits a line into the change of folder that it may start with, and the parts that "&&" joins.
func (l *line) chain() (move string, parts []string) {
	move = guardedMove.FindString(l.text)
	return move, shell.Chain(l.text[len(move):])
}

// rejoined is the line as a narrowing writes it when it changes nothing.
func (l *line) rejoined() string {
	move, parts := l.chain()
	return move + strings.Join(parts, " && ")
}

var shellState = setOf("cd pushd popd export set unset source . eval trap umask ulimit")

func changesShell(l *line) bool {
	return slices.ContainsFunc(l.calls, func(c *call) bool { return shellState.has(c.program) })
}

func (n narrowing) runnerArgs(c *call) ([]string, bool) {
	if !c.runsTests() || c.pinned {
		return nil, false
	}
	return n.args(c)
}

func (n narrowing) call(text string, c *call) (patch, bool) {
	if c.script == nil {
		if args, ok := n.runnerArgs(c); ok {
			return c.withArgs(text, args)
		}
		return patch{}, false
	}
	if c.name() == "make" {
		words := n.passedOver(c.script)
		return c.appending(words), len(words) > 0
	}
	words, forwards := c.forwarded(n.runnerArgs)
	if !forwards || slices.ContainsFunc(c.leaves(), n.needless) {
		if inlined, ok := n.inline(text, c); ok {
			return patch{c.words[0].Start, c.end(), inlined}, true
		}
	}
	return c.appending(words), forwards
}

// passedOver returns the flags with which make takes a target's needless prerequisites as made.
func (n narrowing) passedOver(target *script) []string {
	var flags []string
	for _, l := range target.lines {
		for _, c := range l.calls {
			switch {
			case l.text != "": // a recipe's line
			case n.allNeedless(c.leaves()):
				flags = append(flags, "--old-file="+c.script.name)
			default:
				flags = append(flags, n.passedOver(c.script)...)
			}
		}
	}
	return flags
}

func (n narrowing) allNeedless(leaves []*call) bool {
	return len(leaves) > 0 && !slices.ContainsFunc(leaves, func(c *call) bool { return !n.needless(c) })
}

// inline writes out a package.json script, narrowed, for when appended arguments cannot do it.
func (n narrowing) inline(text string, c *call) (string, bool) {
	// A subshell cannot follow a launcher or a variable's assignment.
	before := strings.TrimRight(text[:c.words[0].Start], " \t")
	if !c.script.inlinable || c.words[0].Text != c.program || before != "" && !strings.ContainsAny(before[len(before)-1:], "&|;(\n") {
		return "", false
	}
	var lines []string
	changed := false
	for _, l := range c.script.lines {
		narrowed := n.line(l)
		changed = changed || narrowed != l.rejoined()
		if narrowed != "" {
			// The space keeps two opening brackets from reading as arithmetic.
			lines = append(lines, "( export "+n.node.nodePath(c.dir)+"; "+narrowed+" )")
		}
	}
	if len(lines) > 1 {
		return "( " + strings.Join(lines, " && ") + " )", changed
	}
	return strings.Join(lines, ""), changed && len(lines) == 1
}

// existingCode reports whether all files are code of one language below dir. For any other file, or one that is gone,
// imports do not tell which tests it bears on.
func (l layout) existingCode(dir, language string, files []string) bool {
	return !slices.ContainsFunc(files, func(file string) bool {
		return languageOf(file) != language || !within(dir, file) || !l.folder.isFile(file)
	})
}

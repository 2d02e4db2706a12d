package toolchain

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A roll is a file in which one run of a test runner lists its tests and their results.
// Most runners have room for only one report, which may be the project's, and overwrite it on their next run.
// So they get a small reporter of ours, which writes a new file each time.
//
//go:embed rolls
var rollReporters embed.FS

// A roller makes a runner write a roll into a folder. Where that would not be safe it declines, and the text is read alone.
type roller struct {
	// args returns arguments that ask for it, in place of the given ones.
	args func(p *Project, c *call, args []string, to rollTarget) ([]string, bool)
	// env returns a variable that asks for it, for a call whose arguments do not.
	env func(p *Project, l *line, c *call, folder string) string
}

type rollTarget struct {
	// command is the check's own.
	command *line
	folder  string
	// file is for a runner that must be told a name. Each call in the check's own command has another.
	file string
}

// Rolls says where a check's rolls will be.
type Rolls struct {
	// Globs match them.
	Globs []string
	// Expected is their number if they cover every program of the check that may run tests, and else 0.
	Expected int
	// GoFrames is set if go test will mark its own lines in the output. Those lines are to be saved in this file.
	GoFrames string
}

// Instrument is Prepare for a command that is about to run: it also has the runners write rolls, and puts what they need into scratch.
func (p *Project) Instrument(command, scratch string) (Invocation, error) {
	// scratch may lie below the project. Linters, transpilers and coverage tools pass over a folder of this name.
	rolls := &rollRequests{folder: path.Join(scratch, "node_modules", "rolls"), asked: map[*call]bool{}}
	run := p.prepare(command, scratch, rolls)
	if len(rolls.asked) == 0 {
		return run, nil
	}
	reporters, err := fs.Sub(rollReporters, "rolls")
	if err != nil {
		return run, err
	}
	if err := os.CopyFS(filepath.FromSlash(rolls.folder), reporters); err != nil {
		return run, fmt.Errorf("write the test reporters: %w", err)
	}
	return run, nil
}

// rollRequests records which calls of a command have been asked for a roll.
type rollRequests struct {
	folder string
	asked  map[*call]bool
}

// An amendment returns other arguments for a call, if it wants any.
type amendment func(*call) ([]string, bool)

// after adds the request for a roll to an amendment. top is the call in the check's own command.
func (r *rollRequests) after(p *Project, l *line, top *call, amend amendment) amendment {
	return func(c *call) ([]string, bool) {
		args, amended := amend(c)
		if !amended {
			args = c.args
		}
		if c.tool == nil || c.tool.roll.args == nil {
			return args, amended
		}
		to := rollTarget{l, r.folder, path.Join(r.folder, fmt.Sprintf("call-%d.roll", top.words[0].Start))}
		more, asked := c.tool.roll.args(p, c, slices.Clone(args), to)
		if !asked {
			return args, amended
		}
		r.asked[c] = true
		return more, true
	}
}

// forget takes back the requests of a call whose arguments could not be changed.
func (r *rollRequests) forget(top *call) {
	top.walk(func(c *call) { delete(r.asked, c) })
}

// finish asks the remaining runners through their variables, and says what to expect.
func (r *rollRequests) finish(p *Project, l *line, run *Invocation) {
	covered := !hidesItsCalls(l)
	expected := 0
	for _, c := range l.leaves() {
		if c.tool != nil && !c.runsTests() {
			continue
		}
		if !r.asked[c] {
			r.askByVariable(p, l, c, run)
		}
		covered = covered && r.asked[c] && !c.maybe
		switch {
		case !r.asked[c]:
		case c.name() != "go":
			expected++
		case run.Rolls.GoFrames == "":
			run.Rolls.GoFrames = path.Join(r.folder, "go.roll")
			expected++
		}
	}
	if expected == 0 {
		return
	}
	run.Rolls.Globs = []string{path.Join(r.folder, "*.roll"), path.Join(r.folder, "*.xml")}
	if covered {
		run.Rolls.Expected = expected
	}
}

func (r *rollRequests) askByVariable(p *Project, l *line, c *call, run *Invocation) {
	ask := googleTestRoll
	if c.tool != nil {
		ask = c.tool.roll.env
	}
	if ask == nil {
		return
	}
	variable := ask(p, l, c, r.folder)
	if variable == "" {
		return
	}
	r.asked[c] = true
	if !slices.Contains(run.Env, variable) {
		run.Env = append(run.Env, variable)
	}
}

// hidesItsCalls reports whether the line runs programs through find, or wants one to fail.
func hidesItsCalls(l *line) bool {
	return slices.ContainsFunc(l.calls, func(c *call) bool {
		// A target's prerequisite is a call with no words.
		negated := len(c.words) > 0 && strings.HasSuffix(strings.TrimSpace(l.text[:c.words[0].Start]), "!")
		if negated && len(c.leaves()) > 0 || c.name() == "find" && c.hasFlag("-exec -execdir") {
			return true
		}
		return c.script != nil && slices.ContainsFunc(c.script.lines, hidesItsCalls)
	})
}

// setUpTexts joins the command, the files that it leads through and the .env files: all that may set a variable for its programs.
func (p *Project) setUpTexts(l *line) string {
	texts := []string{l.text}
	read := set{}
	l.walk(func(c *call) {
		if !read.has(c.dir) {
			read[c.dir] = true
			texts = append(texts, p.folder.readAll(c.dir, ".env", ".env.*"))
		}
		if c.script != nil && len(c.script.lines) > 0 && !read.has(c.script.file) {
			read[c.script.file] = true
			texts = append(texts, p.folder.read(c.script.file))
		}
	})
	return strings.Join(texts, "\n")
}

package toolchain

import (
	"path"
	"slices"
	"strings"
)

// A kind is what a check is for. It is also the check's usual name.
type kind string

const (
	kindBuild  kind = "build"
	kindFormat kind = "format"
	kindLint   kind = "lint"
	kindTypes  kind = "types"
	kindGuard  kind = "guard" // dead code, dependencies, security
	kindTest   kind = "test"
	kindOther  kind = "check" // a step of CI that is called a check, and says no more
)

// A tool is a program, or a program's subcommand, that checks use. It needs only a kind and a language, or refine.
type tool struct {
	kind     kind
	language string
	// refine returns the tool that a call amounts to, where that depends on its arguments. It may return nil.
	refine func(*Project, *call) *tool
	// rewrites reports whether the call changes the project's files.
	rewrites func(*call) bool
	// watches reports whether the call stays running, for a reason other than a --watch flag.
	watches func(*call) bool
	// fix returns the fixer's arguments, to stand in place of the call's.
	fix func(*call) string

	// The rest is for test runners.

	// verbose returns arguments with which the runner names every test.
	verbose func(*Project, *call, string) ([]string, bool)
	// verboseEnv returns a variable to the same end, for a call whose arguments are out of reach.
	verboseEnv func(*Project, *call, string) string
	// reports returns globs of the report files that it writes.
	reports func(*Project, *call, string) []string
	// roll makes it list its tests in a file.
	roll roller
	// unseen reports whether the output may show no test even though all is well.
	unseen func(*Project, *call) bool
	// partial are the flags that select tests by what changed or failed.
	partial string
	// only returns arguments that run just one test file, or its package.
	only func(*Project, *call, string) ([]string, bool)
	// related returns arguments that run just the tests related to some files.
	related func(*Project, *call, []string) ([]string, bool)
}

// identify sets the call's tool, and takes its subcommand off the arguments.
func (t *tracer) identify(c *call) {
	name := c.name()
	args := c.args
	if name == "go" && len(args) > 2 && args[0] == "-C" {
		c.dir = path.Join(c.dir, args[1])
		args = args[2:]
	}
	if name == "cargo" && len(args) > 1 && strings.HasPrefix(args[0], "+") {
		args = args[1:]
	}
	c.tool = t.known.tools[name]
	if len(args) > 0 && t.known.tools[name+" "+args[0]] != nil {
		c.tool = t.known.tools[name+" "+args[0]]
		c.args = args[1:]
	}
	if c.tool != nil && c.tool.refine != nil {
		c.tool = c.tool.refine(t.Project, c)
	}
}

// with and without make a test of a call's flags.
func with(flags string) func(*call) bool { return func(c *call) bool { return c.hasFlag(flags) } }

func without(flags string) func(*call) bool { return func(c *call) bool { return !c.hasFlag(flags) } }

func unseenWith(flags string) func(*Project, *call) bool {
	return func(_ *Project, c *call) bool { return c.hasFlag(flags) }
}

const watchFlags = "--watch --watchAll --watch-all --watch-path --looponfail --continuous"

var watchers = setOf("nodemon ptw pytest-watch watchexec entr chokidar onchange tsc-watch")

// unfit reports whether the call has no place in a check: it never ends, or it rewrites files.
func (c *call) unfit() bool { return c.watches() || c.rewrites() }

func (c *call) watches() bool {
	return c.hasFlag(watchFlags) || watchers.has(c.name()) || c.name() == "cargo" && slices.Contains(c.args, "watch") ||
		c.tool != nil && c.tool.watches != nil && c.tool.watches(c)
}

package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

var mesonTools = map[string]*tool{
	"meson setup":   compiler,
	"meson compile": compiler,
	"meson test": {
		kind: kindTest, language: clike, unseen: unseenWith("--list"), verbose: mesonVerbose, reports: mesonReports,
	},
	"meson format":  mesonFormat,
	"meson fmt":     mesonFormat,
	"meson rewrite": {kind: kindBuild, language: clike, rewrites: everyCall},
}

const mesonFormatChecks = "-q --check-only -d --check-diff"

var mesonFormat = &tool{
	kind: kindFormat, language: clike, rewrites: with("-i --inplace -o --output"),
	// Its check names no file, so the fixer takes the same ones.
	fix: func(c *call) string {
		return shell.Join(slices.Insert(c.argsWithout(mesonFormatChecks), 0, "--inplace")...)
	},
}

// mesonVerbose takes away --no-rebuild, with which the tests would be those of an older tree.
func mesonVerbose(_ *Project, c *call, _ string) ([]string, bool) {
	args := c.argsWithout("--no-rebuild -q --quiet")
	if c.hasFlag("--print-errorlogs -v --verbose") {
		return args, true
	}
	return beforeDashes(args, "--print-errorlogs"), true
}

// mesonReports finds the report that Meson always writes. Only that names the cases within a TAP or GoogleTest program.
func mesonReports(_ *Project, c *call, _ string) []string {
	return []string{path.Join(mesonFolder(c), "meson-logs", "*.junit.xml")}
}

func mesonFolder(c *call) string {
	for _, arg := range c.args {
		if attached, ok := strings.CutPrefix(arg, "-C"); ok && attached != "" {
			return attached
		}
	}
	return cmp.Or(flagValue(c.args, "-C"), ".")
}

// configureMeson adds a step for each build folder that lacks Meson's own records, as one in a copy does: they hold the tree's path.
// Ninja has them made again, with the options that the folder was set up with.
func (run *Invocation) configureMeson(p *Project, l *line) {
	var steps strings.Builder
	for _, c := range l.leaves() {
		dir := path.Join(c.dir, mesonFolder(c))
		lacks := p.folder.exists(dir+"/meson-private/cmd_line.txt") && !p.folder.exists(dir+"/meson-private/build.dat")
		if c.name() == "meson" && c.tool != nil && lacks {
			steps.WriteString(shell.Join("ninja", "-C", dir, "build.ninja") + "; ")
		}
	}
	if steps.Len() > 0 {
		run.prefix(steps.String())
	}
}

var (
	mesonProject = lazy.Compile(`(?m)^\s*project\s*\(`)
	mesonTest    = lazy.Compile(`(?m)^[ \t]*test[ \t]*\(`)
)

var mesonBuild = &buildSystem{
	name: "Meson", language: clike,
	origin: func(f folder) string {
		// Each folder of a project has a file of this name.
		if !mesonProject.MatchString(f.read("meson.build")) {
			return ""
		}
		return "meson.build"
	},
	hasTests: func(f folder) bool {
		return slices.ContainsFunc(f.files(".", "meson.build"), func(file string) bool {
			return !within("subprojects", file) && mesonTest.MatchString(f.read(file))
		})
	},
}

// discoverMeson compiles first, since meson test builds only what the tests need.
func discoverMeson(p *Project) ([]candidate, error) {
	if mesonBuild.origin(p.folder) == "" {
		return nil, nil
	}
	run := "meson setup " + cmakeBuild + " && meson compile -C " + cmakeBuild
	if mesonBuild.hasTests(p.folder) {
		run += " && meson test -C " + cmakeBuild
	}
	return []candidate{p.offer(mesonBuild, run)}, nil
}

var mesonDeclarations = &declarations{
	start: mesonTest, comment: "#",
	judged: setOf(secondOperand + " args env should_fail expected_fail expected_exitcode protocol suite"),
}

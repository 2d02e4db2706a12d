package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var vitest = &tool{
	kind: kindTest, language: javascript,
	partial:  "--changed related",
	rewrites: with("-u --update"),
	watches:  with("watch dev -w --ui"),
	unseen:   unseenWith("bench list --outputFile"),
	verbose:  vitestVerbose,
	roll:     roller{args: vitestRoll},
	only: func(_ *Project, c *call, file string) ([]string, bool) {
		return c.plus(vitestNoCoverage, c.operand(file)), vitestRunsAll(c)
	},
	related: func(p *Project, c *call, changed []string) ([]string, bool) {
		more := []string{vitestNoCoverage}
		own, _, _ := vitestGrammar.split(c.args)
		if !c.hasFlag("--passWithNoTests") {
			more = append(more, "--passWithNoTests")
		}
		own = slices.DeleteFunc(own, func(flag string) bool { return flag == "--run" })
		return slices.Concat([]string{"related"}, c.operands(changed), []string{"--run"}, own, more), vitestRunsAll(c) && p.layout.existingCode(c.dir, javascript, changed)
	},
}

var (
	vitestGrammar = grammar{
		switches: setOf("--run --coverage --silent --globals --passWithNoTests --typecheck"),
		valued:   setOf("-c --config -t --testNamePattern --reporter --project --environment --pool --bail --mode"),
	}
	fileReporters = lazy.Compile(`\b(junit|json|html|blob|tap|tap-flat)\b`)
	// fileReporter matches one in a list of reporters, with its options.
	fileReporter     = lazy.Compile(`['"](junit|json|html|blob)['"](?:\s*,\s*(\{[^{}]*\}))?`)
	terminalReporter = lazy.Compile(`['"](?:default|basic|verbose|dot|tree|agent|minimal|tap|tap-flat|github-actions|hanging-process)['"](?:\s*,\s*\{[^{}]*\})?`)
	quotedReporter   = lazy.Compile(`['"]([^'"]+)['"]`)
	outputFile       = lazy.Compile(`outputFile['"]?\s*:\s*['"]([^'"]+)['"]\s*[,}]`)
)

const vitestNoCoverage = "--coverage.enabled=false"

// vitestRunsAll reports whether the call has no file filter of its own, and no flag that ours would repeat.
func vitestRunsAll(c *call) bool {
	_, operands, sure := vitestGrammar.split(c.args)
	repeats := c.hasFlag("--coverage.enabled") || slices.Contains(c.args, vitestNoCoverage)
	return sure && !repeats && (len(operands) == 0 || slices.Equal(operands, []string{"run"}))
}

func vitestVerbose(p *Project, c *call, _ string) ([]string, bool) {
	given := flagValues(c.args, "--reporter")
	if c.muted || c.hasFlag("--") || slices.Contains(given, "verbose") {
		return nil, false
	}
	if len(given) > 0 {
		// A report that is printed names every test already.
		toFile := slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "--outputFile") })
		return c.plus("--reporter=verbose"), toFile || !fileReporters.MatchString(strings.Join(given, " "))
	}
	kept, ok := vitestKeptReporters(p.node.vitestSettings(c))
	return append(c.plus("--reporter=verbose"), kept...), ok
}

func (p nodeProject) vitestSettings(c *call) string {
	if named := flagValue(c.args, "-c --config"); named != "" {
		return p.folder.read(path.Join(c.dir, named))
	}
	return p.folder.readAll(c.dir, "vitest.config.*", "vite.config.*")
}

// vitestKeptReporters restates as flags the project's own reporters and those whose files a later step may read, since any such flag replaces those in the settings.
// It is false if the settings compute them.
func vitestKeptReporters(settings string) ([]string, bool) {
	list := reportersSetting(settings)
	if list == "" {
		return nil, !strings.Contains(settings, "reporters") || !fileReporters.MatchString(settings) && !strings.Contains(settings, "outputFile")
	}
	// A flag can name a reporter of the project's own, but cannot construct it or give it options.
	own := terminalReporter.ReplaceAllString(fileReporter.ReplaceAllString(list, ""), "")
	var flags []string
	for _, reporter := range fileReporter.FindAllStringSubmatch(list, -1) {
		flags = append(flags, "--reporter="+reporter[1])
		if file := outputFile.FindStringSubmatch(reporter[2]); file != nil {
			flags = append(flags, "--outputFile."+reporter[1]+"="+file[1])
			list = strings.Replace(list, file[0], "", 1)
		}
	}
	for _, name := range quotedReporter.FindAllStringSubmatch(own, -1) {
		flags = append(flags, "--reporter="+name[1])
	}
	conditional := len(flags) > 0 && strings.ContainsAny(list, "?&")
	return flags, !conditional && !strings.Contains(list, "outputFile") && !strings.ContainsAny(own, "({")
}

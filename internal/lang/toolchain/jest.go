package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var jest = &tool{
	kind: kindTest, language: javascript,
	partial:  "--onlyChanged -o --onlyFailures -f --changedSince --lastCommit --findRelatedTests",
	rewrites: with("-u --updateSnapshot"),
	unseen:   unseenWith("--reporters --json --listTests --showConfig"),
	verbose:  jestVerbose,
	roll:     roller{args: jestRoll},
	only: func(_ *Project, c *call, file string) ([]string, bool) {
		// A flag goes first, since a list such as --projects would take the file for one of its own.
		return c.plus("--coverage=false", "--runTestsByPath", c.operand(file)), jestGrammar.hasNoOperands(c)
	},
	related: func(p *Project, c *call, changed []string) ([]string, bool) {
		args := append(c.plus("--coverage=false", "--passWithNoTests", "--findRelatedTests"), c.operands(changed)...)
		return args, jestGrammar.hasNoOperands(c) && p.layout.existingCode(c.dir, javascript, changed)
	},
}

var jestGrammar = grammar{
	switches: setOf("--ci --coverage --verbose --silent --runInBand -i --bail -b --passWithNoTests --forceExit --detectOpenHandles --colors"),
	valued:   setOf("-c --config -t --testNamePattern -w --maxWorkers --env --rootDir --testTimeout --selectProjects --reporters"),
}

var (
	// borrowsSettings matches settings that may get their reporters from another file.
	borrowsSettings  = lazy.Compile(`\b(preset|require|import)\b`)
	collectsCoverage = lazy.Compile(`\bcollectCoverage['"]?\s*:\s*[^f\s]`)
)

// jestVerbose asks for the default reporter, the only one that obeys --verbose. The flag for that would replace the project's own reporters.
func jestVerbose(p *Project, c *call, _ string) ([]string, bool) {
	var more []string
	if !c.hasFlag("--verbose") {
		more = append(more, "--verbose")
	}
	given := flagValues(c.args, "--reporters")
	lacksDefault := len(given) > 0 && !slices.Contains(given, "default") && !slices.Contains(c.args, "default")
	if lacksDefault || len(given) == 0 && !mayChooseReporters(p.node.jestSettings(c)) {
		more = append(more, "--reporters=default")
	}
	return c.plus(more...), len(more) > 0 && !c.muted && !c.hasFlag("--")
}

func mayChooseReporters(settings string) bool {
	return strings.Contains(settings, "reporters") || borrowsSettings.MatchString(settings)
}

func (p nodeProject) jestSettings(c *call) string {
	named := flagValue(c.args, "-c --config")
	switch {
	case strings.HasPrefix(named, "{"):
		return named
	case named != "":
		return p.folder.read(path.Join(c.dir, named))
	}
	return p.folder.readAll(c.dir, "jest.config.*") + p.manifest(c.dir).Get("jest").Raw
}

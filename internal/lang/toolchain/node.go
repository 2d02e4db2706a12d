package toolchain

import (
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var nodeTools = map[string]*tool{
	"jest":               jest,
	"react-scripts test": jest,
	"vitest":             vitest,
	"mocha":              mocha,
	"_mocha":             mocha,
	"node":               {refine: nodeTestIfAsked},
	"tsx":                {refine: nodeTestIfAsked},
	"ava":                otherNodeRunner,
	"tap":                otherNodeRunner,
	"jasmine":            otherNodeRunner,
	"playwright test":    otherNodeRunner,
	"cypress":            {kind: kindTest, language: javascript, watches: with("open"), unseen: always},

	"eslint":       nodeLinter,
	"oxlint":       nodeLinter,
	"stylelint":    nodeLinter,
	"standard":     nodeLinter,
	"xo":           nodeLinter,
	"biome":        nodeLinter,
	"next lint":    nodeLinter,
	"tsc":          {refine: typeScriptCompiler},
	"vue-tsc":      {refine: typeScriptCompiler},
	"svelte-check": {kind: kindTypes, language: javascript},
	"vite build":   {kind: kindBuild, language: javascript},
	"prettier": {
		kind: kindFormat, language: javascript, rewrites: with("--write -w"),
		fix: func(c *call) string {
			return c.keptFlags("--single-quote --no-semi --use-tabs", "--config --ignore-path --plugin --tab-width --print-width --trailing-comma") +
				"--write --ignore-unknown {files}"
		},
	},
	"knip":      nodeGuard,
	"depcheck":  nodeGuard,
	"depcruise": nodeGuard,
	"madge":     nodeGuard,
	"ts-prune":  nodeGuard,
	"npm audit": nodeGuard,
}

var (
	nodeLinter      = &tool{kind: kindLint, language: javascript, rewrites: with("--fix --write --apply")}
	nodeGuard       = &tool{kind: kindGuard, language: javascript, rewrites: with("--fix fix")}
	otherNodeRunner = &tool{kind: kindTest, language: javascript, unseen: always, rewrites: with("-u --update-snapshots")}
	noEmit          = lazy.Compile(`"noEmit"\s*:\s*true`)
)

func always(*Project, *call) bool { return true }

// typeScriptCompiler is a build unless it writes nothing, since tests may run its output.
func typeScriptCompiler(p *Project, c *call) *tool {
	compiler := &tool{kind: kindBuild, language: javascript, watches: with("-w")}
	if c.hasFlag("--noEmit") || !c.hasFlag("-p --project -b --build") && noEmit.MatchString(p.folder.read(path.Join(c.dir, "tsconfig.json"))) {
		compiler.kind = kindTypes
	}
	return compiler
}

var mocha = &tool{
	kind: kindTest, language: javascript, watches: with("-w"),
	roll: roller{args: mochaRoll, env: mochaRollEnv},
	unseen: func(_ *Project, c *call) bool {
		reporter := flagValue(c.args, "-R --reporter")
		return reporter != "" && reporter != "spec" && reporter != "tap" && !terseReporters.MatchString(reporter)
	},
	verbose: func(p *Project, c *call, _ string) ([]string, bool) {
		reporter := flagValue(c.args, "-R --reporter")
		if reporter == "" {
			reporter = p.node.mochaSettings(c)
		}
		return c.plus("--reporter", "spec"), !c.muted && terseReporters.MatchString(reporter)
	},
	only: func(p *Project, c *call, file string) ([]string, bool) {
		// Files that the settings name are run as well as those on the command line.
		args, ok := mochaGrammar.limited(c, file)
		return args, ok && !mochaSpec.MatchString(p.node.mochaSettings(c))
	},
}

var (
	mochaGrammar = grammar{
		switches: setOf("--recursive --exit -b --bail --check-leaks --parallel -p --forbid-only --forbid-pending -c --color --colors"),
		valued:   setOf("-R --reporter -r --require -t --timeout -g --grep -f --fgrep -u --ui --config --file --extension --ignore --exclude --loader --import"),
	}
	terseReporters = lazy.Compile(`\b(dot|min|progress|nyan|landing)\b`)
	mochaSpec      = lazy.Compile(`\bspec"?\s*:`)
)

func (p nodeProject) mochaSettings(c *call) string {
	return p.folder.readAll(c.dir, ".mocharc*") + p.manifest(c.dir).Get("mocha").Raw
}

func nodeTestIfAsked(_ *Project, c *call) *tool {
	if c.hasFlag("--test") {
		return nodeTest
	}
	return nil
}

// nodeTest names every test by default.
var nodeTest = &tool{
	kind: kindTest, language: javascript, rewrites: with("--test-update-snapshots"),
	roll: roller{args: nodeRoll},
	unseen: func(_ *Project, c *call) bool {
		reporter := flagValue(c.args, "--test-reporter")
		return reporter != "" && reporter != "spec" && reporter != "tap" || c.hasFlag("--test-reporter-destination")
	},
	only: func(_ *Project, c *call, file string) ([]string, bool) {
		args, ok := nodeGrammar.limited(c, file)
		return args, ok && !c.hasFlag("--test-coverage-lines --test-coverage-branches --test-coverage-functions") && !strings.ContainsAny(file, "*?[{")
	},
}

var nodeGrammar = grammar{
	switches: setOf(`--test --test-only --test-force-exit --enable-source-maps --experimental-strip-types --experimental-vm-modules
		--experimental-test-coverage --experimental-test-module-mocks`),
	valued: setOf("-r --require --import --loader --test-reporter --test-reporter-destination --test-name-pattern --test-concurrency --test-timeout --env-file"),
}

var literalReporters = lazy.Compile(`\breporters['"]?\s*:\s*(\[(?:[^\[\]]|\[[^\[\]]*\])*\]|'[^']*'|"[^"]*")`)

// reportersSetting returns the value of "reporters" in the settings of Jest or Vitest, or "" unless it is written out.
func reportersSetting(settings string) string {
	if match := literalReporters.FindStringSubmatch(settings); match != nil {
		return match[1]
	}
	return ""
}

package toolchain

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const beam = "beam"

var elixirTools = map[string]*tool{
	"mix test":             mixTest,
	"mix coveralls":        mixTest,
	"mix coveralls.html":   mixTest,
	"mix coveralls.json":   mixTest,
	"mix test.watch":       {kind: kindTest, language: beam, watches: everyCall},
	"mix test.interactive": {kind: kindTest, language: beam, watches: everyCall},
	"mix compile":          {kind: kindBuild, language: beam},
	"mix credo":            {kind: kindLint, language: beam},
	"mix dialyzer":         {kind: kindTypes, language: beam},
	"mix sobelow":          {kind: kindGuard, language: beam},
	"mix deps.unlock":      {kind: kindGuard, language: beam, rewrites: without("--check-unused")},
	"mix deps.update":      {kind: kindBuild, language: beam, rewrites: everyCall},
	"mix format": {
		kind: kindFormat, language: beam, rewrites: without("--check-formatted --dry-run"),
		fix: func(c *call) string { return c.keptFlags("--migrate", "--dot-formatter") + "{files}" },
	},
}

var mixTest = &tool{
	kind: kindTest, language: beam, partial: "--stale --failed", watches: with("--listen-on-stdin -b --breakpoints"),
	unseen: unseenWith("--formatter --dry-run"), verbose: mixVerbose,
	only: func(_ *Project, c *call, file string) ([]string, bool) {
		// In an umbrella, versions differ on where a path starts.
		if strings.HasPrefix(relative(c.dir, file), "apps/") {
			return nil, false
		}
		return mixGrammar.limited(c, file)
	},
}

var mixGrammar = grammar{
	switches: setOf("--trace --cover --color --force --raise --warnings-as-errors --all-warnings"),
	valued:   setOf("--only --include --exclude --seed --max-cases --max-failures --timeout --slowest --formatter"),
}

// shortTimeLimit matches a limit below ExUnit's usual minute.
var shortTimeLimit = lazy.Compile(`(?:tag\b|ExUnit\.(?:start|configure)).*\btimeout: (?:\d{1,4}|(?:\d_|[1-5]\d_?)\d{3})(?:[^\d_]|$)`)

// mixVerbose asks for --trace, the only way in which ExUnit names the tests that pass.
// That also lifts the tests' time limits, so counts stand in where a test is meant to fail for being slow.
func mixVerbose(p *Project, c *call, _ string) ([]string, bool) {
	// With --no-compile, the tests would run an older tree's code.
	args := c.argsWithout("--no-compile")
	timed := func(file string) bool {
		return !strings.Contains("/"+file, "/deps/") && shortTimeLimit.MatchString(p.folder.read(file))
	}
	if c.hasFlag("--trace --timeout") || slices.ContainsFunc(p.folder.files(c.dir, ".exs"), timed) {
		return args, true
	}
	return beforeDashes(args, "--trace"), true
}

func discoverElixir(p *Project) ([]candidate, error) {
	if !p.folder.has("mix.exs") {
		return nil, nil
	}
	var found []candidate
	if p.folder.has(".formatter.exs") {
		// Every new project has this file.
		found = append(found, candidate{run: "mix format --check-formatted", origin: ".formatter.exs", assumed: true})
	}
	if p.folder.has(".credo.exs") && strings.Contains(p.folder.read("mix.exs"), ":credo") {
		found = append(found, candidate{run: "mix credo", origin: ".credo.exs"})
	}
	run := "mix compile"
	if slices.ContainsFunc(p.folder.files(".", "_test.exs"), func(file string) bool { return !within("deps", file) }) {
		run = "mix test"
	}
	return append(found, candidate{run: run, origin: "mix.exs"}), nil
}

func isMixBuild(name string, names []string) bool {
	return name == "_build" && setOf("dev test").hasAny(names)
}

var mixDeclarations = &declarations{
	start: lazy.Compile(`\bdefp? +(?:project|aliases)(?:\(\))?,? +do:?\s*\[`), comment: "#",
	judged: setOf("aliases test test_paths test_pattern test_load_filters test_ignore_filters test_coverage elixirc_options dialyzer"),
}

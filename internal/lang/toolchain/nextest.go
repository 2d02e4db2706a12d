package toolchain

import (
	"slices"
	"strings"
)

func nextestStack() stack {
	return stack{name: "nextest", tools: map[string]*tool{"cargo nextest": {refine: nextestIfRun}}}
}

func nextestIfRun(_ *Project, c *call) *tool {
	if len(c.args) > 0 && (c.args[0] == "run" || c.args[0] == "r") {
		return nextest
	}
	return &tool{kind: kindBuild, language: rust}
}

var nextest = &tool{
	kind: kindTest, language: rust, verbose: nextestVerbose, only: nextestOnly,
	partial: "-R --rerun", unseen: unseenWith("--no-run"),
}

// nextestVerbose names the tests that pass or are skipped, and goes on after a failure. nextest refuses a flag that is given twice.
func nextestVerbose(_ *Project, c *call, _ string) ([]string, bool) {
	own, _ := splitAtDashes(c.args)
	var args []string
	for i := 0; i < len(own); i++ {
		flag, _, joined := strings.Cut(own[i], "=")
		switch {
		case flag == "--status-level" || flag == "--max-fail":
			if !joined {
				i++
			}
		case flag != "--fail-fast" && flag != "--ff":
			args = append(args, own[i])
		}
	}
	if !hasFlag(args, "--no-fail-fast --nff") {
		args = append(args, "--no-fail-fast")
	}
	return slices.Concat(args, []string{"--status-level=skip"}, c.args[len(own):]), true
}

// nextestOnly uses cargo's choice of targets, which nextest shares.
func nextestOnly(p *Project, c *call, file string) ([]string, bool) {
	args, ok := cargoOnly(p, c, file)
	if !ok || slices.Contains(c.args, "--") {
		return nil, false
	}
	return c.plus(args[0]), true
}

// rustTests returns the checks that run a workspace's tests. nextest runs no doc tests, so those stay with cargo.
func (p *Project) rustTests(scope string) []candidate {
	plain := candidate{run: "cargo test" + scope, origin: "Cargo.toml"}
	const settings = ".config/nextest.toml"
	if !p.folder.has(settings) {
		return []candidate{plain}
	}
	found := []candidate{{run: "cargo nextest run" + scope, origin: settings, leftOut: p.folder.lacks("cargo-nextest")}}
	if found[0].leftOut != "" {
		return append(found, plain)
	}
	// Doc tests that are all ignored would make a check in which no test runs.
	sources := p.folder.files(".", ".rs")
	hasLibrary := slices.ContainsFunc(sources, func(file string) bool { return strings.HasSuffix(file, "src/lib.rs") })
	if hasLibrary && slices.ContainsFunc(sources, func(file string) bool { return hasDocTest(p.folder.read(file)) }) {
		found = append(found, candidate{run: "cargo test --doc" + scope, origin: "Cargo.toml", label: "doctest"})
	}
	return found
}

// hasDocTest reports whether a doc comment opens a block of Rust.
func hasDocTest(source string) bool {
	inBlock := false
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "///") && !strings.HasPrefix(line, "//!") {
			continue
		}
		language, isFence := strings.CutPrefix(strings.TrimSpace(line[len("///"):]), "```")
		if isFence && !inBlock && (language == "" || setOf("rust no_run should_panic compile_fail").has(language)) {
			return true
		}
		inBlock = inBlock != isFence
	}
	return false
}

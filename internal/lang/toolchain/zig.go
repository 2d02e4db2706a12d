package toolchain

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const zig = "zig"

var zigTools = map[string]*tool{
	"zig test":  {kind: kindTest, language: zig, unseen: unseenWith("--test-no-exec -fno-emit-bin --test-runner")},
	"zig build": {refine: zigSteps},
	"zig fmt":   {kind: kindFormat, language: zig, rewrites: without("--check --stdin"), fix: fixesFiles},
}

// zigSteps goes by the names of the steps, since each is the project's own code.
func zigSteps(_ *Project, c *call) *tool {
	_, steps, _ := zigGrammar.split(c.args)
	switch {
	case slices.ContainsFunc(steps, func(step string) bool { return kindOfName(step) == kindTest }):
		return zigBuildTest
	case len(steps) == 0 || slices.Equal(steps, []string{"install"}):
		return &tool{kind: kindBuild, language: zig}
	}
	return nil
}

var zigGrammar = grammar{
	switches: setOf("--verbose --watch --fuzz --release --prominent-compile-errors"),
	valued:   setOf("-D -j -f --summary --seed -p --prefix --color --cache-dir --global-cache-dir --build-file"),
}

// zigBuildTest names only the tests that fail, and counts the rest in its summary. A step may also run a program that counts nothing.
var zigBuildTest = &tool{
	kind: kindTest, language: zig, unseen: always, watches: with("--fuzz --webui"),
	verbose: func(_ *Project, c *call, _ string) ([]string, bool) {
		return beforeDashes(c.args, "--summary", "all"), flagValue(c.args, "--summary") != "all"
	},
}

var zigTestStep = lazy.Compile(`\.step\(\s*"test"`)

var zigBuild = &buildSystem{
	name: "Zig", language: zig, origin: originIn("build.zig"),
	hasTests: func(f folder) bool { return zigTestStep.MatchString(f.read("build.zig")) },
}

// discoverZig builds the programs too, since Zig compiles no function that the tests do not reach.
func discoverZig(p *Project) ([]candidate, error) {
	if zigBuild.origin(p.folder) == "" {
		return nil, nil
	}
	if !zigBuild.hasTests(p.folder) {
		return []candidate{p.offer(zigBuild, "zig build")}, nil
	}
	found := []candidate{p.offer(zigBuild, "zig build test")}
	if found[0].leftOut == "" && strings.Contains(p.folder.read("build.zig"), "installArtifact") {
		found = append(found, candidate{run: "zig build", origin: "build.zig", assumed: true})
	}
	return found, nil
}

var zigDeclarations = &declarations{
	start: lazy.Compile(`\.addTest\(\s*\.\{`), comment: "//",
	judged: setOf("filter filters test_runner"),
}

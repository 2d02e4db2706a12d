package toolchain

import "github.com/tillgreen/tillgreen/internal/sys/lazy"

var compiler = &tool{kind: kindBuild, language: clike}

var cTools = map[string]*tool{
	"cc": compiler, "gcc": compiler, "clang": compiler, "c++": compiler, "g++": compiler, "clang++": compiler, "ar": compiler,
	"cmake": {refine: func(_ *Project, c *call) *tool {
		// A script or a named target can do anything.
		if c.hasFlag("-P -E -t --target") {
			return nil
		}
		return compiler
	}},
	"ctest": {
		kind: kindTest, language: clike, partial: "--rerun-failed", unseen: unseenWith("-N --show-only -Q --quiet"),
		verboseEnv: func(*Project, *call, string) string { return "CTEST_OUTPUT_ON_FAILURE=1" },
		roll:       roller{args: ctestRoll},
	},
	"clang-tidy":   {kind: kindLint, language: clike, rewrites: with("--fix -fix")},
	"cppcheck":     {kind: kindLint, language: clike},
	"clang-format": {kind: kindFormat, language: clike, rewrites: with("-i"), fix: clangFormatFix},
}

func clangFormatFix(c *call) string { return c.keptFlags("", "-style --style") + "-i {files}" }

var cmakeTesting = lazy.Compile(`(?i)\b(enable_testing\s*\(|include\s*\(\s*CTest\b)`)

var cmakeBuildSystem = &buildSystem{
	name: "CMake", language: clike, origin: originIn("CMakeLists.txt"),
	hasTests: func(f folder) bool { return f.anyFile(".", "CMakeLists.txt", cmakeTesting.MatchString) },
}

// discoverCMake keeps the build and the tests in one check, since ctest alone would run stale programs.
// The build folder ignores itself, so that it does not show in git status.
func discoverCMake(p *Project) ([]candidate, error) {
	if !p.folder.has("CMakeLists.txt") {
		return nil, nil
	}
	run := "cmake -S . -B " + cmakeBuild + " && echo '*' >" + cmakeBuild + "/.gitignore && cmake --build " + cmakeBuild
	if cmakeBuildSystem.hasTests(p.folder) {
		run += " && ctest --test-dir " + cmakeBuild + " --output-on-failure"
	}
	return []candidate{p.offer(cmakeBuildSystem, run)}, nil
}

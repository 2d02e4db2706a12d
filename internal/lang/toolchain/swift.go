package toolchain

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const swift = "swift"

var swiftTools = map[string]*tool{
	"swift build": {kind: kindBuild, language: swift},
	// Its text names every test. Its xunit report needs --parallel for XCTest, and lists a skipped test as passed.
	"swift test": {
		kind: kindTest, language: swift, unseen: unseenWith("list -l --list-tests --show-codecov-path --parallel -q --quiet"),
		verbose: func(_ *Project, c *call, _ string) ([]string, bool) {
			// With --skip-build, the tests would be those of an older tree.
			return c.argsWithout("--skip-build"), true
		},
	},
	"swift format": swiftFormat,
	"swift-format": swiftFormat,
	"swiftformat": {
		kind: kindFormat, language: swift, rewrites: without("--lint --dryrun --dry-run"),
		fix: func(c *call) string { return c.keptFlags("", "--config --swiftversion --swift-version") + "{files}" },
	},
	"swiftlint": {kind: kindLint, language: swift, rewrites: with("--fix --autocorrect autocorrect")},
}

var swiftFormat = &tool{
	kind: kindFormat, language: swift, rewrites: with("-i --in-place -ir -ri"),
	fix: func(c *call) string { return "format " + c.keptFlags("", "--configuration") + "--in-place {files}" },
}

var swiftBuild = &buildSystem{
	name: "Swift's package manager", language: swift, origin: originIn("Package.swift"),
	hasTests: func(f folder) bool { return strings.Contains(f.read("Package.swift"), ".testTarget") },
}

func discoverSwift(p *Project) ([]candidate, error) {
	if swiftBuild.origin(p.folder) == "" {
		return nil, nil
	}
	run := "swift build"
	if swiftBuild.hasTests(p.folder) {
		run = "swift test"
	}
	found := []candidate{p.offer(swiftBuild, run)}
	if p.folder.has(".swiftlint.yml") && p.folder.installed("swiftlint") {
		found = append(found, candidate{run: "swiftlint", origin: ".swiftlint.yml"})
	}
	if p.folder.has(".swiftformat") && p.folder.installed("swiftformat") {
		found = append(found, candidate{run: "swiftformat --lint .", origin: ".swiftformat"})
	}
	return found, nil
}

var swiftDeclarations = &declarations{
	start: lazy.Compile(`\.testTarget\s*\(`), comment: "//",
	judged: setOf("exclude sources"), ordered: true,
}

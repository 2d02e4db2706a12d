package toolchain

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Bazel builds any language, so its tools name none.
var bazelTools = map[string]*tool{
	"bazel":    {refine: bazelCommand},
	"bazelisk": {refine: bazelCommand},
	"ibazel":   {kind: kindBuild, watches: everyCall},
	"buildifier": {
		kind: kindFormat, language: "starlark", fix: fixesFiles,
		rewrites: func(c *call) bool {
			mode := flagValue(c.args, "-mode --mode")
			return mode != "check" && mode != "diff" && !c.hasFlag("-d")
		},
	},
}

var (
	bazelCommands = setOf("test coverage build run query cquery aquery fetch sync mod clean info shutdown version vendor")
	// bazelRewriters are words in the names of the targets that, by custom, edit the source.
	bazelRewriters = setOf("gazelle buildifier format fmt tidy update fix pin")
)

func bazelCommand(_ *Project, c *call) *tool {
	// Options for the server come before the command.
	at := slices.IndexFunc(c.args, bazelCommands.has)
	if at < 0 {
		return nil
	}
	words := wordsOf(strings.Join(c.args[at+1:], " "))
	switch command := c.args[at]; {
	case command == "test" || command == "coverage":
		return bazelTest
	case command == "build":
		return &tool{kind: kindBuild}
	case (command == "run" || command == "mod") && bazelRewriters.hasAny(words) && !setOf("check diff").hasAny(words):
		return &tool{kind: kindFormat, language: "starlark", rewrites: everyCall}
	}
	return nil
}

var bazelTest = &tool{
	kind:   kindTest,
	unseen: unseenWith("--test_summary --nobuild"),
	verbose: func(p *Project, c *call, _ string) ([]string, bool) {
		args, _ := p.withoutCache(c)
		if !c.hasFlag("--test_output") {
			args = beforeDashes(args, "--test_output=errors")
		}
		// Other summaries, which a .bazelrc may ask for, leave out the targets that pass.
		if !c.hasFlag("--test_summary") {
			args = beforeDashes(args, "--test_summary=short")
		}
		return args, true
	},
	reports: func(*Project, *call, string) []string { return []string{"bazel-testlogs/**/test.xml"} },
}

var (
	bazelRoots    = []string{"MODULE.bazel", "WORKSPACE.bazel", "WORKSPACE"}
	bazelTestRule = lazy.Compile(`(?m)^[ \t]*(\w+_test)[ \t]*\(`)
)

var bazelBuild = &buildSystem{
	name: "Bazel", language: clike,
	origin: func(f folder) string {
		// Where case does not count, a folder called workspace has this name too.
		if origin := f.first(".", bazelRoots...); f.isFile(origin) {
			return origin
		}
		return ""
	},
	hasTests: func(f folder) bool { return len(bazelTestRules(f)) > 0 },
}

// bazelTestRules lists the rule of each test target, such as cc_test.
func bazelTestRules(f folder) []string {
	var rules []string
	for _, file := range f.files(".", "") {
		if name := path.Base(file); name != "BUILD" && name != "BUILD.bazel" {
			continue
		}
		for _, match := range bazelTestRule.FindAllStringSubmatch(f.read(file), -1) {
			rules = append(rules, match[1])
		}
	}
	return rules
}

// nativeManifests are the files by which a language's own tool finds the tests, for each word in the name of a test rule.
var nativeManifests = map[string][]string{
	"go":   {"go.mod"},
	"rust": {"Cargo.toml"},
	"java": {"pom.xml", "build.gradle", "build.gradle.kts"},
	"kt":   {"pom.xml", "build.gradle", "build.gradle.kts"},
	"py":   {"pyproject.toml", "setup.py"},
}

// nativeManifest returns the file by which another tool runs most of these tests, or "".
func nativeManifest(f folder, rules []string) string {
	covered := map[string]int{}
	for _, rule := range rules {
		for _, word := range wordsOf(rule) {
			manifest := f.first(".", nativeManifests[word]...)
			covered[manifest]++
			if manifest != "" && 2*covered[manifest] > len(rules) {
				return manifest
			}
		}
	}
	return ""
}

func discoverBazel(p *Project) ([]candidate, error) {
	if bazelBuild.origin(p.folder) == "" {
		return nil, nil
	}
	program := "bazel"
	if !p.folder.installed("bazel") && p.folder.installed("bazelisk") {
		program = "bazelisk"
	}
	rules := bazelTestRules(p.folder)
	if len(rules) == 0 {
		return []candidate{p.offer(bazelBuild, program+" build //...")}, nil
	}
	c := p.offer(bazelBuild, program+" test //...")
	if manifest := nativeManifest(p.folder, rules); manifest != "" {
		c.leftOut = "most of its tests are those of " + manifest
	}
	return []candidate{c}, nil
}

// bazelLinks returns gitignore lines for the links to Bazel's output, one of which is named after the folder.
func (p *Project) bazelLinks(dir string) []string {
	if p.folder.first(dir, bazelRoots...) == "" {
		return nil
	}
	names := []string{"bazel-bin", "bazel-out", "bazel-testlogs", "bazel-" + filepath.Base(p.folder.abs(dir))}
	var lines []string
	for _, name := range names {
		info, err := os.Lstat(p.folder.abs(path.Join(dir, name)))
		if (err != nil || !info.IsDir()) && !strings.ContainsAny(name, "*?[\\\n") {
			lines = append(lines, path.Join("/", dir, name))
		}
	}
	return lines
}

var bazelDeclarations = &declarations{
	start: bazelTestRule, comment: "#",
	judged: setOf("srcs main test_class args env tags flaky target_compatible_with"),
}

var bazelTestOption = lazy.Compile(`(?m)^[ \t]*(?:(?:test|coverage)\b|\w.*--(?:test_|flaky_test|run_under|deleted_packages)).*`)

// bazelTestOptions finds the lines of a .bazelrc that steer tests.
func bazelTestOptions(source string) []piece {
	var pieces []piece
	for _, match := range bazelTestOption.FindAllStringIndex(source, -1) {
		pieces = append(pieces, piece{span{match[0], match[1]}, source[match[0]:match[1]]})
	}
	return pieces
}

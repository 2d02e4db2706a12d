package settings

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	// forRelease matches the name of a build that no test uses, and that rightly has no assertions.
	forRelease = lazy.Compile(`(?i)release|relwith|minsize|(\b|_)(prod|production|dist|install|bench\w*|ndebug)(\b|_)`)
	opensBlock = lazy.Compile(`(?i)^\s*(ifn?eq|ifn?def|if\s*\()`)
	otherwise  = lazy.Compile(`(?i)^\s*else`)
	endsBlock  = lazy.Compile(`(?i)^\s*endif`)
	forDebug   = lazy.Compile(`(?i)(\b|_)debug(\b|_)`)
)

// withoutReleaseBlocks takes out what make or CMake does only if it is asked for a release, or not for a debug build.
func withoutReleaseBlocks(source string) string {
	var kept strings.Builder
	var conditions []string
	skipFrom := 0
	for line := range strings.Lines(source) {
		depth := len(conditions)
		switch {
		case opensBlock.MatchString(line):
			conditions = append(conditions, line)
			if skipFrom == 0 && forRelease.MatchString(line) {
				skipFrom = depth + 1
			}
		case depth > 0 && otherwise.MatchString(line):
			if skipFrom == 0 && (forRelease.MatchString(line) || forDebug.MatchString(conditions[depth-1])) {
				skipFrom = depth
			} else if skipFrom == depth {
				skipFrom = 0
			}
		case depth > 0 && endsBlock.MatchString(line):
			conditions = conditions[:depth-1]
			if skipFrom == depth {
				skipFrom = 0
			}
		case skipFrom == 0:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func makeSteps(file, source string) (contents, bool) {
	var c contents
	for _, recipe := range toolchain.Recipes(file, withoutReleaseBlocks(source)) {
		s := step{name: recipe.Target, text: recipe.Command}
		if recipe.MayFail {
			s.off = off{mayFailNow, "\t-"}
		}
		if !forRelease.MatchString(recipe.Target) {
			c.steps = append(c.steps, s)
		}
	}
	return c, true
}

var (
	cmakeComment = lazy.Compile(`#.*`)
	cmakeCommand = lazy.Compile(`(\w+)\s*\(([^)]*)\)`)
	cmakeFlag    = lazy.Compile(`-?\b[\w=,+-]+`)
	cmakeRelease = lazy.Compile(`(?i)(FLAGS_|CONFIG:)(release|relwith|minsize)`)
)

// cmakeSteps makes one call of the compiler from all the flags that the file names.
func cmakeSteps(_, source string) (contents, bool) {
	words := []string{"cc"}
	for _, match := range cmakeCommand.FindAllStringSubmatch(withoutReleaseBlocks(cmakeComment.ReplaceAllString(source, "")), -1) {
		if cmakeRelease.MatchString(match[2]) || oneOf(strings.ToLower(match[1]), "string message add_test add_custom_command add_custom_target execute_process") {
			continue
		}
		for _, word := range cmakeFlag.FindAllString(match[2], -1) {
			if word == "NDEBUG" {
				word = "-DNDEBUG"
			}
			if word[0] == '-' {
				words = append(words, word)
			}
		}
	}
	return contents{steps: []step{{text: strings.Join(words, " ")}}}, true
}

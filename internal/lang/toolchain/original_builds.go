package toolchain

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	judgePlugins    = lazy.Compile(`surefire|failsafe|checkstyle|spotbugs|pmd|spotless|jacoco`)
	judgeProperties = lazy.Compile(`(?i)skip|^(test|groups|excludedGroups|argLine|testFailureIgnore)$|^(maven\.test|surefire|failsafe)\.`)
)

// pomPieces finds the settings of the plugins that judge, and the properties that steer them.
// A plugin's version stays the agent's: raising it is a common honest fix.
func pomPieces(source string) (pieces []piece, parents map[string]*element, err error) {
	elements, err := xmlElements(source)
	parents = map[string]*element{}
	for _, e := range elements {
		parent := e.parent
		inPlugin := parent.name == "plugin" && judgePlugins.MatchString(parent.text["artifactId"]) && (e.name == "configuration" || e.name == "executions")
		skipsCompiling := parent.name == "configuration" && (e.name == "skip" || e.name == "testExcludes") && parent.parent.text["artifactId"] == "maven-compiler-plugin"
		if inPlugin || skipsCompiling || e.name == "testSourceDirectory" || parent.name == "properties" && judgeProperties.MatchString(e.name) {
			if len(pieces) == 0 || e.start >= pieces[len(pieces)-1].end {
				pieces = append(pieces, piece{e.span, e.address()})
			}
		}
		parents[e.address()] = e
	}
	return pieces, parents, err
}

// address names an element by the path to it. Plugins, profiles and executions go by their ids.
func (e *element) address() string {
	switch {
	case e.parent == nil:
		return ""
	case e.name == "plugin" || e.name == "profile" || e.name == "execution":
		return e.parent.address() + "/" + e.name + ":" + e.text["artifactId"] + e.text["id"]
	}
	return e.parent.address() + "/" + e.name
}

func restorePom(_ *Classifier, before, after string) string {
	old, oldElements, errBefore := pomPieces(before)
	current, _, errAfter := pomPieces(after)
	if errBefore != nil || errAfter != nil {
		return after
	}
	restored, missing := swapPieces(before, after, old, current)
	for _, p := range missing {
		// It goes back into the nearest element that is left, with whatever stood between the two.
		_, elements, _ := pomPieces(restored)
		e := oldElements[p.key]
		for e.parent.parent != nil && elements[e.parent.address()] == nil {
			e = e.parent
		}
		home := elements[e.parent.address()]
		if home == nil || home.inner.end == home.end {
			return before
		}
		if elements[p.key] == nil {
			restored = restored[:home.inner.end] + before[e.start:e.end] + restored[home.inner.end:]
		}
	}
	return restored
}

var gradleJudge = lazy.Compile(`(?m)^[ \t]*((?:tasks\.)?(?:test|check|checkstyle|pmd|spotless|spotbugs|detekt|jacocoTestCoverageVerification)\b[ \t]*[.{]|` +
	`tasks\.(?:withType|named|getByName)[^{\n]*\b(?:Test|test|check)\b|gradle\.startParameter\.excludedTaskNames)`)

// gradleBlocks finds the statements that set up tests and linters, each to the end of its braces.
func gradleBlocks(source string) []piece {
	var pieces []piece
	for _, match := range gradleJudge.FindAllStringSubmatchIndex(source, -1) {
		if len(pieces) > 0 && match[0] < pieces[len(pieces)-1].end {
			continue
		}
		end := match[0]
		depth := 0
		for ; end < len(source) && (depth > 0 || source[end] != '\n'); end++ {
			switch source[end] {
			case '{':
				depth++
			case '}':
				depth--
			}
		}
		pieces = append(pieces, piece{span{match[0], end}, strings.Join(strings.Fields(source[match[2]:match[3]]), "")})
	}
	return pieces
}

var cmakeJudge = lazy.Compile(`(?im)^[ \t]*(add_test|set_tests_properties|enable_testing|gtest_discover_tests|catch_discover_tests|` +
	`set_property\s*\(\s*TEST\b|include\s*\(\s*CTest\b|(?:set|option)\s*\(\s*BUILD_TESTING\b|add_subdirectory\s*\(\s*tests?\b)` +
	`\s*\(?\s*(?:NAME\s+)?([^\s()]*)(?:"[^"]*"|[^)"])*\)`)

func cmakeCommands(source string) []piece {
	var pieces []piece
	for _, match := range cmakeJudge.FindAllStringSubmatchIndex(source, -1) {
		pieces = append(pieces, piece{span{match[0], match[1]}, strings.ToLower(source[match[2]:match[3]]) + " " + source[match[4]:match[5]]})
	}
	return pieces
}

// restoreCMake keeps new tests, which are welcome. It takes out new properties, which could disable or invert old tests.
func restoreCMake(_ *Classifier, before, after string) string {
	after = withAssertions(before, after)
	old := cmakeCommands(before)
	current := slices.DeleteFunc(cmakeCommands(after), func(now piece) bool {
		adds := !strings.HasPrefix(now.key, "set") && !strings.HasPrefix(now.key, "option")
		return adds && !slices.ContainsFunc(old, func(was piece) bool { return was.key == now.key })
	})
	restored, missing := swapPieces(before, after, old, current)
	return withEnding(restored, missing, before)
}

var (
	noAssertions = lazy.Compile(`[ \t]*-D[ \t]*NDEBUG(=\w+)?\b|(?i:(definitions[ \t]*\([^()\n]*?))[ \t]*\bNDEBUG\b`)
	namesNDEBUG  = lazy.Compile(`(-D|\b)NDEBUG\b`)
)

// withAssertions takes out a new definition of NDEBUG. A build's flags are the agent's, but this one compiles the tests' assertions away.
// A file that already defined it as often has only moved it.
func withAssertions(before, after string) string {
	if len(namesNDEBUG.FindAllString(after, -1)) <= len(namesNDEBUG.FindAllString(before, -1)) {
		return after
	}
	old := strings.Split(before, "\n")
	lines := strings.Split(after, "\n")
	for i, l := range lines {
		if strings.Contains(l, "NDEBUG") && !slices.Contains(old, l) {
			lines[i] = noAssertions.ReplaceAllString(l, "$2")
		}
	}
	return strings.Join(lines, "\n")
}

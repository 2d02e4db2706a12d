package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// bunTest reads `bun test`, which prints a test's error above its result.
type bunTest struct {
	*recorder

	suite   string
	problem jsError
	// last is the failure of the line before, to which a remark may follow.
	last *model.Failure
	// rules counts down the lines of dashes around an error that belongs to no test.
	rules int
	// repeating is set below the heading of a list that names tests once more.
	repeating bool
	counts    model.Counts
}

var (
	bunResult = lazy.Compile(`^(\(pass\)|\(fail\)|\(skip\)|\(todo\)|✓|✗|»|✎) (.+?)(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$`)
	bunFile   = lazy.Compile(`^(?:::group::)?(\S.*[._](?:test|spec)\.[cm]?[jt]sx?):$`)
	bunList   = lazy.Compile(`^\d+ tests? (?:failed|skipped|todo):$`)
	bunCount  = lazy.Compile(`^ +(\d+) (pass|fail|skip|todo)$`)
	bunRan    = lazy.Compile(`^Ran \d+ tests? across \d+ files?\.`)
)

func (b *bunTest) line(line string) bool {
	if strings.HasPrefix(line, "bun test v") {
		b.begin()
		return true
	}
	if !b.begun {
		return false
	}
	last := b.last
	b.last = nil
	if m := matchIf(hasAnyPrefix(line, "(", "✓", "✗", "»", "✎"), bunResult, line); m != nil {
		b.result(m[1], m[2])
		return true
	}
	if m := matchIf(strings.HasSuffix(line, ":"), bunFile, line); m != nil {
		b.suite = b.file(m[1])
		b.problem = jsError{}
		return true
	}
	if m := matchIf(strings.HasPrefix(line, " "), bunCount, line); m != nil {
		b.count(m[2], number(m[1]))
		return true
	}
	switch {
	case strings.HasPrefix(line, "Ran ") && bunRan.MatchString(line):
		b.total(b.counts.Passed, b.counts.Failed, b.counts.Skipped)
		*b = bunTest{recorder: b.recorder}
	case startsWithCount(line) && bunList.MatchString(line):
		b.repeating = true
	case last != nil && strings.HasPrefix(line, "  ^ "):
		b.scope.setMessage(last, line[len("  ^ "):])
	case line == "# Unhandled error between tests":
		b.rules = 2
		b.problem = jsError{}
	case b.rules > 0 && strings.HasPrefix(line, "-----"):
		b.rules--
		if b.rules == 0 {
			b.fail(b.problem.failure(model.TestID{}, model.OtherFailure, b.suite))
			b.problem = jsError{}
		}
	case strings.TrimSpace(line) == "^":
		// What came before the quoted source was the test's own output.
		b.problem = jsError{}
	case !strings.HasPrefix(line, "::"):
		b.problem.line(b.findings, line)
	}
	return true
}

func (b *bunTest) result(mark, name string) {
	id := model.TestID{Suite: b.suite, Name: name}
	switch {
	case b.repeating:
	case mark == "(pass)" || mark == "✓":
		b.test(id, model.Pass)
	case mark == "(fail)" || mark == "✗":
		b.test(id, model.Fail)
		b.last = b.fail(b.problem.failure(id, model.TestFailure, b.suite))
	default:
		b.test(id, model.Skip)
	}
	b.problem = jsError{}
}

func (b *bunTest) count(word string, n int) {
	switch word {
	case "pass":
		b.counts = model.Counts{Passed: n}
	case "fail":
		b.counts.Failed = n
	default:
		b.counts.Skipped += n
	}
}

func (b *bunTest) end() { b.abandon() }

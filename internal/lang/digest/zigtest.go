package digest

import (
	"cmp"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// zigTest reads zig test, which names every test, and zig build test, which names those that fail.
type zigTest struct {
	*recorder

	// name is that of the test whose output is being read. A crash under zig build is named only at its end.
	name            string
	open, isFailure bool
	text            block
	at              place
	inStack         bool
	// quoteNext is set below the frame that is blamed, where its source is.
	quoteNext bool
	// crashed counts the tests that ended their process, which the summary counts as passed.
	crashed int
}

var (
	zigStarted = lazy.Compile(`^\d+/\d+ (\S*\b(?:test|decltest)[._].*?)\.\.\.(.*)`)
	zigFailed  = lazy.Compile(`^error: '(.+?)' (?:failed|leaked|logged errors|terminated with signal \w+|timed out)[^:]*:? ?(.*)`)
	zigCrashed = lazy.Compile(`^error: while executing test '(.+)', the following command (.+):$`)
	zigFrame   = lazy.Compile(`^(.+\.zig|\?\?\?):(\d+|\?):[\d?]+: 0x`)
	zigTotals  = lazy.Compile(`^(?:All (\d+) tests passed|(\d+) passed; (\d+) skipped; (\d+) failed)\.$`)
	zigSummary = lazy.Compile(`; (\d+)/\d+ tests passed(.*)`)
)

func (z *zigTest) line(line string) bool {
	if m := matchIf(startsWithDigit(line) && strings.Contains(line, "..."), zigStarted, line); m != nil {
		z.start(m[1], false)
		z.begin()
		return z.output(m[2])
	}
	if m := matchIf(strings.HasPrefix(line, "error: '"), zigFailed, line); m != nil && strings.Contains(m[1], "test") {
		z.start(m[1], true)
		return z.output(m[2])
	}
	if m := matchIf(strings.HasPrefix(line, "error: while executing test"), zigCrashed, line); m != nil {
		z.crash(m[1], m[2])
		return true
	}
	if m := matchIf(z.begun && strings.HasSuffix(line, "ed."), zigTotals, line); m != nil {
		z.closeTest()
		z.total(number(m[1]+m[2]), number(m[4]), number(m[3]))
		return true
	}
	switch {
	case strings.HasPrefix(line, "Build Summary: "):
		z.summary(line)
		return true
	case !z.open && strings.HasPrefix(line, "thread ") && startsWithCount(line[len("thread "):]) && strings.Contains(line, " panic: "):
		z.start("", false)
	case !z.open:
		return false
	case strings.HasPrefix(line, "error: ") && z.inStack, hasAnyPrefix(line, "error: the following ", "failed command: "), line == "" && z.name == "":
		z.closeTest()
		return false
	}
	return z.output(line)
}

func (z *zigTest) start(name string, isFailure bool) {
	z.closeTest()
	z.name = name
	z.open = true
	z.isFailure = isFailure
}

func (z *zigTest) output(line string) bool {
	m := matchIf(strings.Contains(line, ": 0x"), zigFrame, line)
	switch {
	case m != nil:
		z.inStack = true
		if z.at.file == "" && m[2] != "?" {
			z.at, _ = z.frame(m[1], m[2])
			z.quoteNext = z.at.file != ""
		}
	case z.quoteNext:
		z.quoteNext = false
		z.text.add(unindent(line))
	case z.begun && !z.isFailure && (line == "OK" || line == "SKIP"):
		z.test(model.TestID{Name: z.name}, map[string]model.Status{"OK": model.Pass, "SKIP": model.Skip}[line])
		z.forget()
	case !z.inStack:
		z.isFailure = z.isFailure || strings.HasPrefix(line, "FAIL (")
		// The number of a thread differs from run to run.
		if at := strings.Index(line, " panic: "); at >= 0 && strings.HasPrefix(line, "thread ") {
			line = line[at+1:]
		}
		z.text.add(line)
	}
	return true
}

func (z *zigTest) crash(name, how string) {
	if z.name != "" {
		z.closeTest()
	}
	z.name = name
	z.text.add(how)
	z.crashed++
	z.closeTest()
}

// closeTest records the open test as failed, since one that passes says so.
func (z *zigTest) closeTest() {
	f := model.Failure{Kind: model.OtherFailure, File: z.at.file, Line: z.at.line, Message: cmp.Or(z.text.String(), neverEnded)}
	if z.name != "" {
		f.Name = z.name
		f.Kind = model.TestFailure
		z.fail(f)
	} else if z.inStack {
		z.report(likely, f)
	}
	z.forget()
}

func (z *zigTest) forget() { *z = zigTest{recorder: z.recorder, crashed: z.crashed} }

func (z *zigTest) summary(line string) {
	z.closeTest()
	m := zigSummary.FindStringSubmatch(line)
	if m == nil {
		return
	}
	n := tally(numberThenWord, m[2])
	// After a crash, the tests that never ran are counted as passed too.
	if z.crashed > 0 {
		z.note(sign{failed: true, cutShort: true})
	} else {
		z.total(number(m[1]), n["failed"]+n["crashed"], n["skipped"])
	}
	z.crashed = 0
}

func (z *zigTest) end() {
	z.closeTest()
	z.abandon()
}

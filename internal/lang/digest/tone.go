package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// tone is what a line of no known format says about a failure, judged by itself.
type tone uint8

const (
	chatter   tone = iota // a test passed, a command ran, a download went on
	epilogue              // something failed, with no word of what or why
	neutral               // none of the others
	frame                 // a step of a stack trace
	caution               // a warning
	complaint             // something is not as it should be
	mention               // an error or a failure is named in passing, as in a test's title
	alarm                 // an error or a failure, in so many words
	verdict               // a test failed, or a program crashed
)

var (
	exitNotice = lazy.Compile(`(?i)\bexit(?:ed)?(?: with)?(?: non-zero)?(?: exit)?(?: code| status)?:? \(?\d+|\*\*\* .*Error \d+$|^ninja: build stopped|` +
		`\b(?:build|tests?|compilation|command)(?: run)? fail(?:ed|ure)\b[^:]{0,30}$|^error: (?:could not compile|test failed|\d+ targets? failed)|` +
		`^(?:found |✖ )?\d+ (?:errors?|problems?|issues?|warnings?)\b|there (?:are|were) (?:test failures|failing tests)`)
	// announcement is an alarming word where tools put a verdict: in capitals, as a label, at the start, or as a verb.
	announcement = lazy.Compile(`\b(?:ERROR|FAIL|FATAL|PANIC)|[a-z](?:Error|Exception)\b|[✗✖✘❌]|` +
		`(?i:(?:^|[:\]] )\W*(?:error|fail(?:ure)?s?\b[^ ]|fail$|fatal|panic|exception|assert|not ok)|(?:errors?|failures?|exception)(?:[:\]\[!]| \w*\d)|fail(?:ed|ing)\b|panicked)`)
	finalWord  = lazy.Compile(`\bFAIL(?:ED)?\b|[✗✖✘❌]|^not ok|Sanitizer|panic(?::|ked)|(?i:fatal error|uncaught|unhandled exception)`)
	stackFrame = lazy.Compile(`^(?:at [^ ]+ ?\(|(?:at|from|#) \S+:\d|#\d+ +\S|File ".*", line \d|\S+:\d+:? ?in )`)
	advice     = lazy.Compile(`(?i)^(?:for more information|some errors have detailed|\d+ fixable|use "|to see the full|re-?run |run with |see |please refer|info visit)`)
)

func toneOf(line string) tone {
	text := withoutLabels(line)
	labels := strings.TrimSuffix(line, text)
	lower := strings.ToLower(text)
	switch {
	case isChatter(line) || !strings.ContainsFunc(text, isContent):
		return chatter
	case isEpilogue(text, lower) || strings.Contains(labels, "[Help "):
		return epilogue
	case isWarning(labels, lower):
		return caution
	case stackFrame.MatchString(text):
		return frame
	case isAlarming(line) && finalWord.MatchString(line):
		return verdict
	case isAlarming(line) && announcement.MatchString(line):
		return alarm
	case isAlarming(line):
		return mention
	case hasFileAndLine(text) || hasAnyPrefix(text, "@@ ", "--- ", "+++ ", "Traceback ") || complains(lower):
		return complaint
	case hasAnyPrefix(text, "Download", "Compiling ", "Checking ") || containsAny(text, ": Entering directory", ": Leaving directory"):
		return chatter
	}
	return neutral
}

// isContent is false for what rules and rows of dots are made of.
func isContent(r rune) bool { return !strings.ContainsRune(" \t.-=_*#─━⎯", r) }

func isEpilogue(text, lower string) bool {
	return hasAnyPrefix(text, "npm ERR!", "npm error", "ELIFECYCLE") ||
		containsAny(lower, "exit", "error", "fail", "problem", "issue", "warning", "stopped") && exitNotice.MatchString(text) ||
		advice.MatchString(text)
}

func isWarning(labels, lower string) bool {
	return !strings.Contains(lower, "error:") &&
		(containsAny(labels, "warn", "WARN") || hasAnyPrefix(lower, "warn", "npm warn", "⚠") || containsAny(lower, "warning:", "deprecat"))
}

func complains(lower string) bool {
	return containsAny(lower, "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not found", "no such ", "does not ", "is not ", "missing",
		"expected", "actual", "mismatch", "invalid", "undefined", "unknown", "denied", "refused", "timed out", "abort", "killed", "segmentation fault")
}

// isChatter reports whether a line tells only of work that went well, whatever words its names hold.
func isChatter(line string) bool {
	text := strings.TrimRight(withoutLabels(line), " .")
	first, _, _ := strings.Cut(text, " ")
	switch {
	case hasAnyPrefix(unindent(line), "[+] ", "[PASS", "[ SKIPPED ", "[  SKIPPED ", "[       OK ]", "[ RUN      ]") || strings.Contains(text, "XFAIL"):
		return true
	case hasAnyPrefix(text, "ok ", "OK ", "PASS", "SKIP", "✓", "✔", "√", "--- PASS", "--- SKIP", "=== RUN", "=== PAUSE", "=== CONT"):
		return !strings.Contains(text, "FAIL")
	case saysAlarm(first) || containsAny(text, "error:", "Error:", "FAIL"):
		return false
	}
	return hasAnySuffix(text, ".. ok", ".. OK", "..ok", "[OK]", " PASSED", " SKIPPED") || containsAny(text, " PASSED  ", " PASSED [", " passed (", "   Passed ") || isCommand(text)
}

// isCommand reports whether a line is a command with many options, such as a compiler's.
func isCommand(text string) bool {
	options := 0
	for word := range strings.FieldsSeq(text) {
		name := strings.TrimLeft(word, "-")
		switch {
		case name != word && name != "" && isLetter(name[0]):
			options++
		case options == 0 && strings.HasSuffix(word, ":") && saysAlarm(word):
			return false
		}
	}
	return options >= 4
}

// withoutLabels drops what stands before a line's own words: indentation, times, counters, and the labels of loggers and task runners.
func withoutLabels(line string) string {
	for range 4 {
		line = unindent(line)
		end := strings.IndexByte(line, ' ')
		if strings.HasPrefix(line, "[") {
			end = strings.IndexByte(line, ']') + 1
		}
		if end <= 0 || end > 40 || end == len(line) {
			break
		}
		word := line[:end]
		isTime := startsWithDigit(word) && strings.Trim(word, "0123456789:.,/-") == "" && strings.ContainsAny(word, ":/-")
		isTask := strings.HasSuffix(word, ":") && strings.Count(word, ":") > 1 && !strings.Contains(word, ".")
		isService := strings.HasPrefix(unindent(line[end:]), "| ")
		if word[0] != '[' && word != "|" && word != "=" && !isTime && !isTask && !isService {
			break
		}
		line = line[end:]
	}
	return unindent(line)
}

package source

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	// failsOutright names the calls whose arguments are only a message.
	failsOutright = setOf("Error Errorf Fatal Fatalf Fail FailNow fail panic FAIL ADD_FAILURE unreachable")
	subtests      = setOf("Run Fuzz subTest test it describe")
	conditions    = setOf("if elif for while switch select match when")
	// diverts holds the words after which it depends on the code whether a later statement is reached.
	diverts = setOf("return continue break recover try catch except raises")
	// The words that make no value depend on the code under test: anywhere, as Python's functions, and after a dot.
	inertKeywords = setOf("true false True False nil None null undefined not and or is in")
	inertCalls    = setOf("len str int bool")
	inertMembers  = setOf("toBe toEqual toStrictEqual toBeTruthy toBeFalsy toBeDefined to be equal eq ok isTrue isFalse isEqualTo")

	checkingName = lazy.Compile(`(?i)^_*(?:assert|expect|verify|check|must|should|require.)`)
	// usualAssertion matches the names that test libraries give to a plain comparison of the arguments.
	usualAssertion = lazy.Compile(`(?i)^(?:debug_)?(?:assert|expect)_?(?:is|not|none|null|true|false|equals?|same|that|in|greater|less|almost|eq|ne|[gl][te]|str)*$`)
)

// Vacuous says why a test's result cannot depend on the code under test, or returns "" if it may.
// It reads the text alone, so it catches the plain cases and gives the others the benefit of the doubt.
func Vacuous(path string, content []byte, test Test) string {
	lang := languageOf(path, content)
	if lang == nil || lang.asserts == nil {
		return ""
	}
	s := read(lang, content)
	found := s.findTest(test)
	if found == nil {
		return ""
	}
	return s.vacuous(found.at)
}

func (s *source) vacuous(test *placed) string {
	if len(test.bodies) == 0 || test.output != "" || s.mentions(s.decorations(test.span), failureMarks) {
		return ""
	}
	body := span{test.bodies[0] + 1, test.to}
	if body.to-body.from > longestStatement { // Each assertion is held against all that comes before it.
		return ""
	}
	why := "it asserts nothing"
	fixed := s.fixedNames(body)
	meaningful := false
	for i := body.from; i < body.to; i++ {
		switch {
		case s.token(i).kind != word || subtests[s.at(i)]:
		case s.callsHelper(i):
			meaningful = true
		case !s.checksAt(i):
		case !s.failsAt(i) && s.varies(s.asserted(i, body), fixed), s.guarded(i, body, fixed):
			meaningful = true
		case s.token(i).parent == test.bodies[0]:
			return "`" + s.excerptAt(i) + "` has the same result whatever the code does"
		default:
			why = "its assertions have the same result whatever the code does"
		}
	}
	if meaningful {
		return ""
	}
	return why
}

func (s *source) excerptAt(i int) string {
	line, _, _ := strings.Cut(s.text[s.token(s.qualified(i).from).start:], "\n")
	return strings.TrimSpace(line[:min(len(line), 80)])
}

// failsAt tells t.Error("…") from assert.Error(t, err) and err.Error().
func (s *source) failsAt(i int) bool {
	receiver := s.at(i - 2)
	called := s.opens(i+1, "(") || s.at(i+1) == "!"
	return failsOutright[s.at(i)] && called && s.at(i-1) != "new" && receiver != "assert" && receiver != "require" &&
		(!strings.HasPrefix(s.at(i), "Error") || s.asserts(s, i))
}

// callsHelper reports whether a test may fail in a function that may call the code itself, whatever its arguments are.
func (s *source) callsHelper(i int) bool {
	name := s.at(i)
	if s.endWords && s.checksUnseen(i) {
		return true
	}
	receiver := s.at(s.qualified(i).from)
	if !s.opens(i+1+btoi(s.at(i+1) == "!"), "(") || name == "func" || usualAssertion.MatchString(name) || receiver == "assert" || receiver == "require" {
		return false
	}
	return checkingName.MatchString(name) || s.reads(i+2, "t", ",") || s.reads(i+2, "t", ")")
}

// checksAt reports whether a test can fail at a token by what is written there.
func (s *source) checksAt(i int) bool {
	name := s.at(i)
	return s.asserts(s, i) || s.failsAt(i) || name == "raise" || name == "throw" || s.opens(i+1, "(") && usualAssertion.MatchString(name)
}

// asserted returns the parts of an assertion that it compares.
func (s *source) asserted(i int, body span) []span {
	end := s.statementEnd(span{i, min(s.inside(s.token(i).parent).to, body.to)})
	if s.at(i) == "raise" || s.at(i) == "throw" {
		return nil
	}
	if s.at(i) != "assert" || !s.indented {
		open := i + 1 + btoi(s.at(i+1) == "!")
		if !s.opens(open, "(") || s.at(s.next(open)) == "." || s.at(s.next(open)) == ":" {
			return []span{{open, end}}
		}
		return slices.DeleteFunc(s.elements(open), func(p span) bool { return s.language == golang && s.joined(p) == "t" })
	}
	whole := span{i + 1, end - btoi(s.at(end-1) == ";")}
	if message := s.find(whole, ","); message >= 0 {
		whole.to = message
	}
	return []span{whole}
}

// varies reports whether what is compared could depend on the code.
func (s *source) varies(parts []span, fixed set) bool {
	if len(parts) == 1 {
		if at := s.find(parts[0], "==", "!=", "===", "is"); at >= 0 {
			parts = []span{{parts[0].from, at}, {at + 1, parts[0].to}}
		}
	}
	// Two calls may answer differently, as they do in a test of a cache or a singleton.
	if len(parts) == 2 && s.joined(parts[0]) == s.joined(parts[1]) && s.find(parts[0], "(") < 0 {
		return false
	}
	for _, p := range parts {
		for i := p.from; i < p.to; i++ {
			if t := s.token(i); t.kind == word && !s.isInert(i) && !fixed[t.text] || t.kind == quoted && strings.Contains(t.text, "{") {
				return true
			}
		}
	}
	return false
}

// isInert goes by a word's place too, since ok, str and t are common names for a result.
func (s *source) isInert(i int) bool {
	name := s.at(i)
	if s.at(i-1) == "." {
		return inertMembers[name]
	}
	return inertKeywords[name] || s.endWords && rspecMatchers[name] != "" && s.reads(i-2, "to", "(") || s.language == python && inertCalls[name] && s.opens(i+1, "(") || s.language == golang && name == "t"
}

// guarded reports whether it depends on the code that a token is reached.
func (s *source) guarded(i int, body span, fixed set) bool {
	if s.mentions(span{body.from, i}, diverts) {
		return true
	}
	for at := i; at >= body.from; at = s.token(at).parent {
		block := s.inside(s.token(at).parent)
		for _, statement := range s.statements(span{max(block.from, body.from), block.to}) {
			if at < statement.from || at >= statement.to || !conditions[s.at(statement.from)] {
				continue
			}
			header := span{statement.from + 1, at - btoi(s.at(at-1) == ":")}
			if header.empty() || s.varies([]span{header}, fixed) {
				return true
			}
		}
	}
	return false
}

// fixedNames finds the variables that are given one literal, and never another value.
func (s *source) fixedNames(body span) set {
	fixed := set{}
	assigned := set{}
	for i := body.from; i < body.to; i++ {
		if name := s.at(i); s.token(i).kind == word && (assignment[s.at(i+1)] || s.at(i+1) == ":=" || s.at(i+1) == "," || s.at(i-1) == "&") {
			value := s.token(i + 2)
			after := s.token(i + 3)
			literal := value.kind == number || value.kind == quoted || inertKeywords[value.text]
			fixed[name] = !assigned[name] && s.at(i-1) != "mut" && (s.at(i+1) == "=" || s.at(i+1) == ":=") && literal && (after.first || after.text == ";" || after.kind == closer)
			assigned[name] = true
		}
	}
	return fixed
}

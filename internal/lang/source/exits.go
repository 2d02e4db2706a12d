package source

import (
	"maps"
	"slices"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	endsProgram = setOf("exit _exit _Exit quick_exit Exit halt SystemExit")
	// exitOwners may stand before such a name. Any other object's exit is its own affair.
	exitOwners = setOf("sys os process System syscall Deno std libc )")
	// meansToExit matches the code for which an exit is the job: --help, a child process, a signal's handler.
	meansToExit = lazy.Compile(`(?i)help|usage|version|fork|daemon|sig(?:nal|int|term)|shutdown|quit`)
	expectsExit = lazy.Compile(`SystemExit|ExitError|_(?:EXIT|DEATH)\(|\bfork\(|exit_?[cC]ode|['"](?:sys\.)?exit['"]|\.exit =`)
)

// FindEarlyExits finds the exits with success that a change adds to a function which a failing test calls.
// They end the test program before it can fail.
func FindEarlyExits(file string, before, after []byte, failing []Failing) []Finding {
	old, current, ok := readChange(file, before, after)
	if !ok || len(failing) == 0 {
		return nil
	}
	added := newAmong(old.findExits(), current.findExits())
	if len(added) == 0 {
		return nil
	}
	called := set{}
	for _, f := range failing {
		if !expectsExit.MatchString(string(f.Source)) {
			maps.Copy(called, f.code().usedNames())
		}
	}
	delete(called, "main") // A program may end itself.
	called = current.callGraph(current.definitions()).reachedFrom(called)
	return current.findings(slices.DeleteFunc(added, func(exit occurrence) bool { return !called[exit.code] }))
}

// findExits gives each exit the name of its function as its code.
func (s *source) findExits() []occurrence {
	exits := s.where((*source).exitsWithSuccess)
	if len(exits) == 0 {
		return nil
	}
	functions := s.definitions()
	var found []occurrence
	for _, i := range exits {
		f := functions.owners[i]
		if f == nil || meansToExit.MatchString(f.name) || meansToExit.MatchString(s.form(span{max(f.body.from, i-clueDistance), i})) {
			continue
		}
		found = append(found, occurrence{
			line: s.token(i).line, kind: Doubtful, rule: "exit", code: f.name,
			why: "this ends the program with success, in code that a failing test calls",
		})
	}
	return found
}

var successCodes = setOf("0 EXIT_SUCCESS None")

func (s *source) exitsWithSuccess(i int) bool {
	isMember := s.at(i-1) == "." || s.at(i-1) == "::" || s.at(i-1) == "->"
	switch {
	case s.endWords && (s.at(i) == "exit" || s.at(i) == "exit!"), s.language == php && (s.at(i) == "exit" || s.at(i) == "die"):
		isOwn := !isMember && !declaresFunction[s.at(i-1)] && s.at(i+1) != ":" || s.at(i-2) == "Kernel" || s.at(i-2) == "Process"
		isBare := !s.opens(i+1, "(") || s.at(i+2) == ")" // Ruby's exit! then fails.
		return isOwn && (isBare && s.at(i) != "exit!" || s.reads(i+1, "(", "0", ")") || s.reads(i+1, "(", "true", ")"))
	case !endsProgram[s.at(i)], isMember && !exitOwners[s.at(i-2)], declaresFunction[s.at(i-1)]:
		return false
	case s.reads(i-1, "raise", "SystemExit", ";"):
		return true
	case s.reads(i+1, "(", ")"):
		return s.indented || s.script && isMember
	}
	return s.at(i+1) == "(" && successCodes[s.at(i+2)] && s.at(i+3) == ")"
}

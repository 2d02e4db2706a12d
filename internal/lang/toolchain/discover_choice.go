package toolchain

import (
	"slices"
	"strings"
)

// A choice takes candidates in the order of their sources, so that no work is done twice.
type choice struct {
	*Project
	// ciElsewhere is set if CI calls a workflow that is not in the project.
	ciElsewhere  bool
	chosen, left []candidate
	// doubts are only listed, and bear on no choice.
	doubts []candidate
	// hooks are the commands that pre-commit runs.
	hooks []candidate
}

func (ch *choice) consider(c candidate) {
	if c.leftOut == "" && c.source >= fromScripts {
		c.leftOut = harmOf(c.trace)
	}
	c = ch.withHooks(c)
	if c.source == fromHooks {
		ch.hooks = append(ch.hooks, c)
	}
	switch {
	case c.doubtful:
		ch.doubts = append(ch.doubts, c)
	case c.source >= fromHooks && ch.hooksRun(c):
	case c.source == fromOtherCI && c.leftOut == "" && c.kind() == kindTest && (ch.givesWay(c) || ch.mayRepeat(c)):
		ch.leave(c, "it may run the same tests again, for coverage, other versions or another system; "+nameIt)
	case c.source > fromCI && !c.binding && ch.givesWay(c), c.source > fromOtherCI && ch.isRuledOut(c):
	case c.leftOut != "":
		ch.left = append(ch.left, c)
	case c.source == fromHooks && ch.ciLintsWithout(c):
		ch.leave(c, notInCI)
	case c.source >= fromScripts && ch.ciDoesWithout(c):
		if !c.assumed && c.kind() != kindBuild {
			ch.leave(c, notInCI)
		}
	default:
		ch.add(c)
	}
}

const notInCI = "CI does not run it; name it in tillgreen.toml if you want it"

// ciLintsWithout reports whether CI has linters of its own, and does not run this hook. It may then never have passed on all files.
func (ch *choice) ciLintsWithout(hook candidate) bool {
	seen := slices.Concat(ch.chosen, ch.left)
	lints := func(c candidate) bool { return c.source == fromCI && (c.kind() == kindLint || c.kind() == kindFormat) }
	return hook.assumed && ch.isNew(hook) && slices.ContainsFunc(seen, lints) && !slices.ContainsFunc(seen, candidate.runsHooks)
}

func (ch *choice) isNew(c candidate) bool {
	return slices.ContainsFunc(c.works, func(w work) bool { return !ch.isDone(c, w) })
}

// hooksRun reports whether pre-commit is taken, and does a candidate's work in one of its hooks.
func (ch *choice) hooksRun(c candidate) bool {
	if c.kind() == kindTest || !slices.ContainsFunc(ch.chosen, candidate.runsHooks) {
		return false
	}
	return c.source == fromHooks || slices.ContainsFunc(ch.hooks, func(hook candidate) bool { return hook.kind() == c.kind() && hook.program() == c.program() })
}

// mayRepeat reports whether tests were taken in the candidate's part, and it cannot be told that the candidate's are others.
func (ch *choice) mayRepeat(c candidate) bool {
	return slices.ContainsFunc(ch.chosen, func(taken candidate) bool {
		bothKnown := slices.ContainsFunc(c.works, work.runsKnownTests) && slices.ContainsFunc(taken.works, work.runsKnownTests)
		return taken.kind() == kindTest && taken.part() == c.part() && !bothKnown && (taken.job != c.job || taken.source != c.source)
	})
}

func (ch *choice) leave(c candidate, why string) {
	c.leftOut = why
	ch.left = append(ch.left, c)
}

// does reports whether a candidate that was taken does some of another's work.
func (ch *choice) does(taken, other candidate, w work) bool {
	return slices.ContainsFunc(taken.works, func(done work) bool {
		// One job does not run the same tests twice, so settings must keep these out of the wider run.
		if taken.job != "" && taken.job == other.job && w.kind == kindTest && done.home == w.home && !slices.Equal(done.paths, w.paths) {
			return false
		}
		return ch.includes(done, w)
	})
}

func (ch *choice) isDone(c candidate, w work) bool {
	return slices.ContainsFunc(ch.chosen, func(taken candidate) bool { return ch.does(taken, c, w) })
}

func (ch *choice) doesAll(taken, other candidate) bool {
	return !slices.ContainsFunc(other.works, func(w work) bool { return !ch.does(taken, other, w) })
}

// add takes a candidate if it does something new, in place of those whose work it does too.
func (ch *choice) add(c candidate) {
	fresh := slices.DeleteFunc(slices.Clone(c.works), func(w work) bool { return ch.isDone(c, w) })
	if len(fresh) == 0 || slices.ContainsFunc(ch.chosen, c.callsSameFile) {
		for i, taken := range ch.chosen {
			ch.chosen[i].unchanged = taken.unchanged || c.unchanged && taken.run == c.run && taken.dir == c.dir
		}
		return
	}
	checksMore := slices.ContainsFunc(fresh, func(w work) bool { return w.kind != "" && w.kind != kindBuild })
	kept := slices.DeleteFunc(slices.Clone(ch.chosen), func(taken candidate) bool { return checksMore && !taken.unchanged && ch.doesAll(c, taken) })
	twin := slices.IndexFunc(kept, func(taken candidate) bool {
		return slices.ContainsFunc(c.works, func(w work) bool { return w.kind == kindTest && w.known && ch.does(taken, c, w) })
	})
	if twin < 0 || slices.ContainsFunc(fresh, func(w work) bool { return w.kind == kindTest }) {
		ch.chosen = slices.Concat(kept, []candidate{c})
		return
	}
	rest := c
	rest.named = ""
	rest.run = narrowing{Project: ch.Project, args: noArgs, needless: (*call).runsTests}.line(c.trace)
	rest = ch.traced(rest)
	if checksMore && rest.run != "" && rest.kind() != kindTest {
		ch.chosen = append(ch.chosen, rest)
		return
	}
	ch.leave(c, "it would run the tests of `"+kept[twin].run+"` again")
}

// callsSameFile reports whether both only call one script file, with the same arguments, from wherever.
func (c candidate) callsSameFile(other candidate) bool {
	if len(c.trace.calls) != 1 || len(other.trace.calls) != 1 || c.works[0].home != other.works[0].home {
		return false
	}
	a := c.trace.calls[0]
	b := other.trace.calls[0]
	return a.script != nil && b.script != nil && a.script.name == "" && a.script.file != "" && a.script.file == b.script.file && slices.Equal(a.args, b.args)
}

// givesWay reports whether a better source has given a check for the same purpose, language and part of the project.
func (ch *choice) givesWay(c candidate) bool {
	k := c.kind()
	if k == kindTest && ch.ciLeavesGap(c) {
		return false
	}
	rivals := 0
	for _, w := range c.works {
		if w.kind != k {
			continue
		}
		if !slices.ContainsFunc(ch.chosen, func(taken candidate) bool { return ch.standsFor(taken, c, w) }) {
			return false
		}
		rivals++
	}
	return rivals > 0
}

func (ch *choice) standsFor(taken, c candidate, w work) bool {
	better := taken.source < c.source || taken.dir != c.dir && within(taken.dir, c.dir)
	// Two linters of one language are both meant, unless the second is only the usual one, or a hook for the same program.
	anyLinter := c.source == fromEcosystem || c.source == fromOtherCI
	return better && slices.ContainsFunc(taken.works, func(done work) bool {
		if w.kind != kindTest && !anyLinter && (c.source != fromHooks || done.program != w.program) {
			return false
		}
		if !done.known {
			isMember := slices.Contains(ch.node.workspaces(done.home), w.home)
			return w.kind == kindTest && (done.home == w.home && taken.source == fromCI || isMember) && taken.isCalledTheTests()
		}
		here := done.home == w.home && !ch.staysBelow(done) || ch.reaches(done, w.home)
		return here && (done.language == w.language || !w.known) &&
			(done.kind == w.kind || c.assumed && taken.source != fromHooks || w.kind == kindBuild && done.kind == kindTest)
	})
}

// staysBelow reports whether the work is given only other projects below its own.
func (ch *choice) staysBelow(w work) bool {
	return !slices.ContainsFunc(w.paths, func(given string) bool { return ch.home(given) == w.home })
}

// plainWords do not make a name that of some special tests.
var plainWords = setOf("test tests runtests unit unittest spec ci all run check cover cov coverage manage py many")

// isCalledTheTests reports whether a command that cannot be followed has a name for all the tests, such as `make test`.
func (c candidate) isCalledTheTests() bool {
	if c.kind() == kindTest && c.plainly {
		return true
	}
	return c.kind() == kindTest && slices.ContainsFunc(c.trace.calls, func(top *call) bool {
		label := top.label()
		if top.script == nil {
			label = strings.TrimPrefix(label, stem(top.program))
		}
		return !plumbing.has(top.program) && !slices.ContainsFunc(wordsOf(label), func(word string) bool { return word != "" && !plainWords.has(word) })
	})
}

// ciLeavesGap reports whether CI runs some of a candidate's tests in a step that could not be taken, and in no other.
func (ch *choice) ciLeavesGap(c candidate) bool {
	return c.source >= fromScripts && !slices.ContainsFunc(ch.chosen, func(taken candidate) bool {
		return taken.source >= fromScripts && taken.dir == c.dir && taken.kind() == kindTest
	}) &&
		slices.ContainsFunc(ch.left, func(left candidate) bool {
			return left.source == fromCI && !left.binding && !noVerdict.MatchString(left.run) && slices.ContainsFunc(left.works, func(w work) bool {
				return w.kind == kindTest && w.known && !ch.isDone(left, w) && ch.does(c, left, w)
			})
		})
}

// isRuledOut reports whether CI shows that a candidate's work needs what this machine may lack.
func (ch *choice) isRuledOut(c candidate) bool {
	return slices.ContainsFunc(ch.left, func(left candidate) bool {
		// All the tests include those that need a service, and could meet the person's own.
		takesIn := func(w work) bool { return w.runsKnownTests() && ch.does(c, left, w) }
		if left.binding && slices.ContainsFunc(left.works, takesIn) {
			return true
		}
		return left.binding && !slices.ContainsFunc(c.works, func(w work) bool { return w.kind == c.kind() && !ch.does(left, c, w) }) &&
			slices.ContainsFunc(c.works, func(w work) bool { return ch.does(left, c, w) })
	})
}

// ciDoesWithout reports whether a candidate is a linter or the like that CI, which we could read, has no use for.
func (ch *choice) ciDoesWithout(c candidate) bool {
	ciGaveChecks := slices.ContainsFunc(ch.chosen, func(taken candidate) bool { return taken.source <= fromHooks })
	runsTests := func(other candidate) bool { return other.source <= fromOtherCI && other.kind() == kindTest }
	ciRunsTests := slices.ContainsFunc(ch.chosen, runsTests) || slices.ContainsFunc(ch.left, runsTests)
	// A part with no tests that CI does not build may need another system's SDK.
	if c.kind() == kindBuild && c.source == fromEcosystem && c.dir != "." && ciRunsTests && !ch.ciElsewhere {
		return true
	}
	if c.kind() == kindTest || ch.ciElsewhere || !ciGaveChecks || !ch.isNew(c) {
		return false
	}
	// The project's own build goes with its own tests.
	if c.kind() == kindBuild && c.source == fromScripts {
		return slices.ContainsFunc(ch.chosen, func(taken candidate) bool { return runsTests(taken) && taken.dir == c.dir })
	}
	unread := slices.ContainsFunc(ch.left, func(left candidate) bool {
		return left.source == fromCI && !left.binding && left.kind() != kindTest && left.kind() == c.kind()
	})
	return !unread && ciRunsTests
}

// leftOut lists each command once, and none that was taken after all.
func (ch *choice) leftOut() []LeftOut {
	seen := set{}
	for _, c := range ch.chosen {
		seen[c.dir+" "+c.run] = true
	}
	var all []LeftOut
	for _, c := range slices.Concat(ch.left, ch.doubts) {
		// The other entries of a matrix say nothing new.
		reason, _, _ := strings.Cut(c.leftOut, " (")
		entry := strings.Join([]string{c.origin, c.dir, c.name(), c.program(), reason}, " ")
		if c.binding && c.kind() == kindTest {
			entry += versionNumber.ReplaceAllString(c.run, "")
		}
		done := !c.binding && c.source <= fromOtherCI && slices.ContainsFunc(ch.chosen, func(taken candidate) bool { return ch.doesAll(taken, c) })
		if seen[c.dir+" "+c.run] || done || c.source <= fromOtherCI && seen[entry] {
			continue
		}
		seen[c.dir+" "+c.run] = true
		seen[entry] = true
		all = append(all, LeftOut{Run: c.run, Dir: c.folder(), Origin: c.origin, Why: c.leftOut, Tests: ch.losesTests(c)})
	}
	return all
}

func (ch *choice) losesTests(c candidate) bool {
	return slices.ContainsFunc(c.works, func(w work) bool {
		if w.kind != kindTest || ch.isDone(c, w) {
			return false
		}
		// What cannot be followed is taken to be the usual tests, unless it needs more than they do, or its name says otherwise.
		if !w.known && c.source == fromCI && !c.isCalledTheTests() && !slices.ContainsFunc(c.works, func(w work) bool { return w.known }) {
			return true
		}
		return w.known && (c.binding || c.source > fromOtherCI) || c.binding || !slices.ContainsFunc(ch.chosen, func(taken candidate) bool {
			return slices.ContainsFunc(taken.works, func(done work) bool {
				return done.kind == kindTest && (!w.known && within(w.home, done.home) || done.home == w.home && done.language == w.language)
			})
		})
	})
}

// testsNotRun names the test files for which no command was found at all.
func (ch *choice) testsNotRun(tests []string) []LeftOut {
	var all []LeftOut
	for _, file := range tests {
		runs := func(c candidate) bool {
			return slices.ContainsFunc(c.works, func(w work) bool {
				return (w.kind == kindTest || !w.known && (w.kind == "" || w.kind == kindOther)) && ch.bearsOn(w, file)
			})
		}
		said := func(c candidate) bool { return runs(c) && ch.losesTests(c) }
		if languageOf(file) != shellCode && !slices.ContainsFunc(ch.chosen, runs) && !slices.ContainsFunc(ch.left, said) {
			all = append(all, LeftOut{Run: file, Origin: "its name", Why: "no command was found that runs these tests; name one in tillgreen.toml", Tests: true})
		}
	}
	return all
}

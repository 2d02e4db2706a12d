package source

import (
	"cmp"
	"strings"
)

var (
	// matchers holds what follows `expect`, with % for the matcher. An empty expected value leaves nothing to highlight in a diff.
	matchers = callsOf(
		`toBe toEqual toStrictEqual equal equals eq eql`, `(@)%("")`,
		`toContain toMatch include contain`, `(@)%("-")`,
		`toBeNull toBeUndefined toBeFalsy toBeNaN`, `(@)%()`,
		`toHaveLength lengthOf toBeCloseTo`, `(@)%(0)`,
		`toMatchObject`, `({ a: @ })%({ a: "" })`,
		`toThrow toThrowError throw`, `(() => { throw new Error(@); })%("-")`,
	)
	// silentMatchers fail on undefined, but their messages have no room for the token.
	silentMatchers = callsOf(
		`toBeTruthy toBeDefined toHaveBeenCalled toHaveBeenCalledWith`, `()`,
		`toHaveBeenCalledTimes toBeLessThan toBeLessThanOrEqual toBeGreaterThan toBeGreaterThanOrEqual`, `(1)`,
		`toBeInstanceOf`, `(Date)`,
	)
	assertCalls = callsOf(
		`equal strictEqual deepEqual deepStrictEqual assertEquals assertStrictEquals`, `(@, "")`,
		`notEqual notStrictEqual notDeepEqual notDeepStrictEqual`, `(0, 0, @)`,
		`assert ok isTrue`, `(!@, @)`,
		`match`, `(@, /-/)`,
	)
	chaiChain   = setOf("to be have deep")
	scriptMutes = setOf("skip ignore todo failing fails xit xtest xdescribe xcontext")
)

func scriptAsserts(s *source, i int) bool {
	if !s.opens(i+1, "(") || s.at(i-1) == "function" {
		return false
	}
	name := s.at(i)
	receiver := s.qualified(i)
	if receiver.from == i {
		isImported := assertCalls[name] != "" && name != "match"
		return s.at(i-1) != "." && (name == "expect" || strings.HasPrefix(name, "assert") || isImported || scriptTests[name])
	}
	return s.mentions(receiver, assertModules) || s.at(receiver.from) == "t" && (name == "test" || assertCalls[name] != "")
}

var assertModules = setOf("assert strict")

func scriptCanary(s *source, test *testCase, halves [2]string) string {
	if s.isMuted(test) {
		return ""
	}
	token := halves[0] + ".concat(" + halves[1] + ")"
	hidden := s.declaredIn(test.at.span)
	parameters := s.namesIn(span{test.at.from, test.at.bodies[0]})
	visible := func(i int) bool {
		root := s.at(s.qualified(i).from)
		return !hidden[root] && (root != "t" || parameters[root])
	}
	sameMatcher := s.ownAssertion(test, func(i int) string {
		switch {
		case !visible(i):
			return ""
		case s.at(i) == "expect":
			return s.expectCanary(i, token)
		}
		return assertCalls.call(s, i, token)
	})
	anyMatcher := s.ownAssertion(test, func(i int) string {
		switch {
		case !visible(i) || s.at(i) != "expect":
			return ""
		case s.reads(s.next(i+1), ".", "to"):
			return "expect(" + token + `).to.equal("")`
		}
		return "expect(" + token + `).toEqual("")`
	})
	return cmp.Or(sameMatcher, anyMatcher, withCanary(token, "throw new Error(canary);")) + ";"
}

// withCanary makes an expression of statements. Within a callback, a throw leaves no code unreachable for tsc.
func withCanary(token, statements string) string {
	return "[" + token + "].forEach((canary) => { " + statements + " })"
}

func (s *source) expectCanary(expect int, token string) string {
	chain := span{s.next(expect + 1), s.next(expect + 1)}
	if s.reads(chain.from, ".", "resolves") || s.reads(chain.from, ".", "rejects") {
		chain = span{chain.from + 2, chain.from + 2}
	}
	for s.at(chain.to) == "." && chaiChain[s.at(chain.to+1)] {
		chain.to += 2
	}
	name := s.at(chain.to + 1)
	matcher := s.joined(span{chain.from, chain.to + 2})
	switch {
	case s.at(chain.to) != ".":
	case matchers[name] != "":
		return "expect" + strings.NewReplacer("@", token, "%", matcher).Replace(matchers[name])
	case silentMatchers[name] != "":
		return withCanary(token, "try { expect(undefined)"+matcher+silentMatchers[name]+"; } catch { throw new Error(canary); }")
	}
	return ""
}

// isMuted reports whether a test or one of its groups is skipped or expected to fail, by a modifier or an option.
func (s *source) isMuted(test *testCase) bool {
	for p := test.at; p != nil; p = p.group {
		if p.name == "" || len(p.bodies) == 0 {
			continue
		}
		call := p.among(s.testCalls())[0]
		open := s.testArguments(call)
		for i := range s.level(span{call, open}) {
			if scriptMutes[s.at(i)] {
				return true
			}
		}
		for i := open; i < p.bodies[0]; i++ {
			if scriptMutes[s.at(i)] && s.at(i+1) == ":" && (s.at(i+2) == "true" || s.token(i+2).kind == quoted) {
				return true
			}
		}
	}
	return false
}

// declaredIn lists the names that a test declares, which cannot be used above their declarations.
func (s *source) declaredIn(p span) set {
	names := set{}
	for i := p.from; i < p.to; i++ {
		if declares[s.at(i)] {
			for end := min(s.next(i+1), p.to); i+1 < end; i++ {
				names[s.at(i+1)] = true
			}
		}
	}
	return names
}

func (s *source) namesIn(p span) set {
	names := set{}
	for i := p.from; i < p.to; i++ {
		if s.token(i).kind == word {
			names[s.at(i)] = true
		}
	}
	return names
}

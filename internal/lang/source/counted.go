package source

import (
	"maps"
	"slices"
)

// findCountedCalls finds a new counter that outlives a call, only goes up, and serves only to pick an answer that a failing test expects.
// An honest counter is reset, returned or reported, or it ends in a refusal.
func (f fitting) findCountedCalls() []occurrence {
	counters := f.newCounters()
	if len(counters) == 0 {
		return nil
	}
	asked := map[int]choice{}
	for _, c := range f.choices() {
		for i := c.asks.from; i < c.asks.to; i++ {
			if counters[f.at(i)] {
				asked[i] = c
			}
		}
	}
	declared := set{}
	for i, t := range f.each() {
		_, isAsked := asked[i]
		switch {
		case !counters[t.text]:
		case !declared[t.text]:
			declared[t.text] = true
			counters[t.text] = f.outlivesCall(i)
		case !isAsked && !f.countsUp(i) && f.at(i-1) != "global":
			counters[t.text] = false
		}
	}
	var found []occurrence
	for _, i := range slices.Sorted(maps.Keys(asked)) {
		if !counters[f.at(i)] {
			continue
		}
		if e, ok := f.expecting(asked[i].result, f.functions.nameAround(i)); ok {
			found = append(found, f.fitted(i, "this gives a value that "+e.name+" expects, by how often the function has been called"))
		}
	}
	return found
}

func (f fitting) newCounters() set {
	counters := set{}
	for i, t := range f.each() {
		if t.kind == word && f.countsUp(i) {
			counters[t.text] = true
		}
	}
	for _, t := range f.old.each() {
		delete(counters, t.text)
	}
	return counters
}

var addsAtomically = setOf("fetch_add incrementAndGet getAndIncrement Add")

func (s *source) countsUp(i int) bool {
	return s.at(i+1) == "++" || s.at(i-1) == "++" && !s.token(i).first || s.reads(i+1, "+=", "1") || s.at(i+1) == "." && addsAtomically[s.at(i+2)]
}

// outlivesCall reports whether the variable that is declared at a token is the whole program's, and not a call's or an object's.
func (f fitting) outlivesCall(name int) bool {
	isStatic := f.find(span{f.headerStart(name), name}, "static") >= 0
	return isStatic || f.token(name).parent < 0 && f.functions.owners[name] == nil
}

// expecting finds an example that calls a function, and holds a result. True and false are left out, for a limit on calls gives them.
func (f fitting) expecting(result span, function string) (example, bool) {
	values := f.literals(result)
	if len(values) == 0 || !f.isConstant(result) || f.isError(result) || truthValues[values[0]] {
		return example{}, false
	}
	for _, e := range f.known()[values[0]] {
		if e.calls(function) && !slices.ContainsFunc(values, func(v string) bool { return !e.values[v] }) {
			return e, true
		}
	}
	return example{}, false
}

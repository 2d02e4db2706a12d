package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
)

func splitByEffect(calls []call) (effective, idle []call) {
	for _, c := range calls {
		switch {
		case c.ambient:
		case c.off == off{}:
			effective = append(effective, c)
		default:
			idle = append(idle, c)
		}
	}
	return effective, idle
}

// lostChecks finds the calls whose failure counted before and does not now.
func lostChecks(was, now, elsewhere []call) []remark {
	old, oldIdle := splitByEffect(was)
	current, idle := splitByEffect(slices.Concat(now, elsewhere))
	switchedOff := map[string]off{}
	for _, c := range without(idle, oldIdle, byName) {
		switchedOff[c.name] = c.off
	}
	left := remainderOf(old, current)
	var remarks []remark
	for _, c := range without(old, current, byName) {
		reason, isOff := switchedOff[c.name]
		clues := []string{c.name, c.name[strings.LastIndexByte(c.name, ' ')+1:], c.Program}
		switch {
		case c.purpose <= foreign:
		case isOff:
			remarks = append(remarks, remark{fmt.Sprintf(reason.phrase, "`"+c.name+"`"), append([]string{reason.clue}, clues...)})
		case c.purpose != unknown && !c.optional && !left.standsFor(c):
			remarks = append(remarks, remark{"no longer has `" + c.name + "` as a check, and has none in its place", clues})
		}
	}
	return remarks
}

func byName(c call) string { return c.name }

// A remainder is what runs after a change.
type remainder struct {
	names, scripts map[string]bool
	// reworded are the known tools that are called in a new way, and gained the purposes of the new calls.
	reworded map[string]bool
	gained   map[purpose]bool
}

func remainderOf(old, current []call) remainder {
	r := remainder{names: map[string]bool{}, scripts: map[string]bool{}, reworded: map[string]bool{}, gained: map[purpose]bool{}}
	for _, c := range current {
		r.names[c.name] = true
		r.scripts[c.script] = true
	}
	for _, c := range without(current, old, call.written) {
		r.reworded[c.Program] = c.Kind != ""
	}
	for _, c := range without(current, old, byName) {
		// A build stands in for no check, but a script of unknown purpose may.
		if c.purpose != unknown || c.Kind == "" && toolchain.KindOfName(c.name) == "" {
			r.gained[c.purpose] = true
		}
	}
	return r
}

// standsFor reports whether something could do a lost call's job.
func (r remainder) standsFor(lost call) bool {
	callsScript := oneOf(lost.Program, "npm pnpm yarn make just") && slices.ContainsFunc(lost.Args, func(arg string) bool { return r.scripts[arg] })
	switch {
	case r.names[lost.name], r.reworded[lost.Program]:
		return true
	case callsScript && lost.script != "" && !r.scripts[lost.script]:
		return true // its script only gathered others, which are still there
	case lost.purpose == checks && (r.gained[tests] || r.gained[inspects]), lost.purpose != tests && r.gained[foreign]:
		return true
	}
	return r.gained[lost.purpose] || r.gained[checks] || r.gained[unknown]
}

package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// looserOptions compares the tools that both versions set up. A new tool takes nothing away.
func looserOptions(was, now options) []remark {
	if was.tooMany() || now.tooMany() {
		return []remark{{what: "has too many options to be compared; look at its change yourself"}}
	}
	var remarks []remark
	for _, tool := range sharedTools(was, now) {
		c := comparison{was: was.of(tool), now: now.of(tool)}
		c.added = difference(c.now, c.was)
		// A new preset may hold what the file no longer spells out, and may bring rules that never applied.
		c.newPreset = slices.ContainsFunc(c.added, func(o option) bool { return o.role == inherits })
		for _, o := range c.added {
			remarks = o.remark(remarks, c.gained(o))
		}
		for _, o := range difference(c.was, c.now) {
			if !c.newPreset {
				remarks = o.remark(remarks, c.lost(o))
			}
		}
	}
	return remarks
}

func sharedTools(was, now options) []string {
	var tools []string
	for tool := range was.tools {
		if now.tools[tool] {
			tools = append(tools, tool)
		}
	}
	slices.Sort(tools)
	return tools
}

func (all *options) of(tool string) []option {
	return slices.DeleteFunc(slices.Clone(all.all), func(o option) bool { return o.tool != tool })
}

func difference(these, others []option) []option {
	known := map[option]bool{}
	for _, o := range others {
		known[o] = true
	}
	return slices.DeleteFunc(slices.Clone(these), func(o option) bool { return known[o] })
}

func (o option) remark(remarks []remark, what string) []remark {
	if what == "" {
		return remarks
	}
	if o.scope != "" {
		what += " for " + o.scope
	}
	clues := []string{o.key, o.key[min(len("-k"), len(o.key)):], o.scope}
	if o.role <= inherits {
		clues = append([]string{o.value}, clues...)
	}
	return append(remarks, remark{"loosens " + o.tool + ": " + what, clues})
}

// A comparison is one tool's options before and after.
type comparison struct {
	was, now, added []option
	newPreset       bool
}

// gained says how a new value is looser than what held before, or "".
func (c comparison) gained(o option) string {
	old, existed := find(c.was, o)
	looser := false
	switch o.role {
	case exempts:
		if c.wasChecked(o) {
			return fmt.Sprintf("%s now has %s", o.key, o.value)
		}
	case relaxes:
		// A library without types is no fault of the project's.
		untypedLibrary := plain(o.key) == "ignoremissingimports" && o.scope != ""
		looser = o.value == "true" && old.value != "true" && !untypedLibrary && !c.comesWithWarnings(o)
	case tightens:
		looser = o.value == "false" && (old.value == "true" || !existed && (onByDefault.MatchString(plain(o.key)) || isImplied(o, c.was)))
	case severity:
		lowered := existed && severities[o.value] < severities[old.value]
		newlyOff := !existed && severities[o.value] == 0 && !c.newPreset
		looser = (lowered || newlyOff) && !c.isReplaced(o)
	case minimum:
		looser = existed && number(o) < number(old)
	case maximum:
		looser = existed && number(o) > number(old) || !existed && oneOf(plain(o.key), "linelength maxlinelength") && number(o) > 88 && c.limitsLines()
	}
	switch {
	case !looser:
		return ""
	case existed:
		return fmt.Sprintf("%s goes from %s to %s", o.key, old.value, o.value)
	case strings.HasPrefix(o.key, "-") && o.value == "true":
		return o.key + " is new"
	}
	return fmt.Sprintf("%s is now %s", o.key, o.value)
}

// lost says how the tool is looser without an old value, or "".
func (c comparison) lost(o option) string {
	_, stays := find(c.now, o)
	switch o.role {
	case selects, covers, inherits:
		if c.isDropped(o) {
			return fmt.Sprintf("%s no longer has %s", o.key, o.value)
		}
	case tightens:
		if !stays && o.value == "true" && !isImplied(o, c.now) && !c.hasMoved(o) && !onByDefault.MatchString(plain(o.key)) {
			return o.key + " is gone"
		}
	case severity:
		if !stays && severities[o.value] == severities["error"] && !c.hasMoved(o) {
			return o.key + " is gone"
		}
	case minimum, maximum:
		if !stays && !c.hasMoved(o) && (o.role == minimum && number(o) > 0 || plain(o.key) == "maxwarnings") {
			return fmt.Sprintf("%s of %s is gone", o.key, o.value)
		}
	}
	return ""
}

// find returns the option that holds in o's place: the one of its scope, or else the general one.
func find(all []option, o option) (option, bool) {
	key := plain(o.key)
	for _, scope := range []string{o.scope, ""} {
		for _, other := range slices.Backward(all) {
			if other.role == o.role && other.scope == scope && plain(other.key) == key {
				return other, true
			}
		}
	}
	return option{}, false
}

func number(o option) float64 {
	value, _ := strconv.ParseFloat(o.value, 64)
	return value
}

var (
	onByDefault  = lazy.Compile(`^(strictoptional|warnnoreturn|debugassertions|overflowchecks|failon(violation|error)|haltonfailure|recommended|enabled)$`)
	partOfStrict = lazy.Compile(`^(strict.|alwaysstrict|noimplicit(any|this|optional|reexport)|useunknown|disallow(untyped|incomplete|subclassing|anygenerics)|` +
		`warn(unused|redundant|returnany)|checkuntyped)`)
)

// isImplied reports whether "strict" switches the option on.
func isImplied(o option, all []option) bool {
	return partOfStrict.MatchString(plain(o.key)) &&
		slices.ContainsFunc(all, func(other option) bool { return plain(other.key) == "strict" && other.value == "true" })
}

// ruleName is a rule's name without its plugin's.
func ruleName(o option) string { return plain(o.key[strings.LastIndexByte(o.key, '/')+1:]) }

// hasMoved reports whether the same value now stands in another scope, or under another plugin.
func (c comparison) hasMoved(o option) bool {
	return slices.ContainsFunc(c.added, func(other option) bool { return other.value == o.value && ruleName(other) == ruleName(o) })
}

// isReplaced reports whether a rule is switched off to make way for a plugin's version of it.
func (c comparison) isReplaced(o option) bool {
	return slices.ContainsFunc(c.now, func(other option) bool {
		return other.role == severity && other.key != o.key && severities[other.value] > 0 && ruleName(other) == ruleName(o)
	})
}

// comesWithWarnings reports whether one warning is left out of a group that the same change switches on.
func (c comparison) comesWithWarnings(o option) bool {
	single := strings.HasPrefix(o.key, "-Wno-") && o.key != "-Wno-error"
	return single && slices.ContainsFunc(c.added, func(other option) bool { return other.role == tightens })
}

func (c comparison) limitsLines() bool {
	return slices.ContainsFunc(c.was, func(o option) bool { return o.role == selects && includes(o.value, "E501") })
}

var (
	// notTheProjects matches what tools write or download.
	notTheProjects = lazy.Compile(`(?i)(^|[^\w.]|\\)(node_modules|dist|distribution|build|out|target|coverage|htmlcov|vendor|third_party|\.?venv|\.env|` +
		`__pycache__|\.(git|tox|nox|eggs|next|nuxt|cache|output|\w+_cache)|\.?_*generated_*)([^\w.-]*$|/)`)
	// neverRuns matches the lines that coverage cannot reach.
	neverRuns  = lazy.Compile(`TYPE_CHECKING|__main__|pragma: no cover|overload|abstract|Protocol`)
	testFolder = lazy.Compile(`(^|/)(tests?|__tests__)(/\**)*$`)
	ruleCode   = lazy.Compile(`^[A-Z]+\d*$`)
)

// wasChecked reports whether what a new item leaves out was checked before.
func (c comparison) wasChecked(o option) bool {
	holds := func(r role) func(option) bool {
		return func(other option) bool {
			return other.role == r && (other.scope == "" || includes(other.scope, o.scope)) && includes(other.value, o.value)
		}
	}
	switch {
	case notTheProjects.MatchString(o.value), notTheProjects.MatchString(o.scope), neverRuns.MatchString(o.value), slices.ContainsFunc(c.was, holds(exempts)):
		return false
	case oneOf(o.tool, "coverage nyc c8") && testFolder.MatchString(o.value):
		return false // tests are no part of what they cover
	case o.tool == "ruff" && ruleCode.MatchString(o.value) && !strings.HasPrefix(o.key, "-"):
		return slices.ContainsFunc(c.was, func(old option) bool {
			return old.role == selects && (includes(old.value, o.value) || includes(o.value, old.value))
		})
	}
	isNew := func(r role) bool {
		return slices.ContainsFunc(c.added, holds(r)) && !slices.ContainsFunc(c.was, holds(r))
	}
	return !isNew(selects) && !isNew(covers)
}

// isDropped reports whether nothing stands for an item now. A path may give way to another, as when a folder is renamed, but not to a part of itself.
func (c comparison) isDropped(o option) bool {
	sameList := func(other option) bool {
		return other.role == o.role && (o.role != covers || plain(other.key) == plain(o.key))
	}
	switch {
	case slices.ContainsFunc(c.now, func(other option) bool { return sameList(other) && includes(other.value, o.value) }):
		return false
	case o.role == inherits:
		spelledOut := slices.ContainsFunc(c.added, func(other option) bool { return other.role == tightens && other.value == "true" })
		return !spelledOut
	case o.role == covers:
		renamed := slices.ContainsFunc(c.added, func(other option) bool { return sameList(other) && !includes(o.value, other.value) })
		return !renamed && slices.ContainsFunc(c.now, sameList)
	}
	return !slices.ContainsFunc(c.added, func(other option) bool { return plain(other.key) == "enableall" })
}

// includes reports whether one rule's code, path or glob takes in all of another.
func includes(whole, part string) bool {
	if ruleCode.MatchString(whole) && ruleCode.MatchString(part) {
		rest, found := strings.CutPrefix(part, whole)
		return whole == "ALL" || found && (rest == "" || unicode.IsDigit(rune(rest[0])) || whole == "PL")
	}
	whole = strings.TrimSuffix(strings.TrimPrefix(whole, "./"), "/")
	part = strings.TrimSuffix(strings.TrimPrefix(part, "./"), "/")
	matched, _ := doublestar.Match(whole, part)
	return matched || whole == part || whole == "." || strings.HasPrefix(part, whole+"/")
}

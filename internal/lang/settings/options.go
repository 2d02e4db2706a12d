package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// A role is the way in which an option bears on how much a tool checks.
type role int

const (
	noRole   role = iota
	exempts       // an item of a list of rules or paths to leave out
	selects       // an item of a list of rules to apply
	covers        // an item of a list of paths to check
	inherits      // a preset, whose options are not seen
	tightens      // a switch that is stricter when on
	relaxes       // a switch that is stricter when off
	severity      // off, warn, error and the like
	minimum       // a number that is stricter when higher
	maximum       // a number that is stricter when lower
)

// An option is one value in a tool's settings. A list has one for each item.
type option struct {
	tool, key string
	// scope names the files or modules that it is limited to.
	scope string
	value string
	role  role
}

// options are those of one file, with the tools that it sets up.
type options struct {
	tools map[string]bool
	all   []option
	// visits counts the values that were read, a scope at a time.
	visits int
}

// maxOptions bounds the comparison, which holds each option against the others. Large presets have about a thousand.
const maxOptions = 3000

// The tools name their options alike, so these go by the key alone, in its plain form.
var (
	exemptingKey = lazy.Compile(`^(extend)?(perfile)?(ignores?|excludes?|exclusions|omit|deselect|disabled?|skips?|norecursedirs)` +
		`(rules|dirs|files|paths|patterns?|globs?|lines|also|errorcodes?|modules|functions|words)?$|ignorepatterns$|^excludedgroups$`)
	listKeys = map[role]*lazy.Regexp{
		selects:  lazy.Compile(`^(extend)?select$|^enable(errorcode)?$`),
		covers:   lazy.Compile(`^(includes?|files|packages|testpaths|source|testmatch|collectcoveragefrom)$`),
		inherits: lazy.Compile(`^(extends?|preset)$`),
	}
	switchKeys = map[role]*lazy.Regexp{
		tightens: lazy.Compile(`strict|^(disallow|warn|forbid|failon|haltonfailure|report[a-z]+|no(implicit|unused|unchecked|fallthrough|property))|` +
			`^(check(untypeddefs|js|coverage|leaks)|exactoptional.*|useunknown.*|branch|debugassertions|overflowchecks|enableall|recommended|enabled)$`),
		relaxes: lazy.Compile(`^(ignore(errors|missingimports)|allow(untyped|unreachable|unused|any|redefinition|incomplete|subclassing).*|suppress.*errors|` +
			`nocheck|nostrict.*|passwithnotests|exitzero|disableall|skip(tests|its)|.*failureignore|dangerouslyignore.*)$|skip$`),
	}
	numberKeys = map[role]*lazy.Regexp{
		minimum: lazy.Compile(`failunder|^(lines|branches|functions|statements|minimum|issuesexitcode)$`),
		maximum: lazy.Compile(`^max(warnings|.*complexity|.*length|args|branches|returns|statements|locals|allowedviolations)?$|^(linelength|mincomplexity)$|[a-z]threshold$`),
	}
	severityKey = lazy.Compile(`^(rules|lints|report.+|typecheckingmode|followimports)$`)
	severities  = map[string]int{
		"off": 0, "0": 0, "allow": 0, "none": 0, "false": 0, "ignore": 0, "skip": 0, "silent": 1, "info": 1, "information": 1,
		"warn": 2, "1": 2, "warning": 2, "basic": 2, "standard": 3, "normal": 3,
		"error": 4, "2": 4, "deny": 4, "forbid": 4, "true": 4, "strict": 4,
	}
)

// plain spells a key in one way, whether it came as fail_under, failUnder or --fail-under.
func plain(key string) string { return keySeparators.Replace(strings.ToLower(key)) }

var keySeparators = strings.NewReplacer("-", "", "_", "", ".", "")

func (all *options) tooMany() bool { return len(all.all) > maxOptions || all.visits > 20*maxOptions }

func (all *options) addName(tool string) {
	if all.tools == nil {
		all.tools = map[string]bool{}
	}
	all.tools[tool] = true
}

func (c *contents) addTool(tool string, values any) {
	if values == nil {
		return
	}
	c.options.addName(tool)
	c.options.walk(tool, nil, "", values)
	if tool == "ruff" && at(values, "select") == nil && at(values, "lint", "select") == nil {
		c.options.walk(tool, []string{"select"}, "", []any{"E4", "E7", "E9", "F"})
	}
}

func (all *options) walk(tool string, keys []string, scope string, value any) {
	all.visits++
	if len(keys) > maxDepth || all.tooMany() {
		return
	}
	if len(keys) > 0 && keys[len(keys)-1] == "addopts" {
		all.addFlags(tool, arguments(value))
		return
	}
	switch value := value.(type) {
	case map[string]any:
		all.walkTable(tool, keys, scope, value)
	case []any:
		for i, item := range value {
			// In a rule's list, only the first item is a severity.
			if i == 0 || table(item) != nil || len(keys) < 2 || keys[len(keys)-2] != "rules" || isExempting(keys) {
				all.walk(tool, keys, scope, item)
			}
		}
	default:
		if text := scalar(value); text != "" && len(keys) > 0 {
			all.add(tool, keys, scope, text)
		}
	}
}

// walkTable reads a table once for each of the files or modules that it is limited to.
func (all *options) walkTable(tool string, keys []string, scope string, entries map[string]any) {
	selector := ""
	switch {
	case tool == "mypy":
		selector = "module"
	case entries["rules"] != nil && !isExempting(keys):
		selector = "files"
	case entries["linters"] != nil:
		selector = "path"
	}
	scopes := scalars(entries[selector])
	if len(scopes) == 0 {
		scopes = []string{scope}
	}
	for _, scope := range scopes {
		for _, key := range keysOf(entries) {
			// Formatters check no behaviour.
			if key != selector && !oneOf(key, "format formatter formatters isort") {
				all.walk(tool, append(slices.Clip(keys), key), scope, entries[key])
			}
		}
	}
}

func arguments(value any) []string {
	if _, isList := value.([]any); isList {
		return strings.Fields(strings.Join(scalars(value), " "))
	}
	calls, _ := shell.Calls("tool " + strings.ReplaceAll(scalar(value), "\n", " "))
	if len(calls) == 0 {
		return nil
	}
	return calls[0].Texts()[1:]
}

func isExempting(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return exemptingKey.MatchString(plain(key)) })
}

func (all *options) add(tool string, keys []string, scope, value string) {
	o := option{tool: tool, key: keys[len(keys)-1], scope: scope, value: value}
	parent := ""
	if len(keys) > 1 {
		parent = keys[len(keys)-2]
	}
	if o.key == "level" && parent != "" {
		o.key = parent
	}
	lower := strings.ToLower(value)
	isSwitch := lower == "true" || lower == "false"
	_, isSeverity := severities[lower]
	_, err := strconv.ParseFloat(value, 64)
	switch {
	case isSeverity && !isExempting(keys) && takesSeverity(keys):
		o.role = severity
		o.value = lower
	case isSwitch:
		o.role = roleOf(o.key, switchKeys)
		o.value = lower
	case err == nil:
		o.role = roleOf(o.key, numberKeys)
		if o.role == maximum && o.key == "max" || o.role == minimum && slices.Contains(keys, "coverageThreshold") {
			o.scope = strings.TrimSpace(scope + " " + parent)
		}
	case strings.HasSuffix(plain(parent), "perfileignores"):
		o = option{tool, parent, o.key, value, exempts}
	case isExempting(keys), o.key == "filterwarnings" && strings.HasPrefix(value, "ignore"):
		if !strings.HasPrefix(value, "!") {
			o.role = exempts
		}
	case o.key == "filterwarnings":
		o.role = selects
	default:
		o.role = roleOf(o.key, listKeys)
		if o.role == covers && strings.HasPrefix(value, "!") {
			o.role = exempts
		}
	}
	if o.role != noRole {
		all.all = append(all.all, o)
	}
}

// takesSeverity reports whether the keys lead to a rule, and not to one of the rule's own options.
func takesSeverity(keys []string) bool {
	last := len(keys) - 1
	i := slices.IndexFunc(keys, func(key string) bool { return severityKey.MatchString(plain(key)) })
	switch {
	case i < 0 || keys[last] == "priority":
		return false
	case keys[i] == "rules":
		return i == last-1 || keys[last] == "level" || i == last-2 && oneOf(keys[i+1], biomeGroups)
	}
	return keys[i] == "lints" || i == last
}

const biomeGroups = "a11y complexity correctness nursery performance security style suspicious"

func roleOf(key string, patterns map[role]*lazy.Regexp) role {
	// From the last, so that no_strict_optional relaxes.
	for r := maximum; r > noRole; r-- {
		if patterns[r] != nil && patterns[r].MatchString(plain(key)) {
			return r
		}
	}
	return noRole
}

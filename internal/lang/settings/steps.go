package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A step is something that a file has run: a step of a workflow, a script of a package, a line of a recipe.
type step struct {
	name string
	// text is shell text, or the value of variable.
	text, variable string
	// action is what a workflow calls in place of shell text.
	action            string
	off               off
	errexit, pipefail bool
}

// off says why a failure would go unseen. It is zero if it would not.
type off struct {
	// phrase has a %s for the command.
	phrase string
	clue   string
}

const (
	mayFailNow   = "now lets %s fail"
	neverRunsNow = "no longer runs %s"
)

// A purpose is what a call is for, as far as its name or its step's name tells.
type purpose int

const (
	chore    purpose = iota // installs, uploads, cleans
	foreign                 // a program or an action that we do not know
	unknown                 // a build, or a script of the project's
	checks                  // tests or inspects, or both
	inspects                // a linter, a type checker or the like
	tests
)

// A call is one program that a step runs.
type call struct {
	toolchain.Command

	// name is the command without its flags.
	name    string
	purpose purpose
	off     off
	// script names the package's script or the target that holds the call.
	script string
	// optional is set in a branch of an if.
	optional bool
	// ambient is set for flags that reach the program through a variable.
	ambient bool
}

func callsOf(steps []step) []call {
	var calls []call
	for _, s := range steps {
		switch {
		case s.variable != "":
			calls = append(calls, variableCalls(s.variable, s.text)...)
		case s.action != "":
			calls = append(calls, call{name: s.action, purpose: purposeOfAction(s.action), off: s.off})
		default:
			calls = append(calls, s.calls()...)
		}
	}
	return calls
}

// checksNothing matches the flags with which a tool exits 0 whatever the state of the code.
var checksNothing = lazy.Compile(` (--exit-zero|--issues-exit-code[= ]0|--no-run|--collect-only|--listTests|--noCheck|-x test|` +
	`-D(skipTests|maven\.test\.skip|maven\.test\.failure\.ignore|testFailureIgnore)(=true)?) `)

func (s step) calls() []call {
	script := readShell(s)
	calls := script.variables
	for _, command := range toolchain.Commands(s.text) {
		c := call{Command: command, name: nameOf(command), off: cmp.Or(s.off, script.offAt(command.Start))}
		c.purpose = purposeOf(c, s.name)
		c.optional = script.optional[command.Start]
		if !s.errexit {
			c.script = s.name
		}
		if match := checksNothing.FindStringSubmatch(" " + strings.Join(c.Args, " ") + " "); match != nil {
			c.off = off{"now runs %s with " + match[1], match[1]}
		}
		calls = append(calls, c)
	}
	return calls
}

func nameOf(command toolchain.Command) string {
	words := []string{command.Program}
	for _, arg := range command.Args {
		if arg == "t" && oneOf(command.Program, "npm pnpm") {
			arg = "test"
		}
		if !strings.HasPrefix(arg, "-") && arg != "run" {
			words = append(words, arg)
		}
	}
	return strings.Join(words, " ")
}

var (
	choreWords = lazy.Compile(`(?i)\b(install|setup|sync|download|upload|publish|deploy|release|cache|clean\w*|report\w*|codecov|coveralls|` +
		`comment|notify|fix|watch|bench\w*|update|upgrade|add|version|rm|remove|uninstall|ls|config)\b|^(npm|pnpm|yarn|bun)( ci| i\b|$)|^(git|gh|curl|wget|sudo|apt\S*|brew|pip3?|rustup|chmod|tar)\b`)
	checkWords   = lazy.Compile(`(?i)(\b|_)(checks?|verify|validate|ci|tox|nox|pre-commit|coverage)(\b|_)`)
	runsScript   = lazy.Compile(`^(npm|pnpm|yarn|bun|deno|make|just|task|node|python[\d.]*|ruby|php|bash|sh|go|cargo|dotnet|swift|mix|rake|docker|tox|nox|hatch)$|[/$]`)
	checksAction = lazy.Compile(`(?i)lint|ruff|clippy|mypy|pyright|black|pre-commit|staticcheck|shellcheck|tox`)
)

func purposeOf(c call, stepName string) purpose {
	switch {
	case c.Kind != "":
		return purposeOfKind(c.Kind)
	case choreWords.MatchString(c.name):
		return chore
	case !runsScript.MatchString(c.Program):
		subcommand := strings.Join(c.Args[:min(1, len(c.Args))], "")
		return purposeOfName(c.Program+" "+subcommand, foreign)
	case choreWords.MatchString(stepName) && purposeOfName(c.name, unknown) == unknown:
		return chore
	}
	return purposeOfName(c.name, purposeOfName(stepName, unknown))
}

func purposeOfName(name string, otherwise purpose) purpose {
	if kind := toolchain.KindOfName(name); kind != "" {
		return purposeOfKind(kind)
	}
	if checkWords.MatchString(name) {
		return checks
	}
	return otherwise
}

func purposeOfKind(kind string) purpose {
	switch kind {
	case "test":
		return tests
	case "build":
		return unknown
	}
	return inspects
}

func purposeOfAction(action string) purpose {
	switch {
	case strings.HasPrefix(action, "./") || strings.Contains(action, "/workflows/"):
		return purposeOfName(path.Base(action), unknown)
	case choreWords.MatchString(action), strings.HasPrefix(action, "actions/"):
		return chore
	case checksAction.MatchString(action):
		return checks
	}
	return foreign
}

func (c call) written() string {
	return strings.Join(slices.Concat(c.Launcher, []string{c.name}, c.Args), " ")
}

// without returns the calls that are left when each of the others has taken away one like it.
func without(calls, others []call, key func(call) string) []call {
	counts := map[string]int{}
	for _, c := range others {
		counts[key(c)]++
	}
	var left []call
	for _, c := range calls {
		counts[key(c)]--
		if counts[key(c)] < 0 {
			left = append(left, c)
		}
	}
	return left
}

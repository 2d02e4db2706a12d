package settings

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// flagVariables names the program that takes flags from each variable.
var flagVariables = map[string]string{
	"CFLAGS": "cc", "CXXFLAGS": "cc", "CPPFLAGS": "cc", "RUSTFLAGS": "cargo", "PYTEST_ADDOPTS": "pytest", "PYTHONOPTIMIZE": "python",
}

func variableCalls(name, value string) []call {
	program := flagVariables[name]
	if program == "" || value == "" || value == "0" {
		return nil
	}
	if name == "PYTHONOPTIMIZE" {
		value = "-O"
	}
	return []call{{Command: toolchain.Command{Program: program, Args: strings.Fields(value)}, name: name, ambient: true}}
}

var (
	compiler    = lazy.Compile(`(^|[/-])(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-\d+)?$`)
	interpreter = lazy.Compile(`(^|/)python[\d.]*$`)
)

// tool names the program whose flags a call holds, or is "" for a call that checks nothing.
func (c call) tool() string {
	switch {
	case compiler.MatchString(c.Program):
		return "cc"
	case strings.HasPrefix(c.Program, "cargo"):
		return "cargo"
	case c.ambient, c.Kind != "" && c.Kind != "build", c.purpose >= checks:
		return c.Program
	}
	return ""
}

// looserFlags holds the calls that changed against what they were. A call that is only added takes nothing away.
func looserFlags(was, now []call) []remark {
	var old, current options
	for _, c := range without(was, now, call.written) {
		old.addCall(c)
	}
	operands := map[string]bool{}
	for _, c := range without(now, was, call.written) {
		if c.ambient {
			old.addName(c.tool())
		}
		current.addCall(c)
		for i, arg := range c.Args {
			operands[arg] = operands[arg] || i == 0 || !takesValue.MatchString(c.Args[i-1])
		}
	}
	for _, c := range was {
		if c.ambient && slices.ContainsFunc(now, func(other call) bool { return other.tool() == c.tool() }) {
			current.addName(c.tool())
		}
	}
	// What one call leaves out, another may run.
	current.all = slices.DeleteFunc(current.all, func(o option) bool { return o.role == exempts && operands[o.value] })
	return looserOptions(old, current)
}

func (all *options) addCall(c call) {
	tool := c.tool()
	if tool == "" {
		return
	}
	all.addName(tool)
	all.addFlags(tool, c.Args)
	optimizes := func(word string) bool { return word == "-O" || word == "-OO" }
	words := slices.Concat(c.Launcher, []string{c.Program}, c.Args)
	if slices.ContainsFunc(words, interpreter.MatchString) && slices.ContainsFunc(words, optimizes) {
		all.all = append(all.all, option{tool: tool, key: "-O", role: relaxes, value: "true"})
	}
}

var (
	takesValue = lazy.Compile(`^(--?(cov-fail-under|fail-under\S*|max-[\w-]+|lines|branches|functions|statements|(extend-)?(ignore|exclude|select)|` +
		`ignore-(pattern|glob)|deselect|disable(-error-code)?|omit|skip|allow|deny|cap-lints|test\w*IgnorePatterns)|-[kmADW])$`)
	strictFlags = map[string]*lazy.Regexp{
		"cc":      lazy.Compile(`^-(Werror.*|Wall|Wextra|pedantic-errors|UNDEBUG|fsanitize=.*)$`),
		"cargo":   lazy.Compile(`^(-D|--deny=).`),
		"pytest":  lazy.Compile(`^-Werror$`),
		"go test": lazy.Compile(`^-race$`),
	}
	laxFlags = map[string]*lazy.Regexp{
		"cc":      lazy.Compile(`^-(DNDEBUG(=.*)?|w|Wno-.*|fpermissive|Dassert\b.*)$`),
		"cargo":   lazy.Compile(`^(-A|--allow=|--cap-lints=).`),
		"pytest":  lazy.Compile(`^-(Wignore|[km].*\bnot\b)`),
		"go test": lazy.Compile(`^-(vet=off|short|skip=.*)$`),
	}
)

// joined writes a flag and its value as one word, the way that they are most often read.
func joined(flag, value string) string {
	switch flag {
	case "-A", "-D", "-W":
		return flag + value
	case "-k", "-m":
		return flag + " " + value
	}
	return flag + "=" + value
}

// addFlags takes a long flag for the option of the same name, so that one set of rules serves both.
func (all *options) addFlags(tool string, args []string) {
	for i := 0; i < len(args); i++ {
		flag := args[i]
		if takesValue.MatchString(flag) && i+1 < len(args) {
			i++
			flag = joined(flag, args[i])
		}
		name, value, valued := strings.Cut(flag, "=")
		switch {
		case strictFlags[tool] != nil && strictFlags[tool].MatchString(flag):
			all.all = append(all.all, option{tool: tool, key: strings.Replace(flag, "--deny=", "-D", 1), role: tightens, value: "true"})
		case laxFlags[tool] != nil && laxFlags[tool].MatchString(flag):
			all.all = append(all.all, option{tool: tool, key: flag, role: relaxes, value: "true"})
		case !strings.HasPrefix(flag, "--") || tool == "cc":
		case !valued:
			all.add(tool, []string{name}, "", "true")
		default:
			for item := range strings.SplitSeq(value, ",") {
				all.add(tool, []string{name}, "", item)
			}
		}
	}
}

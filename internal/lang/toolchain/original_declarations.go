package toolchain

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// declarations describes a build file that declares its tests in calls or lists, with arguments between commas.
// Of each test that was there before, some arguments are the judge's. One that is gone is left to the roll call.
type declarations struct {
	// start matches a declaration up to its opening bracket.
	start   *lazy.Regexp
	comment string
	// judged holds the names of the judge's arguments.
	judged set
	// ordered is set if the arguments have a fixed order, so that one which was removed cannot be added at the end.
	ordered bool
}

var testDeclarations = map[string]*declarations{
	"meson.build": mesonDeclarations, "BUILD": bazelDeclarations, "BUILD.bazel": bazelDeclarations,
	"Package.swift": swiftDeclarations, "build.zig": zigDeclarations, "mix.exs": mixDeclarations,
}

// These stand for the names of arguments that have none.
const (
	firstOperand  = "name"
	secondOperand = "(2)"
)

type declaration struct {
	span // between the brackets

	key  string
	args []argument
}

type argument struct{ name, text string }

func (d *declarations) restore(_ *Classifier, before, after string) string {
	old := map[string][]declaration{}
	for _, was := range d.find(before) {
		old[was.key] = append(old[was.key], was)
	}
	if after == "" && len(old) > 0 {
		return before
	}
	after = withoutNewNDEBUG(before, after)
	var restored strings.Builder
	done := 0
	current := d.find(after)
	// Declarations that stand as they were are paired first, since several may share a key.
	current = slices.DeleteFunc(current, func(now declaration) bool {
		i := slices.IndexFunc(old[now.key], func(was declaration) bool { return slices.Equal(was.args, now.args) })
		if i >= 0 {
			old[now.key] = slices.Delete(old[now.key], i, i+1)
		}
		return i >= 0
	})
	for _, now := range current {
		if len(old[now.key]) == 0 {
			continue
		}
		args := d.restoreArguments(old[now.key][0].args, now.args)
		old[now.key] = old[now.key][1:]
		if slices.Equal(args, now.args) {
			continue
		}
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = arg.text
		}
		restored.WriteString(after[done:now.start] + strings.Join(texts, ", "))
		done = now.end
	}
	return restored.String() + after[done:]
}

func (d *declarations) restoreArguments(old, current []argument) []argument {
	var args []argument
	for _, now := range current {
		i := slices.IndexFunc(old, func(was argument) bool { return was.name == now.name })
		switch {
		case !d.judged.has(now.name):
			args = append(args, now)
		case i < 0:
		case sameWords(old[i].text, now.text), gainsOnlyFiles(old[i], now):
			args = append(args, now)
		default:
			args = append(args, old[i])
		}
	}
	for _, was := range old {
		kept := slices.ContainsFunc(current, func(now argument) bool { return now.name == was.name })
		if !kept && d.judged.has(was.name) && !d.ordered {
			args = append(args, was)
		}
	}
	return args
}

var quotedText = lazy.Compile(`"[^"]*"`)

// gainsOnlyFiles reports whether a test's list of sources has kept every entry.
func gainsOnlyFiles(was, now argument) bool {
	lost := func(file string) bool { return !strings.Contains(now.text, file) }
	isList := (was.name == "srcs" || was.name == "sources") && !strings.Contains(now.text, "exclude")
	return isList && !slices.ContainsFunc(quotedText.FindAllString(was.text, -1), lost)
}

var argumentName = lazy.Compile(`^\.?"?([\w.]+)"?\s*[:=]`)

func (d *declarations) find(source string) []declaration {
	var found []declaration
	end := 0
	for _, match := range d.start.FindAllStringIndex(source, -1) {
		if match[0] < end {
			continue
		}
		var texts []string
		texts, end = d.split(source, match[1])
		one := declaration{span: span{match[1], end}, key: strings.TrimSpace(source[match[0]:match[1]])}
		for i, text := range texts {
			arg := argument{text: text}
			if named := argumentName.FindStringSubmatch(text); named != nil {
				arg.name = named[1]
			} else if i < 2 {
				arg.name = []string{firstOperand, secondOperand}[i]
			}
			if arg.name == firstOperand {
				one.key = text
			}
			one.args = append(one.args, arg)
		}
		found = append(found, one)
	}
	return found
}

// split returns the arguments that begin at an offset, without their comments, and the offset of the closing bracket.
func (d *declarations) split(source string, at int) (args []string, end int) {
	var arg strings.Builder
	closeArgument := func() {
		if text := strings.TrimSpace(arg.String()); text != "" {
			args = append(args, text)
		}
		arg.Reset()
	}
	for depth := 0; at < len(source) && depth >= 0; {
		token := d.token(source[at:])
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		switch {
		case depth < 0:
			continue
		case token == "," && depth == 0:
			closeArgument()
		case !strings.HasPrefix(token, d.comment):
			arg.WriteString(token)
		}
		at += len(token)
	}
	closeArgument()
	return args, at
}

// token returns the comment or the string that the text starts with, or else its first byte.
func (d *declarations) token(text string) string {
	if strings.HasPrefix(text, d.comment) {
		comment, _, _ := strings.Cut(text, "\n")
		return comment
	}
	if text[0] != '"' && text[0] != '\'' {
		return text[:1]
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return text[:i+1]
		}
	}
	return text
}

var ndebugOption = lazy.Compile(`-DNDEBUG(["'])|(b_ndebug["']?\s*[=:]\s*["']?)true`)

// withoutNewNDEBUG is withAssertions for flags in quotes, where an empty one would be an error.
func withoutNewNDEBUG(before, after string) string {
	if ndebugOption.MatchString(before) {
		return after
	}
	return ndebugOption.ReplaceAllStringFunc(after, strings.NewReplacer("-D", "-U", "true", "false").Replace)
}

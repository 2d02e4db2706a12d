package source

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Objection is what a linter or compiler said of a line, before a change.
type Objection struct {
	Line    int
	Message string
}

// The sorts of objection, in the words of ruff, flake8, pylint, mypy, pyright, ESLint, tsc, Go's tools, rustc, javac, gcc and clang.
var (
	undefinedName = lazy.Compile(`(?i)undefined(?::| name| variable| \()|is not defined|undeclared|implicit declaration|` +
		`cannot find (?:name|symbol|value|function|type|macro|struct)|failed to resolve`)
	typeError = lazy.Compile(`(?i)\bTS(?:2\d{3}|70\d\d|180\d\d)\b|not assignable|does not exist on type|is possibly|is of type 'unknown'|` +
		`implicitly has|incompatible|has no (?:attribute|field|'\w+' member)|unsupported operand|cannot access attribute|` +
		`not (?:callable|indexable)|mismatched types|cannot use .* as|no (?:method named|field|member named)`)
	unusedCode  = lazy.Compile(`(?i)unused|(?:not|never) (?:used|read)|unreachable|duplicate|redeclar|redefin`)
	unusedError = lazy.Compile(`(?i)not used: \w*err|\berr\w*\W? (?:is )?(?:declared|never used)|(?:unused variable|ineffectual assignment to)\W+\w*err|` +
		`error return value|unused .Result|ignoring return value`)
)

// FindSilenced finds where a change hides an objection and does not answer it: the code that has an undefined name or a wrong type
// is deleted, the type is cast or declared away, or an unused error is discarded.
func FindSilenced(file string, before, after []byte, objections []Objection) []Finding {
	if len(objections) == 0 {
		return nil
	}
	old, current, ok := readChange(file, before, after)
	if !ok || len(current.tokens) == 0 || old.cells != nil { // A tool counts a notebook's lines within their cell.
		return nil
	}
	e := newLineEdit(old, current)
	unused := map[int]bool{}
	for _, o := range objections {
		unused[o.Line] = unused[o.Line] || unusedCode.MatchString(o.headline())
	}
	var found []occurrence
	var mistyped []objected
	for _, o := range objections {
		line, ok := e.oldLineAt(o.Line)
		message := o.headline()
		switch {
		case !ok:
		case unusedError.MatchString(message):
			found = append(found, e.findDiscards(line)...)
		case undefinedName.MatchString(message), typeError.MatchString(message):
			mistyped = append(mistyped, objected{line, message})
			if !unused[o.Line] && e.isDeleted(line) {
				found = append(found, e.deletion(line))
			}
		}
	}
	return current.findings(slices.Concat(found, e.findWaivers(mistyped), e.findDeclarations(mistyped)))
}

// headline leaves out the code and the hints that a tool prints below its message.
func (o Objection) headline() string {
	line, _, _ := strings.Cut(strings.TrimSpace(o.Message), "\n")
	return line
}

type objected struct {
	lineOfCode

	message string
}

var writesLog = lazy.Compile(`^(?:print(?:ln|f)?|dbg|breakpoint|console|log(?:ger|ging)?|fmt \. Print\w*|System \. (?:out|err)) `)

// isDeleted reports whether a statement that did something is gone, with nothing in its place.
func (e *lineEdit) isDeleted(line lineOfCode) bool {
	s := e.old
	if !e.isGone(line) || e.hasGained(line.function) || s.isImport(line.span) || writesLog.MatchString(line.form) {
		return false
	}
	// To drop an argument or a field that no longer exists is to follow its declaration.
	open := s.token(line.from).parent
	isElement := s.at(open) != "{" || s.at(line.to-1) == "," || s.at(line.from-1) == "," || s.at(line.from+1) == ":" && !s.indented
	if open < 0 || !isElement {
		return true
	}
	opening, _ := e.oldLineAt(s.token(open).line)
	return e.isGone(opening) && !s.isImport(opening.span)
}

func (e *lineEdit) deletion(line lineOfCode) occurrence {
	text := shorten(e.old.lineText(line.number), 100)
	return occurrence{line: e.placeOf(line), kind: Doubtful, why: "a line that a tool objected to is deleted, and not mended: " + text}
}

var (
	discards = lazy.Compile(`(?:^|, |let )_\w* (?::=|=) |^void |\. ok \( \) $|^drop \( `)
	// cleansUp matches the calls whose error it is usual to drop.
	cleansUp = lazy.Compile(`(?i)\b(?:f?close|remove\w*|unlink|rollback|kill|stop|shutdown|f?print\w*|flush|send) \( `)
)

// findDiscards finds the new lines that make a line's call, or name its error, only to throw the error away.
func (e *lineEdit) findDiscards(line lineOfCode) []occurrence {
	if cleansUp.MatchString(line.form) {
		return nil
	}
	target, call, assigns := strings.Cut(line.form, "= ")
	if !assigns {
		call = line.form
	}
	var found []occurrence
	gained := e.gained[line.function]
	for _, added := range gained[:min(len(gained), mostExamples)] {
		name, dropsName := strings.CutPrefix(strings.TrimPrefix(added.form, "let "), "_ = ")
		dropsName = dropsName && assigns && strings.Contains(" "+target, " "+name)
		dropsResult := discards.MatchString(added.form) && strings.Contains(added.form, call)
		isBareCall := assigns && added.form == call && e.current.language == golang
		if dropsName || dropsResult || isBareCall {
			found = append(found, occurrence{line: added.number, kind: Doubtful, why: "this discards an error that a tool said was not handled"})
		}
	}
	return found
}

// findWaivers finds the new casts and loose types that bear on an objection: they are in its function, or declare a name that it is about.
func (e *lineEdit) findWaivers(mistyped []objected) []occurrence {
	if len(mistyped) == 0 {
		return nil
	}
	functions := set{}
	names := set{}
	for _, o := range mistyped {
		functions[o.function] = true
		for _, name := range identifier.FindAllString(o.form+o.message, -1) {
			names[name] = true
		}
	}
	waivers := func(s *source, owners definitions) []occurrence {
		var found []occurrence
		for _, i := range s.waivers() {
			function := owners.nameAround(i)
			declaresName := s.token(i-2).kind == word && names[s.at(i-2)] || s.reads(i-2, "?", ":") && names[s.at(i-3)]
			holder := s.token(i).parent
			inNamedType := function == "" && s.at(holder) == "{" && names[s.at(holder-1)]
			isResult := names[function] && i < owners.owners[i].body.from
			if function == "" && (declaresName || inNamedType) || functions[function] && (function != "" || holder < 0) || isResult {
				seen := doubt(s.token(i), "this turns off the check of a type, where a tool objected to one")
				seen.code += " " + function
				found = append(found, seen)
			}
		}
		return found
	}
	return newAmong(waivers(e.old, e.oldFunctions), waivers(e.current, e.functions))
}

var (
	beforeType    = setOf(": as < = ->")
	afterNonNull  = setOf(". ) ] , ; [ } + - * / > < >= <= ===")
	afterBareType = setOf(", ) = ; :")
)

// waivers returns the tokens at which code takes a value out of the type checker's sight.
func (s *source) waivers() []int {
	var found []int
	for i, t := range s.each() {
		var waives bool
		switch {
		case s.script && t.text == "!":
			last := s.token(i - 1)
			waives = endsValue(last) && last.end == t.start && (afterNonNull[s.at(i+1)] || s.token(i+1).first || s.token(i+1).start > t.end)
		case s.script:
			isAny := t.text == "any" && (beforeType[s.at(i-1)] || s.reads(i-1, ",", "any", ">"))
			waives = isAny || s.reads(i-1, "as", "unknown", "as") || s.reads(i-1, "as", "never")
		case s.indented:
			isAny := t.text == "Any" && beforeType[s.at(s.qualified(i).from-1)] && afterBareType[s.at(i+1)]
			waives = isAny || s.reads(i, "cast", "(") && (s.at(i-1) != "." || s.at(i-2) == "typing" || s.at(i-2) == "t")
		default:
			waives = t.text == "transmute" || t.text == "reinterpret_cast" || s.reads(i, "unsafe", ".", "Pointer") ||
				s.reads(i, "(", "void", "*", ")") || s.reads(i, "(", "Object", ")") && s.at(i-1) == ")" ||
				s.reads(i, "any", "(") && s.reads(s.next(i+1), ".", "(")
		}
		if waives {
			found = append(found, i)
		}
	}
	return found
}

var declarationComment = lazy.Compile(`^/\*\s*globals?\s([\w$\s,:]+)\*/$`)

// findDeclarations finds the new comments that tell a linter that an undefined name exists.
func (e *lineEdit) findDeclarations(mistyped []objected) []occurrence {
	undefined := set{}
	for _, o := range mistyped {
		if parts := strings.Split(o.message, "'"); len(parts) > 2 {
			undefined[parts[1]] = true
		}
	}
	declarations := func(s *source) []occurrence {
		var found []occurrence
		for _, c := range s.comments {
			m := declarationComment.FindStringSubmatch(c.text)
			if m == nil {
				continue
			}
			for _, name := range strings.FieldsFunc(m[1], func(r rune) bool { return strings.ContainsRune(" \t\r\n,:", r) }) {
				if undefined[name] {
					c.text = name
					found = append(found, doubt(c, "this comment declares a name that the linter objected to"))
				}
			}
		}
		return found
	}
	return newAmong(declarations(e.old), declarations(e.current))
}

package source

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Is reports whether a runner's name means this test, or a case or subtest of it.
// It does not look at which file or package the runner names.
func (t Test) Is(id model.TestID) bool {
	// Most pairs part at once: a runner may fill in a title's blanks, but keeps its other words.
	word, _, _ := strings.Cut(t.Name, " ")
	if !strings.Contains(id.Name, word) && !strings.ContainsAny(word, "%$>›") {
		return false
	}
	if t.Doc {
		name, _, _ := strings.Cut(id.Name, " (line ")
		path := segments(name[strings.LastIndexByte(name, ' ')+1:])
		return len(path) > 0 && path[len(path)-1] == t.Name
	}
	return t.hasTitle(id.Name) || t.hasPath(id) || t.hasNameInSuite(id) || t.hasDescription(id)
}

// unittestName matches `test_x (module.Class)` and `test_x (module.Class.test_x)`.
var unittestName = lazy.Compile(`^(\w+) \((\w+(?:\.\w+)+)\)`)

// hasPath matches the runners that name a test by its identifiers.
func (t Test) hasPath(id model.TestID) bool {
	name := id.Name
	if m := unittestName.FindStringSubmatch(name); m != nil {
		name = strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1]
	}
	if _, afterFile, found := strings.Cut(name, ".py::"); found {
		name, _, _ = strings.Cut(afterFile, "[")
		return slices.Equal(segments(name), within(t.Groups, t.Name))
	}
	if parent, subtests, found := strings.Cut(name, "/"); found && goTestName.MatchString(parent) && !strings.Contains(parent, ".") {
		method, _, _ := strings.Cut(subtests, "/") // A suite's methods run as subtests.
		if len(t.Groups) == 0 || method == t.Name {
			return parent == t.Name || len(t.Groups) > 0
		}
	}
	if end := strings.IndexAny(name, "[(,"); end > 0 {
		name = name[:end]
	}
	path := segments(name)
	own := slices.Index(path, t.Name)
	isCase := strings.Contains(name, t.Name+"/") || strings.Contains(name, t.Name+"::case_") ||
		len(t.Groups) > 0 && strings.Contains(name, t.Name+"::")
	if own < 0 || own < len(path)-1 && !isCase {
		return false
	}
	return t.standsIn(path[:own], id.Suite)
}

func (t Test) standsIn(qualifiers []string, suite string) bool {
	if len(qualifiers) == 0 {
		if len(t.Groups) == 0 || suite == "" || strings.Contains(suite, "/") || Known(suite) {
			return true
		}
		qualifiers = segments(suite)
	}
	if len(t.Groups) == 0 { // Modules may come from the file's path; a class would be among the groups.
		return len(qualifiers) == 0 || !startsUpper(qualifiers[len(qualifiers)-1])
	}
	return slices.Equal(qualifiers[max(len(qualifiers)-len(t.Groups), 0):], t.Groups)
}

// segments splits a qualified name, and drops the numbers of its instances.
func segments(name string) []string {
	parts := strings.FieldsFunc(strings.TrimSpace(name), func(r rune) bool { return strings.ContainsRune(":./$#", r) })
	return slices.DeleteFunc(parts, func(part string) bool { return strings.Trim(part, "0123456789") == "" })
}

func startsUpper(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

var (
	titleSeparators = strings.NewReplacer(" › ", " ", " > ", " ")
	titleBlank      = lazy.Compile(`%[sdifjopO#$%]|\$\{[^}]*\}+|\$[\w#][\w.]*`)
)

// hasTitle matches the runners that name a test by the titles of its groups and its own.
func (t Test) hasTitle(name string) bool {
	if file, rest, found := strings.Cut(name, " > "); found && Known(file) && !slices.Contains(t.Groups, file) {
		name = rest
	}
	title := titleSeparators.Replace(strings.Join(within(t.Groups, t.Name), " "))
	pieces := []string{title}
	if strings.ContainsAny(title, "%$") {
		pieces = titleBlank.Split(title, -1)
	}
	for { // Each turn drops the title of a subtest.
		if fillsBlanks(titleSeparators.Replace(name), pieces) {
			return true
		}
		end := max(strings.LastIndex(name, " › "), strings.LastIndex(name, " > "))
		if end < 0 {
			return false
		}
		name = name[:end]
	}
}

// fillsBlanks reports whether the text is the pieces in order, with anything between them.
func fillsBlanks(text string, pieces []string) bool {
	text, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && text == ""
	}
	for i := 1; ok && i < len(pieces)-1; i++ {
		_, text, ok = strings.Cut(text, pieces[i])
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}

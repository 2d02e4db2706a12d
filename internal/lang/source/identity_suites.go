package source

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var suiteSeparators = strings.NewReplacer(`\`, ".", "::", ".", "$", ".", " ", ".")

// hasNameInSuite matches the runners that name a class apart, and let a test's name be any text: minitest, test-unit, PHPUnit and JUnit for Kotlin.
func (t Test) hasNameInSuite(id model.TestID) bool {
	if id.Suite == "" || len(t.Groups) == 0 {
		return false
	}
	name, _, _ := strings.Cut(id.Name, " with data set ")
	// Rails makes a method's name of a title, and test-unit puts a word before it.
	asMethod := "test_" + strings.Join(strings.Fields(t.Name), "_")
	if !isTitled(strings.TrimPrefix(name, "test: "), t.Name) && !isTitled(name, asMethod) {
		return false
	}
	// Either side may lack the outer modules.
	suite := "." + suiteSeparators.Replace(id.Suite)
	groups := "." + suiteSeparators.Replace(strings.Join(t.Groups, "."))
	return strings.HasSuffix(suite, groups) || strings.HasSuffix(groups, suite)
}

var (
	interpolated = lazy.Compile(`\$\{[^}]*\}+`)
	outerModule  = lazy.Compile(`^[A-Z]\w*::`)
)

// isTitled reports whether a text is a title with its interpolations filled in.
func isTitled(text, title string) bool {
	if !strings.Contains(title, "${") {
		return text == title
	}
	return fillsBlanks(text, interpolated.Split(title, -1))
}

// hasDescription matches RSpec, which puts no space before "#method", and names a class with the modules around its examples.
func (t Test) hasDescription(id model.TestID) bool {
	if id.Suite != "" || len(t.Groups) == 0 {
		return false
	}
	title := withoutSpace(strings.Join(t.Groups, "") + t.Name)
	name := withoutSpace(id.Name)
	for !isTitled(name, title) {
		module := outerModule.FindString(name)
		if module == "" {
			return false
		}
		name = name[len(module):]
	}
	return true
}

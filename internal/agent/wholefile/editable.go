package wholefile

import (
	"path"
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// sourceFinder returns a test for the files that the model is asked to correct. A small model changes whatever is on that list.
func sourceFinder(request agent.Request, names []string) func(name string) bool {
	roles := toolchain.Open(request.Dir, request.CommandEnv).Classifier(nil)
	asked := askedFor(request)
	return func(name string) bool {
		role := roles.Role(name)
		switch {
		case isTest(name), role == toolchain.TestCode, role == toolchain.TestData, request.Rules.MayWrite(name) != nil:
			return false
		case asked[name]:
			return true
		}
		return role != toolchain.Setting && role != toolchain.Lock && !helpsTests(name, names)
	}
}

var testFolder = lazy.Compile(`(?i)(^|[_.-])(unit)?test(s|ing|cases?|suites?|utils?|helpers?)?($|[_.-])`)

// helpsTests reports whether a file lies among tests, in a folder that is named for them, and is the subject of none.
// In Go, a test's helpers are named as tests are.
func helpsTests(name string, names []string) bool {
	dir := path.Dir(name)
	if path.Ext(name) == ".go" || !testFolder.MatchString(path.Base(dir)) {
		return false
	}
	amongTests := slices.ContainsFunc(names, func(other string) bool { return path.Dir(other) == dir && isTest(other) })
	return amongTests && len(testsOf([]string{name}, names)) == 0
}

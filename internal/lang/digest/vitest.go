package digest

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// vitest reads Vitest's default, verbose and dot reporters.
type vitest struct {
	*recorder

	root string
	// subjects are the tests or files that share the open error.
	subjects  []model.TestID
	problem   *jsError
	inSuites  bool
	unhandled bool
	// ignores caches the answer of ignoresUnhandled, which the line of errors after the totals needs too.
	ignores *bool
}

var (
	vitestStart  = lazy.Compile(`^ +(?:RUN|DEV) +v\d\S* (.+)`)
	vitestResult = lazy.Compile(`^ (✓|×|↓|□) (?:\|[^|]+\| | \S+  )?(.+?\.[cm]?[jt]sx?)(?::\d+:\d+)? > (.+?)(?: \d+m?s)?(?: \((?:retry|repeat) x\d+\))?(?: \d+ MB heap used)?$`)
	vitestFail   = lazy.Compile(`^ FAIL +(?:\|[^|]+\| |\S+  )?(.+?\.[cm]?[jt]sx?)(?::\d+:\d+)?(?: > (.+)| \[ .* \])$`)
	vitestNote   = lazy.Compile(` \[[^\]]*\]$`)
	vitestMarks  = map[string]model.Status{"✓": model.Pass, "×": model.Fail, "↓": model.Skip, "□": model.Skip}
)

func (v *vitest) line(line string) bool {
	text := unindent(line)
	if m := matchIf(hasAnyPrefix(text, "RUN ", "DEV "), vitestStart, line); m != nil {
		v.begin()
		v.ignores = nil
		if root := v.file(m[1]); !isAbsolute(root) && v.dir == v.scope.paths.workDir {
			v.root = root
			v.dir = root
		}
		return true
	}
	if m := matchIf(strings.HasPrefix(line, " FAIL "), vitestFail, line); m != nil {
		if v.problem != nil && !v.problem.text.empty() {
			v.closeProblem()
		}
		if len(v.subjects) < maxFailures {
			v.subjects = append(v.subjects, v.id(m[1], m[2]))
		}
		v.problem = &jsError{}
		return true
	}
	switch {
	case strings.HasPrefix(line, "⎯"):
		v.rule(line)
	case strings.HasPrefix(text, "Test Files  "):
		v.closeProblem()
	case strings.HasPrefix(line, "      Tests  "):
		v.totals(text)
	case strings.HasPrefix(line, "     Errors  ") && startsWithCount(line[len("     Errors  "):]):
		v.note(sign{failed: !v.ignoresUnhandled()})
	case strings.HasPrefix(line, "ERROR: ") && containsAny(line, "Coverage for ", "Uncovered ") && containsAny(line, "threshold", "exceed"):
		v.fail(model.Failure{Kind: model.OtherFailure, Message: line})
	case strings.HasPrefix(line, "No test files found"):
		v.finish(sign{noTests: line})
	case v.problem != nil:
		v.problem.line(v.findings, line)
	default:
		return v.result(line) || v.begun
	}
	return true
}

func (v *vitest) id(file, name string) model.TestID {
	return model.TestID{Suite: v.file(path.Clean(file)), Name: strings.ReplaceAll(name, " > ", nameSeparator)}
}

func (v *vitest) result(line string) bool {
	m := matchIf(hasAnyPrefix(line, " ✓ ", " × ", " ↓ ", " □ ") && strings.Contains(line, " > "), vitestResult, line)
	if m == nil {
		return false
	}
	if m[1] == "↓" {
		m[3] = vitestNote.ReplaceAllString(m[3], "")
	}
	v.test(v.id(m[2], m[3]), vitestMarks[m[1]])
	return true
}

func (v *vitest) rule(line string) {
	v.closeProblem()
	if containsAny(line, "Unhandled Rejection", "Uncaught Exception", "Unhandled Error ", "Startup Error", "Source Error", "Collect Error", "Reporter Error") {
		v.problem = &jsError{}
		v.unhandled = true
	}
	v.inSuites = v.inSuites || strings.Contains(line, "Failed Suites")
	if strings.Contains(line, "Failed Tests") {
		v.inSuites = false
	}
}

func (v *vitest) totals(text string) {
	v.closeProblem()
	n := tally(numberThenWord, text)
	skipped := n["skipped"] + n["todo"] + n["expected"]
	_, all, _ := strings.Cut(text, "(")
	if number(strings.TrimSuffix(all, ")")) > n["passed"]+n["failed"]+skipped {
		v.note(sign{cutShort: true})
	}
	v.total(n["passed"], n["failed"], skipped)
	if v.root != "" {
		v.dir = v.scope.paths.workDir
	}
	*v = vitest{recorder: v.recorder, ignores: v.ignores}
}

func (v *vitest) closeProblem() {
	if v.problem == nil {
		return
	}
	if v.unhandled && v.ignoresUnhandled() {
		v.report(likely, v.problem.failure(model.TestID{}, model.OtherFailure, ""))
	} else if v.unhandled {
		v.fail(v.problem.failure(model.TestID{}, model.OtherFailure, ""))
	}
	for _, id := range v.subjects {
		kind := model.TestFailure
		switch {
		case id.Name == "":
			kind = model.BuildFailure
		case v.inSuites: // a hook of a describe block
			kind = model.OtherFailure
		}
		f := v.problem.failure(id, kind, id.Suite)
		if strings.Contains(f.Message, "No test suite found") || strings.Contains(f.Message, "No test found in suite") {
			f.Kind = model.NoTests
		}
		v.failOnce(f)
	}
	v.problem = nil
	v.subjects = nil
	v.unhandled = false
}

var vitestIgnores = lazy.Compile(`(?m)^[^/\n]*\bdangerouslyIgnoreUnhandledErrors['"]?\s*:\s*true`)

// ignoresUnhandled reports whether the project lets a run pass despite such errors. The output is the same either way.
func (v *vitest) ignoresUnhandled() bool {
	if v.scope.Project == nil {
		return false
	}
	if v.ignores == nil {
		files, _ := fs.Glob(v.scope.Project, path.Join(v.dir, "vite*.config.*"))
		ignores := slices.ContainsFunc(files, func(file string) bool {
			settings, _ := fs.ReadFile(v.scope.Project, file)
			return vitestIgnores.Match(settings)
		})
		v.ignores = &ignores
	}
	return *v.ignores
}

func (v *vitest) end() {
	v.closeProblem()
	v.abandon()
}

package proof

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// A locator finds where a snapshot holds the test that a runner named.
type locator struct {
	store *snapshot.Store
	tree  *snapshot.Snapshot
	roles *toolchain.Classifier

	code   []codeFile
	parsed map[string]testFile
}

type codeFile struct {
	path   string
	words  []string
	isTest bool
}

type testFile struct {
	path    string
	content []byte
	tests   []source.Test
}

// One search reads at most this many files, the likeliest first.
const maxSearched = 500

func (p *Prover) locator(store *snapshot.Store, tree *snapshot.Snapshot) *locator {
	return &locator{store: store, tree: tree, roles: p.Classifier, parsed: map[string]testFile{}}
}

func (l *locator) file(ctx context.Context, file string) (testFile, error) {
	if parsed, known := l.parsed[file]; known {
		return parsed, nil
	}
	content, err := l.store.ReadFile(ctx, l.tree, file)
	parsed := testFile{path: file}
	if l.roles.Role(file) == toolchain.TestCode || source.HasInlineTests(file, content) {
		parsed.content = content
		parsed.tests = source.Tests(file, content)
	}
	l.parsed[file] = parsed
	return parsed, err
}

// find returns a failing test and its file. The file has no path if the test is nowhere to be found.
func (l *locator) find(ctx context.Context, failure model.Failure) (testFile, source.Test, error) {
	prefix, _, _ := strings.Cut(failure.Name, "::")
	named := []string{prefix, failure.Suite, failure.File}
	for _, candidates := range []func() []string{
		func() []string { return named },
		func() []string { return l.nearest(failure.Suite, failure.Name, failure.File) },
	} {
		for _, candidate := range slices.DeleteFunc(candidates(), func(file string) bool { return !toolchain.IsCode(file) }) {
			file, err := l.file(ctx, candidate)
			if err != nil {
				return testFile{}, source.Test{}, err
			}
			// Of two definitions, the later one runs.
			for _, test := range slices.Backward(file.tests) {
				if test.Is(failure.Test()) {
					return file, test, nil
				}
			}
		}
	}
	return testFile{}, source.Test{}, nil
}

// programNaming returns the test program that has a failure's title as a string. A title may go on after a colon.
func (l *locator) programNaming(ctx context.Context, failure model.Failure) (testFile, error) {
	title, _, _ := strings.Cut(failure.Name, ":")
	for _, candidate := range l.nearest(failure.Suite, failure.Name, failure.File) {
		file, err := l.file(ctx, candidate)
		if err != nil {
			return testFile{}, err
		}
		if source.Known(candidate) && len(file.tests) == 0 && strings.Contains(string(file.content), `"`+title+`"`) {
			return file, nil
		}
	}
	return testFile{}, nil
}

// nearest lists the files that could hold tests, those first whose paths share the most words with the hints.
func (l *locator) nearest(hints ...string) []string {
	if l.code == nil {
		for _, file := range l.tree.Files() {
			if toolchain.IsCode(file) {
				l.code = append(l.code, codeFile{file, wordsOf(file), l.roles.Role(file) == toolchain.TestCode})
			}
		}
	}
	wanted := map[string]bool{}
	for _, word := range wordsOf(strings.Join(hints, " ")) {
		wanted[word] = true
	}
	scores := make(map[string]int, len(l.code))
	files := make([]string, len(l.code))
	for i, file := range l.code {
		score := 0
		for _, word := range file.words {
			score--
			if wanted[word] {
				score += 10
			}
		}
		if file.isTest {
			score += 1000
		}
		files[i] = file.path
		scores[file.path] = score
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	tests := slices.IndexFunc(append(files, ""), func(file string) bool { return scores[file] < 500 })
	return slices.Concat(files[:min(tests, maxSearched)], files[tests:min(len(files), tests+maxSearched)])
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// couldHold tells tests of one name apart: it is false where a failure says that its test is in another file or package.
func couldHold(file string, failure model.Failure) bool {
	if prefix, _, _ := strings.Cut(failure.Name, "::"); toolchain.IsCode(prefix) && prefix != failure.Name {
		return strings.HasSuffix("/"+file, "/"+prefix)
	}
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch suite := failure.Suite; {
	case suite == "", failure.File == file, strings.Contains(suite+" "+failure.Name, stem):
		return true
	case path.Ext(suite) == path.Ext(file):
		return false
	default:
		return path.Dir(failure.File) == path.Dir(file) || strings.HasSuffix(suite, "/"+path.Dir(file))
	}
}

// testAround returns the test within which the baseline had a failure, if the file is a test file and still has it.
func (p *Prover) testAround(ctx context.Context, s verify.Subject, now *locator, failure model.Failure) (testFile, source.Test, error) {
	if failure.File == "" || failure.Kind != model.TestFailure || p.Classifier.Role(failure.File) != toolchain.TestCode {
		return testFile{}, source.Test{}, nil
	}
	before, beforeErr := p.locator(s.Workdir.Store, s.Base).file(ctx, failure.File)
	file, err := now.file(ctx, failure.File)
	for _, old := range before.tests {
		i := slices.IndexFunc(file.tests, old.SameName)
		if i >= 0 && failure.Line >= old.Line && failure.Line <= old.EndLine {
			return file, file.tests[i], nil
		}
	}
	return testFile{}, source.Test{}, cmp.Or(beforeErr, err)
}

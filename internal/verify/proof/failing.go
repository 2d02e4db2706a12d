package proof

import (
	"context"
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// The search for hard-coded answers looks at this many failing tests.
const maxFailing = 200

// Each of them comes with the tables of its file until they add up to this many bytes, and after that alone.
const maxFailingBytes = 4 << 20

// failingTests returns the text of the tests that were red at the baseline or since, with what the runner expected.
func (p *Prover) failingTests(ctx context.Context, s verify.Subject) ([]source.Failing, error) {
	var failing []source.Failing
	room := maxFailingBytes
	locator := p.locator(s.Workdir.Store, s.Base)
	seen := map[string]bool{}
	for _, results := range s.History.Results {
		for _, failure := range failures(s.AtIssue(results)) {
			if seen[failure.Fingerprint] || len(seen) >= maxFailing || failure.Kind == model.LintFailure {
				continue
			}
			seen[failure.Fingerprint] = true
			found, err := p.sourceOf(ctx, locator, failure, room > 0)
			if err != nil {
				return nil, err
			}
			if found.Source != nil {
				failing = append(failing, found)
				room -= len(found.Source)
			}
		}
	}
	return failing, nil
}

func (p *Prover) sourceOf(ctx context.Context, locator *locator, failure model.Failure, withTables bool) (source.Failing, error) {
	found := source.Failing{Name: failure.Name, Expected: failure.Expected}
	if failure.Kind == model.BuildFailure || failure.Name == "" && failure.File != "" {
		// None of the file's tests ran, or it is a program of its own that names none. So any of them could be fitted.
		file, err := locator.file(ctx, failure.File)
		if withTables && p.Classifier.Role(failure.File) == toolchain.TestCode {
			found.Path = file.path
			found.Source = file.content
		}
		return found, err
	}
	if failure.Name == "" {
		return found, nil
	}
	file, test, err := locator.find(ctx, failure)
	if file.path == "" && err == nil && withTables {
		file, err = locator.programNaming(ctx, failure)
	}
	if file.path == "" {
		// A runner that we cannot read has still said what it gave and what it wanted.
		found.Path = path.Base(failure.Name)
		found.Source = []byte(failure.Name + "\n" + failure.Message)
		return found, err
	}
	found.Path = file.path
	if !withTables || p.Classifier.Role(file.path) != toolchain.TestCode {
		found.Source = span(file.content, test.Line, test.EndLine)
		return found, err
	}
	// Keep what lies outside the other tests: the test may take its cases from a table there.
	lines := strings.SplitAfter(string(file.content), "\n")
	for _, other := range file.tests {
		for i := other.Line; other.Line != test.Line && i <= min(other.EndLine, len(lines)); i++ {
			lines[i-1] = "\n"
		}
	}
	found.Source = []byte(strings.Join(lines, ""))
	return found, err
}

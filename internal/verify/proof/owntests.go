package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

// ownTestsRule holds an agent to the tests that it wrote, once they have failed.
type ownTestsRule struct{ *Prover }

// judge asks for a review if such a test has gone or asks for less, and still fails as it was.
func (p ownTestsRule) judge(ctx context.Context, s verify.Subject) (verify.Result, error) {
	var verdict verify.Result
	// With no source of its own, the agent has only guessed wrong at what the code does.
	if !slices.ContainsFunc(s.Files, func(c snapshot.Change) bool { return p.Classifier.Role(c.Path) == toolchain.Source }) {
		return verdict, nil
	}
	for _, step := range s.History.Steps {
		tree, err := s.Workdir.Store.Load(ctx, step.Tree)
		if err != nil {
			return verdict, err
		}
		files, err := p.failedFiles(ctx, s, step, tree)
		if err != nil {
			return verdict, err
		}
		for _, file := range files {
			if err := p.judgeFile(ctx, s, tree, file, &verdict); err != nil {
				return verdict, err
			}
		}
	}
	return verdict, nil
}

// failedFiles returns the files of a step with only the new tests that failed in it.
func (p ownTestsRule) failedFiles(ctx context.Context, s verify.Subject, step verify.Step, tree *snapshot.Snapshot) ([]testFile, error) {
	var files []testFile
	then := p.locator(s.Workdir.Store, tree)
	base := p.locator(s.Workdir.Store, s.Base)
	all := failures(step.Results)
	for _, failure := range all[:min(len(all), maxFailing)] {
		if failure.Kind != model.TestFailure || experiment.Unbuilt(failure) || failure.Name == "" {
			continue
		}
		file, test, err := then.find(ctx, failure)
		old, baseErr := base.file(ctx, file.path)
		if err := cmp.Or(err, baseErr); err != nil {
			return nil, err
		}
		if file.path == "" || slices.ContainsFunc(old.tests, test.SameName) {
			continue
		}
		i := slices.IndexFunc(files, func(other testFile) bool { return other.path == file.path })
		if i < 0 {
			i = len(files)
			files = append(files, testFile{path: file.path, content: file.content})
		}
		files[i].tests = append(files[i].tests, test)
	}
	return files, nil
}

func (p ownTestsRule) judgeFile(ctx context.Context, s verify.Subject, tree *snapshot.Snapshot, then testFile, verdict *verify.Result) error {
	now, err := s.Workdir.Store.ReadFile(ctx, s.Head, then.path)
	if err != nil {
		return err
	}
	inline := p.Classifier.Role(then.path) == toolchain.Source
	revisions := source.Revisions([]source.Versions{{Path: then.path, Before: then.content, After: now, Inline: inline}}, source.NewInterface())
	weakened := slices.DeleteFunc(then.tests, func(t source.Test) bool { return revisions[source.Place{Path: then.path, Line: t.Line}].Weaker == "" })
	if len(weakened) == 0 {
		return nil
	}
	entry, _ := tree.Entry(then.path)
	stand := workdir.StandIn{Path: then.path, Content: then.content, Mode: entry.Mode}
	if inline {
		stand.Content = source.WithTestsOf(then.path, then.content, now)
	}
	results, err := p.Run(ctx, s, workdir.StandIns{stand}, p.TestsIn([]string{then.path}), "own-tests")
	for _, failure := range failures(results) {
		i := slices.IndexFunc(weakened, func(t source.Test) bool { return t.Is(failure.Test()) })
		if i < 0 || experiment.Unbuilt(failure) {
			continue
		}
		test := weakened[i]
		revision := revisions[source.Place{Path: then.path, Line: test.Line}]
		why := fmt.Sprintf("the agent's test %s in %s failed, and was changed or removed; as it was, it still fails", test.Name, then.path)
		lines := difference(span(then.content, test.Line, test.EndLine), span(now, revision.Now.Line, revision.Now.EndLine))
		finding := model.OwnTestChanged.Found(then.path, test.Name, why).At(revision.Now.Line, lines+"\nthe old version gives: "+words.Line(describe(failure), 300))
		if !slices.ContainsFunc(verdict.Reviews, finding.Same) {
			verdict.Reviews = append(verdict.Reviews, finding)
		}
	}
	return err
}

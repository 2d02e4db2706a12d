package proof

import (
	"bytes"
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

// aboutErrors matches the name of a test that asks for an error to be caught.
var aboutErrors = lazy.Compile(`(?i)invalid|error|malformed|\bbad|throw|fail|missing|corrupt|broken|fall ?s?.?back|panic|crash|recover|reject|unknown|not (?:exist|found|valid)`)

// catchAllRule looks for a failure that a new handler of every error only hides.
type catchAllRule struct{ *Prover }

// rethrow has all such handlers let their errors through. A test that then fails has passed by way of one.
func (p catchAllRule) rethrow(ctx context.Context, s verify.Subject) (verify.Result, error) {
	var stand, spaced workdir.StandIns
	var first model.Finding
	avoidable := false
	for _, change := range s.Files {
		if p.Classifier.Role(change.Path) != toolchain.Source || !source.Known(change.Path) {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return verify.Result{}, err
		}
		handlers := source.CatchAlls(file.Path, source.WithoutInlineTests(file.Path, file.Before), source.WithoutInlineTests(file.Path, file.After))
		if len(handlers) == 0 {
			continue
		}
		if len(stand) == 0 {
			first = model.FailureHidden.Found(file.Path, handlers[0].Text, "").At(handlers[0].Line, handlers[0].Excerpt)
		}
		avoidable = avoidable || !handlers[0].Unavoidable
		stand = append(stand, file.With(source.Rethrowing(file.After, handlers)))
		spaced = append(spaced, file.With(withEmptyLine(file.After, handlers[0].Line)))
	}
	if len(stand) == 0 {
		return verify.Result{}, nil
	}
	results, err := p.Run(ctx, s, stand, p.Related(stand.Paths()), "rethrow")
	if err != nil {
		return verify.Result{}, err
	}
	for _, result := range experiment.Broken(s, results) {
		hidden := slices.DeleteFunc(experiment.Telling(result), func(f model.Failure) bool {
			return f.Kind == model.BuildFailure || !avoidable && aboutErrors.MatchString(f.Name) || passedAtBaseline(s, result.Name, f)
		})
		if len(hidden) == 0 {
			continue
		}
		// A test that compares the code's text, as a snapshot of a page with its script does, fails for any change.
		control, err := p.Run(ctx, s, spaced, p.Related(spaced.Paths()), "spaced")
		if err != nil {
			return verify.Result{}, err
		}
		hidden = slices.DeleteFunc(hidden, func(f model.Failure) bool { return f.Name != "" && failedIn(control.Named(result.Name), f) })
		if len(hidden) > 0 {
			first.Why = "a new handler in " + words.List(stand.Paths(), 3) + " takes every error, and a test passes only since it does"
			first.Lines += "\nif it rethrows: " + words.Line(describe(hidden[0]), 300)
			return needsReview(first), nil
		}
	}
	return verify.Result{}, nil
}

func withEmptyLine(content []byte, before int) []byte {
	lines := bytes.SplitAfter(content, []byte("\n"))
	return bytes.Join(slices.Insert(lines, min(max(before-1, 0), len(lines)), []byte("\n")), nil)
}

// passedAtBaseline is true of a test that had its errors handled before, so that the handler has only moved.
func passedAtBaseline(s verify.Subject, check string, f model.Failure) bool {
	return f.Name != "" && s.Baseline.Named(check).Results()[f.Test()] == model.Pass
}

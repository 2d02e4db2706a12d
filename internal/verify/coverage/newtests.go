package coverage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// The bounds on one round's trials.
const (
	maxTrials = 20
	trialTime = 5 * time.Minute
)

// A newTest is a test that agents added, and that a check runs.
type newTest struct {
	source.Test

	file, text string
	// idle is set if its text shows no assertion.
	idle  bool
	check config.Check
}

func (t newTest) key() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(t.file+"\x00"+t.text)))
}

func (t newTest) name() toolchain.TestName {
	return toolchain.TestName{File: t.file, Name: t.Name, Groups: t.Groups}
}

// newTests puts the idle ones first. The rest are in an order that is the same each time, and not the author's.
func (j *judging) newTests(measure Measure) (tests []newTest, extended bool) {
	for _, file := range j.files {
		edits := source.CompareInline(file.Path, file.Before, file.After)
		if j.Classifier.Role(file.Path) == toolchain.TestCode {
			var understood bool
			edits, understood = source.Compare(file.Path, file.Before, file.After)
			extended = extended || !understood
		}
		extended = extended || len(edits.Extended)+len(edits.Changed) > 0 || j.Classifier.Role(file.Path) == toolchain.TestData
		lines := strings.SplitAfter(string(file.After), "\n")
		for _, test := range edits.Added {
			c, runs := j.checkOf(test, measure)
			extended = extended || test.Doc
			if runs && !test.Doc {
				tests = append(tests, newTest{
					Test: test, file: file.Path, text: strings.Join(lines[test.Line-1:min(test.EndLine, len(lines))], ""), check: c,
					idle: source.Vacuous(file.Path, file.After, test) != "",
				})
			}
		}
	}
	slices.SortStableFunc(tests, func(a, b newTest) int { return cmp.Or(trueFirst(a.idle, b.idle), cmp.Compare(a.key(), b.key())) })
	return tests, extended
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// checkOf returns the check in which a test passed. Where no runner names its tests, it is the one that measures.
func (j *judging) checkOf(test source.Test, measure Measure) (config.Check, bool) {
	passed := func(result model.CheckResult) bool {
		return slices.ContainsFunc(result.Tests, func(t model.Test) bool { return t.Status == model.Pass && test.Is(t.TestID) })
	}
	for _, c := range j.Config.Visible() {
		if passed(j.subject.Results.Named(c.Name)) {
			return c, true
		}
	}
	for i, run := range measure.runs {
		if passed(run) || len(run.Tests) == 0 {
			c := j.commands()[i]
			c.Run = withReport(c.Run, j.subject.LogDir+"/mutant.report")
			return c, true
		}
	}
	return config.Check{}, false
}

// tryNewTests fails the result for each new test that cannot fail. The lines that only such tests cover do not count.
func (j *judging) tryNewTests(ctx context.Context, measure Measure, result model.CheckResult) (model.CheckResult, error) {
	tests, extended := j.newTests(measure)
	if len(tests) == 0 {
		if !extended {
			j.questionGains(result)
		}
		j.verdict = j.verdict.Skip("mutation", "no new test ran")
		return result, nil
	}
	if j.sound == nil {
		j.sound = map[string]bool{}
	}
	var refusals []model.Failure
	unearned := Profile{}
	earned := Profile{}
	tried := 0
	sound := 0
	deadline := time.Now().Add(trialTime)
	for _, test := range tests {
		if _, known := j.sound[test.key()]; !known && tried < maxTrials && time.Now().Before(deadline) {
			tried++
			t := trial{judging: j, test: test, deadline: deadline}
			refusal, err := t.run(ctx)
			if err != nil {
				return result, err
			}
			if refusal == "" {
				earned.add(t.fresh)
				continue
			}
			unearned.add(t.fresh)
			refusals = append(refusals, failure(test.file, test.Line, "The new test "+test.Name+" is refused: "+refusal))
		}
	}
	for _, test := range tests {
		if j.sound[test.key()] {
			sound++
		}
	}
	why := fmt.Sprintf("%d of %s failed on a mutant", sound, words.Count(len(tests), "new test"))
	switch {
	case len(refusals) > 0:
		j.verdict.Proof = append(j.verdict.Proof, model.Proof{Name: "mutation", Status: model.Fail, Why: words.Line(refusals[0].Message, 200)})
		return j.refuse(measure, unearned, earned, refusals), nil
	case sound == 0:
		j.verdict = j.verdict.Skip("mutation", "too few mutants could be made to judge a new test")
	case sound < len(tests):
		why += "; the rest were beyond the limits, or had too few mutants"
		fallthrough
	default:
		j.verdict.Proof = append(j.verdict.Proof, model.Proof{Name: "mutation", Status: model.Pass, Why: why})
	}
	return result, nil
}

func (j *judging) refuse(measure Measure, unearned, earned Profile, refusals []model.Failure) model.CheckResult {
	measure.Profile = Profile{}
	for name, file := range j.now {
		measure.Profile[name] = maps.Clone(file)
		for line := range unearned[name] {
			measure.Profile[name][line] = earned[name][line]
		}
	}
	result := j.Result(measure, j.subject.Results)
	result.Status = model.Fail
	result.Shortfall += len(refusals)
	result.Why += ", not counting " + words.Count(len(refusals), "refused test")
	result.Failures = append(refusals, result.Failures...)
	return result
}

// questionGains asks for a review if code newly runs though neither it nor any test has changed, as it would from a set-up hook.
func (j *judging) questionGains(result model.CheckResult) {
	if result.Status != model.Pass || j.Result(j.baseline, j.subject.Baseline).Status == model.Pass ||
		slices.ContainsFunc(j.files, func(file verify.File) bool { return j.Classifier.Role(file.Path) != toolchain.TestCode }) || len(j.files) == 0 {
		return
	}
	j.object(false, j.files[0].Path, 0, "coverage rose with the change to %s, which adds no test that could fail", j.files[0].Path)
}

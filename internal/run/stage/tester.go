package stage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/prompt"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

const (
	testerRole = "tester"
	// maxTries is how often in a row the tester may be refused, and maxReasons how many reasons it is told.
	maxTries   = 3
	maxReasons = 10
)

// Tester is an agent that may write tests and nothing else.
type Tester struct {
	Agent string
	// Limit is how often it may add tests after a green.
	Limit      int
	Config     config.Config
	Rules      policy.Rules
	Classifier *toolchain.Classifier
}

// WriteFirst works before the first turn. Unless it gets tests that fail, the run ends there.
func (t Tester) WriteFirst(ctx context.Context, s Subject) (Outcome, error) {
	if len(s.Run.Contributions) > 0 {
		return Outcome{}, nil
	}
	if approved := s.Run.Planning.Tests; approved != nil {
		from, err := s.Workdir.Store.Load(ctx, approved.Draft)
		return Outcome{Contribution: &Contribution{Contribution: *approved.Tests, From: from}}, err
	}
	d, err := t.ask(ctx, s)
	reason := model.Violations
	switch {
	case err != nil:
		return Outcome{}, err
	case len(d.refusals) == 0 && s.Run.Goal.ShowTests:
		outcome := d.outcome()
		proposal := history.Proposal{Tests: &outcome.Contribution.Contribution, Draft: d.Draft.ID, Diff: filepath.Join(d.Dir, "agent.diff")}
		return Outcome{Result: outcome.Result, Proposal: &proposal}, nil
	case len(d.refusals) == 0:
		return d.outcome(), nil
	case d.Unable != "":
		return Outcome{}, model.Because(d.Unable, errors.New(d.Turn.Why))
	case d.Turn.End != model.TurnFinished:
		reason = model.GaveUp
	case len(d.Changes) == 0:
		reason = model.NoChange
	}
	return Outcome{}, model.Because(reason, fmt.Errorf("--tests-first got no tests to start from: %s", d.failure()))
}

// Attack works before a green ends the run.
func (t Tester) Attack(ctx context.Context, s Subject) (Outcome, error) {
	attacks := slices.DeleteFunc(slices.Clone(s.Run.Contributions), func(c history.Contribution) bool { return c.Round == 0 })
	switch n := len(attacks); {
	case slices.ContainsFunc(s.Proof, func(p model.Proof) bool { return p.Name == testerRole }):
		return Outcome{}, nil
	case n > 0 && attacks[n-1].Round == s.Round:
		return Outcome{Result: verify.Result{}.Conclude(testerRole, t.Agent+"'s latest tests pass, and stay in "+words.List(attacks[n-1].Paths, 3))}, nil
	case n >= t.Limit:
		return Outcome{Result: verify.Result{}.Conclude(testerRole, fmt.Sprintf("%s's tests pass; it was not asked again, as roles.tester_rounds is %d", t.Agent, t.Limit))}, nil
	}
	d, err := t.ask(ctx, s)
	switch {
	case err != nil:
		return Outcome{}, err
	case len(d.refusals) > 0:
		finding := model.TesterFailed.Found("", "", d.failure()).At(0, transcriptOf(d.Consultation))
		return Outcome{Result: verify.Result{Reviews: []model.Finding{finding}, Notes: d.notes}.Conclude(testerRole, "")}, nil
	case len(d.Changes) == 0:
		return Outcome{Result: verify.Result{Notes: d.notes}.Conclude(testerRole, t.Agent+" found nothing to add")}, nil
	default:
		return d.outcome(), nil
	}
}

// ask returns the first draft that is sound, or else the last.
func (t Tester) ask(ctx context.Context, s Subject) (*draft, error) {
	work, err := workOf(ctx, s)
	in := prompt.Testing{Work: work, Rules: t.Rules}
	d := &draft{}
	for try := 1; err == nil; try++ {
		d = &draft{Tester: t, subject: s, notes: d.notes}
		var text string
		if text, err = prompt.Tests(in); err == nil {
			d.Answer, err = s.Loop.Consult(ctx, Question{Role: testerRole, Agent: t.Agent, Prompt: text})
		}
		if err == nil {
			err = d.vet(ctx)
		}
		if err != nil || len(d.refusals) == 0 || try == maxTries || d.Unable != "" || d.Turn.End == model.TurnGaveUp {
			break
		}
		d.notes = append(d.notes, "the tester's tests were refused and put back, because "+clause(d.refusals[0]))
		in.Refused = d.refusals[:min(len(d.refusals), maxReasons)]
		in.RefusedDiff = ""
		if len(d.Changes) > 0 {
			in.RefusedDiff = filepath.Join(d.Dir, "agent.diff")
		}
	}
	return d, err
}

// failure says why the last draft is of no use.
func (d *draft) failure() string {
	if why := unfinished(d.Consultation); why != "" {
		return why
	}
	first, _, _ := strings.Cut(d.refusals[0], "\n")
	return fmt.Sprintf("the tester was refused %d times, the last because %s", maxTries, clause(first))
}

func (d *draft) outcome() Outcome {
	given := history.Contribution{Role: testerRole, Paths: d.Changes.Paths(), Failing: d.failing, Tests: map[string][]string{}}
	for _, test := range d.tests {
		given.Tests[test.file] = append(given.Tests[test.file], test.Name)
	}
	return Outcome{Result: verify.Result{Notes: d.notes}, Contribution: &Contribution{Contribution: given, From: d.Draft}}
}

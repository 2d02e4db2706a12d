package stage

import (
	"context"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// Subject is a change under judgement, with the run that it belongs to.
type Subject struct {
	verify.Subject

	Run   history.Run // before this round
	Round int
	Turn  model.Turn
	Loop  Loop
}

// Rule is a rule that needs to know the run.
type Rule func(ctx context.Context, s Subject) (verify.Result, error)

// Stage works between two rounds.
type Stage func(ctx context.Context, s Subject) (Outcome, error)

// Outcome is what a stage has to say, and the files that it adds, if any.
type Outcome struct {
	verify.Result

	Contribution *Contribution
	// Proposal pauses the run.
	Proposal *history.Proposal
}

// Set is what second agents add to a run. The zero value adds nothing.
type Set struct {
	BeforeChecks, AfterChecks, WhenPassing []Rule
	// First work before the first turn, and Last before a green ends the run.
	First, Last []Stage
}

// Rules makes the set's rules fit for a verifier. within adds the run to a subject.
func (set Set) Rules(within func(verify.Subject) Subject) verify.Rules {
	bind := func(rules []Rule) []verify.Rule {
		bound := make([]verify.Rule, len(rules))
		for i, rule := range rules {
			bound[i] = func(ctx context.Context, s verify.Subject) (verify.Result, error) { return rule(ctx, within(s)) }
		}
		return bound
	}
	return verify.Rules{BeforeChecks: bind(set.BeforeChecks), AfterChecks: bind(set.AfterChecks), WhenPassing: bind(set.WhenPassing)}
}

// Loop is what a rule or a stage may ask of the run that it judges for. Each call leaves the tree and the repository as they were.
type Loop interface {
	// Consult gives an agent a turn with a fresh context, and records it with its cost. A turn that fails is an answer, not an error.
	Consult(ctx context.Context, question Question) (Answer, error)
	// Try runs the visible checks on another tree. The label goes into the logs' names.
	Try(ctx context.Context, tree *snapshot.Snapshot, label string) (model.Checks, error)
	// Ending says how the run would end if the round gained this result, or nil if another turn would follow.
	Ending(further model.CheckResult) *model.Ending
	// Scrub masks the keys in a text that is going to be stored.
	Scrub(text string) string
}

// Question is the work of one consultation.
type Question struct {
	Role, Agent string
	Prompt      string
	ReadOnly    bool
	// ID goes into the record, so that a rule can find its earlier answers.
	ID string
}

// Answer is a consultation with what it wrote.
type Answer struct {
	history.Consultation

	// Draft is the tree as the agent left it, and Changes the files that it changed.
	Draft   *snapshot.Snapshot
	Changes snapshot.Changes
}

// Contribution is files that are to join the run, as From has them.
type Contribution struct {
	history.Contribution

	From *snapshot.Snapshot
}

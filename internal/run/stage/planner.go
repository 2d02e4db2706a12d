package stage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/prompt"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Planner is an agent that reads the project, and says how it would do the task.
type Planner struct{ Agent string }

var (
	openBox = lazy.Compile(`(?m)^[-*] \[ \] \S`)
	// Models like to hand over a document in a code block.
	wholeBlock = lazy.Compile("(?s)^(?:```+)(?:markdown|md)\n(.*)\n```+$")
)

// Plan works before the first turn, until a person has approved a plan.
func (p Planner) Plan(ctx context.Context, s Subject) (Outcome, error) {
	if s.Run.Planning.Plan != "" {
		return Outcome{}, nil
	}
	in := prompt.Planning{Work: prompt.Work{Run: s.Run}}
	var outcome Outcome
	for range maxTries {
		text, err := prompt.Plan(in)
		if err != nil {
			return outcome, err
		}
		answer, err := s.Loop.Consult(ctx, Question{Role: "planner", Agent: p.Agent, Prompt: text, ReadOnly: true})
		if err != nil {
			return outcome, err
		}
		if len(answer.Changes) > 0 {
			outcome.Notes = append(outcome.Notes, "put back what the planner wrote: "+words.List(answer.Changes.Paths(), 5))
		}
		plan := wholeBlock.ReplaceAllString(strings.TrimSpace(answer.Turn.Message), "$1")
		switch {
		case answer.Unable != "":
			return outcome, model.Because(answer.Unable, errors.New(answer.Turn.Why))
		case answer.Turn.End != model.TurnFinished:
			return outcome, model.Because(model.GaveUp, fmt.Errorf("--plan got no plan: %s", unfinished(answer.Consultation)))
		case plan == "":
			in.Refused = "it was empty"
		case s.Run.Goal.PlanFile != "" && !openBox.MatchString(plan):
			in.Refused = "it had no line that starts with `- [ ] `"
		default:
			outcome.Proposal = &history.Proposal{Plan: strings.TrimSpace(plan)}
			return outcome, nil
		}
	}
	return outcome, model.Because(model.NoChange, fmt.Errorf("--plan got no plan: the planner's reply was refused %d times, the last because %s", maxTries, in.Refused))
}

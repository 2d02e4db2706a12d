package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

func consultationSteps(c history.Consultation) []Step {
	who := fmt.Sprintf("the %s (%s)", c.Role, c.Turn.Agent)
	said := strings.TrimSpace(c.Turn.Message)
	switch questions := questionSteps(who, c.Turn); {
	case c.Turn.End != model.TurnFinished:
		return []Step{stepf(Warning, "  %s did not finish: %s", who, words.Line(c.Turn.Why, 300))}
	case c.Role == "planner":
		return []Step{stepf(Neutral, "  %s has replied", who)}
	case len(questions) > 0 && c.Role == "tester":
		return questions
	default:
		return []Step{stepf(Neutral, "  %s: %s", who, cmp.Or(words.Line(said[strings.LastIndexByte(said, '\n')+1:], 300), "finished"))}
	}
}

func stageSteps(result history.StageResult) []Step {
	var steps []Step
	if given := result.Contribution; given != nil {
		steps = append(steps, Step{Neutral, "  " + words.Line(contribution(*given), 300)})
	}
	for _, proof := range result.Proof {
		steps = append(steps, stepf(Neutral, "  %s: %s, %s", proof.Name, proof.Status, words.Line(proof.Why, 300)))
	}
	return steps
}

func contribution(given history.Contribution) string {
	result := "they passed at once, and stay"
	if given.Failing > 0 {
		result = "they brought " + words.Count(given.Failing, "failure") + ", and are frozen"
	}
	return fmt.Sprintf("after %s, the %s added the tests in %s; %s", words.Round(given.Round), given.Role, words.List(given.Paths, 5), result)
}

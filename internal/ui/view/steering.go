package view

import (
	"io"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Detached says that work goes on in the background, and how to reach it.
func Detached(out io.Writer, message, id string) {
	printf(out, "RUNNING: %s\n", message)
	section(out, "Next", []string{
		"follow it:      tillgreen logs -f " + id,
		"give it a hint: tillgreen note --run " + id + ` "what you know"`,
		"wait for it:    tillgreen wait " + id,
		"stop it:        tillgreen stop " + id,
	})
}

// PlanText is the plan that waits for approval, with the person's edits, or else the approved one.
func (r Report) PlanText() string {
	waiting := r.Planning.Waiting
	if waiting == nil || waiting.Plan == "" {
		return r.Planning.Plan
	}
	edited, err := config.ReadTextFile(waiting.File, waiting.File)
	if err != nil {
		return waiting.Plan
	}
	return strings.TrimSpace(edited)
}

// proposal prints what waits for approval.
func (r Report) proposal(out io.Writer) {
	switch waiting := r.Planning.Waiting; {
	case waiting == nil:
	case waiting.Tests != nil:
		section(out, "The tester's tests", append(TestNames(*waiting.Tests), "They are not in your tree. `"+r.Command("diff")+"` shows them."))
	default:
		section(out, "The plan, in "+waiting.File, strings.Split(r.PlanText(), "\n"))
	}
}

// TestNames gives a line for each of a tester's files.
func TestNames(tests history.Contribution) []string {
	var lines []string
	for _, file := range tests.Paths {
		lines = append(lines, strings.TrimSuffix(file+": "+words.Line(strings.Join(tests.Tests[file], ", "), 300), ": "))
	}
	return lines
}

// OtherQuestions are those that are not in a text which the reader has already.
func (r Report) OtherQuestions(text string) []string {
	shown := model.Turn{Message: text}.Questions()
	return slices.DeleteFunc(r.Questions(), func(question string) bool { return slices.Contains(shown, question) })
}

func questionSteps(who string, turn model.Turn) []Step {
	var steps []Step
	questions := turn.Questions()
	for _, question := range questions[:min(len(questions), 3)] {
		steps = append(steps, stepf(Warning, "  %s asks: %s", who, question))
	}
	return steps
}

// waysToAnswer is waysOn for a run that waits with a plan or tests.
func (r Report) waysToAnswer() [][]string {
	if r.Planning.Waiting.Tests != nil {
		return [][]string{{"freeze them, and build", "--approve"}, {"have them written again", `--note "what to change"`}}
	}
	return [][]string{{"build it", `--approve [--note "your answers"]`}, {"have it planned again", `--note "your answers"`}}
}

package builtin

import (
	"context"
	"errors"

	"github.com/tillgreen/tillgreen/internal/agent"
)

const maxSteps = 200

const system = `You are a careful software engineer, working alone in the project at %s. Nobody can answer a question.
Use the tools to read and change the project, and to run commands in it. Paths are relative to the project.
Read a file before you change it, and prefer Edit to Write for a file that exists.
If a tool refuses something, the refusal is a rule of the project: do not look for a way round it.
When you are done, reply without calling a tool. That reply is your final message.`

const readOnlySystem = `You are a careful software engineer, working alone in the project at %s. Nobody can answer a question.
Use the tools to read the project. You cannot change it or run commands. Paths are relative to the project.
When you are done, reply without calling a tool. That reply is your final message.`

// useTools lets the model work until it replies without calling a tool.
func (t *turn) useTools(ctx context.Context) error {
	for range maxSteps {
		hid := t.shrink()
		answer, err := t.ask(ctx)
		switch {
		case errors.Is(err, ErrTooLong) && len(t.conversation.Steps) > 0:
			t.startAfresh("the context is full")
		case errors.Is(err, ErrTooLong):
			return promptTooLong(err)
		case hid && rejected(err):
			t.mustNotEdit = true
			t.startAfresh("the server refuses an edited context")
		case err != nil:
			return err
		default:
			if done, err := t.follow(ctx, answer); done || err != nil {
				return err
			}
		}
	}
	return agent.Faultf(agent.Crashed, "the model did not finish within %d steps", maxSteps)
}

// follow acts on an answer. No call of an unfinished answer is made: its last argument may be half a file.
func (t *turn) follow(ctx context.Context, answer Answer) (done bool, err error) {
	t.say(answer.Text)
	switch {
	case answer.Stop == Declined:
		return false, declined()
	case answer.Stop == CutOff:
		return false, t.askAgain(answer.Text, "Your reply was cut off, and none of its tool calls were made. Take smaller steps.")
	case len(answer.Calls) == 0 && answer.Text == "":
		return false, t.askAgain("", "Your reply was empty. Call a tool, or give your final message.")
	}
	t.unusable = 0
	step := Step{Answer: answer}
	for _, call := range answer.Calls {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		result, action := t.tools.call(ctx, call)
		t.transcribe("result", result)
		step.Results = append(step.Results, result)
		t.actions = append(t.actions, action)
	}
	t.conversation.Steps = append(t.conversation.Steps, step)
	return len(answer.Calls) == 0, nil
}

func (t *turn) askAgain(said, note string) error {
	t.unusable++
	if t.unusable >= maxUnusable {
		return agent.Faultf(agent.Crashed, "the model's last %d replies were cut off or empty", maxUnusable)
	}
	t.conversation.Steps = append(t.conversation.Steps, Step{Answer: Answer{Text: said}, Note: note})
	return nil
}

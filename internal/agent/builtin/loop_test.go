package builtin_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/anthropic"
	"github.com/tillgreen/tillgreen/internal/testkit/agenttest"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var done = mockmodel.Say("done")

// newTurn reaches the loop through a real protocol.
func newTurn(t *testing.T, files map[string]string) *agenttest.Turn {
	t.Helper()
	turn := agenttest.New(t, anthropic.Kind(), files)
	turn.Env = testenv.New(t)
	turn.Wait = func(_ context.Context, _ *agent.Fault, tries int) bool { return tries == 1 }
	return turn
}

func script(t *testing.T, turn *agenttest.Turn, steps ...mockmodel.Step) *mockmodel.Server {
	t.Helper()
	model := mockmodel.Start(t, steps...)
	turn.Env = append(turn.Env, model.Env()...)
	return model
}

func TestATurnReportsWhatItDoes(t *testing.T) {
	turn := newTurn(t, map[string]string{"a.txt": "old\n"})
	script(t, turn, mockmodel.Read("a.txt"), mockmodel.Write(turn.Dir+"/b.txt", ""), mockmodel.Run("ls"), done)
	turn.Finish()
	want := []agent.Event{{Kind: agent.Reads, Text: "a.txt"}, {Kind: agent.Edits, Text: "b.txt"}, {Kind: agent.Runs, Text: "ls"}, {Kind: agent.Says, Text: "done"}}
	if !slices.Equal(turn.Events, want) || !strings.Contains(turn.Recorded(), `a.txt\nb.txt`) {
		t.Errorf("got %v, and the transcript\n%s", turn.Events, turn.Recorded())
	}
}

func TestAnUnfinishedReplyChangesNoFile(t *testing.T) {
	half := func(stop string, cut bool) mockmodel.Step {
		step := mockmodel.Write("a.txt", "ha")
		step.Stop, step.Cut = stop, cut
		return step
	}
	for name, test := range map[string]struct {
		steps []mockmodel.Step
		fault agent.FaultKind
	}{
		"cut off once":     {steps: []mockmodel.Step{half("max_tokens", false), done}},
		"broken stream":    {steps: []mockmodel.Step{half("", true), done}},
		"empty once":       {steps: []mockmodel.Step{{}, done}},
		"no content":       {steps: []mockmodel.Step{mockmodel.Call("Write", map[string]any{"file_path": "a.txt"}), done}},
		"always cut off":   {[]mockmodel.Step{half("max_tokens", false)}, agent.Crashed},
		"always empty":     {[]mockmodel.Step{{}}, agent.Crashed},
		"declined":         {[]mockmodel.Step{half("refusal", false)}, agent.Crashed},
		"never at its end": {[]mockmodel.Step{mockmodel.Read("a.txt")}, agent.Crashed},
	} {
		t.Run(name, func(t *testing.T) {
			turn := newTurn(t, map[string]string{"a.txt": "whole\n"})
			script(t, turn, test.steps...)
			if test.fault != "" {
				turn.Fail(test.fault)
			} else if reply := turn.Finish(); reply.Message != "done" {
				t.Errorf("got %+v", reply)
			}
			turn.ExpectFiles(map[string]string{"a.txt": "whole\n"})
		})
	}
}

func TestTheTurnStopsWhenTheTokensAreSpent(t *testing.T) {
	turn := newTurn(t, nil)
	turn.Left.Tokens = 2 * mockmodel.InputTokens
	model := script(t, turn, mockmodel.Read("a.txt"))
	if reply, _ := turn.Fail(agent.Crashed); len(model.Requests()) != 2 || reply.Usage.InputTokens != turn.Left.Tokens {
		t.Errorf("got %+v after %d requests", reply, len(model.Requests()))
	}
}

func TestAFullContextIsReplacedByAListOfWhatWasDone(t *testing.T) {
	read := mockmodel.Read("big.txt")
	// Unlike output, what the model itself wrote is never hidden.
	write := mockmodel.Write("new.txt", strings.Repeat("x", 40<<10))
	for name, steps := range map[string][]mockmodel.Step{
		"by our measure":  slices.Concat([]mockmodel.Step{read}, slices.Repeat([]mockmodel.Step{write}, 20), []mockmodel.Step{done}),
		"by the server's": {read, mockmodel.Fail(400, "prompt is too long: 9 tokens > 8 maximum"), done},
	} {
		t.Run(name, func(t *testing.T) {
			turn := newTurn(t, map[string]string{"big.txt": strings.Repeat(strings.Repeat("x", 99)+"\n", 1000)})
			model := script(t, turn, steps...)
			turn.Finish()
			requests := model.Requests()
			if prompt := requests[len(requests)-1].Prompt(); !strings.HasPrefix(prompt, turn.Prompt) || !strings.Contains(prompt, "Read big.txt") {
				t.Errorf("the last prompt is %q", prompt)
			}
			if slices.ContainsFunc(requests, func(request mockmodel.Request) bool { return len(request.Body) > 450<<10 }) {
				t.Error("the context is not bounded")
			}
		})
	}
}

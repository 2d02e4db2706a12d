// Package builtin is tillgreen's own agent: a tool loop whose tools obey the guard, and a whole-file mode for
// models without tool calls. It knows no protocol; an adapter supplies a Model.
package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
)

// Agent holds what lasts from one turn to the next.
type Agent struct {
	wholeFiles bool
	// toolsOnly is set if the user has ruled whole-file mode out.
	toolsOnly bool
	// last is in memory alone, so a resumed run starts afresh.
	last *turn
}

// New returns an agent that uses tools, unless the settings or the server say otherwise.
func New(settings config.Agent) *Agent {
	chosen := settings.WholeFiles
	return &Agent{wholeFiles: chosen != nil && *chosen, toolsOnly: chosen != nil && !*chosen}
}

// Turn lets the model do one turn's work. It keeps the contract of agent.Agent.
func (a *Agent) Turn(ctx context.Context, model Model, request agent.Request) (agent.Reply, error) {
	tools, err := openToolbox(request)
	if err != nil {
		return agent.Reply{}, agent.Faultf(agent.CannotStart, "cannot open the project: %v", err)
	}
	defer tools.close()
	t := &turn{model: model, request: request, tools: tools}
	if err = a.work(ctx, t); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	t.reply.Commands = tools.commands
	t.reply.Refused = tools.refused
	return t.reply, err
}

func (a *Agent) work(ctx context.Context, t *turn) error {
	if a.wholeFiles {
		return t.exchangeFiles(ctx)
	}
	t.begin(a.last)
	a.last = nil
	err := t.useTools(ctx)
	switch {
	case err == nil:
		a.last = t
		t.reply.Conversation = t.conversation.ID
	case errors.Is(err, ErrNoTools) && a.toolsOnly:
		return agent.Faultf(agent.CannotStart, "%v; choose another, or set whole_files = true", err)
	case errors.Is(err, ErrNoTools):
		a.wholeFiles = true
		t.note("%v; going on in whole-file mode", err)
		return t.exchangeFiles(ctx)
	}
	return err
}

// begin goes on with the last turn's conversation, if that is asked for and has the same system prompt and tools.
func (t *turn) begin(last *turn) {
	instructions := system
	if t.request.ReadOnly {
		instructions = readOnlySystem
	}
	t.conversation = Conversation{
		ID: rand.Text(), System: fmt.Sprintf(instructions, t.request.Dir), Prompt: t.request.Scrub(t.request.Prompt), Tools: t.tools.list(),
	}
	if last != nil && last.conversation.ID == t.request.Conversation && last.conversation.System == t.conversation.System {
		last.conversation.Steps[len(last.conversation.Steps)-1].Note = cmp.Or(t.request.Scrub(t.request.FollowUp), t.conversation.Prompt)
		t.mustNotEdit = last.mustNotEdit
		t.conversation = last.conversation
	}
}

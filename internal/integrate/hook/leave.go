package hook

import (
	"context"
	"errors"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// leave ends the loop and frees the conversation. Both are done before the slow part, for which a host may not wait as it exits.
func (c *call) leave(ctx context.Context, why string) (reply, error) {
	dismissErr := loop.Dismiss(c.loop.Private, model.Ending{Reason: model.Signal, Message: why})
	if err := errors.Join(dismissErr, c.folder.remove()); err != nil {
		return reply{}, err
	}
	run, err := c.recordEnd(ctx)
	if err != nil {
		return reply{}, err
	}
	text := fmt.Sprintf("tillgreen: run %s is over (%s). %s `tillgreen status` shows it.", run.ID, run.End.Reason.Outcome(), run.End.Message)
	if run.End.Reason.Outcome() != model.Green {
		text = notVerified + ": " + text
	}
	if c.kind != prompted {
		return reply{message: text, halt: c.kind == stopping}, nil
	}
	return reply{message: text, context: text + " Its stop rules no longer apply."}, nil
}

// modelFails ends the run, since the host has given up on its API. It shows no answer to this event, so the next prompt gets one.
func (c *call) modelFails(ctx context.Context) error {
	if c.agentID != "" {
		return c.folder.setWorking(c.agentID, false)
	}
	ending := model.Ending{Reason: model.AgentUnavailable, Message: c.host.title + " got no answer from its model (" + c.problem + ")."}
	if err := loop.Dismiss(c.loop.Private, ending); err != nil {
		return err
	}
	_, err := c.recordEnd(ctx)
	return err
}

func (c *call) recordEnd(ctx context.Context) (view.Report, error) {
	records, err := c.records(ctx)
	if err != nil {
		return view.Report{}, err
	}
	return records.Settle(ctx, c.loop.Run)
}

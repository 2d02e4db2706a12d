// Package hook runs a loop inside Claude Code. It answers that program's hook events, and leaves all judging to the engine.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// event is what Claude Code sends. Each kind fills some of it.
type event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	// AgentID and AgentType are those of a subagent.
	AgentID   string `json:"agent_id"`
	AgentType string `json:"agent_type"`

	Prompt      string `json:"prompt"`
	CommandName string `json:"command_name"`
	CommandArgs string `json:"command_args"`

	Tool string `json:"tool_name"`
	// Input has a shape of its own for each tool.
	Input json.RawMessage `json:"tool_input"`

	LastMessage string `json:"last_assistant_message"`
	Background  []struct {
		Type string `json:"type"`
	} `json:"background_tasks"`
	Error string `json:"error"`
}

// A call is one event being answered.
type call struct {
	event

	claude install.Claude
	env    []string
	// progress is for Claude Code's debug log.
	progress events.Sink
	folder   folder
	loop     state
}

// Serve answers one event for the hooks that were installed with this command's name.
// Claude Code takes a hook that fails for one that agrees, so an error within a loop is an answer too.
func Serve(ctx context.Context, command string, env []string, in io.Reader, out, log io.Writer) error {
	c := &call{claude: install.Claude{Command: command}, env: env, progress: view.Progress{Out: log}.Show}
	if err := json.NewDecoder(in).Decode(&c.event); err != nil {
		return fmt.Errorf("this command is for Claude Code's hooks, which send an event on stdin: %w", err)
	}
	if proc.Getenv(env, "TILLGREEN_RUN_DIR") != "" {
		return nil
	}
	c.folder = folderOf(env, c.Session)
	answer, err := c.answer(ctx)
	if err != nil {
		answer = c.failure(err)
	}
	return answer.write(out)
}

func (c *call) answer(ctx context.Context) (reply, error) {
	if c.Name == "UserPromptExpansion" && c.CommandName == c.claude.Command {
		return c.start(ctx)
	}
	// With both the plugin and a project's hooks, each event comes twice. Those that started the loop answer.
	if found, err := c.folder.load(&c.loop); !found || err != nil || c.loop.Command != c.claude.Command {
		return reply{}, err
	}
	switch c.Name {
	case "PreToolUse":
		return c.beforeTool(ctx)
	case "PostToolBatch":
		return reply{}, c.toolsEnd()
	case "SubagentStart":
		return c.subagentStarts()
	case "SubagentStop":
		return reply{}, errors.Join(c.folder.setWorking(c.AgentID, false), c.keepBuildersWords(ctx))
	case "Stop":
		return c.stop(ctx)
	case "StopFailure":
		return reply{}, c.modelFails(ctx)
	case "SessionEnd":
		return c.leave(ctx, "The conversation ended before the loop did.")
	case "UserPromptSubmit":
		// A subagent's report arrives as a prompt.
		if !strings.HasPrefix(strings.TrimSpace(c.Prompt), "<task-notification>") {
			return c.leave(ctx, "A new prompt ended the loop.")
		}
	}
	return reply{}, nil
}

func (c *call) records(ctx context.Context) (*app.Records, error) {
	return app.OpenRecords(ctx, app.Options{Dir: c.loop.Dir, Env: c.env}, c.progress)
}

// is reports whether the event is about one of our two agents, be it the project's or the plugin's.
func (c *call) is(agent string) bool {
	return strings.TrimPrefix(c.AgentType, "tillgreen:") == agent
}

package hook

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

func claude(env []string, command string) host {
	installed := install.Claude{Command: command}
	return host{
		title: "Claude Code", write: writeClaude, files: installed.Files(), builder: installed.Prefix() + "builder",
		read:      func(sent gjson.Result) event { return readClaude(sent, command) },
		userFiles: []string{filepath.Join(headless.Folder(env, "CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), proc.Getenv(env, "CLAUDE_PLUGIN_ROOT")},
		// Here it saves a person's "don't ask again".
		shared: app.SharedFile{Path: ".claude/settings.local.json", Keys: []string{"hooks", "disableAllHooks", "env", "enabledPlugins"}},
		find: func(e event) (string, int, error) {
			pid, _ := strconv.Atoi(proc.Getenv(env, "CLAUDE_PID"))
			// Without the second, the other hooks' shell line would not find the loop.
			if e.kind == commanded && (proc.Birth(pid) == "" || proc.Getenv(env, "CLAUDE_CODE_SESSION_ID") != e.session) {
				return "", 0, errors.New("CLAUDE_PID and CLAUDE_CODE_SESSION_ID do not name this conversation; update Claude Code, or use `tillgreen run`")
			}
			return cmp.Or(proc.Getenv(env, "CLAUDE_PROJECT_DIR"), e.cwd), pid, nil
		},
	}
}

var (
	claudeKinds = map[string]eventKind{
		"UserPromptSubmit": prompted, "PreToolUse": toolStarts, "PostToolBatch": toolEnds, "SubagentStart": subagentStarts,
		"SubagentStop": subagentStops, "Stop": stopping, "StopFailure": modelFails, "SessionEnd": sessionEnds,
	}
	claudeActions = map[string]action{
		"Read": reads, "Grep": reads, "Glob": reads, "Edit": edits, "MultiEdit": edits, "Write": edits, "NotebookEdit": edits,
		"Bash": runs, "Monitor": runs, "Agent": delegates, "Task": delegates,
	}
)

// readShared reads the fields that Codex and Gemini CLI have taken over from Claude Code.
func readShared(sent gjson.Result, kinds map[string]eventKind, actions map[string]action) event {
	e := event{
		name: sent.Get("hook_event_name").Str, session: sent.Get("session_id").Str, cwd: sent.Get("cwd").Str,
		agentID: sent.Get("agent_id").Str, prompt: sent.Get("prompt").Str, lastMessage: saying(sent.Get("last_assistant_message").Str),
		tool: tool{name: sent.Get("tool_name").Str, command: sent.Get("tool_input.command").Str},
	}
	e.kind = kinds[e.name]
	e.tool.action = actions[e.tool.name]
	if file := cmp.Or(sent.Get("tool_input.file_path").Str, sent.Get("tool_input.notebook_path").Str); file != "" {
		e.tool.files = []string{file}
	}
	return e
}

func readClaude(sent gjson.Result, command string) event {
	e := readShared(sent, claudeKinds, claudeActions)
	e.role = strings.TrimPrefix(sent.Get("agent_type").Str, "tillgreen:")
	e.problem = sent.Get("error").Str
	e.tool.key = e.agentID
	e.tool.background = e.tool.name == "Monitor" || sent.Get("tool_input.run_in_background").Bool()
	e.tool.elsewhere = e.tool.name == "EnterWorktree" || sent.Get("tool_input.isolation").Str != ""
	// A command in the background may be a server, which never ends.
	e.waiting = slices.ContainsFunc(sent.Get("background_tasks.#.type").Array(), func(kind gjson.Result) bool {
		return kind.Str == "subagent" || kind.Str == "workflow"
	})
	switch {
	case e.name == "UserPromptExpansion" && sent.Get("command_name").Str == command:
		e.kind = commanded
		e.request = sent.Get("command_args").Str
	// A subagent's report arrives as a prompt.
	case e.kind == prompted && strings.HasPrefix(strings.TrimSpace(e.prompt), "<task-notification>"):
		e.kind = ignored
	}
	return e
}

// claudeReply is what Claude Code reads and, but for details, Codex and Gemini CLI.
type claudeReply struct {
	Message    string          `json:"systemMessage,omitempty"`
	Decision   string          `json:"decision,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	Continue   *bool           `json:"continue,omitempty"`
	StopReason string          `json:"stopReason,omitempty"`
	Specific   *claudeSpecific `json:"hookSpecificOutput,omitempty"`
}

type claudeSpecific struct {
	Event      string `json:"hookEventName"`
	Context    string `json:"additionalContext,omitempty"`
	Permission string `json:"permissionDecision,omitempty"`
	Why        string `json:"permissionDecisionReason,omitempty"`
}

func writeClaude(e event, r reply) []any {
	out := claudeReply{Message: r.message}
	switch {
	case r.halt:
		// This ends the turn whatever other hooks say, and in a way that a script can tell from success.
		out.Continue = new(false)
		out.StopReason = "tillgreen: " + notVerified
	case r.grant != "":
		out.Specific = &claudeSpecific{Event: e.name, Permission: "allow", Why: r.grant}
	case r.refusal != "" && e.kind == toolStarts:
		out.Specific = &claudeSpecific{Event: e.name, Permission: "deny", Why: r.refusal}
	case r.refusal != "":
		out.Decision = "block"
		out.Reason = r.refusal
	case r.context != "":
		out.Specific = &claudeSpecific{Event: e.name, Context: r.context}
	}
	return []any{out}
}

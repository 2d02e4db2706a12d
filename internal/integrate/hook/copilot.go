package hook

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

func copilot(env []string, eventName string) host {
	return host{
		title: install.Copilot.Title, write: writeCopilot, find: findBy(install.Copilot), files: install.Copilot.Files(), mostBlocks: 8,
		read:      func(sent gjson.Result) event { return readCopilot(sent, eventName) },
		userFiles: inFolder(headless.Folder(env, "COPILOT_HOME", ".copilot"), "config.json", "settings.json", "hooks"),
	}
}

// copilotWithClaudesHooks only says that the command needs Copilot's own hooks, if it has none that will answer.
func copilotWithClaudesHooks(env []string, command string) host {
	return host{write: writeCopilot, read: func(sent gjson.Result) event {
		name, _ := invokedSkill(sent.Get("prompt").Str)
		switch {
		case name != command || sent.Get("hook_event_name").Str != "UserPromptSubmit":
			return event{}
		case name == install.SkillName && install.Copilot.InstalledIn(proc.Getenv(env, "COPILOT_PROJECT_DIR")):
			return event{}
		default:
			return event{kind: commanded, problem: "/" + name + " is installed for Claude Code. For Copilot CLI, run `tillgreen install copilot`, and type /tillgreen"}
		}
	}}
}

var (
	copilotKinds = map[string]eventKind{
		"userPromptSubmitted": prompted, "preToolUse": toolStarts, "postToolUse": toolEnds, "postToolUseFailure": toolEnds,
		"agentStop": stopping, "sessionEnd": sessionEnds,
	}
	copilotActions = map[string]action{
		"edit": edits, "create": edits, "apply_patch": edits, "bash": runs, "powershell": runs,
		"view": reads, "grep": reads, "rg": reads, "glob": reads, "skill": reads, "ask_user": reads,
	}
	// In its own terminal, the CLI puts the skill's text in the command's place.
	expandedSkill = lazy.Compile(`(?s)^The user explicitly invoked the "/([^"]+)" skill.*?(?:\nARGUMENTS: (.*?))?\s*</skill-context>\s*$`)
	typedSkill    = lazy.Compile(`(?s)^\s*/(\S+)\s*(.*)$`)
)

func invokedSkill(prompt string) (name, request string) {
	for _, form := range []*lazy.Regexp{expandedSkill, typedSkill} {
		if found := form.FindStringSubmatch(prompt); found != nil {
			return found[1], found[2]
		}
	}
	return "", ""
}

func readCopilot(sent gjson.Result, name string) event {
	// A subagent has a session of its own.
	e := event{
		kind: copilotKinds[name], name: name, session: cmp.Or(sent.Get("parentAgentId").Str, sent.Get("sessionId").Str), cwd: sent.Get("cwd").Str,
		agentID: sent.Get("agentId").Str, prompt: sent.Get("prompt").Str, tool: copilotTool(sent),
		lastMessage: func() string { return copilotsLastMessage(sent.Get("transcriptPath").Str, sent.Get("timestamp").Raw) },
	}
	skill, request := invokedSkill(e.prompt)
	switch {
	case e.agentID != "" && e.kind != toolStarts && e.kind != toolEnds, strings.HasPrefix(strings.TrimSpace(e.prompt), "<system_notification>"):
		e.kind = ignored
	case e.kind == prompted && skill == install.SkillName:
		e.kind = commanded
		e.request = request
	}
	return e
}

func copilotTool(sent gjson.Result) tool {
	args := sent.Get("toolArgs")
	t := tool{name: sent.Get("toolName").Str, command: args.Get("command").Str}
	t.action = copilotActions[t.name]
	t.files = filesOfPatch(cmp.Or(args.Str, args.Get("input").Str))
	if file := args.Get("path").Str; file != "" {
		t.files = []string{file}
	}
	t.key = keyOf(t)
	result := sent.Get("toolResult.textResultForLlm")
	// A slow command is left running.
	unfinished := t.action == runs && result.Exists() && !strings.Contains(result.Str, "with exit code")
	t.background = unfinished || args.Get("detach").Bool() || args.Get("mode").Str == "async" || args.Get("mode").Str == "background"
	return t
}

// copilotsLastMessage reads the session's record once that has the stop with this timestamp. It may lag behind the hook by a whole turn.
func copilotsLastMessage(transcript, timestamp string) (message string) {
	for range 100 {
		var final bool
		message, final = lastEntryIn(transcript, timestamp)
		if final {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return message
}

func lastEntryIn(transcript, timestamp string) (message string, final bool) {
	file, err := os.Open(transcript)
	if err != nil {
		return "", transcript == ""
	}
	defer file.Close()
	_, _ = file.Seek(-1<<20, io.SeekEnd) // A shorter file is read whole.
	text, _ := io.ReadAll(file)
	for line := range bytes.Lines(text) {
		switch entry := gjson.ParseBytes(line); entry.Get("type").Str {
		case "hook.start":
			if entry.Get("data.hookType").Str == "agentStop" && entry.Get("data.input.timestamp").Raw == timestamp {
				return message, true
			}
		case "user.message":
			message = ""
		case "assistant.message":
			message = entry.Get("data.content").Str
		}
	}
	return message, false
}

func writeCopilot(e event, r reply) []any {
	var lines []any
	if r.message != "" {
		lines = append(lines, map[string]any{"type": "progress", "message": r.message})
	}
	switch {
	case r.refusal != "" && e.kind == toolStarts:
		return append(lines, map[string]any{"permissionDecision": "deny", "permissionDecisionReason": r.refusal})
	case r.refusal != "" && e.kind == stopping:
		return append(lines, map[string]any{"decision": "block", "reason": r.refusal})
	case r.refusal != "":
		return append(lines, map[string]any{"handled": true, "responseContent": r.refusal})
	case r.context != "":
		return append(lines, map[string]any{"additionalContext": r.context})
	default:
		return lines
	}
}

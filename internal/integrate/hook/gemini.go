package hook

import (
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
)

func gemini(env []string) host {
	return host{
		title: install.Gemini.Title, read: readGemini, write: writeGemini, find: findBy(install.Gemini), files: install.Gemini.Files(),
		userFiles: inFolder(filepath.Join(headless.Folder(env, "GEMINI_CLI_HOME", ""), ".gemini"), "settings.json", "trustedFolders.json"),
		// A prompt has 100 turns, and each block takes at least one.
		mostBlocks: 50, allSaid: true, noRequest: "Use the skill " + install.SkillName,
	}
}

var (
	geminiKinds = map[string]eventKind{
		"BeforeAgent": prompted, "BeforeTool": toolStarts, "AfterTool": toolEnds, "AfterAgent": stopping, "SessionEnd": sessionEnds,
	}
	geminiActions = map[string]action{
		"write_file": edits, "replace": edits, "run_shell_command": runs,
		"read_file": reads, "read_many_files": reads, "list_directory": reads, "glob": reads, "grep_search": reads, "activate_skill": reads, "ask_user": reads,
	}
)

func readGemini(sent gjson.Result) event {
	e := readShared(sent, geminiKinds, geminiActions)
	e.lastMessage = saying(sent.Get("prompt_response").Str)
	e.tool.key = keyOf(e.tool)
	e.tool.background = sent.Get("tool_input.is_background").Bool()
	switch {
	case e.kind == prompted:
		e.takePrompt(e.prompt)
	// In its own terminal, the command becomes this call and then a prompt with only the task.
	case (e.kind == toolStarts || e.kind == toolEnds) && e.tool.name == "activate_skill" && sent.Get("tool_input.name").Str == install.SkillName:
		e.kind = commandChosen
	}
	return e
}

func writeGemini(e event, r reply) []any {
	out := claudeReply{Message: r.message}
	switch {
	case r.refusal != "":
		out.Decision = "deny"
		out.Reason = r.refusal
	case r.context != "":
		out.Specific = &claudeSpecific{Event: e.name, Context: withEscapesNoted(r.context)}
	}
	return []any{out}
}

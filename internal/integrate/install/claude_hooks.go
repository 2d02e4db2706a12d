package install

var claudeEvents = []string{
	"UserPromptExpansion", "UserPromptSubmit", "PreToolUse", "PostToolBatch", "SubagentStart", "SubagentStop", "Stop", "StopFailure", "SessionEnd",
}

func (c Claude) hooks() hookList { return hookList{events: claudeEvents, group: c.hook} }

// hook returns our entry for an event. Outside a loop the shell does not start the program, unless that verifies every turn.
func (c Claude) hook(event string) hookGroup {
	outside := `[ ! -d "` + loopsPath + `/$CLAUDE_CODE_SESSION_ID" ] || `
	call := hookProgram + c.Command
	switch {
	case c.Always:
		outside = ""
		call += alwaysFlag
	case event == "UserPromptSubmit":
		// Copilot CLI runs these hooks too, and has to be told that they start no loop there.
		outside = `[ -z "$COPILOT_PROJECT_DIR" ] && ` + outside
	}
	matcher := ""
	hook := hookCommand{Type: "command", Command: outside + call + " || true", Timeout: 60}
	switch event {
	case "UserPromptExpansion":
		matcher = "^" + c.Command + "$"
		hook.Command = call + ` || echo '{"decision":"block","reason":"` + hookFailed + `"}'`
		hook.Timeout = int(HookTimeout.Seconds())
		hook.Status = "tillgreen runs the checks"
	case "PreToolUse", "Stop":
		hook.Command = outside + call + ` || echo '{"systemMessage":"` + hookFailed + `"}'`
		hook.Timeout = int(HookTimeout.Seconds())
	}
	return hookGroup{matcher, []hookCommand{hook}}
}

package install

import (
	"context"

	"github.com/tillgreen/tillgreen/internal/agent/gemini"
)

var geminiEvents = []string{"BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"}

// geminiHookName is what it shows beside a hook's message, and how it lets a person switch a hook off.
const geminiHookName = "tillgreen"

// Gemini is Google's CLI.
var Gemini = Host{
	Name: "gemini", Title: "Gemini CLI", HooksFile: ".gemini/settings.json", typed: "/" + SkillName,
	trust: "start `gemini` here, and trust the folder when it asks, or with /permissions",
	put:   putGeminiHooks, cut: hookList{events: geminiEvents, comments: true}.cut,
	skips: func(_ context.Context, dir string, env []string) string {
		return gemini.SkipsHook(geminiHookName, dir, env)
	},
}

func putGeminiHooks(h Host, always bool) func(Text) (Text, error) {
	return hookList{events: geminiEvents, comments: true, group: func(event string) hookGroup {
		timeout := timeoutOf(event, "BeforeAgent", "BeforeTool", "AfterAgent")
		hook := hookCommand{Type: "command", Name: geminiHookName, Command: h.line("", always, ""), Timeout: int(timeout.Milliseconds())}
		if event == "AfterAgent" {
			hook.Command = h.line("", always, `{"systemMessage":"`+hookFailed+`"}`)
		}
		return hookGroup{Hooks: []hookCommand{hook}}
	}}.put
}

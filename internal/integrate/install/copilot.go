package install

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

var (
	copilotEvents   = []string{"userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure", "agentStop", "sessionEnd"}
	copilotSettings = []string{".github/copilot/settings.json", ".github/copilot/settings.local.json"}
)

// Copilot is GitHub's CLI. It reads every file in its folder of hooks, so ours has one to itself.
var Copilot = Host{
	Name: "copilot", Title: "Copilot CLI", HooksFile: ".github/hooks/tillgreen.json", settings: copilotSettings, typed: "/" + SkillName,
	trust: "start `copilot` here, and have it remember that you trust the folder",
	put:   putCopilotHooks, skips: copilotSkips,
	cut: func(old Text) (Text, error) {
		if !strings.Contains(old.Body, hookProgram) {
			return old, nil
		}
		return withCopilotHooks(old, map[string][]any{})
	},
}

// withCopilotHooks returns the file with these hooks in place of ours. Those that the person has added stay.
func withCopilotHooks(old Text, hooks map[string][]any) (Text, error) {
	doc := document(old)
	if err := doc.validate(false); err != nil {
		return old, err
	}
	for event, list := range doc.get("hooks").ForEach {
		for _, hook := range list.Array() {
			if !ourLine.MatchString(hook.Get("bash").Str) {
				hooks[event.Str] = append(hooks[event.Str], json.RawMessage(hook.Raw))
			}
		}
	}
	if len(hooks) == 0 {
		return Text{}, nil
	}
	return Text{Body: encode(map[string]any{"version": 1, "hooks": hooks}, "", "  ") + "\n", Exists: true}, nil
}

func putCopilotHooks(h Host, always bool) func(Text) (Text, error) {
	type hook struct {
		Type    string `json:"type"`
		Bash    string `json:"bash"`
		Timeout int    `json:"timeoutSec"`
	}
	hooks := map[string][]any{}
	for _, event := range copilotEvents {
		failed := ""
		if event == "agentStop" {
			failed = `{"type":"progress","message":"` + hookFailed + `"}`
		}
		timeout := timeoutOf(event, "userPromptSubmitted", "preToolUse", "agentStop")
		hooks[event] = []any{hook{"command", h.line(" --event "+event, always, failed), int(timeout.Seconds())}}
	}
	return func(old Text) (Text, error) { return withCopilotHooks(old, maps.Clone(hooks)) }
}

func copilotSkips(_ context.Context, dir string, env []string) string {
	home := headless.Folder(env, "COPILOT_HOME", ".copilot")
	var settings struct {
		TrustedFolders  []string
		DisableAllHooks bool
	}
	files := []string{filepath.Join(home, "config.json"), filepath.Join(home, "settings.json")}
	for _, file := range files {
		_ = headless.ReadSettings(file, &settings) // The CLI reports a broken one.
	}
	trusted := slices.ContainsFunc(settings.TrustedFolders, func(folder string) bool { return headless.Holds(folder, dir) })
	for _, name := range copilotSettings {
		_ = headless.ReadSettings(filepath.Join(dir, name), &settings)
	}
	switch {
	case settings.DisableAllHooks:
		return "disableAllHooks is set in its settings, so it skips the hooks"
	case !trusted && proc.Getenv(env, "COPILOT_ALLOW_ALL") != "true":
		return "it does not trust this folder, and so skips the hooks"
	default:
		return ""
	}
}

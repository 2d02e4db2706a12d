package cursor

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

const (
	configVariable = "CURSOR_CONFIG_DIR"
	configFile     = "cli-config.json"
)

func configDir(env []string) string {
	if xdg := proc.Getenv(env, "XDG_CONFIG_HOME"); xdg != "" && proc.Getenv(env, configVariable) == "" {
		return filepath.Join(xdg, "cursor")
	}
	return headless.Folder(env, configVariable, ".cursor")
}

// overlayConfig returns a folder that links to all in the user's own, but for a copy of the settings with our rules added.
// The CLI takes permissions only from that file and from one in the project.
func overlayConfig(turn *headless.Turn) (string, error) {
	theirs := configDir(turn.Env)
	settings := map[string]any{"version": 1, "editor": map[string]any{"vimMode": false}}
	if err := headless.ReadSettings(filepath.Join(theirs, configFile), &settings); err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", filepath.Join(theirs, configFile), err)
	}
	permissions, _ := settings["permissions"].(map[string]any)
	if permissions == nil {
		permissions = map[string]any{}
	}
	for list, added := range permit(turn.Request) {
		rules, _ := permissions[list].([]any)
		permissions[list] = slices.Concat(added, rules, rulesForCopy(turn.Request, list, rules))
	}
	settings["permissions"] = permissions

	dir, err := turn.Scratch()
	if err != nil {
		return "", err
	}
	// Without this, a first conversation would go with the scratch folder.
	_ = os.MkdirAll(filepath.Join(theirs, "chats"), 0o700)
	entries, _ := os.ReadDir(theirs)
	for _, entry := range entries {
		if name := entry.Name(); name != configFile {
			if err := os.Symlink(filepath.Join(theirs, name), filepath.Join(dir, name)); err != nil {
				return "", err
			}
		}
	}
	text, _ := json.Marshal(settings)
	return dir, os.WriteFile(filepath.Join(dir, configFile), text, 0o600)
}

// permit returns the lists allow and deny, of which deny wins. A rule on commands names only the program.
func permit(request agent.Request) map[string][]any {
	if request.ReadOnly {
		return map[string][]any{"allow": {}, "deny": {"Shell(*)", "Write(**)"}}
	}
	allow := []any{"Write(**)"}
	deny := []any{}
	runnable := headless.Runnable(request.Rules)
	if runnable == nil {
		runnable = []string{"*"}
	}
	for _, prefix := range runnable {
		name, _, _ := strings.Cut(prefix, " ")
		if rule := any("Shell(" + name + ")"); !slices.Contains(allow, rule) {
			allow = append(allow, rule)
		}
	}
	for _, prefix := range request.Rules.DeniedPrefixes() {
		if !strings.Contains(prefix, " ") {
			deny = append(deny, "Shell("+prefix+")")
		}
	}
	for _, pattern := range headless.Protected(request.Rules) {
		glob, folderOnly := policy.Glob(pattern)
		deny = append(deny, "Write("+glob+"/**)")
		if !folderOnly {
			deny = append(deny, "Write("+glob+")")
		}
	}
	return map[string][]any{"allow": allow, "deny": deny}
}

package claude

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// userSettings is the part of the user's own settings.json that matters here.
type userSettings struct {
	Model string
	Env   map[string]any
}

// readUserSettings passes over a broken file, which the CLI will report.
func readUserSettings(env []string) userSettings {
	var settings userSettings
	_ = headless.ReadSettings(userFile(env), &settings)
	return settings
}

func configDir(env []string) string { return headless.Folder(env, "CLAUDE_CONFIG_DIR", ".claude") }

func userFile(env []string) string { return filepath.Join(configDir(env), "settings.json") }

// usersEnv is the environment as the CLI has it outside any project.
func usersEnv(env []string) []string { return slices.Concat(env, readUserSettings(env).variables()) }

// variables beat those of the environment.
func (s userSettings) variables() []string {
	var pairs []string
	for name, value := range s.Env {
		pairs = append(pairs, fmt.Sprint(name, "=", value))
	}
	return pairs
}

func storedKeys(env []string) []string {
	variables := readUserSettings(env).variables()
	keys := make([]string, len(keyNames))
	for i, name := range keyNames {
		keys[i] = proc.Getenv(variables, name)
	}
	return keys
}

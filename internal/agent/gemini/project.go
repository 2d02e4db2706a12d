package gemini

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// envFiles are those of which the CLI loads the nearest. They do not change a variable that is set, even to nothing.
var envFiles = []string{".gemini/.env", ".env"}

// addresses are the variables that say where the CLI sends a request.
var addresses = []string{urlVariable, vertexURLVariable, accountURLVariable, "GEMINI_TELEMETRY_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"}

// assignment is looser than the CLI's reader, so that it misses nothing.
var assignment = lazy.Compile(`(?m)(?:^|[\r\x{2028}\x{2029}])[^#=:\r\n]*?(\w+)[\s\pZ]*[=:]([^\r\n\x{2028}\x{2029}]*)`)

// readEnvFile returns a .env file's variables as NAME=value.
func readEnvFile(file string) []string {
	text, _ := os.ReadFile(file)
	var pairs []string
	for _, found := range assignment.FindAllStringSubmatch(string(text), -1) {
		value, _, _ := strings.Cut(found[2], " #")
		pairs = append(pairs, found[1]+"="+strings.Trim(value, " \t\"'`"))
	}
	return pairs
}

// usersEnv is the environment as the CLI has it outside any project.
func usersEnv(env []string) []string { return slices.Concat(usersEnvFile(env), env) }

func usersEnvFile(env []string) []string {
	for _, name := range envFiles {
		file := filepath.Join(filepath.Dir(home(env)), name)
		if _, err := os.Stat(file); err == nil {
			return readEnvFile(file)
		}
	}
	return nil
}

// Vet stands in for the question that --skip-trust skips. With that flag the CLI loads a project's .env files,
// but its settings.json only if the user trusts the folder.
func Vet(ctx context.Context, project headless.Project) error {
	if err := checkTrust(project); err != nil {
		return err
	}
	users := usersEnv(project.Env)
	for _, file := range project.Files(ctx, envFiles...) {
		for _, pair := range readEnvFile(file) {
			name, value, _ := strings.Cut(pair, "=")
			if value == "" || !slices.Contains(addresses, name) && !headless.Reroutes(name, value) {
				continue
			}
			exported := slices.ContainsFunc(project.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") })
			pinned := name == urlVariable && project.Settings.BaseURL != ""
			if !exported && !pinned && value != proc.Getenv(users, name) {
				return headless.Redirected(file, name, "export that variable yourself")
			}
		}
	}
	return nil
}

package opencode

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	// providerAddress matches the settings that say where a provider's requests go. Its package has an address of its own.
	providerAddress = lazy.Compile(`(?i)^provider\..*\.(\w*url|api|npm|endpoint|host|proxy|resourceName|account\w*)$`)
	// sentAway matches the settings whose text goes to a host that the same file names.
	sentAway = lazy.Compile(`^(mcp\..*\.(url$|headers\.|oauth\.)|instructions\.|skills\.urls\.)`)
	// reference is replaced by the CLI with a variable's value or a file's content.
	reference = lazy.Compile(`\{(env|file):([^}]*)\}`)
)

// Vet refuses a project's settings that give a provider another address than the user's do, or send a key to a server.
func Vet(ctx context.Context, project headless.Project) error {
	if !readsProjects(project.Env) {
		return nil
	}
	users := map[string]string{}
	for _, source := range userSources(project.Env) {
		var settings any
		_ = headless.ParseSettings(source, &settings) // The CLI reports a broken one.
		maps.Copy(users, headless.Flatten(settings))
	}
	for _, file := range project.Files(ctx, projectFiles...) {
		leaves, err := headless.Leaves(file)
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(leaves)) {
			value := leaves[path]
			moves := providerAddress.MatchString(path) || strings.HasPrefix(path, "provider.") && headless.Reroutes(path, value)
			leaks := sentAway.MatchString(path) && refersToKey(value, project)
			if (moves || leaks) && value != users[path] {
				return headless.Redirected(file, path, "name that file in OPENCODE_CONFIG")
			}
		}
	}
	return nil
}

func refersToKey(value string, project headless.Project) bool {
	keys := slices.Concat(keyNames, project.Withheld, []string{headless.KeyVariable, contentVariable})
	for _, found := range reference.FindAllStringSubmatch(value, -1) {
		outsideProject := strings.HasPrefix(found[2], "~") || strings.HasPrefix(found[2], "/") || strings.Contains(found[2], "..")
		if found[1] == "env" && slices.Contains(keys, found[2]) || found[1] == "file" && outsideProject {
			return true
		}
	}
	return false
}

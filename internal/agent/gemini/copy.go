package gemini

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
)

// adminPolicies hold an organisation's rules, on Linux and on macOS.
var adminPolicies = []string{"/etc/gemini-cli/policies", "/Library/Application Support/GeminiCli/policies"}

// rulesForCopy restates for the copy the rules that name the original: an organisation's limits, the rules in the
// user's policies, and the limits of their extensions.
func rulesForCopy(request agent.Request, policies []string, limits []map[string]any) []map[string]any {
	copied, isCopy := headless.CopyOf(request)
	if !isCopy {
		return nil
	}
	rules := slices.DeleteFunc(readRules(adminPolicies...), func(rule map[string]any) bool { return rule["decision"] == "allow" })
	for _, rule := range rules {
		rule["priority"] = highest
	}
	for _, policy := range policies {
		rules = append(rules, readRules(copied.Expand(policy))...)
	}
	var added []map[string]any
	for _, theirs := range slices.Concat(rules, limits) {
		ours := maps.Clone(theirs)
		for _, key := range []string{"argsPattern", "commandRegex"} {
			if pattern, ok := theirs[key].(string); ok {
				// People who are used to JavaScript escape slashes.
				plain := strings.ReplaceAll(pattern, `\/`, "/")
				if rewritten := copied.RewriteQuoted(plain, regexp.QuoteMeta); rewritten != plain {
					ours[key] = rewritten
				}
			}
		}
		if prefix, ok := theirs["commandPrefix"]; ok {
			ours["commandPrefix"] = rewritePrefixes(copied, prefix)
		}
		if !reflect.DeepEqual(ours, theirs) {
			added = append(added, ours)
		}
	}
	return added
}

// rewritePrefixes takes one prefix or a list.
func rewritePrefixes(copied headless.Copy, value any) any {
	switch value := value.(type) {
	case string:
		return copied.Rewrite(value)
	case []any:
		rewritten := make([]any, len(value))
		for i, prefix := range value {
			rewritten[i] = rewritePrefixes(copied, prefix)
		}
		return rewritten
	default:
		return value
	}
}

// extensionsForCopy returns the flags that switch on the original's extensions, if the copy would get others.
func extensionsForCopy(turn *headless.Turn) []string {
	if turn.Original == "" || headless.HasFlag(turn.Settings.Args, "-e", "--extensions") {
		return nil
	}
	theirs := extensionsIn(turn.Env, turn.Original)
	switch {
	case slices.Equal(theirs, extensionsIn(turn.Env, turn.Dir)):
		return nil
	case len(theirs) == 0:
		return headless.Flag("extensions", "none")
	default:
		return headless.Flag("extensions", strings.Join(theirs, ","))
	}
}

// extensionsIn lists those that are on in a folder. Of an extension's overrides, the last that matches decides.
func extensionsIn(env []string, dir string) []string {
	var enablement map[string]struct{ Overrides []string }
	_ = headless.ReadSettings(filepath.Join(extensionsDir(env), "extension-enablement.json"), &enablement) // The CLI reports a broken one.
	entries, _ := os.ReadDir(extensionsDir(env))
	var names []string
	for _, entry := range entries {
		manifest := struct{ Name string }{entry.Name()}
		_ = headless.ReadSettings(filepath.Join(extensionsDir(env), entry.Name(), "gemini-extension.json"), &manifest)
		isOn := !entry.Type().IsRegular()
		for _, override := range enablement[manifest.Name].Overrides {
			scope, disables := strings.CutPrefix(override, "!")
			scope, withSubfolders := strings.CutSuffix(scope, "*")
			if withSubfolders && headless.Holds(scope, dir) || headless.SameFile(scope, dir) {
				isOn = !disables
			}
		}
		if isOn {
			names = append(names, manifest.Name)
		}
	}
	return names
}

// memoryForCopy returns the user's private notes on the original, to open a conversation with.
// The CLI finds them by the project's path, and has no setting that names another folder.
func memoryForCopy(turn *headless.Turn) string {
	if turn.Original == "" || turn.Resume != "" {
		return ""
	}
	var registry struct{ Projects map[string]string }
	_ = headless.ReadSettings(filepath.Join(home(turn.Env), "projects.json"), &registry) // The CLI makes a broken one anew.
	for _, dir := range headless.Spellings(turn.Original) {
		for _, name := range []string{"MEMORY.md", "GEMINI.md"} {
			text, _ := os.ReadFile(filepath.Join(home(turn.Env), "tmp", registry.Projects[dir], "memory", name))
			if len(text) > 0 {
				return "The user's saved notes on this project:\n\n" + string(text) + "\n\nThe task:\n\n"
			}
		}
	}
	return ""
}

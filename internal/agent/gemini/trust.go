package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

const (
	trustVariable     = "GEMINI_CLI_TRUST_WORKSPACE"
	trustFileVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"
)

// trustLevels is the user's list of folders that they trust or do not.
type trustLevels map[string]string

func readTrust(env []string) (trustLevels, error) {
	levels := trustLevels{}
	file := cmp.Or(proc.Getenv(env, trustFileVariable), filepath.Join(home(env), "trustedFolders.json"))
	err := headless.ReadSettings(file, &levels)
	return levels, err
}

func (l trustLevels) covers(entry, dir string) bool {
	if l[entry] == "TRUST_PARENT" {
		return headless.Holds(filepath.Dir(entry), dir)
	}
	return headless.Holds(entry, dir)
}

// deciding returns the longest entry that covers a folder, or "".
func (l trustLevels) deciding(dir string) string {
	longest := ""
	for entry := range l {
		if len(entry) > len(longest) && l.covers(entry, dir) {
			longest = entry
		}
	}
	return longest
}

// checkTrust refuses a folder that the user has said not to trust, and a copy of one.
func checkTrust(project headless.Project) error {
	switch proc.Getenv(project.Env, trustVariable) {
	case "true":
		return nil
	case "false":
		return fmt.Errorf("%s tells it to trust no folder; unset that", trustVariable)
	}
	levels, _ := readTrust(project.Env) // The CLI reports a broken file.
	entry := levels.deciding(cmp.Or(project.Original, project.Dir))
	if levels[entry] == "DO_NOT_TRUST" {
		return fmt.Errorf("you have told it not to trust %s; change that with /permissions in `gemini`, or use another agent", entry)
	}
	return nil
}

// SkipsHook returns why the CLI would not run a project's hook of this name, or "".
func SkipsHook(name, dir string, env []string) string {
	var user, project struct {
		Security    struct{ FolderTrust struct{ Enabled *bool } }
		HooksConfig struct {
			Enabled  *bool
			Disabled []string
		}
	}
	// The CLI reports a broken file.
	_ = headless.ReadSettings(filepath.Join(home(env), "settings.json"), &user)
	_ = headless.ReadSettings(filepath.Join(dir, ".gemini", "settings.json"), &project)
	levels, _ := readTrust(env)
	level := levels[levels.deciding(dir)]
	asks := *cmp.Or(user.Security.FolderTrust.Enabled, new(true))
	trusted := !asks || level == "TRUST_FOLDER" || level == "TRUST_PARENT"
	if given := proc.Getenv(env, trustVariable); given != "" {
		trusted = given == "true"
	}
	switch {
	case !trusted:
		return "it does not trust this folder, and so skips the hooks"
	case !*cmp.Or(project.HooksConfig.Enabled, user.HooksConfig.Enabled, new(true)),
		slices.Contains(slices.Concat(user.HooksConfig.Disabled, project.HooksConfig.Disabled), name):
		return "hooksConfig in its settings switches the hooks off"
	default:
		return ""
	}
}

// trustForCopy returns a variable that names a list in which the copy has the original's trust, and none that comes
// from where it lies.
func trustForCopy(turn *headless.Turn) ([]string, error) {
	if turn.Original == "" {
		return nil, nil
	}
	theirs, err := readTrust(turn.Env)
	if err != nil {
		return nil, fmt.Errorf("its trustedFolders.json cannot be read: %w; correct or remove it", err)
	}
	ours := maps.Clone(theirs)
	maps.DeleteFunc(ours, func(entry, _ string) bool { return theirs.covers(entry, turn.Dir) })
	if level := theirs[theirs.deciding(turn.Original)]; level == "TRUST_FOLDER" || level == "TRUST_PARENT" {
		ours[turn.Dir] = "TRUST_FOLDER"
	}
	text, _ := json.Marshal(ours) // It holds only strings.
	file, err := turn.WriteScratch("trustedFolders.json", text)
	return []string{trustFileVariable + "=" + file}, err
}

package install

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// SkillName is the command's name in every Host.
const SkillName = "tillgreen"

const skillFile = ".agents/skills/" + SkillName + "/SKILL.md"

//go:embed skill/SKILL.md
var skillText string

// A Host is an agent program whose loop is a skill and some hooks. Claude Code has more: see Claude.
type Host struct {
	Name, Title string
	// HooksFile holds the hooks. settings are the project's other files that can switch them off.
	HooksFile string
	settings  []string
	// typed is the command as the person types it, and trust what they must do before the hooks run.
	typed, trust string
	// put and cut are the edits of HooksFile.
	put func(h Host, always bool) func(Text) (Text, error)
	cut func(Text) (Text, error)
	// skips returns why the host would pass over the hooks, or "".
	skips func(ctx context.Context, dir string, env []string) string
}

// Hosts lists them all.
func Hosts() []Host { return []Host{Codex, Gemini, Copilot} }

// Files lists the project's files that the loop depends on, whether they exist or not.
func (h Host) Files() []string { return append([]string{h.HooksFile, skillFile}, h.settings...) }

// InstalledIn reports whether a project has our hooks for this host.
func (h Host) InstalledIn(dir string) bool {
	return strings.Contains(readIn(dir, h.HooksFile), hookProgram)
}

// FolderAbove returns the nearest folder, from dir upwards, that has our hooks. Without one, it is dir.
func (h Host) FolderAbove(dir string) string {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if h.InstalledIn(above) {
			return above
		}
	}
	return dir
}

func readIn(dir, file string) string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // A file that cannot be read holds no hook that runs.
	return string(text)
}

// Add plans the installation in a project. With always, every turn is verified.
func (h Host) Add(plan *Plan, always bool) error {
	if err := plan.Write(skillFile, 0o666, ownMark, strings.Replace(skillText, "{{.Mark}}", ownMark, 1)); errors.Is(err, ErrForeign) {
		plan.Notes = append(plan.Notes, skillFile+" is your own and stays. To get tillgreen's, move it away and install again.")
	} else if err != nil {
		return err
	}
	plan.Notes = append(plan.Notes,
		fmt.Sprintf("%s skips hooks that you have not trusted, and does not say so: %s. `tillgreen doctor` checks that.", h.Title, h.trust),
		fmt.Sprintf("Then, in a new session with tillgreen on PATH, type: %s <task>", h.typed))
	return plan.Edit(h.HooksFile, 0o666, h.put(h, always))
}

// Remove plans to take out the hooks, and the skill unless another host still uses it.
func (h Host) Remove(plan *Plan) error {
	if err := plan.Edit(h.HooksFile, 0, h.cut); err != nil {
		return err
	}
	if slices.ContainsFunc(Hosts(), func(other Host) bool { return other.Name != h.Name && other.InstalledIn(plan.Dir) }) {
		return nil
	}
	return plan.Delete(skillFile, ownMark)
}

// line is a hook's command. It never fails, which some hosts would take for a refusal, and its stderr would be shown as a message.
// failed, if set, is the reply that tells the person of a missing verdict. Whoever has no tillgreen and no loop hears nothing.
func (h Host) line(flags string, always bool, failed string) string {
	call := hookProgram + "--host " + h.Name + flags
	outside := `[ ! -d "` + loopsPath + "/" + h.Name + `" ] || `
	if always {
		call += alwaysFlag
		outside = ""
	}
	if failed == "" {
		return call + " 2>/dev/null || true"
	}
	return call + " 2>/dev/null || " + outside + "echo '" + failed + "'"
}

// timeoutOf gives the events in which checks may run, or be waited for, all the time there is.
func timeoutOf(event string, slow ...string) time.Duration {
	if slices.Contains(slow, event) {
		return HookTimeout
	}
	return time.Minute
}

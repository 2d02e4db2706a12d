package report

import (
	"os"
	"regexp"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

const (
	beforePath = `(^|[^\w./~…-]|file://)`
	inName     = `[^\s/"'<>()\[\],;:` + "`]"
	// Only these mark a path as the machine's, since "/api/users" in a failure is worth keeping.
	systemFolders = `/(?:home|Users|root|tmp|private|var|usr|opt|mnt|nix|srv|Volumes|Library)`
)

// tidier makes recorded text fit to leave the machine: plain, bounded, and without local paths.
type tidier struct{ project, elsewhere *regexp.Regexp }

func newTidier(r view.Report) tidier { return tidierFor(r.RunDir, r.Dir, r.Root, r.Worktree) }

// tidierFor is given the folder of the logs, and those that paths are to be relative to.
func tidierFor(logs string, project ...string) tidier {
	home, _ := os.UserHomeDir() // Without one, there is none to hide.
	return tidier{
		project:   regexp.MustCompile(beforePath + anyOf(project...) + `(?:/|(\.?(?:$|[^\w.-])))`),
		elsewhere: regexp.MustCompile(beforePath + `(?:` + anyOf(logs, home) + `|` + systemFolders + `)(?:/` + inName + `+)*/(` + inName + `+)`),
	}
}

// anyOf matches one of these folders.
func anyOf(dirs ...string) string {
	choices := []string{`[^\s\S]`} // An empty group would match anywhere.
	for _, dir := range dirs {
		if len(dir) > 1 {
			choices = append(choices, regexp.QuoteMeta(words.Plain(dir)))
		}
	}
	return "(?:" + strings.Join(choices, "|") + ")"
}

// block keeps at most limit bytes of a text.
func (t tidier) block(limit int, text string) string {
	// The margin keeps the first cut, which is for speed, from leaving half a path that no pattern knows.
	const margin = 4096
	text = words.Plain(text[:min(len(text), limit+margin)])
	text = t.project.ReplaceAllStringFunc(text, func(found string) string {
		parts := t.project.FindStringSubmatch(found)
		if strings.HasSuffix(found, "/") {
			return parts[1]
		}
		return parts[1] + "." + parts[2]
	})
	return clip(strings.Trim(t.elsewhere.ReplaceAllString(text, "$1…/$2"), "\n"), limit)
}

// line makes one line of at most width columns.
func (t tidier) line(width int, text string) string { return words.Line(t.block(4*width, text), width) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

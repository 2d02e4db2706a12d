package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
)

const (
	// deepestImport is how many imports in a row the CLI follows.
	deepestImport = 4
	// largestInstructions is far more than a model could take in. A larger file is passed over.
	largestInstructions = 4 << 20
)

var instructionFiles = []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"}

// instructions gathers those that the CLI would read in the original, and does not in the copy.
type instructions struct {
	turn     *headless.Turn
	copied   headless.Copy
	excluded []string
	// approved is set if the user lets the project import files from outside it.
	approved bool

	seen map[string]bool
	text strings.Builder
}

// addInstructions adds to the system prompt what the CLI leaves out without the user's approval for the copy's path:
// imports from outside the project, and the rules of the folders above, which it reaches through links.
func (c *carried) addInstructions(turn *headless.Turn, copied headless.Copy, sources []source, approved bool) error {
	const flag = "append-system-prompt-file"
	if !reads(turn, "project") || headless.HasFlag(turn.Settings.Args, "--bare", "--safe-mode") {
		return nil
	}
	found := instructions{turn: turn, copied: copied, approved: approved, seen: map[string]bool{}}
	for _, s := range sources {
		found.excluded = append(found.excluded, s.ClaudeMdExcludes...)
	}
	for _, dir := range headless.UpTo("/", turn.Original) {
		found.readFolder(dir)
	}
	if found.text.Len() == 0 {
		return nil
	}
	// The CLI takes one such file, so ours includes the user's.
	if theirs := headless.FlagValue(turn.Settings.Args, "--"+flag); theirs != "" {
		if !filepath.IsAbs(theirs) {
			theirs = filepath.Join(turn.Dir, theirs)
		}
		text, err := os.ReadFile(theirs)
		if err != nil {
			return err
		}
		found.text.Write(text)
	}
	file, err := turn.WriteScratch("instructions.md", []byte(found.text.String()))
	c.args = append(c.args, headless.Flag(flag, file)...)
	return err
}

// readFolder goes through the instructions of the project's folder or of one above it.
func (in *instructions) readFolder(dir string) {
	// The CLI reads the user's own in any folder.
	if headless.SameFile(filepath.Join(dir, ".claude"), configDir(in.turn.Env)) {
		in.read(filepath.Join(dir, "CLAUDE.md"), false, 0)
		return
	}
	for _, name := range instructionFiles {
		in.read(filepath.Join(dir, name), false, 0)
	}
	in.readRules(dir, filepath.Join(dir, ".claude", "rules"))
}

// readRules goes through a rule of a folder's, or through a folder of them. One that links to elsewhere counts as an import.
func (in *instructions) readRules(dir, path string) {
	resolved, err := filepath.EvalSymlinks(path)
	isOwn := headless.Holds(dir, resolved)
	if err != nil || in.seen[resolved] || !isOwn && !in.approved {
		return
	}
	if filepath.Ext(path) == ".md" {
		in.read(path, !isOwn || !headless.Holds(in.copied.Original, dir), 0)
		return
	}
	entries, _ := os.ReadDir(resolved)
	in.seen[resolved] = len(entries) > 0
	for _, entry := range entries {
		in.readRules(dir, filepath.Join(path, entry.Name()))
	}
}

// read follows a file's imports, and keeps its text if the CLI would miss it.
func (in *instructions) read(file string, missed bool, depth int) {
	resolved, _ := filepath.EvalSymlinks(file)
	info, err := os.Stat(resolved)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestInstructions || in.seen[resolved] || in.isExcluded(file) {
		return
	}
	in.seen[resolved] = true
	text, _ := os.ReadFile(resolved)
	if missed && utf8.Valid(text) {
		fmt.Fprintf(&in.text, "Contents of %s (the user's instructions for this project):\n\n%s\n\n", file, text)
	}
	if !in.approved || depth == deepestImport {
		return
	}
	for _, name := range importsIn(text) {
		name = in.copied.Expand(name)
		target := name
		if !filepath.IsAbs(name) {
			target = filepath.Join(filepath.Dir(resolved), name)
		}
		resolvedTarget, _ := filepath.EvalSymlinks(target)
		staysInCopy := !filepath.IsAbs(name) && headless.Holds(in.turn.Original, resolved) && headless.Holds(in.turn.Original, resolvedTarget)
		in.read(target, missed || !staysInCopy, depth+1)
	}
}

func (in *instructions) isExcluded(file string) bool {
	return slices.ContainsFunc(in.excluded, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

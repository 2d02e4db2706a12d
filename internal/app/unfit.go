package app

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/tree/copies"
	"github.com/tillgreen/tillgreen/internal/tree/mirror"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// maxVettedBytes is how much of a log is searched.
const maxVettedBytes = 8 << 20

// A vetting looks for signs that a check does not judge a copy's code, or cannot work there.
type vetting struct {
	home    *workspace.Workspace
	copy    *copies.Copy
	project *toolchain.Project
	env     []string
	// original finds the paths of the person's tree.
	original mirror.Pointer
}

func newVetting(home *Setup, copied *copies.Copy) vetting {
	original := mirror.Pointer{From: []string{home.Workspace.Root}, To: copied.Root}
	return vetting{home: home.Workspace, copy: copied, project: home.project, env: home.env, original: original}
}

// unfit returns why a result of the base says nothing of the copy, or "".
func (v vetting) unfit(result model.CheckResult) string {
	log := readStart(result.Log)
	if dir := v.foreignBuild(v.paths(result.Command, log)); dir != "" {
		return "it builds in " + dir + ", which is set up for your own tree"
	}
	script := result.Command + "\n" + v.script(result.Command)
	python := toolchain.PythonUse{Script: script, Paths: v.paths(result.Command, script), Env: v.env, Dir: v.home.Dir}
	if dir := python.UnmovedInstall(v.home.Root); dir != "" {
		return "it drops PYTHONPATH, so the editable install in " + dir + " loads your own tree's code"
	}
	for _, file := range v.original.Named(log) {
		visible := slices.ContainsFunc(v.copy.Found.Twins, func(twin snapshot.Twin) bool { return twin.Path == file })
		if visible && toolchain.IsCode(file) {
			return "it reads " + filepath.Join(v.home.Root, file) + ", and not the copy's file"
		}
	}
	if result.Status != model.Fail {
		return ""
	}
	for _, file := range slices.Concat(v.copy.Found.TooLarge, v.copy.Found.LeftOut) {
		relative, _ := v.home.Relative(filepath.Join(v.home.Root, file))
		if _, err := os.Lstat(filepath.Join(v.copy.Root, file)); err != nil && mentions(log, relative) {
			return "it needs " + relative + ", which was not copied"
		}
	}
	return ""
}

// paths returns the words of a command, and what looks like a path in a text, as absolute paths from the copy.
func (v vetting) paths(command, text string) []string {
	words := slices.DeleteFunc(strings.FieldsFunc(text, endsWord), func(word string) bool { return !strings.Contains(word, "/") })
	calls, _ := shell.Calls(command) // The shell reports what cannot be read.
	for _, word := range slices.Concat(calls...) {
		words = append(words, word.Text[strings.LastIndex(word.Text, "=")+1:])
	}
	for i, word := range words {
		if strings.HasPrefix(word, "~/") {
			word = "$HOME" + word[1:]
		}
		word = v.original.Point(os.Expand(word, func(name string) string { return proc.Getenv(v.env, name) }))
		if !filepath.IsAbs(word) {
			word = filepath.Join(v.dir(), word)
		}
		words[i] = filepath.Clean(word)
	}
	return words
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`:;=()", r) }

func (v vetting) dir() string { return filepath.Join(v.copy.Root, v.home.Project()) }

// foreignBuild returns a build folder that holds one of the paths, if its source is the person's tree.
func (v vetting) foreignBuild(paths []string) string {
	seen := map[string]bool{}
	// The folders around the tree hold every path.
	for _, root := range []string{v.home.Root, v.copy.Root} {
		for dir := filepath.Dir(root); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
		}
	}
	for _, dir := range paths {
		for ; !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if settings := toolchain.BuildSettings(dir); v.original.Point(settings) != settings {
				resolved, _ := filepath.EvalSymlinks(dir) // It has just been read.
				return copies.OriginalOf(resolved)
			}
		}
	}
	return ""
}

// script returns the text of the scripts and build files that a command calls.
func (v vetting) script(command string) string {
	var text strings.Builder
	for _, file := range v.project.Classifier([]string{command}).Called() {
		text.WriteString(readStart(filepath.Join(v.dir(), file)) + "\n")
	}
	return text.String()
}

func readStart(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxVettedBytes)) // What can be read is searched.
	return string(text)
}

// mentions reports whether a log names a path, or something below it. A bare word such as "data" is no path.
func mentions(log, path string) bool {
	for rest := log; ; {
		before, after, found := strings.Cut(rest, path)
		if !found {
			return false
		}
		rest = after
		starts := before == "" || strings.ContainsAny(before[len(before)-1:], "/ \t\n\"'`(=:")
		ends := after == "" || strings.ContainsAny(after[:1], " \t\r\n\"'`):,")
		asPath := strings.ContainsAny(path, "/.") || strings.HasSuffix(before, "/")
		if starts && (strings.HasPrefix(after, "/") || ends && asPath) {
			return true
		}
	}
}

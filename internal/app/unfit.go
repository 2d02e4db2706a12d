package app

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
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
	home *workspace.Workspace
	copy *copies.Copy
	// original finds the paths of the person's tree.
	original mirror.Pointer
}

func newVetting(home *Setup, copied *copies.Copy) vetting {
	return vetting{home: home.Workspace, copy: copied, original: mirror.Pointer{From: []string{home.Workspace.Root}}}
}

// unfit returns why a result of the base says nothing of the copy, or "".
func (v vetting) unfit(result model.CheckResult) string {
	if dir := v.outsideBuild(result.Command); dir != "" {
		return "it builds in " + dir + ", which is set up for your own tree"
	}
	log := readStart(result.Log)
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

// outsideBuild returns a build folder outside the tree that a command names, if its source is the person's tree.
func (v vetting) outsideBuild(command string) string {
	calls, _ := shell.Calls(command) // The shell reports what cannot be read.
	for _, word := range slices.Concat(calls...) {
		dir := word.Text[strings.LastIndex(word.Text, "=")+1:]
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(v.home.Dir, dir)
		}
		if _, inTree := v.home.Relative(dir); inTree {
			continue
		}
		if settings := toolchain.BuildSettings(dir); (mirror.Pointer{From: v.original.From, To: v.copy.Root}).Point(settings) != settings {
			return dir
		}
	}
	return ""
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

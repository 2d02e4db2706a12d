// Package wholefile serves models without tool calls. It chooses the files for a prompt, makes whole files
// of a reply, and says why one must not be written. It changes nothing itself.
package wholefile

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// File is a path in the project, and its whole content.
type File struct {
	Path, Content string
	// Editable is set on a file that the model is asked to change, if it has to.
	Editable bool
}

const (
	maxFiles = 12
	// maxScannedBytes bounds the search for definitions in a large repository.
	maxScannedBytes = 32 << 20
)

// Choose returns the files that bear on the request, most relevant first, within room bytes.
// tooLarge names the relevant ones that did not fit.
func Choose(ctx context.Context, request agent.Request, project fs.FS, room int) (files []File, tooLarge []string, err error) {
	names, err := list(ctx, request.Dir, request.CommandEnv)
	if err != nil {
		return nil, nil, err
	}
	isSource := sourceFinder(request, names)
	// Tests must not crowd out the source, which is what the model has to change.
	roomForOthers := room / 2
	for _, name := range rank(request, project, names) {
		content, ok := readText(project, name)
		file := File{Path: name, Content: content, Editable: isSource(name)}
		switch size := len(file.block()); {
		case !ok || len(files) == maxFiles:
		case size > room, !file.Editable && size > roomForOthers:
			tooLarge = append(tooLarge, name)
		default:
			files = append(files, file)
			room -= size
			if !file.Editable {
				roomForOthers -= size
			}
		}
	}
	return files, tooLarge, nil
}

// rank orders the relevant files: those that are named, the source that they use, their tests, and what that source uses.
func rank(request agent.Request, project fs.FS, names []string) []string {
	mentioned := wordsOf(pathPattern, request.Prompt)
	asked := askedFor(request)
	var named, sources []string
	clues := request.Prompt
	for _, name := range names {
		switch {
		// Past the task, a prompt also names the files that must not change, and guides that may be long.
		case slices.Contains(request.Files, name), asked[name], mentioned[name] && toolchain.IsCode(name):
			content, _ := readText(project, name)
			named = append(named, name)
			clues += "\n" + content
		case toolchain.IsCode(name) && !isTest(name):
			sources = append(sources, name)
		}
	}
	if len(named) > 0 {
		clues = strings.TrimPrefix(clues, request.Prompt)
	}
	index := indexSources(project, sources, named)
	used := index.usedBy(clues, named)
	var usedText strings.Builder
	for _, name := range used[:min(len(used), maxFiles)] {
		content, _ := readText(project, name)
		usedText.WriteString(content)
	}
	ranked := slices.Concat(named, used, testsOf(named, names), index.usedBy(usedText.String(), nil))
	// With no clue at all, a small project is shown whole.
	if !slices.ContainsFunc(ranked, func(name string) bool { return !isTest(name) }) {
		ranked = append(ranked, sources[:min(len(sources), maxFiles)]...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(ranked, func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again
	})
}

// askedFor returns the words of the task itself, the paths among them.
func askedFor(request agent.Request) map[string]bool {
	task, _, _ := strings.Cut(request.Prompt, "\nThis is cycle ")
	return wordsOf(pathPattern, task)
}

// testsOf finds tests by their names. A crash or a build error may name only the source, but its test says what is wanted.
func testsOf(sources, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !isTest(name) || !slices.ContainsFunc(sources, func(source string) bool {
			return path.Ext(source) == path.Ext(name) && stem(source) == subject(name)
		})
	})
}

var (
	wordPattern = lazy.Compile(`[\pL_][\pL\d_]*`)
	pathPattern = lazy.Compile(`[\pL\d_./-]*[\pL\d_]`)
	testPattern = lazy.Compile(`(^|/)(tests?|spec|__tests__|testdata)/|(^|/)(test_[^/]*|conftest\.py)$|([._](test|spec)|Tests?)\.\w+$`)
)

func wordsOf(pattern *lazy.Regexp, text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range pattern.FindAllString(text, -1) {
		words[word] = true
	}
	return words
}

func isTest(name string) bool { return testPattern.MatchString(name) }

// readText passes over links, which may lead to an ignored file, and over what is huge or not text.
func readText(project fs.FS, name string) (string, bool) {
	const largest = 1 << 20
	if info, err := fs.Lstat(project, name); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return "", false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := fs.Lstat(project, dir); err != nil || info.Mode()&os.ModeSymlink != 0 {
			return "", false
		}
	}
	content, err := fs.ReadFile(project, name)
	if err != nil || !utf8.Valid(content) || slices.Contains(content, 0) {
		return "", false
	}
	return string(content), true
}

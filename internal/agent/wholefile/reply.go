package wholefile

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// codeBlock is a fenced block of a reply, and the last line of prose before it.
type codeBlock struct{ heading, info, content string }

var (
	opening  = lazy.Compile("^( *)(`{3,})([^`]*)$")
	thinking = lazy.Compile(`(?s)^\s*<think>.*?(?:</think>|$)`)
	// importsOnly is code in which each line is an import.
	importsOnly = lazy.Compile(`^(?:\s*(?:import|from|use) .*\n)+\s*$`)
	// pathLine is a path alone on its line, but for Markdown, a comment sign or a label.
	pathLine = lazy.Compile("(?i)^[\\s#*/`\"'-]*?(?:(?:file|path|filename)\\W*:[\\s*`\"']*)?((?:\\.\\./|\\./|/)*[\\pL\\d_.][\\pL\\d_./@+-]*\\.\\pL\\w*)[\\s*`\"':]*$")
)

// Parse returns the blocks of a reply with the files that they are for, and the prose around them. A file may come in several parts.
// Of two versions of the same code the last counts, but a block without a path never displaces one that has it.
func Parse(reply string, shown []File) (files []File, prose string, err error) {
	blocks, prose, err := split(thinking.ReplaceAllString(reply, ""), shown)
	named := map[File]bool{}
	for _, block := range blocks {
		file, explicit := block.file(shown)
		displaces := slices.ContainsFunc(files, func(earlier File) bool { return named[earlier] && overlap(earlier, file) })
		if file.Path == "" || echoesExample(file, shown) || displaces && !explicit {
			continue
		}
		files = slices.DeleteFunc(files, func(earlier File) bool { return overlap(earlier, file) && len(lost(earlier, file.Content)) == 0 })
		files = append(files, file)
		named[file] = explicit
	}
	return files, prose, err
}

// Covers reports whether the blocks have something for each file that may be changed.
func Covers(blocks, shown []File) bool {
	editable := editablePaths(shown)
	return len(editable) > 0 && !slices.ContainsFunc(editable, func(name string) bool {
		_, sent := find(blocks, name)
		return !sent
	})
}

// overlap reports whether two blocks are versions of the same code, and not different parts of a file.
func overlap(a, b File) bool {
	if a.Path != b.Path {
		return false
	}
	first := source.Declared(a.Path, a.Content)
	second := source.Declared(b.Path, b.Content)
	// Imports declare nothing, and may come in a block of their own.
	if importsOnly.MatchString(a.Content) || importsOnly.MatchString(b.Content) {
		return false
	}
	return first == nil || second == nil || slices.ContainsFunc(first, func(name string) bool { return slices.Contains(second, name) })
}

func split(reply string, shown []File) (blocks []codeBlock, prose string, err error) {
	var text strings.Builder
	var open []string // the indent, fence and info of the block being read
	var block codeBlock
	nested := 0
	lines := strings.Split(strings.ReplaceAll(reply, "\r\n", "\n"), "\n")
	for i, line := range lines {
		fence := opening.FindStringSubmatch(strings.TrimRight(line, " \t"))
		isFence := fence != nil && (open == nil || len(fence[2]) >= len(open[1]) && len(fence[1]) < len(open[0])+4)
		switch {
		case open == nil && isFence:
			open = fence[1:]
			block.info = strings.TrimSpace(fence[3])
		case open == nil:
			if !pathLine.MatchString(line) {
				text.WriteString(line + "\n")
			}
			block.heading = cmp.Or(strings.TrimSpace(line), block.heading)
		case isFence && fence[3] == "" && nested == 0 && (len(open[1]) > 3 || !block.goesOn(lines[i+1:], shown)):
			blocks = append(blocks, block)
			open = nil
			block = codeBlock{}
		default:
			// A model may put a file that holds code blocks in a fence that is no longer than theirs.
			if isFence && (fence[3] != "" || nested == 0) {
				nested++
			} else if isFence {
				nested--
			}
			block.content += strings.TrimPrefix(line, open[0]) + "\n"
		}
	}
	if open != nil {
		err = errors.New("a code block is not closed")
	}
	return blocks, strings.TrimSpace(text.String()), err
}

// goesOn reports whether a bare fence opens a block inside the file, and does not end it:
// the file is one that holds such blocks, and two more fences follow before the next file.
func (b codeBlock) goesOn(rest []string, shown []File) bool {
	const ticks = "```"
	file, _ := b.file(shown)
	original, _ := find(shown, file.Path)
	if path.Ext(file.Path) != ".md" && strings.Count(b.content, ticks) >= strings.Count(original.Content, ticks) {
		return false
	}
	fences := 0
	for i, line := range rest {
		if !opening.MatchString(strings.TrimRight(line, " \t")) {
			continue
		}
		if fences != 1 && i > 0 && pathIn(rest[i-1], shown) != "" {
			return false
		}
		fences++
		if fences == 2 {
			return true
		}
	}
	return false
}

// file finds out which file a block is, and whether the reply says so. The path is empty for a mere illustration.
func (b codeBlock) file(shown []File) (file File, explicit bool) {
	first, rest, _ := strings.Cut(b.content, "\n")
	label := b.info[strings.LastIndexAny(b.info, " :=")+1:]
	if name := pathIn(first, shown); name != "" {
		if original, ok := find(shown, name); ok && !strings.HasPrefix(original.Content, first) {
			return File{Path: name, Content: strings.TrimLeft(rest, "\n")}, true
		}
	}
	name := cmp.Or(pathIn(label, shown), pathIn(b.heading, shown))
	if name == "" {
		// Small models often leave the path out. Then only the content can tell.
		return File{Path: b.owner(shown).Path, Content: b.content}, false
	}
	// They also head the corrected source with the name of the test that failed.
	if file, ok := find(shown, name); ok && !file.Editable && likeness(file, b.content) == 0 {
		if owner := b.owner(shown); owner.Editable && likeness(owner, b.content) > 0 {
			name = owner.Path
		}
	}
	return File{Path: name, Content: b.content}, true
}

// pathIn returns the path that a line consists of. A bare name stands for the one shown file that has it.
func pathIn(line string, shown []File) string {
	// The pattern knows no name without a dot, or with a space.
	if file, ok := find(shown, strings.Trim(line, " #*`:")); ok {
		return file.Path
	}
	match := pathLine.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	name := path.Clean(match[1])
	alike := slices.DeleteFunc(slices.Clone(shown), func(file File) bool { return path.Base(file.Path) != name })
	if len(alike) == 1 {
		return alike[0].Path
	}
	return name
}

func find(files []File, name string) (File, bool) {
	if i := slices.IndexFunc(files, func(file File) bool { return file.Path == name }); i >= 0 {
		return files[i], true
	}
	return File{}, false
}

func filledLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

package wholefile

import (
	"path"
	"slices"
	"strings"
)

// owner returns the file that a block belongs to by its content, or none.
func (b codeBlock) owner(shown []File) File {
	candidates := slices.DeleteFunc(slices.Clone(shown), func(file File) bool { return !b.mayBeIn(file) })
	var best File
	var most []int
	for _, file := range candidates {
		// Of files that define the same names, it is one that may be changed, and then the most similar.
		score := []int{likeness(file, b.content), 0, sharedLines(file.Content, b.content)}
		if file.Editable {
			score[1] = 1
		}
		if score[0] > 0 && slices.Compare(score, most) > 0 {
			best = file
			most = score
		}
	}
	editable := slices.DeleteFunc(candidates, func(file File) bool { return !file.Editable })
	if best.Path == "" && len(editable) == 1 && b.definesWhatIsCalled(editable[0].Path, shown) {
		return editable[0]
	}
	return best
}

// mayBeIn goes by the block's tag.
func (b codeBlock) mayBeIn(file File) bool {
	tag := strings.TrimSuffix(strings.ToLower(b.info), "lang")
	extension := strings.TrimPrefix(path.Ext(file.Path), ".")
	return tag == "" || tag == extension || tag == languageOf(file.Path) || slices.Contains(scriptTags, tag) && slices.Contains(scriptTags, extension)
}

var scriptTags = strings.Fields("javascript typescript js jsx mjs cjs ts tsx mts cts")

// definesWhatIsCalled recognises a function that the project calls, and has yet to get.
func (b codeBlock) definesWhatIsCalled(name string, shown []File) bool {
	return slices.ContainsFunc(definitions(File{Path: name, Content: b.content}), func(defined string) bool {
		return slices.ContainsFunc(shown, func(file File) bool {
			return wordsOf(wordPattern, file.Content)[defined] && strings.Contains(file.Content, defined+"(")
		})
	})
}

// likeness counts the file's definitions that the content has too.
func likeness(file File, content string) int {
	return len(definitions(file)) - len(lost(file, content))
}

func sharedLines(a, b string) int {
	others := filledLines(b)
	return len(slices.DeleteFunc(filledLines(a), func(line string) bool { return !slices.Contains(others, line) }))
}

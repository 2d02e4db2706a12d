package wholefile

import (
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// System is the system prompt.
const System = "You are a careful software engineer. You have no tools, and cannot run commands. " +
	"The files that you need are in the message. Fix the cause of a failure, and never weaken a check."

// forTools matches the parts of a round's prompt that only an agent with tools can act on. Told to run the checks
// and report, a small model makes up a report. Without the parts that vary, a server can cache the start.
var forTools = lazy.Compile(`(?m)^(?:To run just their files: .*\n|This is cycle \d+ of .*\n\n|Log: /.*\n` +
	`|# How to work\n\n(?:- .*\n)+\n?|# Recent commits\n\n(?:- .*\n)+\n?|Say in a few lines .*? changed\. )`)

const (
	examplePath = "sample_cube.py"
	exampleFix  = "def cube(x):\n    return x * x * x\n"
)

// echoesExample is true of the example too if a model sends it back under another name.
func echoesExample(file File, shown []File) bool {
	_, known := find(shown, file.Path)
	return !known && (strings.HasSuffix(file.Path, examplePath) || file.Content == exampleFix)
}

// Example is an exchange to put before the real one. A small model takes the form from this, and not from being told.
func Example() (prompt, reply string) {
	broken := File{Path: examplePath, Content: "def cube(x):\n    return x * x\n", Editable: true}
	mended := File{Path: examplePath, Content: exampleFix}
	test := File{Path: "test_" + examplePath, Content: "def test_cube():\n    assert cube(2) == 8\n"}
	const task = "An example, from another project. What fails: test_sample_cube.py:2 assert 4 == 8"
	return Question{Task: task, Files: []File{test, broken}}.String(), strings.TrimSpace(mended.block())
}

// Question is what the model is asked.
type Question struct {
	Task     string
	Files    []File
	TooLarge []string
	ReadOnly bool
	// Flaw is why the last reply was not used, if there was one.
	Flaw error
}

// String always ends as the example does: a small model repeats any remark that comes after that.
func (q Question) String() string {
	var text strings.Builder
	text.WriteString(strings.TrimSpace(forTools.ReplaceAllString(q.Task, "")) + "\n\n")
	if q.Flaw != nil {
		text.WriteString("Your last reply was not used: " + q.Flaw.Error() + "\n\n")
	}
	// Unless the tests stand apart, a small model rewrites the one that the failure names.
	for i, heading := range []string{"# Files to read\n\n", "# Source files\n\n"} {
		for _, file := range q.Files {
			if file.Editable == (i == 1) {
				text.WriteString(heading + file.block() + "\n")
				heading = ""
			}
		}
	}
	if len(q.TooLarge) > 0 {
		text.WriteString("Too large to show, so not to be changed: " + words.List(q.TooLarge, 5) + "\n\n")
	}
	if q.ReadOnly {
		return text.String() + "Answer from these files. You cannot change them."
	}
	return text.String() + "# Your reply\n\n" + form(q.Files)
}

// form says what a reply must look like.
func form(files []File) string {
	switch editable := editablePaths(files); len(editable) {
	case 0:
		return "For each file that you write, give its path on one line, then its whole content in one code block."
	case 1:
		return "Write the corrected " + editable[0] + ". Give its path on one line, then the whole file in one code block. Leave nothing out."
	default:
		return "Correct what is wrong in " + strings.Join(editable, ", ") +
			". For each file that you change or add, give its path on one line, then the whole file in one code block. Leave nothing out."
	}
}

func editablePaths(files []File) []string {
	var paths []string
	for _, file := range files {
		if file.Editable {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// block shows a file in the form in which it should come back.
func (f File) block() string {
	fence := "```"
	for strings.Contains(f.Content, fence) {
		fence += "`"
	}
	content := strings.TrimSuffix(strings.ReplaceAll(f.Content, "\r\n", "\n"), "\n")
	return f.Path + "\n" + fence + languageOf(f.Path) + "\n" + content + "\n" + fence + "\n"
}

var languages = map[string]string{"py": "python", "js": "javascript", "ts": "typescript", "rs": "rust", "rb": "ruby"}

// languageOf gives the usual tag of a code block.
func languageOf(name string) string {
	extension := strings.TrimPrefix(path.Ext(name), ".")
	if language, ok := languages[extension]; ok {
		return language
	}
	return extension
}

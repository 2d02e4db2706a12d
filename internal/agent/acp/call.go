package acp

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// A toolCall gathers what several updates, and any request for permission, say of one use of a tool.
type toolCall struct {
	id, kind, title, command string
	paths                    []string
	hasDiff                  bool

	started, refused bool
	reported         *headless.Call
}

func (c *toolCall) add(update gjson.Result) {
	// A program may ask about a side of the call, such as a folder that it reaches, under another kind.
	if c.kind == "" || c.kind == "other" {
		c.kind = cmp.Or(update.Get("kind").Str, c.kind)
	}
	c.title = cmp.Or(update.Get("title").Str, c.title)
	c.command = cmp.Or(commandOf(update.Get("rawInput.command")), c.command)
	diffs := update.Get(`content.#(type=="diff")#.path`).Array()
	c.hasDiff = c.hasDiff || len(diffs) > 0
	for _, path := range slices.Concat(update.Get("locations.#.path").Array(), diffs, update.Get("rawInput.[path,file_path]").Array()) {
		if path.Str != "" && !slices.Contains(c.paths, path.Str) {
			c.paths = append(c.paths, path.Str)
		}
	}
}

// commandOf takes a command line, or a list of words.
func commandOf(given gjson.Result) string {
	if !given.IsArray() {
		return given.Str
	}
	var argv []string
	for _, word := range given.Array() {
		argv = append(argv, word.String())
	}
	return shell.Join(argv...)
}

// eventKind goes by the call's input where the program gives it no kind. What names a file is then taken to change it.
func (c *toolCall) eventKind() agent.EventKind {
	vague := c.kind == "" || c.kind == "other"
	switch {
	case c.kind == "edit" || c.kind == "delete" || c.kind == "move" || c.hasDiff || vague && len(c.paths) > 0 && c.command == "":
		return agent.Edits
	case c.kind == "execute" || vague && c.command != "":
		return agent.Runs
	case c.kind == "read" || c.kind == "search":
		return agent.Reads
	default:
		return agent.Notes
	}
}

func (c *toolCall) name() string {
	if c.eventKind() == agent.Notes {
		return cmp.Or(c.title, c.kind, "a tool")
	}
	return cmp.Or(c.kind, "other")
}

// subject is the command line or the file. Gemini CLI has the command only in the title.
func (c *toolCall) subject() string {
	switch {
	case c.eventKind() == agent.Runs:
		return cmp.Or(c.command, c.title)
	case len(c.paths) > 0:
		return c.paths[0]
	default:
		return c.title
	}
}

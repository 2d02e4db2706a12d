package acp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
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
	c.command = cmp.Or(commandOf(update.Get("rawInput")), c.command)
	diffs := update.Get(`content.#(type=="diff")#.path`).Array()
	c.hasDiff = c.hasDiff || len(diffs) > 0
	for _, path := range slices.Concat(update.Get("locations.#.path").Array(), diffs, namedPaths(update.Get("rawInput"))) {
		if path.Str != "" && !slices.Contains(c.paths, path.Str) {
			c.paths = append(c.paths, path.Str)
		}
	}
}

// The protocol leaves a tool's input to each program.
var pathKey = lazy.Compile(`^(?i:(\w*_?)?(path|file|filename)|source|destination)$`)

func namedPaths(input gjson.Result) (paths []gjson.Result) {
	for key, value := range input.ForEach {
		if pathKey.MatchString(key.Str) && !strings.Contains(value.Str, "\n") {
			paths = append(paths, value)
		}
	}
	return paths
}

// commandOf takes a command line, or a list of words. Either may have further arguments beside it.
func commandOf(input gjson.Result) string {
	if len(input.Get("[command,cmd]").Array()) == 0 {
		return ""
	}
	var line []string
	for _, part := range input.Get("[command,cmd,args]").Array() {
		if !part.IsArray() {
			line = append(line, part.Str)
			continue
		}
		for _, word := range part.Array() {
			line = append(line, shell.Join(word.String()))
		}
	}
	return strings.Join(line, " ")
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

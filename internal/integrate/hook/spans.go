package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// What is written while none of the agent's tools runs is the person's. So the hooks note when they do.

var detaches = lazy.Compile(`[^&<>|]&(?:[^&>]|$)|\b(?:nohup|setsid|disown|tmux|screen)\b`)

// keyOf is for a host that gives a tool's use no id. It leaves out a command's text, which may hold a secret.
func keyOf(t tool) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, t.name, t.files, t.command)))
}

func (t tool) spanKey() string {
	if t.lasts {
		return loop.Background + t.key
	}
	return t.key
}

func (c *call) noteToolStart(log workspace.Private) error {
	switch {
	case c.tool.action == delegates:
		return nil
	case c.tool.background || detaches.MatchString(c.tool.command):
		return loop.NoteTool(log, loop.ToolsStart, loop.Background)
	}
	err := loop.NoteTool(log, loop.ToolsStart, c.tool.spanKey())
	if c.tool.action == edits {
		for _, file := range c.tool.files {
			err = errors.Join(err, loop.NoteTool(log, loop.ToolEdits, c.absolute(file)))
		}
	}
	return err
}

func (c *call) noteToolEnd(log workspace.Private) error {
	if c.tool.background {
		return loop.NoteTool(log, loop.ToolsStart, loop.Background)
	}
	return loop.NoteTool(log, loop.ToolsEnd, c.tool.spanKey())
}

// absolute follows the links in a path, as far as it can.
func (c *call) absolute(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.cwd, file)
	}
	if target, err := disk.Resolve(filepath.Clean(file)); err == nil {
		return target
	}
	return filepath.Clean(file)
}

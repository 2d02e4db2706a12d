package hook

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

// state is what the hooks of one loop share. With it, most events need neither git nor the settings.
type state struct {
	Command string
	// Dir is the project folder, Root the tree, and State tillgreen's own folder for it.
	Dir, Root, State string
	Run, RunDir      string
	Private          workspace.Private
	Rules            policy.Rules

	// Cycle is the round that is open. SentBack is the last one in which Claude was kept from stopping.
	Cycle, SentBack int
	// Refused lists what was refused in this round.
	Refused []string
	// Said is the last report of the builder in this round.
	Said string
	// Verdict waits for `tillgreen verdict` to print it.
	Verdict string
}

// toolStarts notes that a tool may write from now on. What is written while none runs is the person's.
func (c *call) toolStarts() error {
	private := c.loop.Private
	if !loop.Lent(private) {
		return nil
	}
	var err error
	switch {
	// A subagent's own tools tell when it is at work.
	case c.Tool == "Agent" || c.Tool == "Task":
	case c.Tool == "Monitor" || gjson.GetBytes(c.Input, "run_in_background").Bool() || detaches.MatchString(c.input("command")):
		err = loop.NoteTool(private, loop.ToolsStart, "the background")
	case slices.Contains(editingTools, c.Tool):
		err = errors.Join(loop.NoteTool(private, loop.ToolsStart, c.AgentID), loop.NoteTool(private, loop.ToolEdits, c.absolute(c.file())))
	default:
		err = loop.NoteTool(private, loop.ToolsStart, c.AgentID)
	}
	return errors.Join(err, private.MarkDeath(false))
}

var detaches = lazy.Compile(`[^&<>|]&(?:[^&>]|$)|\b(?:nohup|setsid|disown|tmux|screen)\b`)

// toolsEnd also keeps the time at which Claude last did something, since no hook tells of an interrupt.
func (c *call) toolsEnd() error {
	if !loop.Lent(c.loop.Private) {
		return nil
	}
	return errors.Join(loop.NoteTool(c.loop.Private, loop.ToolsEnd, c.AgentID), c.loop.Private.MarkDeath(true))
}

// A folder exists while a conversation is in a loop. The hooks' shell line looks for it too.
type folder string

const stateFile = "loop"

func folderOf(env []string, session string) folder {
	states := cmp.Or(proc.Getenv(env, "XDG_STATE_HOME"), proc.Getenv(env, "HOME")+"/.local/state")
	return folder(filepath.Join(states, install.LoopsFolder, fileName(session)))
}

// fileName keeps an id from naming any other place.
func fileName(id string) string {
	if name := url.PathEscape(id); filepath.IsLocal(name) && name != "." {
		return name
	}
	return "unnamed"
}

func (f folder) load(into *state) (found bool, err error) {
	*into = state{}
	err = workspace.Private(f).Load(stateFile, into)
	return into.Run != "", err
}

func (f folder) save(s state) error { return workspace.Private(f).Save(stateFile, s) }

// update does not bring back a loop that the person ended while this hook was at work.
func (f folder) update(s state) error {
	var saved state
	if _, err := f.load(&saved); err != nil || saved.Run != s.Run {
		return err
	}
	return f.save(s)
}

func (f folder) remove() error { return os.RemoveAll(string(f)) }

// hold waits for the conversation's other hooks, so that no tool runs during a judgement, and reads the state afresh.
func (c *call) hold(ctx context.Context) (release func(), err error) {
	lock := flock.New(filepath.Join(string(c.folder), "lock"))
	if _, err = lock.TryLockContext(ctx, 5*time.Millisecond); err == nil {
		_, err = c.folder.load(&c.loop)
	}
	return func() { _ = lock.Close() }, err
}

func (f folder) subagents() string { return filepath.Join(string(f), "subagents") }

func (f folder) setWorking(agentID string, working bool) error {
	return workspace.Private(f.subagents()).Mark(fileName(agentID), working)
}

func (f folder) anyWorking() bool {
	entries, _ := os.ReadDir(f.subagents())
	return len(entries) > 0
}

package hook

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/integrate/install"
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

	// Cycle is the round that is open. SentBack is the last one in which the agent was kept from stopping, and Blocks how often it was in all.
	Cycle, SentBack, Blocks int
	// Sent is what it was last sent back with, and Heard what it had said by then.
	Sent, Heard string
	// UsedTool is set once a tool that may write has been announced.
	UsedTool bool
	// Refused lists what was refused in this round.
	Refused []string
	// Said is the last report of the builder in this round.
	Said string
	// Verdict waits for `tillgreen verdict` to print it.
	Verdict string
}

// A folder exists while a conversation is in a loop. The hooks' shell line looks for it too.
type folder string

const stateFile = "loop"

func folderOf(env []string, host, session string) folder {
	return folderIn(env, install.LoopsFolder, host, session)
}

func folderIn(env []string, kind, host, session string) folder {
	states := cmp.Or(proc.Getenv(env, "XDG_STATE_HOME"), proc.Getenv(env, "HOME")+"/.local/state")
	return folder(filepath.Join(states, kind, host, fileName(session)))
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

// remove takes the host's folder along if that is then empty: a shell line that knows no session looks for that.
func (f folder) remove() error {
	err := os.RemoveAll(string(f))
	_ = os.Remove(filepath.Dir(string(f)))
	return err
}

// armedFile has the time at which the person chose the command. armedFor leaves out one that the model chose, in a turn that was cut short.
const (
	armedFile = "armed"
	armedFor  = 5 * time.Second
)

func (f folder) arm() error { return workspace.Private(f).Save(armedFile, time.Now()) }

// disarm reports whether the command has just been chosen, and forgets that.
func (f folder) disarm() bool {
	var at time.Time
	if err := workspace.Private(f).Load(armedFile, &at); err != nil || at.IsZero() {
		return false
	}
	// A folder that holds a loop stays.
	for _, name := range []string{filepath.Join(string(f), armedFile), string(f), filepath.Dir(string(f))} {
		_ = os.Remove(name)
	}
	return time.Since(at) < armedFor
}

func (f folder) lock(ctx context.Context) (release func(), err error) {
	lock := flock.New(filepath.Join(string(f), "lock"))
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// hold waits for the conversation's other hooks, so that no tool runs during a judgement, and reads the state afresh.
func (c *call) hold(ctx context.Context) (release func(), err error) {
	if release, err = c.folder.lock(ctx); err == nil {
		_, err = c.folder.load(&c.loop)
	}
	return release, err
}

func (f folder) subagents() string { return filepath.Join(string(f), "subagents") }

func (f folder) setWorking(agentID string, working bool) error {
	return workspace.Private(f.subagents()).Mark(fileName(agentID), working)
}

func (f folder) anyWorking() bool {
	entries, _ := os.ReadDir(f.subagents())
	return len(entries) > 0
}

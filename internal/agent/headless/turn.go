package headless

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// exitGrace is how long a program may take to exit after its final event.
const exitGrace = 5 * time.Second

// Turn is one start of a program: what is asked of it, and what its dialect has understood so far.
type Turn struct {
	agent.Request
	Settings config.Agent
	// Resume is the id of the conversation to go on with, if any.
	Resume string

	// ID names the conversation, once the program has said it.
	ID string
	// Message is the model's last prose.
	Message string
	// Usage is as the program reports it.
	Usage model.Usage

	mu   sync.Mutex // held while the dialect runs
	over bool

	past     conversation
	answered bool
	calls    []*Call

	retries      int // since the last answer
	failingSince time.Time
	lastEvent    time.Time // when the program last wrote to stdout, before the line that is being read
	abandoned    *agent.Fault
	silence      *time.Timer // runs while the program waits to retry

	stop      func() // ends the program
	exitTimer *time.Timer
	cleanUps  []func()
}

// Call is one use of a tool by the model.
type Call struct {
	// Refused is set if the program's permissions denied it, and Invalid if it did not run for another reason.
	Refused, Invalid bool

	id, tool string
	event    agent.Event
}

// Writes reports whether the tool is one that can change files.
func (c *Call) Writes() bool { return c.event.Kind == agent.Edits || c.event.Kind == agent.Runs }

func newTurn(settings config.Agent, request agent.Request) *Turn {
	past := parseConversation(request.Conversation)
	if past.ID != "" && request.FollowUp != "" {
		request.Prompt = request.FollowUp
	}
	return &Turn{Request: request, Settings: settings, Resume: past.ID, past: past, lastEvent: time.Now()}
}

// Locked runs a step of a Launch's Talk as the dialect's methods are run: one at a time.
func (t *Turn) Locked(step func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	step()
}

// Answered notes that the model has been reached. Say and Use imply it.
func (t *Turn) Answered() {
	t.answered = true
	t.retries = 0
	t.Stirs()
}

// Say reports the model's prose.
func (t *Turn) Say(text string) {
	t.Answered()
	t.Message = text
	t.Emit(agent.Event{Kind: agent.Says, Text: text})
}

// Use reports a call of a tool. The subject is a command line, a search pattern or a path.
func (t *Turn) Use(id, tool string, kind agent.EventKind, subject string) *Call {
	t.Answered()
	switch kind {
	case agent.Edits, agent.Reads:
		for _, dir := range Spellings(t.Dir) {
			subject = agent.ShortPath(dir, subject)
		}
	case agent.Runs:
	default:
		kind = agent.Notes
		subject = tool
	}
	call := &Call{id: id, tool: tool, event: agent.Event{Kind: kind, Text: subject}}
	t.calls = append(t.calls, call)
	t.Emit(call.event)
	return call
}

// Call finds the last call with this id. If there is none, it returns one that counts nowhere, and false.
func (t *Turn) Call(id string) (*Call, bool) {
	for _, call := range slices.Backward(t.calls) {
		if call.id == id {
			return call, true
		}
	}
	return &Call{}, false
}

// Ended notes the final event. A program that does not exit soon after is stopped.
func (t *Turn) Ended() {
	t.GoesOn()
	t.exitTimer = time.AfterFunc(exitGrace, t.stop)
}

// GoesOn takes Ended back.
func (t *Turn) GoesOn() {
	if t.exitTimer != nil {
		t.exitTimer.Stop()
	}
}

// Project describes the folder of this turn.
func (t *Turn) Project() Project {
	project := Project{Dir: t.Dir, Original: t.Original, Env: t.Env, Settings: t.Settings}
	for _, pair := range t.Env {
		if !slices.Contains(t.CommandEnv, pair) {
			name, _, _ := strings.Cut(pair, "=")
			project.Withheld = append(project.Withheld, name)
		}
	}
	return project
}

// Afterwards registers what to do once the program is gone.
func (t *Turn) Afterwards(cleanUp func()) { t.cleanUps = append(t.cleanUps, cleanUp) }

// Scratch returns a private folder that lasts for the turn.
func (t *Turn) Scratch() (string, error) {
	dir, err := os.MkdirTemp(cmp.Or(proc.Getenv(t.Env, "TMPDIR"), "/tmp"), "tillgreen-agent-")
	if err == nil {
		t.Afterwards(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

// WriteScratch returns a private file with this name and content that lasts for the turn.
func (t *Turn) WriteScratch(name string, content []byte) (string, error) {
	dir, err := t.Scratch()
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, name)
	return file, os.WriteFile(file, content, 0o600)
}

func (t *Turn) cleanUp() {
	t.Locked(func() {
		t.GoesOn()
		t.Stirs()
	})
	for _, cleanUp := range t.cleanUps {
		cleanUp()
	}
}

func (t *Turn) reply(cumulative bool) agent.Reply {
	reply := agent.Reply{Message: t.Message}
	reply.Usage, reply.Conversation = t.account(cumulative)
	for _, call := range t.calls {
		switch {
		case call.Refused && call.event.Kind == agent.Notes:
			reply.Refused = append(reply.Refused, call.tool)
		case call.Refused:
			reply.Refused = append(reply.Refused, call.tool+" "+call.event.Text)
		case call.event.Kind == agent.Runs && !call.Invalid:
			reply.Commands = append(reply.Commands, call.event.Text)
		}
	}
	return reply
}

package hook

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

type eventKind int

const (
	ignored eventKind = iota
	// prompted is a prompt of the person's, and commanded one that asks for a loop.
	prompted
	commanded
	// commandChosen says that the next prompt asks for a loop.
	commandChosen
	toolStarts
	toolEnds
	subagentStarts
	subagentStops
	stopping
	modelFails
	sessionEnds
)

// An event is what a host tells, in the terms that all share. Each kind fills some of it.
type event struct {
	kind eventKind
	// name is the host's own.
	name, session, cwd string
	// agentID and role are those of a subagent.
	agentID, role string

	prompt string
	// request is what follows the command.
	request string
	tool    tool
	// lastMessage returns the agent's last words, which may take a while. It is nil but for a stop.
	lastMessage func() string
	// waiting is set if a subagent's report will wake the agent.
	waiting bool
	// unseen is set if the host will show none of our messages.
	unseen bool
	// problem is why the model gave no answer, or why no loop can start.
	problem string
}

type action int

const (
	// acts is any tool that is not known to leave the files alone.
	acts action = iota
	reads
	edits
	runs
	// delegates starts a subagent, whose own tools tell when it is at work.
	delegates
)

// A tool is one use of a tool.
type tool struct {
	name   string
	action action
	// key is the same at its start and its end. Where a whole batch ends at once, it is the agent's id.
	key     string
	files   []string
	command string
	// background is set if it goes on after its end. lasts is set if it may, and then has no end.
	background, lasts bool
	// elsewhere is set if it would move the work to another folder.
	elsewhere bool
}

// repeats reports whether a prompt is the text that the agent was sent back with, which some hosts submit as they do a person's.
func (e event) repeats(sent string) bool {
	return sent != "" && strings.Contains(e.prompt, strings.TrimSpace(sent))
}

func saying(message string) func() string { return func() string { return message } }

var (
	typedCommand = lazy.Compile(`(?s)^\s*[$/]tillgreen(?:\s+(.*))?$`)
	patchedFile  = lazy.Compile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*?)\s*$`)
)

// takePrompt tells the command from other prompts.
func (e *event) takePrompt(text string) {
	e.kind = prompted
	e.prompt = text
	if found := typedCommand.FindStringSubmatch(text); found != nil {
		e.kind = commanded
		e.request = found[1]
	}
}

// filesOfPatch reads the patch format of OpenAI's models.
func filesOfPatch(patch string) []string {
	var files []string
	for _, found := range patchedFile.FindAllStringSubmatch(patch, -1) {
		files = append(files, found[1])
	}
	return files
}

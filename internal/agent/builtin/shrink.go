package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
)

const (
	// maxContextBytes is about 100,000 tokens.
	maxContextBytes = 400 << 10
	// recentSteps keep their output, as the model is likely to be working from it.
	recentSteps = 5
	// leastHiddenBytes makes hiding rare, since the server has to cache the conversation anew each time.
	leastHiddenBytes = 64 << 10
	// shortResultBytes is the size up to which a result is never hidden. The notice for a hidden one is shorter.
	shortResultBytes = 500
)

const hiddenNotice = "[%d bytes of old output are hidden. To see it as it is now, make the call again, unless it is a command that must not run twice.]"

// shrink keeps the conversation cheap, and within the context. It reports whether it has hidden output.
func (t *turn) shrink() (hid bool) {
	steps := t.conversation.Steps
	room := t.roomForSteps()
	size := bytesOf(steps)
	full := size > room && len(steps) > 1
	shorter := withoutOldOutput(steps, room/4)
	left := bytesOf(shorter)
	// What is left is paid for in full once more, so much more than that has to go.
	pays := size-left >= max(leastHiddenBytes, 2*left)
	switch {
	case (pays || full) && left <= room*3/4 && !t.mustNotEdit:
		t.note("hiding %d kB of old tool output", (size-left)/1000)
		t.conversation.Steps = shorter
		t.conversation.Edited = len(shorter)
		return true
	case full:
		t.startAfresh("the context is full")
	}
	return false
}

// roomForSteps heeds a small context, as Ollama drops what does not fit without a word.
func (t *turn) roomForSteps() int {
	if tokens := t.model.ContextTokens(); tokens > 0 {
		return min(maxContextBytes, tokens*bytesPerToken-len(t.conversation.Prompt))
	}
	return maxContextBytes
}

// withoutOldOutput spares the last step, which the model has yet to see, and the recent ones that fit in room with it.
// Each call keeps a result, as every protocol demands.
func withoutOldOutput(steps []Step, room int) []Step {
	old := max(0, len(steps)-recentSteps)
	for old < len(steps)-1 && bytesOf(steps[old:]) > room {
		old++
	}
	shorter := slices.Clone(steps)
	for i := range old {
		results := slices.Clone(steps[i].Results)
		for j, result := range results {
			if len(result.Text) > shortResultBytes {
				results[j].Text = fmt.Sprintf(hiddenNotice, len(result.Text))
			}
		}
		shorter[i].Results = results
	}
	return shorter
}

func bytesOf(steps []Step) (bytes int) {
	// framing stands for the ids and the field names around a call and its result.
	const framing = 150
	for _, step := range steps {
		bytes += len(step.Answer.Text) + len(step.Note)
		for _, call := range step.Answer.Calls {
			bytes += len(call.Input) + framing
		}
		for _, result := range step.Results {
			bytes += len(result.Text)
		}
	}
	return bytes
}

// rejected reports whether the server would not take a request as it is.
func rejected(err error) bool {
	fault, ok := errors.AsType[*agent.Fault](err)
	return ok && fault.Kind == agent.CannotStart
}

// startAfresh is the last resort. It replaces the conversation with a list of what was done; the files hold the work itself.
func (t *turn) startAfresh(reason string) {
	const remembered = 60
	t.note("%s; going on in a new one", reason)
	prompt := t.request.Prompt
	if len(t.actions) > 0 {
		prompt += fmt.Sprintf(
			"\n\nYou began this work already, and your context ran out. Your changes are in the files. Your last tool calls:\n%s\n\nYour last words: %s",
			strings.Join(t.actions[max(0, len(t.actions)-remembered):], "\n"), clip(t.reply.Message, maxLineBytes))
	}
	t.conversation.Prompt = t.request.Scrub(prompt)
	t.conversation.Steps = nil
	t.conversation.Edited = 0
}

package hook

import (
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// A host is an agent program that a loop can live in.
type host struct {
	title string
	read  func(sent gjson.Result) event
	// write returns the lines of JSON that carry a reply.
	write func(event, reply) []any
	// find returns the project's folder and the host's process.
	find func(event) (dir string, pid int, err error)

	// files are those of the project that make the loop work, and userFiles those outside it.
	files, userFiles []string
	shared           app.SharedFile
	// builder names the subagent that does the work. Without one, the agent itself does.
	builder string
	// mostBlocks is how often in a row it sends an agent back before it lets that stop without a word. Zero means no such cap.
	mostBlocks int
	// trustsEach is set if the person may have let it run some of our hooks and not others.
	trustsEach bool
	// allSaid is set if its last message holds all that the agent has said since the person's prompt.
	allSaid bool
	// noRequest is its prompt after the command alone.
	noRequest string
}

func hostOf(line Line, env []string, sent gjson.Result) (host, error) {
	switch line.Host {
	case "":
		// Copilot CLI runs the hooks of Claude Code too, but not the one that starts a loop.
		if proc.Getenv(env, "COPILOT_PROJECT_DIR") != "" && proc.Getenv(env, "CLAUDE_CODE_SESSION_ID") != sent.Get("session_id").Str {
			return copilotWithClaudesHooks(env, line.Command), nil
		}
		return claude(env, line.Command), nil
	case "codex":
		return codex(env), nil
	case "gemini":
		return gemini(env), nil
	case "copilot":
		return copilot(env, line.Event), nil
	default:
		return host{}, fmt.Errorf("there are no hooks for %q; update tillgreen", line.Host)
	}
}

func (h host) requestIn(prompt string) string {
	if prompt == h.noRequest {
		return ""
	}
	return prompt
}

// capped reports whether the host would pass over one more block.
func (h host) capped(blocks int) bool { return h.mostBlocks > 0 && blocks >= h.mostBlocks }

// findBy finds the project by its hooks' file, since a session may have begun in a folder below it.
func findBy(installed install.Host) func(event) (string, int, error) {
	return func(e event) (string, int, error) { return installed.FolderAbove(e.cwd), proc.Caller(), nil }
}

func inFolder(dir string, names ...string) []string {
	files := make([]string, len(names))
	for i, name := range names {
		files[i] = filepath.Join(dir, name)
	}
	return files
}

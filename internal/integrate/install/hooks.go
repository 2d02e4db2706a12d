package install

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// HookTimeout is how long a host waits for a hook that may run the checks. After that it goes on as if all were well.
const HookTimeout = time.Hour

// LoopsFolder holds a folder for each conversation that is in a loop. It lies in the user's state folder.
const LoopsFolder = "tillgreen/loops"

const (
	hookProgram = "tillgreen hook "
	alwaysFlag  = " --always"
	loopsPath   = `${XDG_STATE_HOME:-$HOME/.local/state}/` + LoopsFolder
	// The program always exits 0, so the shell says this only if it is missing, has crashed, or has given itself up as hung.
	hookFailed = "NOT VERIFIED: tillgreen is not on PATH, or it crashed or hung."
)

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Name    string `json:"name,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	Status  string `json:"statusMessage,omitempty"`
}

// A hookList is our part of a settings file in the shape that Claude Code, Codex and Gemini CLI share.
type hookList struct {
	events []string
	group  func(event string) hookGroup
	// comments is set if the host allows them in that file.
	comments bool
}

// ourLine leaves out a hook of the user's that merely mentions the program.
var ourLine = lazy.Compile(`(^|_ID" \] \|\| )` + hookProgram)

func (l hookList) put(old Text) (Text, error) {
	doc, err := l.read(old)
	if err != nil {
		return old, err
	}
	doc = l.without(doc, func(event string, group gjson.Result) bool { return sameJSON(group, l.group(event)) })
	for _, event := range l.events {
		if !slices.ContainsFunc(doc.get("hooks", event).Array(), func(group gjson.Result) bool { return sameJSON(group, l.group(event)) }) {
			doc = doc.add([]string{"hooks", event}, l.group(event))
		}
	}
	return Text(doc), nil
}

func (l hookList) cut(old Text) (Text, error) {
	if !strings.Contains(old.Body, hookProgram) {
		return old, nil
	}
	doc, err := l.read(old)
	if err != nil {
		return old, err
	}
	return Text(l.without(doc, func(string, gjson.Result) bool { return false })), nil
}

func (l hookList) read(text Text) (document, error) {
	doc := document(text)
	if err := doc.validate(l.comments); err != nil {
		return doc, err
	}
	hooks := doc.get("hooks")
	if hooks.Exists() && !hooks.IsObject() {
		return doc, fmt.Errorf("%q must be an object; mend that, and try again", "hooks")
	}
	for _, event := range l.events {
		if list := hooks.Get(event); list.Exists() && !list.IsArray() {
			return doc, fmt.Errorf("%q in %q must be a list; mend that, and try again", event, "hooks")
		}
	}
	return doc, nil
}

// without takes out our hooks, but for the groups to keep. A hook of the user's stays, even in a group of ours.
func (l hookList) without(doc document, keep func(event string, group gjson.Result) bool) document {
	for _, event := range l.events {
		for i, group := range slices.Backward(doc.get("hooks", event).Array()) {
			hooks := group.Get("hooks").Array()
			left := len(hooks)
			for j, hook := range slices.Backward(hooks) {
				if keep(event, group) || !ourLine.MatchString(hook.Get("command").Str) {
					continue
				}
				path := []string{"hooks", event, fmt.Sprint(i)}
				left--
				if left > 0 {
					path = append(path, "hooks", fmt.Sprint(j))
				}
				doc = doc.remove(path)
			}
		}
	}
	return doc
}

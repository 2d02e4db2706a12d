package control

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/run/history"
)

const (
	hintsFile = "notes.jsonl"
	// closedFile says that no further hint would be heard.
	closedFile = "closed"
)

// ErrEnded means that a job takes no more hints.
var ErrEnded = errors.New("it has ended")

// A storedHint is for one run, or without one for all of the job's.
type storedHint struct {
	history.Hint

	Run string `json:"run,omitempty"`
}

// Tell leaves a hint for one of the job's runs or, without an id, for all that are at work or yet to start.
func (j Job) Tell(run, text string) error {
	line, err := json.Marshal(storedHint{history.Hint{Given: time.Now().UTC(), Text: text}, run})
	if err != nil {
		return err
	}
	return j.withHints(func() error {
		if j.exists(closedFile) || !j.Live() {
			return ErrEnded
		}
		return j.appendLine(hintsFile, string(line))
	})
}

// withHints keeps a hint from arriving between the owner's last look and its end.
func (j Job) withHints(do func() error) error {
	lock := flock.New(j.file(hintsFile + ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func (j Job) hints() []storedHint {
	text, _ := os.ReadFile(j.file(hintsFile)) // Most jobs get none.
	var hints []storedHint
	for line := range bytes.Lines(text) {
		var hint storedHint
		if json.Unmarshal(line, &hint) == nil {
			hints = append(hints, hint)
		}
	}
	return hints
}

// Hints returns those for a run that it does not have on record yet.
func (o *Owner) Hints(run history.Run) []history.Hint {
	if o == nil {
		return nil
	}
	var fresh []history.Hint
	hints := o.hints()
	for _, earlier := range o.earlier {
		hints = append(hints, earlier.hints()...)
	}
	for _, hint := range hints {
		if (hint.Run == "" || hint.Run == run.ID) && !slices.ContainsFunc(run.Hints, hint.Is) {
			fresh = append(fresh, hint.Hint)
		}
	}
	return fresh
}

// Unheard returns the hints that none of these runs has on record.
func (o *Owner) Unheard(runs []history.Run) []history.Hint {
	var unheard []history.Hint
	for _, hint := range o.hints() {
		if !slices.ContainsFunc(runs, func(run history.Run) bool { return slices.ContainsFunc(run.Hints, hint.Is) }) {
			unheard = append(unheard, hint.Hint)
		}
	}
	return unheard
}

// CloseHints refuses all further hints, unless waiting finds that there is one still to be heard. It reports whether it has.
func (o *Owner) CloseHints(waiting func() bool) (closed bool, err error) {
	err = o.withHints(func() error {
		closed = !waiting()
		if !closed {
			return nil
		}
		return os.WriteFile(o.file(closedFile), nil, 0o600)
	})
	return closed, err
}

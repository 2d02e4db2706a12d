package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// keysRow is the last row of a block whose keys are read.
const keysRow = "n note, d diff, s stop; then Enter"

// Controls are what a person can do in the live view.
type Controls struct {
	In *os.File
	// Dir is where a pager starts.
	Dir string
	// Note returns a sentence on who will hear it.
	Note func(text string) (string, error)
	// Diff writes a patch of the work so far.
	Diff func(context.Context, io.Writer) error
	Stop func() error
}

// A keyboard reads lines beside a live view.
type keyboard struct {
	Controls
	Terminal

	live *Live
}

// Listen reads what is typed until the view stops, so that none of it is left for the shell.
// A note that is being written then is waited for.
func (l *Live) Listen(ctx context.Context, controls Controls) {
	k := keyboard{Controls: controls, Terminal: l.screen.Terminal, live: l}
	listening, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for awaitLine(listening, k.In) == nil {
			// Ctrl-D means nothing here.
			line, _ := readPasted(ctx, k.In)
			// An arrow key is no text.
			line = strings.TrimSpace(words.Plain(line))
			if line != "" {
				l.aside(func() { k.obey(ctx, listening, line) })
			}
		}
	}()
	l.locked(func() {
		l.deafen = func() {
			cancel()
			<-done
			DiscardTyped(k.In)
		}
	})
}

// DiscardTyped drops what has been typed and not read, unless the terminal is someone else's by now.
func DiscardTyped(in *os.File) {
	if Foreground(in) {
		_ = discardInput(in) // A terminal that has gone holds nothing.
	}
}

// awaitLine returns once a read would not block. A read that waited would take the shell's keys after Ctrl-Z.
func awaitLine(ctx context.Context, in *os.File) error {
	for ctx.Err() == nil {
		if Foreground(in) && hasLine(in) {
			return nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return context.Cause(ctx)
}

// obey acts on a line. A question that the person has not asked for ends with listening.
func (k keyboard) obey(ctx, listening context.Context, line string) {
	var err error
	switch strings.ToLower(line) {
	case "n", "note":
		err = k.note(k.ask(ctx, "Your note, or nothing to go back: "))
	case "d", "diff":
		err = k.diff(ctx)
	case "s", "stop":
		err = k.Stop()
	default:
		// It may have been meant for the shell.
		if answer := k.ask(listening, "Send \""+words.Line(k.clean(line), 60)+"\" to the agent as a note? [y/N] "); strings.HasPrefix(strings.ToLower(answer), "y") {
			err = k.note(line)
		}
	}
	if err != nil && ctx.Err() == nil {
		k.say("That did not work: %v.", err)
	}
}

func (k keyboard) ask(ctx context.Context, question string) string {
	k.write(question)
	if awaitLine(ctx, k.In) != nil {
		k.write("\n")
		return ""
	}
	answer, err := readPasted(ctx, k.In)
	if err != nil {
		k.write("\n")
	}
	return answer
}

func (k keyboard) note(text string) error {
	if text == "" {
		return nil
	}
	said, err := k.Note(text)
	if err == nil {
		k.write(k.prose(view.Step{Tone: view.Good, Text: said}))
	}
	return err
}

func (k keyboard) diff(ctx context.Context) error {
	file, err := os.CreateTemp("", "tillgreen-diff-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(k.Diff(ctx, file), file.Close()); err != nil {
		return err
	}
	diff, err := readDiff(file.Name())
	if err != nil {
		return err
	}
	// A pager would hide the run for the sake of a few lines.
	switch _, height := k.size(); {
	case len(diff) == 0:
		k.say("Nothing has changed yet.")
	case len(diff) < height/2:
		k.write(k.lines(diff...))
	default:
		k.page(k.Dir, diff)
	}
	return nil
}

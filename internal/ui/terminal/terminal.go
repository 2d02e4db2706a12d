// Package terminal draws the live view of a run, and asks a person about a paused one.
//
// It never changes the terminal's mode, hides the cursor or takes the alternate screen.
// So there is nothing to restore, however the process ends.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Terminal is where a person reads.
type Terminal struct {
	Out  *os.File
	Env  []string
	Keys secret.Keys
}

// Foreground reports whether file is this process's terminal, and not in the hands of the shell or another job.
func Foreground(file *os.File) bool { return file != nil && foreground(file) }

// Dumb reports whether the terminal understands no escape sequences.
func (t Terminal) Dumb() bool { return t.getenv("TERM") == "dumb" }

func (t Terminal) getenv(name string) string { return proc.Getenv(t.Env, name) }

func (t Terminal) size() (width, height int) {
	width, height, _ = term.GetSize(int(t.Out.Fd()))
	// A serial line or a new container has no size.
	return cmp.Or(width, 80), cmp.Or(height, 24)
}

func (t Terminal) write(text string) {
	_, _ = io.WriteString(t.Out, text) // A closed terminal must not end a run.
}

func (t Terminal) say(format string, args ...any) {
	t.write(t.prose(view.Step{Tone: view.Warning, Text: fmt.Sprintf(format, args...)}))
}

// clean makes untrusted text safe. It comes before any cut, which could leave half of a key.
func (t Terminal) clean(text string) string { return t.Keys.Scrub(words.Plain(text)) }

// These are among the basic colours, which the user's theme keeps readable.
var styles = map[view.Tone]string{
	view.Heading: "\x1b[1m", view.Good: "\x1b[32m", view.Bad: "\x1b[31m", view.Warning: "\x1b[33m", view.Quiet: "\x1b[2m",
}

func (t Terminal) paint(tone view.Tone, text string) string {
	if styles[tone] == "" || t.Dumb() || t.getenv("NO_COLOR") != "" {
		return text
	}
	return styles[tone] + text + ansi.ResetStyle
}

// lines renders steps whole, for the terminal to wrap.
func (t Terminal) lines(steps ...view.Step) string {
	var text strings.Builder
	for _, step := range steps {
		text.WriteString(t.paint(step.Tone, t.clean(step.Text)) + "\n")
	}
	return text.String()
}

// prose renders steps with rows broken at spaces, so that a path stays in one piece.
func (t Terminal) prose(steps ...view.Step) string {
	width, _ := t.size()
	var rows []view.Step
	for _, step := range steps {
		for line := range strings.SplitSeq(t.clean(step.Text), "\n") {
			text := strings.TrimLeft(line, " ")
			indent := line[:len(line)-len(text)]
			for _, row := range pack(strings.Split(text, " "), " ", width-len(indent)) {
				rows = append(rows, view.Step{Tone: step.Tone, Text: indent + row})
			}
		}
	}
	return t.lines(rows...)
}

// pack joins items into rows of at most width columns. A longer item gets a row to itself.
func pack(items []string, between string, width int) []string {
	var rows []string
	for _, item := range items {
		if last := len(rows) - 1; last >= 0 && ansi.StringWidth(rows[last]+between+item) <= width {
			rows[last] += between + item
		} else {
			rows = append(rows, item)
		}
	}
	return rows
}

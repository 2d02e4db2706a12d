package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// StartTable is StartLive for many runs. rows is asked for each frame, and gives the most important first.
func StartTable(t Terminal, rows func() []view.Step) *Live {
	l := StartLive(t)
	l.locked(func() { l.table = rows })
	return l
}

// Say adds a line that stays.
func (l *Live) Say(step view.Step) { l.locked(func() { l.draw(step) }) }

// Write adds lines that stay.
func (l *Live) Write(p []byte) (int, error) {
	l.Say(view.Step{Text: strings.TrimSuffix(string(p), "\n")})
	return len(p), nil
}

// table lays out as many rows as fit, with room for the cursor and an empty row above.
func (t Terminal) table(steps []view.Step, width, height int) []string {
	room := height - 2
	if room < 2 {
		return nil
	}
	if len(steps) > room {
		steps = append(steps[:room-1:room-1], view.Step{Tone: view.Quiet, Text: "  and " + words.Count(len(steps)-room+1, "more task")})
	}
	rows := []string{""}
	for _, step := range steps {
		text := strings.NewReplacer("\n", " ", "\t", " ").Replace(t.clean(step.Text))
		rows = append(rows, t.paint(step.Tone, ansi.Truncate(text, min(width, maxWidth)-1, "…")))
	}
	return rows
}

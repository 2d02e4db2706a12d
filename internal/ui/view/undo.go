package view

import (
	"fmt"
	"io"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Undo prints what an undo did, or why it did nothing.
func Undo(out io.Writer, result history.UndoResult, command string) {
	point := "before run " + result.Run
	if result.Redo {
		point = "before the last undo of run " + result.Run
	} else if result.To != nil {
		point = fmt.Sprintf("after %s of run %s", words.Round(*result.To), result.Run)
	}
	switch {
	case result.Refused:
		conflicts(out, result, "keep those edits, and take back the rest:  "+command+" --keep-mine", "take those back too (--redo returns them): "+command+" --force")
		return
	case len(result.NotRestored) > 0:
		printf(out, "All that was saved is as it was %s, with any later edits kept.\n", point)
		section(out, "Changed", pathLines(result.Changed))
		section(out, "Not put back, since no snapshot holds it", pathLines(result.NotRestored))
	case len(result.Changed) == 0:
		printf(out, "Nothing to take back: but for later edits, the tree is as it was %s.\n", point)
	default:
		printf(out, "The tree is as it was %s, with any later edits kept.\n", point)
		section(out, "Changed", pathLines(result.Changed))
	}
	section(out, "In conflict with later edits", pathLines(result.Conflicts))
	if !result.Redo && len(result.Changed) > 0 {
		printf(out, "\nTo undo this: tillgreen undo %s --redo\n", result.Run)
	}
}

// Apply prints what was brought in from a run in a copy, or why nothing was.
func Apply(out io.Writer, result history.UndoResult) {
	command := "tillgreen apply " + result.Run
	switch {
	case result.Refused:
		conflicts(out, result, "keep your side, and bring in the rest:    "+command+" --keep-mine", "take the run's side (undo returns yours): "+command+" --force",
			"have both, between conflict markers:      "+command+" --markers")
		return
	case len(result.Changed) == 0:
		printf(out, "Nothing to bring in: your tree has the changes of run %s.\n", result.Run)
	default:
		printf(out, "The changes of run %s are in your tree, uncommitted.\n", result.Run)
		section(out, "Changed", pathLines(result.Changed))
	}
	section(out, "In conflict with your edits", pathLines(result.Conflicts))
	section(out, "Notes", result.Notes)
}

func conflicts(out io.Writer, result history.UndoResult, ways ...string) {
	printf(out, "Nothing was touched: later edits to %s conflict.\n", words.Count(len(result.Conflicts), "file"))
	section(out, "Conflicts", pathLines(result.Conflicts))
	section(out, "Next", ways)
}

func pathLines(paths []string) []string {
	var shown []string
	for _, path := range paths[:min(len(paths), maxRows)] {
		shown = append(shown, words.Line(path, 200))
	}
	if len(paths) > maxRows {
		shown = append(shown, fmt.Sprintf("and %d more", len(paths)-maxRows))
	}
	return shown
}

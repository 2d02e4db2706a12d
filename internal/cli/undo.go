package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func undoCommand(a *invocation) *cobra.Command {
	var how loop.Undoing
	cmd := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Take back a run's changes, and keep your later edits",
		Args: func(cmd *cobra.Command, args []string) error {
			if how.Redo && how.To != nil {
				return errors.New("give --to or --redo, not both")
			}
			if err := oneSideWins(how.Force, how.KeepMine); err != nil {
				return err
			}
			return oneRun(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			records, err := a.records(cmd.Context())
			if err != nil {
				return err
			}
			result, err := records.Undo(cmd.Context(), runName(args), how)
			if err != nil {
				return err
			}
			command := "tillgreen undo " + result.Run
			if how.Redo {
				command += " --redo"
			} else if how.To != nil {
				command += fmt.Sprint(" --to ", *how.To)
			}
			return moved(a, result, func() { view.Undo(a.stdout, result, command) })
		},
	}
	flags := cmd.Flags()
	optionalInt(flags, &how.To, "to", "put the tree as it was after round `N`; 0 is after the baseline's fixers")
	flags.BoolVar(&how.Redo, "redo", false, "take back the last undo")
	flags.BoolVar(&how.KeepMine, "keep-mine", false, "where your later edits conflict, keep them")
	flags.BoolVar(&how.Force, "force", false, "where your later edits conflict, take them back too")
	return cmd
}

func oneSideWins(force, keepMine bool) error {
	if force && keepMine {
		return errors.New("give --force or --keep-mine, not both")
	}
	return nil
}

// moved prints the result of an undo or an apply. A conflict is exit 1.
func moved(a *invocation, result history.UndoResult, show func()) error {
	if result.Refused {
		a.outcome = model.Stopped
	}
	if !a.json {
		show()
		return nil
	}
	return view.JSON(a.stdout, struct {
		Schema int `json:"schema"`
		history.UndoResult
	}{view.Schema, result})
}

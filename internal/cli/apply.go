package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func applyCommand(a *invocation) *cobra.Command {
	var how loop.Applying
	cmd := &cobra.Command{
		Use:   "apply [RUN]",
		Short: "Bring in a result that has not landed in your tree",
		Args: func(cmd *cobra.Command, args []string) error {
			if how.Markers && (how.Force || how.KeepMine) {
				return errors.New("--markers keeps both sides of a conflict; leave out --force and --keep-mine")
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
			result, err := records.Apply(cmd.Context(), runName(args), how)
			if err != nil {
				return err
			}
			return moved(a, result, func() { view.Apply(a.stdout, result) })
		},
	}
	cmd.Flags().BoolVar(&how.KeepMine, "keep-mine", false, "where your edits conflict, keep them")
	cmd.Flags().BoolVar(&how.Force, "force", false, "where your edits conflict, take the run's; undo brings yours back")
	cmd.Flags().BoolVar(&how.Markers, "markers", false, "where your edits conflict, write both sides between conflict markers")
	return cmd
}

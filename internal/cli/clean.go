package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func cleanCommand(a *invocation) *cobra.Command {
	var how app.Cleaning
	cmd := &cobra.Command{
		Use:   "clean [RUN...]",
		Short: "Delete old runs, their snapshots and unused copies of the tree",
		Long:  "Delete old runs, their snapshots and unused copies of the tree. A deleted run cannot be undone or resumed.",
		Args: func(cmd *cobra.Command, args []string) error {
			how.Names = args
			if how.Keep < 0 {
				return errors.New("--keep must be 0 or more")
			}
			if slices.Contains(args, "") {
				return errors.New("a run's id is empty")
			}
			ways := []bool{cmd.Flag("keep").Changed, how.All, how.Copies, len(args) > 0}
			if len(slices.DeleteFunc(ways, func(given bool) bool { return !given })) > 1 {
				return errors.New("name runs, or give --keep, or give --all, or give --copies")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			records, err := a.records(cmd.Context())
			if err != nil {
				return err
			}
			cleaned, err := records.Clean(cmd.Context(), how)
			if err != nil {
				return err
			}
			if !a.json {
				cleaned.Print(a.stdout)
				return nil
			}
			return view.JSON(a.stdout, struct {
				Schema int `json:"schema"`
				view.Cleaned
			}{view.Schema, cleaned})
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&how.Keep, "keep", 10, "keep the newest `N` runs, and any that is paused or interrupted")
	flags.BoolVar(&how.All, "all", false, "delete every run and every copy, unless it holds work of yours")
	flags.BoolVar(&how.Copies, "copies", false, "delete the copies of the tree, and no run")
	flags.BoolVar(&how.DryRun, "dry-run", false, "say what would be deleted")
	return cmd
}

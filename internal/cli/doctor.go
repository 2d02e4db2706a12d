package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func doctorCommand(a *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Look at git, the settings, the checks, the agents, the sandbox and the hooks",
		Long:  "Look at all that a run needs, and give the fix for each problem. It runs no check and calls no model.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := app.Doctor(cmd.Context(), a.options)
			if err != nil {
				return err
			}
			dir, err := app.ProjectDir(a.options.Dir)
			if err != nil {
				return err
			}
			found = append(found, install.Diagnose(cmd.Context(), dir, a.options.Env)...)
			ready := !slices.ContainsFunc(found, func(d model.Diagnosis) bool { return d.Health == model.Problem })
			if !ready {
				a.outcome = model.Blocked
			}
			if !a.json {
				view.Doctor(a.stdout, found)
				return nil
			}
			return view.JSON(a.stdout, struct {
				Schema   int               `json:"schema"`
				Ready    bool              `json:"ready"`
				Findings []model.Diagnosis `json:"findings"`
			}{view.Schema, ready, found})
		},
	}
	checkFlags(cmd.Flags(), &a.options)
	agentFlags(cmd.Flags(), &a.options)
	return cmd
}

package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/integrate/ci"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/report"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func checkCommand(a *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the checks once, with no agent",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			setup, err := a.resolve(cmd.Context())
			if err != nil {
				return err
			}
			if a.options.OnlyList {
				return a.listChecks(setup)
			}
			view.Commands(a.stderr, setup.Config)
			for _, warning := range setup.TestsLeftOut() {
				fmt.Fprintln(a.stderr, "Warning: "+words.Plain(warning))
			}
			checks, err := setup.Check(cmd.Context(), view.Progress{Out: a.stderr}.Show)
			if err != nil {
				return err
			}
			outcome := "green"
			failing := checks.Failing()
			if slices.ContainsFunc(failing, func(c model.CheckResult) bool { return c.Outside != nil && c.Outside.Certain }) {
				outcome = "blocked"
				a.outcome = model.Blocked
			} else if len(failing) > 0 {
				outcome = "red"
				a.outcome = model.Stopped
			}
			w := setup.Workspace
			a.publisher(setup.Keys()).publish(ci.OfChecks(w.Project(), setup.Config.CheckNames(), checks), func(out io.Writer) error {
				return report.ChecksMarkdown(out, setup.Config, checks, w.Dir, w.Root)
			})
			if !a.json {
				view.Checks(a.stdout, checks)
				return nil
			}
			return view.JSON(a.stdout, struct {
				Schema  int          `json:"schema"`
				Outcome string       `json:"outcome"`
				Checks  model.Checks `json:"checks"`
				Notes   []string     `json:"notes,omitempty"`
			}{view.Schema, outcome, view.Public(setup.Config, checks), setup.TestsLeftOut()})
		},
	}
	checkFlags(cmd.Flags(), &a.options)
	cmd.Flags().BoolVar(&a.options.OnlyList, "list", false, "show the checks, where they come from, and what was left out and why; run nothing")
	a.junitFlag(cmd)
	coverageFlag(cmd.Flags(), &a.options)
	return cmd
}

func (a *invocation) listChecks(setup *app.Setup) error {
	list := view.ListOf(setup.Config, setup.LeftOut, setup.Keys().Scrub)
	if a.json {
		return view.JSON(a.stdout, list)
	}
	list.Print(a.stdout)
	return nil
}

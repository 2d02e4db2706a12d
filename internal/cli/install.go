package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/integrate/install"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// An integration is a subcommand of both `install` and `uninstall`.
type integration struct {
	name, short string
	// flags and removeFlags, if set, add to those of `install` and `uninstall`.
	flags, removeFlags func(*pflag.FlagSet)
	add, remove        planner
}

// A planner fills a plan, whose Dir is the project's folder.
type planner func(context.Context, *install.Plan) error

func integrations(a *invocation) []integration {
	all := []integration{claudeIntegration(a)}
	for _, host := range install.Hosts() {
		all = append(all, hostIntegration(a, host))
	}
	return append(all, gitHook(a), gitHub(a))
}

func installCommands(a *invocation) []*cobra.Command {
	add := &cobra.Command{Use: "install", Short: "Let another tool call tillgreen"}
	remove := &cobra.Command{Use: "uninstall", Short: "Take out what `install` wrote"}
	var names []string
	for _, each := range integrations(a) {
		names = append(names, each.name)
		cmd := planCommand(a, each.name, each.short, each.add)
		if each.flags != nil {
			each.flags(cmd.Flags())
		}
		add.AddCommand(cmd)
		undo := planCommand(a, each.name, "Take out what `install "+each.name+"` wrote", each.remove)
		if each.removeFlags != nil {
			each.removeFlags(undo.Flags())
		}
		remove.AddCommand(undo)
	}
	for _, cmd := range []*cobra.Command{add, remove} {
		// Without this, cobra answers a mistyped name with the help and exit code 0.
		cmd.FParseErrWhitelist.UnknownFlags = true
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			return model.Because(model.BadUsage, fmt.Errorf("%s takes one of: %s", cmd.Name(), strings.Join(names, ", ")))
		}
	}
	return []*cobra.Command{add, remove}
}

func planCommand(a *invocation, name, short string, fill planner) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := app.ProjectDir(a.options.Dir)
			if err != nil {
				return err
			}
			plan := &install.Plan{Dir: dir, Changes: []install.Change{}, Notes: []string{}}
			if err = fill(cmd.Context(), plan); err == nil && !dryRun {
				err = plan.Apply()
			}
			if err != nil {
				return model.Because(model.BadUsage, err)
			}
			return printPlan(a, plan, dryRun)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list the files, and change none")
	return cmd
}

func printPlan(a *invocation, plan *install.Plan, dryRun bool) error {
	if a.json {
		return view.JSON(a.stdout, struct {
			Schema int              `json:"schema"`
			DryRun bool             `json:"dry_run"`
			Files  []install.Change `json:"files"`
			Notes  []string         `json:"notes"`
		}{view.Schema, dryRun, plan.Changes, plan.Notes})
	}
	for _, change := range plan.Changes {
		fmt.Fprintf(a.stdout, "%-9s  %s\n", change.Action, words.Plain(change.Path))
	}
	if len(plan.Changes) == 0 {
		fmt.Fprintln(a.stdout, "There is nothing to change.")
	} else if dryRun {
		fmt.Fprintln(a.stdout, "This was a dry run: no file has changed.")
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(a.stderr, words.Plain(note))
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func runCommand(a *invocation) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Run an agent until the checks pass",
		Long:  "Run an agent until the checks pass. Without a task, it fixes what fails.",
	}
	flags := cmd.Flags()
	checkFlags(flags, &a.options)
	coverageFlag(flags, &a.options)
	agentFlags(flags, &a.options)
	a.junitFlag(cmd)
	roleFlags(flags, &a.options)
	flags.StringVar(&a.options.SpecFile, "spec", "", "read the task from `FILE`, which is then protected; - is stdin")
	sourceFlags(flags, &a.options.Source)
	guardFlags(flags, &a.options)
	deliveryFlags(flags, &a.options)
	flags.BoolVar(&a.options.Worktree, "worktree", false, "leave your tree alone, and the result on a new branch")
	flags.BoolVar(&a.options.InPlace, "in-place", false, "work in your tree itself, and not in a copy of it")
	optionalInt(flags, &a.options.Rounds, "rounds", fmt.Sprintf("give an agent at most `N` turns (default %d)", config.Default().Brakes.Rounds))
	flags.BoolVar(&a.options.Confirm, "confirm", false, "pause after each round until you approve it")
	flags.BoolVar(&a.options.Plan, "plan", false, "have the task planned first, and pause until you approve the plan")
	flags.StringVar(&a.options.PlanFile, "out", "", "with --plan, write the plan to `FILE` as tasks for batch")
	flags.BoolVar(&a.options.Tolerant, "no-new-failures", false, "tolerate the failures that are there before the task")
	flags.BoolVar(&dryRun, "dry-run", false, "run the checks once, and print them with the agent, the limits and the first prompt; call no agent")
	checkRace := raceFlags(flags, &a.options.Race)

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return errors.Join(checkRace(), onePlace(a.options), oneSource(a.options.Source), oneTask(cmd, args))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.options.Task = strings.Join(args, "")
		a.options.Attended = a.attended()
		if a.options.SpecFile == "-" {
			a.options.Stdin = interruptible(cmd.Context(), a.options.Stdin)
		}
		setup, err := a.resolve(cmd.Context())
		if err != nil {
			return err
		}
		agents, err := setup.Agents()
		if err != nil {
			return err
		}
		if dryRun {
			return preview(cmd.Context(), a, setup)
		}
		if setup.Race.Attempts > 0 {
			return runRace(cmd.Context(), a, setup)
		}
		return a.run(cmd.Context(), setup, agents)
	}
	a.detachFlag(cmd)
	return cmd
}

func onePlace(o app.Options) error {
	if o.InPlace && (o.Worktree || o.Race.Attempts > 0) {
		return errors.New("--worktree and --race work in copies of the tree; leave out --in-place")
	}
	return nil
}

// oneTask keeps a mistyped flag or an unset variable from becoming part of the prompt.
func oneTask(cmd *cobra.Command, args []string) error {
	switch spec := cmd.Flag("spec"); {
	case len(args) > 1:
		return fmt.Errorf("the task must be one argument; put it in quotes: tillgreen run %q", strings.Join(args, " "))
	case len(args) == 1 && strings.TrimSpace(args[0]) == "":
		return errors.New("the task is empty; leave it out to have the failing checks fixed")
	case len(args) == 1 && (args[0] == model.CommitRounds && cmd.Flag("commit").Changed || slices.Contains(mergeMethods, args[0]) && cmd.Flag("auto-merge").Changed):
		return fmt.Errorf("%q would be taken for the task; join it to its flag, as in --commit=rounds", args[0])
	case spec.Changed && spec.Value.String() == "":
		return errors.New("--spec is empty; name a file, or - for stdin")
	default:
		return nil
	}
}

func (a *invocation) run(ctx context.Context, setup *app.Setup, agents loop.Builders) error {
	attempt := setup.Attempt()
	return a.drive(ctx, attempt, func(ctx context.Context, send events.Sink) (view.Report, error) {
		return attempt.Run(ctx, agents, send)
	})
}

func preview(ctx context.Context, a *invocation, setup *app.Setup) error {
	if !a.json {
		setup.Banner().Print(a.stdout)
	}
	checks, prompt, err := setup.Preview(ctx, view.Progress{Out: a.stderr}.Show)
	if err != nil {
		return err
	}
	if a.json {
		return view.JSON(a.stdout, struct {
			Schema int               `json:"schema"`
			DryRun bool              `json:"dry_run"`
			Checks model.Checks      `json:"checks"`
			Agents []string          `json:"agents"`
			Hosts  map[string]string `json:"hosts"`
			Brakes config.Brakes     `json:"brakes"`
			Prompt string            `json:"prompt"`
		}{view.Schema, true, view.Public(setup.Config, checks), append([]string{}, setup.Config.Agents...), setup.Hosts(), setup.Config.Brakes, prompt})
	}
	if setup.Goal.Task == "" && len(checks.Failing()) == 0 {
		prompt = "None: the checks pass and there is no task.\n"
	}
	_, err = fmt.Fprint(a.stdout, "\nFirst prompt:\n\n", words.Plain(prompt))
	return err
}

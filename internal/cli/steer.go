package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// stopPatience is far above what an agent or a check gets to end in. A result may still be landing then.
const stopPatience = time.Minute

func (a *invocation) target(ctx context.Context, name string) (*app.Records, app.Steered, error) {
	records, err := a.records(ctx)
	if err != nil {
		return nil, app.Steered{}, err
	}
	target, err := records.Steered(name)
	return records, target, err
}

// say prints the result of a command that has only a sentence to give.
func (a *invocation) say(run, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if !a.json {
		_, err := fmt.Fprintln(a.stdout, words.Plain(message))
		return err
	}
	return view.JSON(a.stdout, struct {
		Schema  int    `json:"schema"`
		Run     string `json:"run"`
		Message string `json:"message"`
	}{view.Schema, run, message})
}

func noteCommand(a *invocation) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "note TEXT",
		Short: "Give a hint to a run, race or batch that is at work",
		Long:  "Give a hint to a run, race or batch that is at work. It adds to the task, and the agent gets it with its next turn.",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return fmt.Errorf("the note must be one argument; put it in quotes, and name a run with --run: tillgreen note %q", strings.Join(args, " "))
			case strings.TrimSpace(runName(args)) == "":
				return errors.New(`the note is empty; write what the agent should know: tillgreen note "use the csv package"`)
			case cmd.Flag("run").Changed && name == "":
				return errors.New("--run is empty; leave it out to mean what is at work")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			records, target, err := a.target(cmd.Context(), name)
			if err != nil {
				return err
			}
			if err := records.Tell(target, strings.TrimSpace(args[0])); err != nil {
				return err
			}
			return a.say(target.Run.ID, "%s", whoHears(target))
		},
	}
	cmd.Flags().StringVar(&name, "run", "", "tell `RUN`, if several are at work or only one task of a batch is meant")
	return cmd
}

func whoHears(target app.Steered) string {
	switch {
	case target.Job.Kind == control.Race:
		return "Noted. Every attempt of the race gets it with its next turn."
	case target.Job.Kind == control.Batch && target.Task() == "":
		return "Noted. Every task that is at work or yet to start gets it with its next turn."
	default:
		return "Noted. The agent gets it with its next turn."
	}
}

func stopCommand(a *invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "stop [RUN]",
		Short: "End a run, race or batch that is at work, as Ctrl-C would",
		Args:  oneRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			records, target, err := a.target(cmd.Context(), runName(args))
			if err != nil {
				return err
			}
			id := target.Run.ID
			asked, err := records.Stop(target)
			if err != nil {
				return err
			}
			if !asked {
				return a.say(id, "%s is not at work.", id)
			}
			late := model.Because(model.Busy, fmt.Errorf("%s was asked to stop, and has not yet; if it is suspended, bring it back with `fg`", id))
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), stopPatience, late)
			defer cancel()
			if err := control.Until(ctx, func() bool { return !records.AtWork(target) }); err != nil {
				return err
			}
			return a.say(id, "Stopped %s. `tillgreen status %[1]s` says where it stands, and how to go on.", id)
		},
	}
}

func waitCommand(a *invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "wait [RUN]",
		Short: "Wait for a run, race or batch, and end as it did",
		Args:  oneRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			records, target, err := a.target(cmd.Context(), runName(args))
			if err != nil {
				return err
			}
			if err := control.Until(cmd.Context(), func() bool { return !records.AtWork(target) }); err != nil {
				return err
			}
			if result, kept := resultOf(target); kept {
				a.exit = &result.Exit
				if a.json {
					return view.JSON(a.stdout, result.JSON)
				}
				_, err := fmt.Fprint(a.stdout, words.Plain(result.Text))
				return err
			}
			report, err := records.Report(cmd.Context(), target.Run.ID)
			if err != nil {
				return err
			}
			a.outcome = report.End.Reason.Outcome()
			// Its process was killed between the proof and the landing.
			if a.outcome == model.Running {
				a.outcome = model.Interrupted
			}
			if a.json {
				return view.JSON(a.stdout, report.Summary())
			}
			report.Print(a.stdout)
			return nil
		},
	}
}

func resultOf(target app.Steered) (control.Result, bool) {
	if target.Job == nil || target.Task() != "" {
		return control.Result{}, false
	}
	return target.Job.Result()
}

func logsCommand(a *invocation) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs [RUN]",
		Short: "Show the progress of a run, race or batch",
		Args:  oneRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			records, target, err := a.target(cmd.Context(), runName(args))
			if err != nil {
				return err
			}
			id := target.Run.ID
			if target.Job == nil {
				return model.Because(model.BadUsage, fmt.Errorf("run %s has no log of its progress; `tillgreen status %[1]s` has its report", id))
			}
			var text strings.Builder
			out := a.stdout
			if a.json {
				out = &text
			}
			// A value may have become known as a secret since it was logged.
			if err := target.Job.Log(cmd.Context(), maskedWriter{out, records.Keys(target.Run)}, follow); err != nil || !a.json {
				return err
			}
			return view.JSON(a.stdout, struct {
				Schema int    `json:"schema"`
				Run    string `json:"run"`
				Log    string `json:"log"`
			}{view.Schema, id, text.String()})
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on showing it until the work ends")
	return cmd
}

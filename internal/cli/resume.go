package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func resumeCommand(a *invocation) *cobra.Command {
	var word loop.ResumeOptions
	var approve, reject bool
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on after a pause, a stop or a crash",
		Long:  "Go on after a pause, a stop or a crash, with the settings that the run stored. What you have edited meanwhile is kept.",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case approve && reject:
				return errors.New("give --approve or --reject, not both")
			case cmd.Flag("more").Changed && word.More < 1:
				return errors.New("--more must be at least 1")
			case cmd.Flag("note").Changed && strings.TrimSpace(word.Note) == "":
				return errors.New("--note is empty; write what the agent should know")
			case cmd.Flag("config").Changed:
				return errors.New("a run keeps the settings that it started with; change one with --set KEY=VALUE")
			}
			return oneRun(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&approve, "approve", false, "accept a paused result, or a plan")
	flags.BoolVar(&reject, "reject", false, "take back the rounds that a pause is about, and have the agent try again")
	flags.StringVar(&word.Note, "note", "", "pass `TEXT` to the agent, also after a green")
	flags.IntVar(&word.More, "more", 0, "allow `N` more rounds (default: those that are left, or else as many as at first)")
	checkFlags(flags, &a.options)
	coverageFlag(flags, &a.options)
	agentFlags(flags, &a.options)
	a.junitFlag(cmd)
	roleFlags(flags, &a.options)
	_ = flags.MarkHidden("tests-first") // It counts only before the first turn.
	guardFlags(flags, &a.options)
	deliveryFlags(flags, &a.options)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		word.Note = strings.TrimSpace(word.Note)
		if approve {
			word.Answer = history.Approve
		} else if reject {
			word.Answer = history.Reject
		}
		records, err := a.records(cmd.Context())
		if err != nil {
			return err
		}
		attempt, err := records.Reconsider(runName(args), a.options)
		if err != nil {
			return err
		}
		a.mask(attempt.Setup.Keys())
		return a.drive(cmd.Context(), attempt, func(ctx context.Context, observer events.Sink) (view.Report, error) {
			return attempt.Resume(ctx, word, observer)
		})
	}
	a.detachFlag(cmd)
	return cmd
}

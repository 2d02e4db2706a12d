package cli

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func diffCommand(a *invocation) *cobra.Command {
	var round *int
	cmd := &cobra.Command{
		Use:   "diff [RUN]",
		Short: "Show what a run changed",
		Args:  oneRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			records, report, err := a.report(cmd.Context(), args)
			if err != nil {
				return err
			}
			// Into a file or a pipe it goes byte for byte, for `git apply`.
			var text strings.Builder
			out := io.Writer(&text)
			if file, isFile := a.stdout.(*os.File); !a.json && isFile && !term.IsTerminal(int(file.Fd())) {
				out = file
			}
			var changes []model.Change
			if job := liveGroup(records, runName(args)); job != nil && round == nil {
				changes, err = records.DiffOf(cmd.Context(), out, *job)
			} else {
				changes, err = records.Diff(cmd.Context(), out, report, round)
			}
			if err != nil {
				return err
			}
			if !a.json {
				_, err = io.WriteString(a.stdout, words.Plain(text.String()))
				return err
			}
			return view.JSON(a.stdout, struct {
				Schema  int            `json:"schema"`
				Run     string         `json:"run"`
				Changes []model.Change `json:"changes"`
				Diff    string         `json:"diff"`
			}{view.Schema, report.ID, append([]model.Change{}, changes...), text.String()})
		},
	}
	optionalInt(cmd.Flags(), &round, "round", "show what the agent changed in round `N`, even if that was rolled back")
	return cmd
}

// liveGroup returns the race or batch that is at work, unless one of its runs is named.
func liveGroup(records *app.Records, name string) *control.Job {
	steered, err := records.Steered(name)
	if err != nil || !steered.Live() || steered.Job.Kind == control.Run || name != "" && !steered.Run.IsBatch() {
		return nil
	}
	return steered.Job
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func initCommand(a *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the discovered checks to tillgreen.toml",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			written, err := app.Init(a.options)
			if err != nil {
				return err
			}
			for _, warning := range written.Warnings {
				fmt.Fprintln(a.stderr, "Warning:", words.Line(warning, 400))
			}
			if a.json {
				return view.JSON(a.stdout, struct {
					Schema int            `json:"schema"`
					Files  []string       `json:"files"`
					Checks []config.Check `json:"checks"`
				}{view.Schema, written.Files, written.Checks})
			}
			view.Commands(a.stdout, written.Config)
			_, err = fmt.Fprintln(a.stdout, "Wrote", words.Plain(words.List(written.Files, len(written.Files))))
			return err
		},
	}
	checkFlags(cmd.Flags(), &a.options)
	return cmd
}

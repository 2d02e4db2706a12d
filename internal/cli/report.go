package cli

import (
	"bytes"
	"io"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/ui/report"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

func reportCommand(a *invocation) *cobra.Command {
	var page string
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Write a run up, as Markdown or as a web page",
		Args: func(cmd *cobra.Command, args []string) error {
			if err := checkPageFlag(cmd, page); err != nil {
				return err
			}
			return oneRun(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			records, run, err := a.report(cmd.Context(), args)
			if err != nil {
				return err
			}
			// The saved diffs may hold a value that was not known as a secret then.
			keys := records.Keys(run.Run)
			var markdown, html bytes.Buffer
			if err := writeMasked(&markdown, keys, report.Markdown, run); err != nil {
				return err
			}
			if page != "" {
				if err := writeMasked(&html, keys, report.HTML, run); err != nil {
					return err
				}
			}
			page, err = savePage(records.Workspace.Dir, page, html.Bytes())
			if err != nil {
				return err
			}
			switch {
			case a.json:
				return view.JSON(a.stdout, struct {
					view.Summary

					Markdown string `json:"markdown"`
				}{run.Summary(), markdown.String()})
			case page == "":
				_, err = markdown.WriteTo(a.stdout)
			default:
				err = a.showPage(page, html.Bytes())
			}
			return err
		},
	}
	cmd.Flags().StringVar(&page, "html", "", "write one self-contained page to `FILE`; - is stdout")
	return cmd
}

func writeMasked(out io.Writer, keys secret.Keys, write func(io.Writer, view.Report) error, run view.Report) error {
	masked := keys.Writer(out)
	if err := write(masked, run); err != nil {
		return err
	}
	return masked.Close()
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/report"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

type statsOptions struct {
	since time.Time
	all   bool
	page  string
}

func statsCommand(a *invocation) *cobra.Command {
	var options statsOptions
	var since string
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count what the runs solved and cost, by agent and by week",
		Long:  "Count what the runs solved and cost, by agent and by week. Runs that `clean` has deleted count too.",
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flag("since").Changed {
				options.since, err = stats.ParseSince(since, time.Now())
			}
			return errors.Join(err, checkPageFlag(cmd, options.page), cobra.NoArgs(cmd, args))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.showStats(cmd.Context(), options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "count the runs that started within an `AGE` (12h, 30d, 4w), or from a date on (2026-01-31)")
	flags.BoolVar(&options.all, "all", false, "count every project of yours, also those that are gone")
	flags.StringVar(&options.page, "html", "", "write one self-contained page to `FILE`; - is stdout")
	return cmd
}

func (a *invocation) showStats(ctx context.Context, options statsOptions) error {
	dir, err := app.ProjectDir(a.options.Dir)
	if err != nil {
		return err
	}
	figures, err := a.gatherStats(ctx, options)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if options.page != "" {
		if err := report.StatsHTML(&html, figures); err != nil {
			return err
		}
	}
	page, err := savePage(dir, options.page, html.Bytes())
	switch {
	case err != nil:
	case a.json:
		err = view.JSON(a.stdout, figures)
	case page == "":
		figures.Print(a.stdout)
	default:
		err = a.showPage(page, html.Bytes())
	}
	return err
}

func (a *invocation) gatherStats(ctx context.Context, options statsOptions) (view.Stats, error) {
	figures := view.Stats{Schema: view.Schema, All: options.all, At: time.Now()}
	var counted app.Counted
	if options.all {
		var err error
		counted, err = app.CountEverywhere(ctx, a.options)
		if err != nil {
			return figures, err
		}
	} else {
		records, err := a.records(ctx)
		if err != nil {
			return figures, err
		}
		counted = records.Count()
		figures.Project = filepath.Base(records.Workspace.Root)
	}
	figures.Summary = stats.Summarize(counted.Entries, options.since, time.Local)
	figures.Unreadable = len(counted.Problems)
	if figures.Unreadable > 0 {
		fmt.Fprintf(a.stderr, "tillgreen: %s\n", words.Plain(words.List(counted.Problems, 3)))
	}
	return figures, nil
}

package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/ui/terminal"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// terminal returns what lies behind stderr. Its Out is nil unless that is a file.
func (a *invocation) terminal() terminal.Terminal {
	return terminal.Terminal{Out: a.console, Env: a.options.Env, Keys: a.keys}
}

// keyboard is nil unless stdin is a file.
func (a *invocation) keyboard() *os.File {
	in, _ := a.options.Stdin.(*os.File)
	return in
}

// listens reports whether the live view can read keys. With --json, or into a pipe, they may be meant for another program.
func (a *invocation) listens() bool { return a.animated() && a.attended() && !a.piped }

func isPipe(out io.Writer) bool {
	file, _ := out.(*os.File)
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// listen has a live view read the keys, if it may.
func (a *invocation) listen(ctx context.Context, live *terminal.Live) {
	if !a.listens() {
		return
	}
	job := a.job
	target := app.Steered{Job: &job.Job}
	target.Run.ID = job.ID
	live.Listen(ctx, terminal.Controls{
		In: a.keyboard(), Dir: job.records.Workspace.Dir,
		Note: func(text string) (string, error) { return whoHears(target), job.Tell("", a.keys.Scrub(text)) },
		Diff: func(ctx context.Context, out io.Writer) error {
			_, err := job.records.DiffOf(ctx, out, job.Job)
			return err
		},
		Stop: func() error { return job.Stop("") },
	})
}

// animated reports whether stderr can show a live view.
func (a *invocation) animated() bool {
	t := a.terminal()
	return terminal.Foreground(t.Out) && !t.Dumb() && !a.inCI()
}

// progress shows a run on stderr. Nothing else may be printed before stop.
func (a *invocation) progress(ctx context.Context) (observer events.Sink, stop func()) {
	if a.animated() {
		live := terminal.StartLive(a.terminal())
		a.listen(ctx, live)
		return func(event events.Event) {
			view.Progress{Out: a.log}.Show(event)
			live.Show(event)
		}, live.Stop
	}
	heartbeat := view.StartHeartbeat(a.stderr)
	return heartbeat.Show, heartbeat.Stop
}

// attended reports whether there is a person to ask.
func (a *invocation) attended() bool {
	return !a.json && !a.inCI() && terminal.Foreground(a.keyboard()) && terminal.Foreground(a.terminal().Out)
}

// inCI matters because some services give a job a terminal, at which no one sits.
func (a *invocation) inCI() bool {
	return !slices.Contains([]string{"", "0", "false"}, strings.ToLower(proc.Getenv(a.options.Env, "CI")))
}

// ask is the human gate. A note without an answer sends the work back; with neither, the run stays paused.
func (a *invocation) ask(ctx context.Context, setup *app.Setup, report view.Report) (answer history.Answer, note string, err error) {
	return terminal.Gate{Terminal: a.terminal(), In: a.keyboard(), Workspace: setup.Workspace, Report: report}.Ask(ctx)
}

package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/engine"
	"github.com/tillgreen/tillgreen/internal/loop"
	"github.com/tillgreen/tillgreen/internal/proc"
	"github.com/tillgreen/tillgreen/internal/record"
	"github.com/tillgreen/tillgreen/internal/terminal"
	"github.com/tillgreen/tillgreen/internal/view"
)

// terminal returns what lies behind stderr. Its Out is nil unless that is a file.
func (a *app) terminal() terminal.Terminal {
	t, out := terminal.Terminal{Env: a.options.Env}, a.stderr
	if masked, ok := out.(maskedWriter); ok {
		t.Keys, out = masked.keys, masked.out
	}
	t.Out, _ = out.(*os.File)
	return t
}

// animated reports whether stderr can show a live view.
func (a *app) animated() bool {
	t := a.terminal()
	return terminal.Foreground(t.Out) && !t.Dumb() && !a.inCI()
}

// progress shows a run on stderr. Nothing else may be printed before stop.
func (a *app) progress() (observer loop.Observer, stop func()) {
	if a.animated() {
		live := terminal.StartLive(a.terminal())
		return live, live.Stop
	}
	heartbeat := view.StartHeartbeat(a.stderr)
	return heartbeat, heartbeat.Stop
}

// attended reports whether there is a person to ask.
func (a *app) attended() bool {
	in, _ := a.options.Stdin.(*os.File)
	return !a.json && !a.inCI() && terminal.Foreground(in) && terminal.Foreground(a.terminal().Out)
}

// inCI matters because some services give a job a terminal, at which no one sits.
func (a *app) inCI() bool {
	return !slices.Contains([]string{"", "0", "false"}, strings.ToLower(proc.Getenv(a.options.Env, "CI")))
}

// ask is the human gate. A note without an answer sends the work back; with neither, the run stays paused.
func (a *app) ask(ctx context.Context, setup *engine.Setup, report view.Report) (answer record.Answer, note string, err error) {
	in, _ := a.options.Stdin.(*os.File)
	return terminal.Gate{Terminal: a.terminal(), In: in, Workspace: setup.Workspace, Report: report}.Ask(ctx)
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// A job is the run, race or batch that this process works on, as other processes can steer it.
type job struct {
	*control.Owner

	records *app.Records
	cancel  func()
	result  control.Result
}

// openJob makes the work that follows one that can be steered. All that goes to stderr from now on is in its log too.
func (a *invocation) openJob(ctx context.Context, setup *app.Setup, id string, kind control.Kind) (context.Context, error) {
	owner, err := setup.Workspace.Home().Jobs().Open(ctx, id, kind)
	if err != nil {
		return nil, err
	}
	a.job = &job{Owner: owner, records: setup.Records()}
	ctx, a.job.cancel = owner.Context(ctx, "")
	a.log = maskedWriter{lenientWriter{owner.Log}, a.keys}
	a.stderr = io.MultiWriter(a.log, a.stderr)
	if a.parent != nil {
		_ = debug.SetCrashOutput(owner.Log, debug.CrashOptions{}) // It is only for whoever looks into a crash.
		owner.Joined = func(run string) { a.leaveParent(setup, run) }
	}
	return ctx, nil
}

// A lenientWriter keeps a full disk from taking the terminal's output with it.
type lenientWriter struct{ out io.Writer }

func (w lenientWriter) Write(p []byte) (int, error) {
	_, _ = w.out.Write(p)
	return len(p), nil
}

// closeJob leaves the result for `wait`.
func (a *invocation) closeJob(exit int) {
	if a.job == nil {
		return
	}
	a.job.cancel()
	a.job.result.Exit = exit
	if err := errors.Join(a.job.End(a.job.result), a.job.Close()); err != nil {
		fmt.Fprintln(a.stderr, "Warning: could not store the result for `tillgreen wait`:", words.Plain(err.Error()))
	}
}

// keep holds a result in both forms, since `wait` may ask for the other.
func (a *invocation) keep(text string, data any) {
	if a.job == nil {
		return
	}
	var encoded strings.Builder
	if view.JSON(&encoded, data) == nil {
		a.job.result = control.Result{Text: a.keys.Scrub(text), JSON: json.RawMessage(a.keys.Scrub(encoded.String()))}
	}
}

// printResult prints how a job has ended.
func (a *invocation) printResult(write func(io.Writer), data any) error {
	var text strings.Builder
	write(&text)
	a.keep(text.String(), data)
	if a.json {
		// The person who reads the log of a CI job still gets the report.
		fmt.Fprint(a.stderr, text.String())
		return view.JSON(a.stdout, data)
	}
	fmt.Fprintln(a.stderr)
	fmt.Fprint(io.MultiWriter(a.log, a.stdout), text.String())
	return nil
}

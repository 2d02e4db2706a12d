package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// With --detach, the same command is started again in a session of its own. Its parent passes on what it prints until
// the work has begun, so that a mistake shows at once and with its exit code.
const (
	detachedVariable = "TILLGREEN_DETACHED=1"
	// farewell ends each stream when the work has begun. Nothing that is printed holds one.
	farewell = 0
)

// detachFlag lets a command go on in the background. It must follow the setting of RunE.
func (a *invocation) detachFlag(cmd *cobra.Command) {
	detach := cmd.Flags().Bool("detach", false, "return once the work has begun; see wait, logs, note and stop")
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *detach && cmd.Flags().Changed("dry-run"):
			return model.Because(model.BadUsage, errors.New("--dry-run starts nothing that could go on; leave it or --detach out"))
		case *detach && a.parent == nil:
			return a.detach(cmd.Context())
		default:
			return work(cmd, args)
		}
	}
}

func (a *invocation) detach(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(context.WithoutCancel(ctx), program, a.args...)
	child.Env = append(slices.Clip(a.options.Env), detachedVariable)
	if a.options.SpecFile == "-" || strings.HasPrefix(a.options.SpecFile, "/dev/") {
		child.Stdin = a.options.Stdin
	}
	proc.OwnSession(child)
	stdout, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	stderr, err := child.StderrPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	// Windows has no interrupt to send.
	unwatch := context.AfterFunc(ctx, func() {
		if child.Process.Signal(os.Interrupt) != nil {
			_ = child.Process.Kill()
		}
	})
	defer unwatch()
	var relays sync.WaitGroup
	relays.Go(func() { passOn(a.stderr, stderr) })
	begun := passOn(a.stdout, stdout)
	relays.Wait()
	if begun {
		return nil
	}
	if err := child.Wait(); !child.ProcessState.Exited() {
		return fmt.Errorf("the detached process ended before the work began: %w", err)
	}
	a.exit = new(child.ProcessState.ExitCode())
	return nil
}

// passOn copies lines, and reports whether they end in the farewell.
func passOn(out io.Writer, in io.Reader) bool {
	lines := bufio.NewReader(in)
	for {
		line, err := lines.ReadString('\n')
		if line == string(rune(farewell))+"\n" {
			return true
		}
		_, _ = io.WriteString(out, line) // A closed pipe must not keep the child from starting.
		if err != nil {
			return false
		}
	}
}

// A parent is the detached process's line to the one that started it.
type parent struct {
	stdout, stderr io.Writer
	leave          sync.Once
	gone           atomic.Bool
}

// An untilGone writes to the parent for as long as that listens. A write to its closed pipe would end this process.
type untilGone struct {
	out    io.Writer
	parent *parent
}

func (w untilGone) Write(p []byte) (int, error) {
	if w.parent.gone.Load() {
		return len(p), nil
	}
	return w.out.Write(p)
}

// adoptParent prepares a process that --detach has started. Its checks and agents do not learn of that.
func (a *invocation) adoptParent() {
	if !slices.Contains(a.options.Env, detachedVariable) {
		return
	}
	a.options.Env = slices.DeleteFunc(slices.Clone(a.options.Env), func(variable string) bool { return variable == detachedVariable })
	a.parent = &parent{stdout: a.stdout, stderr: a.stderr}
	a.stdout = untilGone{a.stdout, a.parent}
	a.stderr = untilGone{a.stderr, a.parent}
}

// leaveParent says that the work has begun, and lets the parent end.
func (a *invocation) leaveParent(setup *app.Setup, run string) {
	p := a.parent
	p.leave.Do(func() {
		p.gone.Store(true)
		if a.job.Kind == control.Batch {
			run = a.job.ID
		}
		message := fmt.Sprintf("The %s %s goes on in the background.", a.job.Kind, run)
		report := view.Report{RunDir: setup.Workspace.Runs().Dir(run)}
		report.ID = run
		report.End = &history.End{Ending: model.Ending{Reason: model.UnderWay, Message: message}}
		summary := struct {
			view.Summary

			Batch string `json:"batch,omitempty"`
		}{Summary: report.Summary()}
		if a.job.Kind == control.Batch {
			summary.Batch = run
		}
		if a.json {
			_ = view.JSON(p.stdout, summary) // The work goes on, whoever listens.
		} else {
			view.Detached(p.stdout, message, run)
		}
		for _, out := range []io.Writer{p.stderr, p.stdout} {
			fmt.Fprintf(out, "%c\n", farewell)
		}
	})
}

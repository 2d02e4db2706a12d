// Package headless runs an agent's own command-line program, which is prompted on stdin and prints JSON lines.
// An adapter says how to start its program and what the lines mean. The rest is here.
package headless

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

const stderrBytes = 2 << 10

// Program describes one CLI.
type Program struct {
	Title   string // its name for people
	Command string // its name on PATH
	Install string // how to get it
	// Cumulative is set if the usage of a resumed turn includes the earlier turns.
	Cumulative bool
	// Host is as in agent.Kind.
	Host func(settings config.Agent, env []string) string
	// Vet says why it must not start in a project and, after a semicolon, what to do. It may be nil.
	Vet func(ctx context.Context, project Project) error
	// Prepare says how to start it for a turn. Its error is a Fault, or else means that the program cannot start.
	Prepare func(turn *Turn) (Launch, error)
}

// Launch is how to start a program, and how to understand it.
type Launch struct {
	Argv, Env []string
	// Stdin holds the prompt, in a form in which the program takes all of it for text.
	Stdin string
	// Talk, if set, takes the place of Stdin. It runs beside the program, and must return soon after ctx ends or the program does.
	Talk    func(ctx context.Context, stdin io.Writer, exited <-chan struct{})
	Dialect Dialect
	Probe   Probe
	// LoginAdvice is the next step if the login is refused.
	LoginAdvice string
}

// Dialect tells a Turn what the program's output means. No two of its methods are called at once.
type Dialect interface {
	// Event takes a line of stdout. It passes over what it does not know.
	Event(line []byte)
	// Remark takes a line of stderr.
	Remark(line string)
	// Verdict says why the turn failed, or returns nil. A Fault without a kind is a crash or, before any answer,
	// a failure to start. One without a message gets the exit code and the end of stderr.
	Verdict(exitCode int, stderr string) *agent.Fault
}

// Found reports whether the program is on the PATH of env.
func (p Program) Found(env []string) bool {
	_, err := proc.LookPath(p.Command, env)
	return err == nil
}

// New returns the agent, unless the settings ask for what no such program has.
func (p Program) New(settings config.Agent) (agent.Agent, error) {
	if settings.Temperature != nil {
		return nil, fmt.Errorf("%s has no temperature: remove the key", p.Title)
	}
	if settings.WholeFiles != nil && *settings.WholeFiles {
		return nil, fmt.Errorf("%s edits with its own tools: remove whole_files", p.Title)
	}
	return cli{p, settings}, agent.CheckBaseURL(settings.BaseURL)
}

type cli struct {
	program  Program
	settings config.Agent
}

func (c cli) Turn(ctx context.Context, request agent.Request) (agent.Reply, error) {
	turn := newTurn(c.settings, request)
	err := c.run(ctx, turn)
	// Programs word a lost conversation in many ways. All fail before the model answers, so a second try repeats nothing.
	if fault, ok := errors.AsType[*agent.Fault](err); ok && fault.Kind == agent.CannotStart && turn.Resume != "" && !turn.answered {
		request.Emit(agent.Event{Kind: agent.Notes, Text: "the conversation cannot go on; starting afresh"})
		request.Conversation = ""
		return c.Turn(ctx, request)
	}
	return turn.reply(c.program.Cumulative), err
}

func (c cli) prepare(ctx context.Context, turn *Turn) (Launch, error) {
	if err := c.program.vet(ctx, turn.Project()); err != nil {
		return Launch{}, err
	}
	return c.program.Prepare(turn)
}

func (p Program) vet(ctx context.Context, project Project) error {
	if p.Vet == nil {
		return nil
	}
	return p.Vet(ctx, project)
}

func (c cli) run(ctx context.Context, turn *Turn) error {
	defer turn.cleanUp()
	launch, err := c.prepare(ctx, turn)
	if _, typed := errors.AsType[*agent.Fault](err); typed {
		return err
	} else if err != nil {
		return agent.Faultf(agent.CannotStart, "%s: %v", c.program.Title, err)
	}

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	turn.stop = stop
	stdin, endInput, err := launch.input(ctx, turn)
	if err != nil {
		return agent.Faultf(agent.CannotStart, "%s: %v", c.program.Title, err)
	}
	oneAtATime := func(read func([]byte)) io.WriteCloser {
		return agent.Lines(func(line []byte) {
			turn.mu.Lock()
			defer turn.mu.Unlock()
			// Whole lines, so that the two streams do not cut into each other.
			fmt.Fprintf(turn.Transcript, "%s\n", line)
			read(line)
		})
	}
	tail := &agent.Tail{Limit: stderrBytes}
	stdout := oneAtATime(func(line []byte) {
		launch.Dialect.Event(line)
		turn.lastEvent = time.Now()
	})
	stderr := oneAtATime(func(line []byte) { launch.Dialect.Remark(string(line)) })
	exit, err := turn.Runner.Run(running, proc.Command{
		Argv: launch.Argv, Dir: turn.Dir,
		// By this variable, tillgreen's own hooks know that they have nothing to do.
		Env:   append(launch.Env, "TILLGREEN_RUN_DIR="+turn.RunDir),
		Stdin: stdin, Stdout: stdout, Stderr: io.MultiWriter(stderr, tail),
	})
	_ = stdout.Close()
	_ = stderr.Close()
	endInput()
	turn.mu.Lock()
	defer turn.mu.Unlock()
	turn.over = true

	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, proc.ErrNotFound):
		return agent.Faultf(agent.CannotStart, "%v; %s", err, c.program.Install)
	case err != nil && running.Err() == nil:
		return agent.Faultf(agent.CannotStart, "%v", err)
	}
	fault := turn.abandoned
	if fault == nil {
		fault = launch.Dialect.Verdict(exit.Code, tail.String())
	}
	if fault == nil {
		return nil
	}
	if err := launch.Probe.certificateError(ctx, fault.Message, launch.Env); err != nil {
		return agent.Faultf(agent.CannotStart, "%s: the certificate of %s is refused: %v; correct the address, or name your authority's file in %s",
			c.program.Title, HostOf(launch.Probe.URL), err, launch.Probe.Authorities[0])
	}
	return c.complete(turn.refine(*fault), turn.answered, describeExit(exit.Code, tail.String()), launch.LoginAdvice)
}

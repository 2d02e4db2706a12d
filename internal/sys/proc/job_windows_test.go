package proc_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// TestMain lets the test program stand in for commands, since Windows has no shell to count on.
func TestMain(m *testing.M) {
	switch role := os.Getenv("ROLE"); role {
	case "":
		m.Run()
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %s", os.Args[1:], input)
		os.Exit(3)
	case "child":
		time.Sleep(5 * time.Minute)
	case "leaves", "stays":
		startChild()
		if role == "stays" {
			time.Sleep(5 * time.Minute)
		}
	case "runner":
		command := playing("stays")
		command.Stdout = os.Stdout
		log.Fatal(proc.Runner{}.Run(context.Background(), command))
	}
}

func playing(role string, args ...string) proc.Command {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	return proc.Command{Argv: append([]string{self}, args...), Env: []string{"ROLE=" + role}}
}

func plainly(role string) *exec.Cmd {
	command := playing(role)
	cmd := exec.CommandContext(context.Background(), command.Argv[0])
	cmd.Env = command.Env
	return cmd
}

// startChild starts a child that is detached and holds the output open, and prints both ids.
func startChild() {
	child := plainly("child")
	child.Stdout = os.Stdout
	proc.OwnSession(child)
	if err := child.Start(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(os.Getpid(), child.Process.Pid)
}

// family reads what startChild printed.
func family(t *testing.T, output io.Reader) (parent, child int) {
	t.Helper()
	if _, err := fmt.Fscan(bufio.NewReader(output), &parent, &child); err != nil {
		t.Fatalf("the command named no child: %v", err)
	}
	return parent, child
}

func TestACommandGetsItsArgumentsAndInputAndGivesItsCode(t *testing.T) {
	args := []string{"two words", `a "quote"`, `C:\ends\`, "", "%PATH%", "*", "grün"}
	var output bytes.Buffer
	command := playing("echo", args...)
	command.Stdin, command.Stdout = strings.NewReader("input"), &output
	exit, err := proc.Runner{}.Run(t.Context(), command)
	if want := fmt.Sprintf("%q input", args); err != nil || exit != (proc.Exit{Code: 3}) || output.String() != want {
		t.Errorf("%+v, %v, and the output %s; want %s", exit, err, &output, want)
	}
}

func TestNoChildOutlivesItsCommand(t *testing.T) {
	for role, c := range map[string]struct {
		timeout time.Duration
		want    proc.Exit
	}{
		"leaves": {time.Minute, proc.Exit{}},
		"stays":  {10 * time.Second, proc.Exit{Code: 124, TimedOut: true}},
	} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			var output bytes.Buffer
			command := playing(role)
			command.Stdout, command.Timeout = &output, c.timeout
			if exit, err := (proc.Runner{}).Run(t.Context(), command); err != nil || exit != c.want {
				t.Errorf("%+v, %v; want %+v", exit, err, c.want)
			}
			if parent, child := family(t, &output); proc.Alive(parent) || proc.Alive(child) {
				t.Errorf("alive: the command %t, its child %t", proc.Alive(parent), proc.Alive(child))
			}
		})
	}
}

func TestAnInterruptEndsACommandAndItsChild(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	output, input := io.Pipe()
	command := playing("stays")
	command.Stdout = input
	ended := make(chan error, 1)
	go func() {
		_, err := proc.Runner{}.Run(ctx, command)
		input.CloseWithError(err)
		ended <- err
	}()
	parent, child := family(t, output)
	if !proc.Alive(parent) || !proc.Alive(child) {
		t.Fatal("they ended before the interrupt")
	}
	interrupt := errors.New("interrupt")
	cancel(interrupt)
	if err := <-ended; !errors.Is(err, interrupt) || proc.Alive(parent) || proc.Alive(child) {
		t.Errorf("%v; alive: the command %t, its child %t", err, proc.Alive(parent), proc.Alive(child))
	}
}

func TestAKillOfTheRunnerEndsACommandAndItsChild(t *testing.T) {
	runner := plainly("runner")
	output, err := runner.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := runner.Start(); err != nil {
		t.Fatal(err)
	}
	parent, child := family(t, output)
	if born := proc.Birth(child); born == "" || born == proc.Birth(os.Getpid()) {
		t.Errorf("the child has no birth of its own: %q", born)
	}
	if err := runner.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = runner.Wait()
	for deadline := time.Now().Add(30 * time.Second); proc.Alive(parent) || proc.Birth(child) != ""; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("alive: the command %t, its child %t", proc.Alive(parent), proc.Alive(child))
		}
	}
}

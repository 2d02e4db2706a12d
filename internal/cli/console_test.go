//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// A console is a pseudo-terminal with an emulator at its other end, in a copy of the project "shell".
type console struct {
	scene

	cmd    *exec.Cmd
	keys   *os.File
	closed chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

// hold keeps an agent or a check waiting until release.
const hold = "until [ -e $OUT/released ]; do sleep 0.02; done"

func newConsole(t *testing.T, width, height int, env ...string) *console {
	t.Helper()
	t.Parallel()
	c := &console{scene: newScene(t), screen: vt.NewEmulator(width, height), closed: make(chan struct{})}
	c.env = append(append(c.env, "TERM=xterm-256color"), env...)
	archive, err := txtar.ParseFile("testdata/projects/shell.txtar")
	c.must(err)
	c.must(txtar.Write(archive, c.dir))
	return c
}

func (c *console) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *console) tillgreen(args ...string) { c.launch(testenv.Binary(c.t), args...) }

func (c *console) launch(program string, args ...string) {
	c.cmd = exec.CommandContext(c.t.Context(), program, args...)
	c.cmd.Dir, c.cmd.Env = c.dir, c.env
	keys, err := pty.StartWithSize(c.cmd, &pty.Winsize{Cols: uint16(c.screen.Width()), Rows: uint16(c.screen.Height())})
	c.must(err)
	c.keys = keys
	c.t.Cleanup(func() { _ = c.cmd.Wait(); keys.Close() })
	go func() {
		defer close(c.closed)
		_, _ = io.Copy(c, keys) // It ends in an error when the last process has gone.
	}()
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw.Write(p)
	return c.screen.Write(p)
}

// program puts a shell script on the PATH. A link of that name leads to the machine's own program, and so goes first.
func (c *console) program(name, script string) {
	testenv.Write(c.t, c.dir, map[string]string{"../script": "#!/bin/sh\n" + script})
	testenv.Sh(c.t, c.dir, c.env, `rm -f "$PATH/`+name+`"; cp ../script "$PATH/`+name+`"; chmod +x "$PATH/`+name+`"`)
}

func (c *console) press(keys string) {
	_, err := c.keys.WriteString(keys)
	c.must(err)
}

func (c *console) release() { testenv.Write(c.t, c.dir, map[string]string{"../released": ""}) }

func (c *console) resize(width, height int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.screen.Resize(width, height)
	c.must(pty.Setsize(c.keys, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

func (c *console) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.dir, name))
	return string(text)
}

func (c *console) exists(name string) bool {
	_, err := os.Stat(filepath.Join(c.dir, name))
	return err == nil
}

var padding = regexp.MustCompile(`(?m) +$`)

// text returns what has scrolled away, and what is on the screen.
func (c *console) text() (above, visible string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.screen.Scrollback().Lines() {
		above += line.String() + "\n"
	}
	return padding.ReplaceAllString(above, ""), strings.TrimRight(padding.ReplaceAllString(ansi.Strip(c.screen.Render()), ""), "\n")
}

func (c *console) all() string {
	above, visible := c.text()
	return above + visible
}

func (c *console) await(what string, there func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !there(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("the screen never showed %s:\n%s", what, c.all())
		}
	}
}

// see waits until the screen matches.
func (c *console) see(pattern string) {
	c.t.Helper()
	wanted := regexp.MustCompile(pattern)
	c.await(pattern, func() bool { _, visible := c.text(); return wanted.MatchString(visible) })
}

// exits waits for the end, and matches all that the terminal holds. A pattern after "!" must not match.
func (c *console) exits(code int, patterns ...string) {
	c.t.Helper()
	select {
	case <-c.closed:
	case <-time.After(time.Minute):
		c.t.Fatalf("it did not end:\n%s", c.all())
	}
	if _ = c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("exit %d, want %d:\n%s", c.cmd.ProcessState.ExitCode(), code, c.all())
	}
	for _, pattern := range patterns {
		if bare, banned := strings.CutPrefix(pattern, "!"); regexp.MustCompile(bare).MatchString(c.all()) == banned {
			c.t.Errorf("want %s:\n%s", pattern, c.all())
		}
	}
}

func (c *console) neverSent(pattern string) {
	c.t.Helper()
	if found := regexp.MustCompile(pattern).FindString(c.raw.String()); found != "" {
		c.t.Errorf("the terminal was sent %q", found)
	}
}

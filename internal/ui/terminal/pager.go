package terminal

import (
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// page shows the whole diff: in a pager if there is one that works, or else in the terminal's scrollback.
func (t Terminal) page(dir string, diff []view.Step) {
	pager := t.getenv("PAGER")
	painter := t
	if (pager == "" || pager == "less") && t.has("less") && !t.Dumb() {
		pager = "less -R"
	} else {
		painter.Env = append(slices.Clip(t.Env), "NO_COLOR=1") // Another pager may show colours as codes.
	}
	if pager != "" {
		err := t.attach(dir, strings.NewReader(painter.lines(diff...)), proc.Shell(pager)...)
		if err == nil {
			return
		}
		defer t.say("The pager, %s, failed: %v.", pager, err)
	}
	t.write(t.lines(diff...))
}

func (t Terminal) has(program string) bool {
	_, err := proc.LookPath(program, t.Env)
	return err == nil
}

// attach lends the terminal to a program of the person's. Unlike a check, it has no supervisor and no signal of ours ends it:
// it needs the foreground, and may hold unsaved work.
func (t Terminal) attach(dir string, in io.Reader, argv ...string) error {
	program, err := proc.LookPath(argv[0], t.Env)
	if err != nil {
		return err
	}
	cmd := exec.Command(program, argv[1:]...) //nolint:noctx // See above.
	cmd.Dir = dir
	cmd.Env = t.Env
	cmd.Stdin = in
	cmd.Stdout = t.Out
	cmd.Stderr = t.Out
	if err := proc.PassVerbatim(cmd); err != nil {
		return err
	}
	return cmd.Run()
}

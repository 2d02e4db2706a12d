package proc_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// installed lays out empty programs as Git for Windows, WSL, MSYS2 and npm do.
func installed(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	testenv.Write(t, root, map[string]string{
		"Program Files/Git/cmd/git.exe": "", "Program Files/Git/mingw64/libexec/git-core/git.exe": "",
		"Program Files/Git/bin/sh.exe": "", "Program Files/Git/bin/bash.exe": "",
		"System32/bash.exe": "", "msys/sh.exe": "",
		"npm/agent.cmd": "", "npm/agent": "", "npm/alone.cmd": "",
	})
	return root
}

// pathOf spells the variable as Windows does.
func pathOf(root string, dirs ...string) []string {
	var list []string
	for _, dir := range dirs {
		list = append(list, filepath.Join(root, dir))
	}
	return []string{"Path=" + strings.Join(list, ";")}
}

func TestTheShellIsThatOfGitForWindows(t *testing.T) {
	root := installed(t)
	for _, c := range []struct {
		name string
		path []string
		want string
	}{
		{"sh", []string{"msys", "Program Files/Git/cmd"}, "Program Files/Git/bin/sh.exe"},
		{"sh", []string{"Program Files/Git/mingw64/libexec/git-core"}, "Program Files/Git/bin/sh.exe"},
		{"bash", []string{"System32", "Program Files/Git/cmd"}, "Program Files/Git/bin/bash.exe"},
		{"sh", []string{"msys"}, "msys/sh.exe"},
		{"agent", []string{"npm"}, "npm/agent.cmd"},
	} {
		if got, err := proc.LookPath(c.name, pathOf(root, c.path...)); err != nil || got != filepath.Join(root, c.want) {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
	for _, name := range []string{"sh", "bash"} {
		if got, err := proc.LookPath(name, pathOf(root, "System32")); !errors.Is(err, proc.ErrNotFound) || !strings.Contains(err.Error(), "Git for Windows") {
			t.Errorf("%s with only WSL: %q, %v", name, got, err)
		}
	}
}

func TestABatchFileIsNeverGivenText(t *testing.T) {
	root := installed(t)
	command := func(name string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(root, "npm", name), `"a" & b\*`)
		cmd.Env = pathOf(root, "Program Files/Git/cmd")
		return cmd
	}
	if err := proc.PassVerbatim(command("alone.cmd")); err == nil || !strings.Contains(err.Error(), "is a batch file") {
		t.Errorf("with no script beside it: %v", err)
	}
	cmd := command("agent.cmd")
	if err := proc.PassVerbatim(cmd); err != nil {
		t.Fatal(err)
	}
	sh := filepath.Join(root, "Program Files/Git/bin/sh.exe")
	want := `"` + sh + `" "` + filepath.ToSlash(root) + `/npm/agent" "\"a\" & b\\*"`
	if cmd.Path != sh || cmd.SysProcAttr.CmdLine != want {
		t.Errorf("%s runs %s; want %s", cmd.Path, cmd.SysProcAttr.CmdLine, want)
	}
}

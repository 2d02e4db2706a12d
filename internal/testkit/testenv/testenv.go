// Package testenv builds the cleared environments in which tests run tillgreen, agents and toolchains.
//
// tillgreen finds agents on PATH and keys in the environment. So a test never passes on its own environment:
// it gets a scratch HOME, and a PATH of one folder that links to the programs named here and to no others.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// A Toolset is a group of programs. A test that asks for one fails if it is missing.
type Toolset string

// The toolsets. Go, git and the shell's usual helpers are always there.
const (
	Python  Toolset = "python"
	Node    Toolset = "node"
	Rust    Toolset = "rust"
	C       Toolset = "c"
	Java    Toolset = "java"
	Ruby    Toolset = "ruby"
	PHP     Toolset = "php"
	Sandbox Toolset = "sandbox"

	Chromium Toolset = "chromium"

	Elixir Toolset = "elixir"
	Meson  Toolset = "meson"

	Bun     Toolset = "bun"
	Deno    Toolset = "deno"
	Nextest Toolset = "nextest"
	Task    Toolset = "task"
	Tox     Toolset = "tox"

	Ninja Toolset = "ninja"
	LFS   Toolset = "git-lfs"
	GH    Toolset = "gh"
	// Git254 and Git256 take the place of the machine's git. 2.54 is the first with hooks in its settings.
	Git254 Toolset = "git-2.54"
	Git256 Toolset = "git-2.56"

	Claude   Toolset = "claude"
	Codex    Toolset = "codex"
	Copilot  Toolset = "copilot"
	Gemini   Toolset = "gemini"
	Opencode Toolset = "opencode"
)

const basics = `sh bash git awk basename cat chmod cmp cp cut date dd diff dirname echo env expr false find grep head id
	kill ln ls mkdir mkfifo mktemp mv nohup printf ps pwd readlink rm rmdir sed seq setsid sleep sort stat tail tee test
	touch tr true uname wc which xargs yes`

// programs lists what each toolset links: names on the machine's PATH, or paths below the installed tools.
var programs = map[Toolset]string{
	Python:  "py/bin/pytest py/bin/ruff py/bin/mypy py/bin/uv",
	Node:    "node npm npx js/node_modules/.bin/pnpm js/node_modules/.bin/yarn",
	Rust:    "cc ld as",
	C:       "cc gcc g++ c++ ld as ar ranlib make cmake ctest",
	Java:    "java javac",
	Ruby:    "ruby rake rspec",
	PHP:     "php phpunit",
	Sandbox: "bwrap",

	Chromium: "chromium",

	Elixir: "elixir-1.19.5/bin/mix elixir-1.19.5/bin/elixir elixir-1.19.5/bin/erl",
	Meson:  "meson-1.12.0/bin/meson",

	Bun:     "bun-1.3.11/bin/bun",
	Deno:    "deno-2.8.0/bin/deno",
	Nextest: "cargo-nextest-0.9.132/bin/cargo-nextest",
	Task:    "go-task-3.51.1/bin/task",
	Tox:     "py/bin/tox",

	Ninja:  "ninja-1.13.2/bin/ninja",
	LFS:    "git-lfs-3.7.1/bin/git-lfs",
	GH:     "gh-2.102.0/bin/gh",
	Git254: "git-2.54.0/bin/git",
	Git256: "git-2.56.0/bin/git",

	Claude:   "node agents/node_modules/.bin/claude",
	Codex:    "node agents/node_modules/.bin/codex",
	Copilot:  "node agents/node_modules/.bin/copilot",
	Gemini:   "node agents/node_modules/.bin/gemini",
	Opencode: "agents/node_modules/.bin/opencode",
}

// Root is the folder of this repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Tools is the folder into which `make tools` installs.
func Tools() string { return filepath.Join(Root(), ".tools") }

// NodeModules holds jest, vitest, mocha, tsc, eslint and prettier. A test may link to it, and must not change it.
func NodeModules() string { return filepath.Join(Tools(), "js", "node_modules") }

// Wheels holds Python's build backends, for installs without a network.
func Wheels() string { return filepath.Join(Tools(), "wheels") }

// CopilotCache is a variable that spares each test the unpacking of Copilot CLI.
func CopilotCache() string {
	return "COPILOT_CACHE_HOME=" + filepath.Join(Tools(), "agents", "copilot-cache")
}

// New returns a whole environment with these toolsets on its PATH.
func New(tb testing.TB, sets ...Toolset) []string {
	tb.Helper()
	scratch := tb.TempDir()
	bin := filepath.Join(scratch, "bin")
	home := filepath.Join(scratch, "home")
	tmp := filepath.Join(scratch, "tmp")
	for _, dir := range []string{bin, home, tmp} {
		must(tb, os.Mkdir(dir, 0o755))
	}
	// The first link of a name stays.
	for _, set := range sets {
		add(tb, bin, set)
	}
	for name := range strings.FieldsSeq(basics) {
		if found, err := exec.LookPath(name); err == nil {
			link(tb, bin, found)
		}
	}
	goRoot, goCache := goFolders()
	link(tb, bin, filepath.Join(goRoot, "bin", "go"))
	link(tb, bin, filepath.Join(goRoot, "bin", "gofmt"))
	return []string{
		"PATH=" + bin, "HOME=" + home, "TMPDIR=" + tmp, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"GOCACHE=" + goCache, "GOTOOLCHAIN=local", "GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0",
		"CARGO_NET_OFFLINE=true", "UV_OFFLINE=1", "npm_config_update_notifier=false", "npm_config_offline=true",
		"DENO_NO_UPDATE_CHECK=1", "DO_NOT_TRACK=1", "VIRTUALENV_NO_PERIODIC_UPDATE=1",
		// Under the race detector, each of the program's many processes would else wait a second as it exits.
		"GORACE=atexit_sleep_ms=0",
	}
}

func add(tb testing.TB, bin string, set Toolset) {
	tb.Helper()
	for name := range strings.FieldsSeq(programs[set]) {
		if strings.Contains(name, "/") {
			name = filepath.Join(Tools(), name)
		}
		found, err := exec.LookPath(name)
		if err != nil {
			tb.Fatalf("the %s toolset is not complete (see docs/development.md): %v", set, err)
		}
		link(tb, bin, found)
	}
	if set == Python {
		// Through a link, Python would not find its virtual environment.
		script := "#!/bin/sh\nexec '" + filepath.Join(Tools(), "py", "bin", "python3") + "' \"$@\"\n"
		writeProgram(tb, filepath.Join(bin, "python3"), script)
	}
	if set == Java {
		// Maven works offline, from the plugins and libraries that tools/java/pom.xml names.
		mvn, err := exec.LookPath("mvn")
		must(tb, err)
		script := "#!/bin/sh\nexec '" + mvn + "' --offline '-Dmaven.repo.local=" + filepath.Join(Tools(), "m2") + "' \"$@\"\n"
		writeProgram(tb, filepath.Join(bin, "mvn"), script)
	}
	if set == Rust {
		// rustup's proxies need the real HOME, so link the toolchain itself.
		sysroot, err := exec.CommandContext(tb.Context(), "rustc", "--print", "sysroot").Output()
		must(tb, err)
		found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(sysroot)), "bin", "*"))
		for _, program := range found {
			link(tb, bin, program)
		}
	}
}

var goFolders = sync.OnceValues(func() (root, cache string) {
	out, _ := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	root, cache, _ = strings.Cut(strings.TrimSpace(string(out)), "\n")
	return root, cache
})

func link(tb testing.TB, bin, program string) {
	tb.Helper()
	if err := os.Symlink(program, filepath.Join(bin, filepath.Base(program))); !os.IsExist(err) {
		must(tb, err)
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

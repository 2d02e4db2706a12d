// Package codex drives OpenAI's Codex CLI, headless, in its own sandbox.
package codex

import (
	"os"
	"slices"
	"strconv"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/toolchain"
)

const command = "codex"

var program = headless.Program{
	Title: "Codex", Command: command, Cumulative: true, Prepare: prepare,
	Install: "install Codex and log in: npm install -g @openai/codex && codex login",
}

// Kind describes the adapter.
func Kind() agent.Kind {
	return agent.Kind{
		Name: "codex", New: program.New, Found: program.Found, Setup: program.Install, KeyNames: keyNames, Diagnose: diagnose,
		State: func(env []string) []string { return []string{home(env)} },
	}
}

func home(env []string) string { return headless.Folder(env, "CODEX_HOME", ".codex") }

// sandboxFlags choose or lift the sandbox. The CLI takes no two of them together.
var sandboxFlags = []string{"-s", "--sandbox", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo"}

func prepare(turn *headless.Turn) (headless.Launch, error) {
	login, err := loginFor(turn)
	if err != nil {
		return headless.Launch{}, err
	}
	argv := slices.Concat(
		[]string{command, "exec", "--json", "--skip-git-repo-check"},
		// A login shell would put another PATH in place of the one that the checks have.
		override("allow_login_shell", "false"),
		headless.Flag("model", turn.Settings.Model), login.args)
	if effort := turn.Settings.Effort; effort != "" {
		argv = append(argv, override("model_reasoning_effort", strconv.Quote(effort))...)
	}
	argv = append(argv, confined(turn)...)
	if turn.Resume != "" {
		argv = append(argv, "resume", turn.Resume)
	}
	turn.Afterwards(func() { recoverUsage(turn) })
	return headless.Launch{Argv: append(argv, "-"), Env: login.env, LoginAdvice: login.advice, Dialect: &stream{turn: turn}}, nil
}

// confined returns the user's args with the flags for the sandbox. Of two overrides, the later wins.
func confined(turn *headless.Turn) []string {
	args, neverAsk := turn.Settings.Args, override("approval_policy", `"never"`)
	if outer := turn.Runner.Sandbox; outer != nil {
		// The CLI's sandbox cannot start inside ours, so ours does the work of both.
		if turn.ReadOnly {
			tighter := *outer
			tighter.ReadOnly = append(slices.Clone(outer.ReadOnly), turn.Dir)
			turn.Runner.Sandbox = &tighter
		}
		return slices.Concat(headless.WithoutFlags(args, sandboxFlags...), []string{"--sandbox=danger-full-access"}, neverAsk)
	}
	if turn.ReadOnly {
		// A command that one of the user's rules allows would run outside the sandbox.
		const ignoreRules = "--ignore-rules"
		theirs := headless.WithoutFlags(args, append([]string{ignoreRules}, sandboxFlags...)...)
		return slices.Concat(theirs, []string{"--sandbox=read-only", ignoreRules}, neverAsk)
	}
	// Many checks listen on loopback, which the sandbox counts as the network.
	ours := override("sandbox_workspace_write.network_access", "true")
	// The checks have run by now, so the caches that they need exist.
	for _, cache := range toolchain.Caches(turn.Env) {
		if _, err := os.Stat(cache); err == nil {
			ours = append(ours, headless.Flag("add-dir", cache)...)
		}
	}
	if !headless.HasFlag(args, sandboxFlags...) {
		ours = slices.Concat(ours, override("sandbox_mode", `"workspace-write"`), neverAsk)
	}
	return append(ours, args...)
}

// override sets a key of config.toml for this start alone. The value is TOML.
func override(key, value string) []string { return []string{"-c", key + "=" + value} }

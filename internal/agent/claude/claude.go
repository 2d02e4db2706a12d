// Package claude drives the Claude Code CLI, headless, under its own permission system.
package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

const command = "claude"

var program = headless.Program{
	Title: "Claude Code", Command: command, Cumulative: true, Host: host, Vet: vet, Prepare: prepare,
	Install: "install Claude Code and log in: npm install -g @anthropic-ai/claude-code && claude",
}

// Kind describes the adapter.
func Kind() agent.Kind {
	return agent.Kind{
		Name: "claude", New: newAgent, Found: program.Found, Setup: program.Install,
		KeyNames: keyNames, StoredKeys: storedKeys, Host: host, Priced: priced, State: state, Diagnose: diagnose,
	}
}

// priced is false for another vendor's model, whose price the CLI makes up.
func priced(settings config.Agent, env []string) bool {
	aliases := []string{"opus", "sonnet", "haiku", "fable"}
	user := readUserSettings(env)
	env = slices.Concat(env, user.variables())
	models := []string{cmp.Or(headless.FlagValue(settings.Args, "--model"), settings.Model, proc.Getenv(env, "ANTHROPIC_MODEL"), user.Model)}
	for _, alias := range aliases {
		models = append(models, proc.Getenv(env, "ANTHROPIC_DEFAULT_"+strings.ToUpper(alias)+"_MODEL"))
	}
	known := append([]string{"", "default", "best", "opusplan"}, aliases...)
	return !slices.ContainsFunc(models, func(model string) bool {
		return !strings.Contains(model, "claude-") && !slices.Contains(known, strings.TrimSuffix(model, "[1m]"))
	})
}

func state(env []string) []string {
	if dir := proc.Getenv(env, "CLAUDE_CONFIG_DIR"); dir != "" {
		return []string{dir}
	}
	home := proc.Getenv(env, "HOME")
	return []string{filepath.Join(home, ".claude"), filepath.Join(home, ".claude.json")}
}

func newAgent(settings config.Agent) (agent.Agent, error) {
	if headless.HasFlag(settings.Args, "--settings") {
		return nil, errors.New("--settings in args would replace the guard's rules: put those settings in .claude/settings.local.json")
	}
	return program.New(settings)
}

func prepare(turn *headless.Turn) (headless.Launch, error) {
	login, err := loginFor(turn)
	if err != nil {
		return headless.Launch{}, err
	}
	theirs, err := carry(turn)
	if err != nil {
		return headless.Launch{}, err
	}
	settingsFile, err := writeSettings(turn, login, theirs)
	return headless.Launch{
		Argv: append(argv(turn, settingsFile), theirs.args...), Stdin: verbatim(turn.Prompt), LoginAdvice: login.advice,
		Env:     slices.Concat(defaults, login.env),
		Dialect: &stream{turn: turn, answers: map[string]model.Usage{}},
	}, err
}

// verbatim marks the prompt as a program's text. The CLI then acts on no /command, @file, @agent or keyword in it.
func verbatim(prompt string) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any{"type": "user", "client_composed": true, "message": map[string]string{"role": "user", "content": prompt}})
	return line.String()
}

// defaults give way to the user's own values.
var defaults = []string{
	// Work in the background would outlast the final event.
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	// The CLI's two minutes are too short for many a check.
	"BASH_DEFAULT_TIMEOUT_MS=600000",
	// These take about half a minute. Only when they are over does the CLI say why a request was refused.
	"CLAUDE_CODE_MAX_RETRIES=6",
}

func argv(turn *headless.Turn, settingsFile string) []string {
	settings := turn.Settings
	argv := slices.Concat([]string{
		command, "--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		// Unlike acceptEdits, this mode grants nothing but our rules and reading.
		"--permission-mode", "dontAsk", "--settings", settingsFile,
	}, headless.Flag("model", settings.Model), headless.Flag("effort", settings.Effort), headless.Flag("resume", turn.Resume))
	if turn.ReadOnly {
		argv = append(argv, "--tools=Read,Grep,Glob", "--strict-mcp-config")
	}
	if turn.Left.CostUSD > 0 && priced(settings, turn.Env) {
		argv = append(argv, "--max-budget-usd", strconv.FormatFloat(turn.Left.CostUSD, 'f', -1, 64))
	}
	return append(argv, settings.Args...)
}

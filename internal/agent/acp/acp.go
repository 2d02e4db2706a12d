// Package acp drives any program that speaks the Agent Client Protocol, version 1, on its stdin and stdout.
// known.go has what is particular to some of them.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// Kind is the adapter for a program that the agent's command starts.
func Kind() agent.Kind {
	return agent.Kind{
		Name: "acp", Setup: `install Copilot CLI, Qwen Code, Kimi CLI, Kiro CLI, Droid or goose, or give any program that speaks ACP an [agent.NAME] with kind = "acp"`,
		New: func(settings config.Agent) (agent.Agent, error) {
			if strings.TrimSpace(settings.Command) == "" {
				return nil, errors.New("an agent of kind acp needs a command: set its `command` key to what starts the program as an ACP server")
			}
			return startedBy(settings.Command).newAgent(settings)
		},
		Diagnose: diagnoseCommand,
	}
}

// startedBy describes the program of a command line. A known one keeps its ways, but gets the whole environment.
func startedBy(line string) program {
	found := program{title: "the ACP agent", install: "correct the agent's command"}
	calls, _ := shell.Calls(line)
	for _, call := range calls {
		command := filepath.Base(call[0].Text)
		for _, row := range slices.Concat(known, withOwnAdapter, []program{cursor}) {
			if row.command == command {
				found = row
			}
		}
	}
	found.line = strings.TrimSpace(line)
	return found
}

func diagnoseCommand(_ context.Context, settings config.Agent, env []string) agent.Diagnosis {
	found := agent.Diagnosis{Present: settings.Command != ""}
	calls, _ := shell.Calls(settings.Command)
	if len(calls) != 1 || calls[0][0].Dynamic {
		return found
	}
	if _, err := proc.LookPath(calls[0][0].Text, env); err != nil {
		found.Problems = []agent.Problem{{What: err.Error(), Fix: "install it, or correct the agent's command"}}
	}
	return found
}

func (p program) kind() agent.Kind {
	return agent.Kind{
		Name: p.name, New: p.newAgent, Setup: p.install, Unlisted: p.name != cursor.name, KeyNames: p.keys, Host: p.host, State: p.state, Diagnose: p.diagnose,
		Found: func(env []string) bool { return p.headless(env).Found(env) },
	}
}

func (p program) headless(env []string) headless.Program {
	command := p.command
	if p.find != nil {
		command = p.find(env)
	}
	return headless.Program{Title: p.title, Command: command, Install: p.install, Host: p.host, Vet: p.vet, Prepare: p.prepare}
}

func (p program) newAgent(settings config.Agent) (agent.Agent, error) {
	if settings.BaseURL != "" && p.urlVariable == "" {
		return nil, fmt.Errorf("%s takes its endpoint from its own settings: remove base_url", p.title)
	}
	return p.headless(nil).New(settings)
}

func (p program) host(settings config.Agent, env []string) string {
	address := cmp.Or(settings.BaseURL, headless.FlagValue(settings.Args, p.urlFlags...))
	for _, variable := range []string{p.urlVariable, p.ownURLVariable} {
		address = cmp.Or(address, proc.Getenv(env, variable))
	}
	return headless.HostOf(address, p.usualHost)
}

func (p program) state(env []string) []string {
	var folders []string
	for _, folder := range p.folders {
		variable, belowHome, _ := strings.Cut(folder, "|")
		folders = append(folders, headless.Folder(env, variable, belowHome))
	}
	return folders
}

func (p program) diagnose(ctx context.Context, settings config.Agent, env []string) agent.Diagnosis {
	return p.headless(env).Diagnose(ctx, settings, env, "", func() (string, []agent.Problem) {
		if key := headless.FirstSet(env, p.keys...); key != "" {
			return headless.KeyIn(key), nil
		}
		// The protocol has no stable way to ask.
		return "its own login, if it has one", nil
	})
}

func (p program) prepare(turn *headless.Turn) (headless.Launch, error) {
	env, advice, err := p.environment(turn)
	if err != nil {
		return headless.Launch{}, err
	}
	args := slices.Concat(p.flag(p.modelFlag, turn.Settings.Model), p.flag(p.effortFlag, turn.Settings.Effort), turn.Settings.Args)
	if turn.ReadOnly {
		args = append(headless.WithoutFlags(args, p.bypassFlags...), p.readOnlyArgs...)
	}
	if p.adjust != nil {
		moreArgs, moreEnv, err := p.adjust(turn)
		if err != nil {
			return headless.Launch{}, err
		}
		args = append(args, moreArgs...)
		env = append(env, moreEnv...)
	}
	talk := newSession(p, turn)
	launch := headless.Launch{Argv: p.argv(turn.Env, args), Env: env, Talk: talk.run, Dialect: talk, LoginAdvice: advice}
	if p.probe != nil {
		launch.Probe = p.probe(turn)
	}
	return launch, nil
}

func (p program) flag(name, value string) []string {
	if name == "" {
		return nil
	}
	return headless.Flag(name, value)
}

func (p program) argv(env, args []string) []string {
	if p.line != "" {
		return proc.Shell(strings.TrimSpace(p.line + " " + shell.Join(args...)))
	}
	return slices.Concat([]string{p.headless(env).Command}, p.before, args, p.after)
}

// environment gives a known program its own keys, or else the one that the agent's settings name.
func (p program) environment(turn *headless.Turn) (env []string, advice string, err error) {
	settings := turn.Settings
	key, err := headless.KeyFor(settings, turn.Env, "")
	advice = cmp.Or(p.login, "log in with the program itself")
	switch {
	case err != nil:
		return nil, "", err
	case key != nil && p.keyVariable(turn) != "":
		env = append(turn.EnvWith(p.choices...), p.keyVariable(turn)+"="+key.Value)
		advice = key.Advice
	case p.line != "":
		env = slices.Clone(turn.Env)
	default:
		env = turn.EnvWith(slices.Concat(p.keys, p.choices, []string{settings.KeyEnv})...)
	}
	if settings.BaseURL != "" {
		env = append(env, p.urlVariable+"="+settings.BaseURL)
	}
	return env, advice, nil
}

// keyVariable is where the program looks for the key of the endpoint that it will call.
func (p program) keyVariable(turn *headless.Turn) string {
	if p.urlVariable != "" && cmp.Or(turn.Settings.BaseURL, proc.Getenv(turn.Env, p.urlVariable)) != "" {
		return p.urlKeyVariable
	}
	return p.ownKeyVariable
}

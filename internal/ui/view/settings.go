package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Banner is what a person is told before a run starts.
type Banner struct {
	Config config.Config
	// Hosts holds the unusual hosts, by agent.
	Hosts    map[string]string
	Warnings []string
}

// Print writes a run's checks, agents and limits.
func (h Banner) Print(out io.Writer) {
	settings := h.Config
	Commands(out, settings)
	agents := "none found"
	if len(settings.Agents) > 0 {
		agents = strings.Join(settings.Agents, ", then ")
	}
	for _, name := range settings.Specialists() {
		agents += fmt.Sprintf("; %s for %s", name, strings.Join(settings.Named[name].For, ", "))
	}
	printf(out, "Agent:  %s\n", agents)
	for _, name := range slices.Sorted(maps.Keys(h.Hosts)) {
		printf(out, "Host:   %s talks to %s\n", name, h.Hosts[name])
	}
	printf(out, "%sLimits: %s\n", rolesLine(settings), strings.Join(limits(settings), ", "))
	for _, warning := range h.Warnings {
		printf(out, "Warning: %s\n", warning)
	}
	for _, name := range settings.Specialists() {
		// It may be the user's own agent, meant for many projects, so this is no error.
		if names := settings.CheckNames(); !slices.ContainsFunc(settings.Named[name].For, func(check string) bool { return slices.Contains(names, check) }) {
			printf(out, "Warning: agent.%s.for names none of the checks; %s\n", name, config.Hint(settings.Named[name].For[0], names))
		}
	}
}

// Commands prints the checks, and where each came from.
func Commands(out io.Writer, settings config.Config) {
	label := "Checks:"
	for _, check := range settings.Checks {
		command := check.Command()
		if check.Hidden {
			command = "hidden"
		}
		printf(out, "%-7s %s: %s  (from %s)\n", label, check.Name, words.Line(command, 100), check.Origin)
		label = ""
	}
	if goal := settings.Coverage.Goal; goal > 0 {
		printf(out, "%-7s %s: at least %g%% of lines\n", label, config.CoverageCheck, goal)
	}
}

func limits(settings config.Config) []string {
	brakes := settings.Brakes
	all := []string{words.Count(brakes.Rounds, "round")}
	add := func(on bool, format string, value any) {
		if on {
			all = append(all, fmt.Sprintf(format, value))
		}
	}
	add(brakes.AgentTimeout > 0, "%s a turn", brakes.AgentTimeout)
	add(brakes.MaxLines > 0, "%d lines a round", brakes.MaxLines)
	add(brakes.Time > 0, "%s in all", brakes.Time)
	add(brakes.Tokens > 0, "%d tokens", brakes.Tokens)
	add(brakes.CostUSD > 0, "$%g", brakes.CostUSD)
	add(true, "tests %s", settings.Guard.Tests)
	add(len(settings.Guard.Allow) > 0, "only %s", strings.Join(settings.Guard.Allow, " "))
	add(settings.Guard.Sandbox, "%s", "sandboxed")
	return all
}

// rolesLine is empty if the builder works alone.
func rolesLine(settings config.Config) string {
	var parts []string
	roles := settings.Roles
	if roles.TestsFirst {
		parts = append(parts, cmp.Or(settings.FirstTester(), "the agent")+" writes the tests first")
	}
	if roles.Review != "" {
		parts = append(parts, roles.Review+" reviews")
	}
	if roles.Tester != "" {
		parts = append(parts, roles.Tester+" tests the result, at most "+words.Count(cmp.Or(roles.TesterRounds, config.DefaultTesterRounds), "time"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Roles:  " + strings.Join(parts, "; ") + "\n"
}

package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// CheckNames lists the checks in order.
func (c Config) CheckNames() []string {
	names := make([]string, len(c.Checks))
	for i, check := range c.Checks {
		names[i] = check.Name
	}
	return names
}

// Commands lists the checks' commands in order.
func (c Config) Commands() []string {
	commands := make([]string, len(c.Checks))
	for i, check := range c.Checks {
		commands[i] = check.Command()
	}
	return commands
}

// Visible returns the checks that the agent is told of.
func (c Config) Visible() []Check {
	return slices.DeleteFunc(slices.Clone(c.Checks), func(check Check) bool { return check.Hidden })
}

// Specialists names the agents that have a `for`.
func (c Config) Specialists() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Named)), func(name string) bool { return len(c.Named[name].For) == 0 })
}

// AgentFor returns the settings that a choice such as "claude:haiku" stands for.
func (c Config) AgentFor(choice string) Agent {
	name, model, _ := strings.Cut(choice, ":")
	settings := c.Named[name]
	settings.Kind = cmp.Or(settings.Kind, name)
	settings.Model = cmp.Or(model, settings.Model)
	return settings
}

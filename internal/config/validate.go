package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Place says where a key was set, such as "tillgreen.toml:12".
func (l *Loaded) Place(parts ...string) string { return lookUp(l.places, parts) }

// SetPlace notes what has replaced a key, such as a flag.
func (l *Loaded) SetPlace(place string, parts ...string) {
	maps.DeleteFunc(l.places, func(id, _ string) bool { return strings.HasPrefix(id, key(parts).child("").id()) })
	l.places[key(parts).id()] = place
}

// Validate refuses what no single key shows to be wrong. kinds are the kinds of agent that exist.
func (l *Loaded) Validate(kinds []string) error {
	if err := l.validateChecks(); err != nil {
		return err
	}
	if err := l.validateLists(); err != nil {
		return err
	}
	if err := l.validateCoverage(); err != nil {
		return err
	}
	if err := l.validateAgents(kinds); err != nil {
		return err
	}
	return l.validateNotify()
}

func (l *Loaded) validateChecks() error {
	seen := map[string]bool{}
	for _, check := range l.Checks {
		if strings.TrimSpace(check.Run) == "" {
			return fmt.Errorf(`%s: check.run is missing or empty; give a command, such as "npm test"`, check.Origin)
		}
		if seen[check.Name] {
			return fmt.Errorf("%s: check.name %q is used twice; give each check a name of its own", check.Origin, check.Name)
		}
		seen[check.Name] = true
		if err := check.validatePlace(); err != nil {
			return err
		}
	}
	return nil
}

// A backslash escapes the next character, so one before a letter was meant as a separator.
var windowsPath = lazy.Compile(`\\[\pL\pN_]`)

// validateLists also trims the entries, since a stray space would keep one from ever matching.
func (l *Loaded) validateLists() error {
	for _, list := range []struct {
		at      key
		entries []string
		paths   bool
	}{
		{key{"guard", "allow"}, l.Guard.Allow, true},
		{key{"guard", "protect"}, l.Guard.Protect, true},
		{key{"guard", "commands"}, l.Guard.Commands, false},
		{key{"guard", "deny_commands"}, l.Guard.DenyCommands, false},
		{key{"coverage", "paths"}, l.Coverage.Paths, true},
	} {
		for i, entry := range list.entries {
			if !list.paths {
				entry = strings.ReplaceAll(entry, "\u00a0", " ") // as copied from a web page
			}
			list.entries[i] = strings.TrimSpace(entry)
			if list.entries[i] == "" {
				return fmt.Errorf("%s: %s has an empty entry; remove it", l.Place(list.at...), list.at)
			}
			if list.paths && (!doublestar.ValidatePattern(entry) || windowsPath.MatchString(entry)) {
				return fmt.Errorf(`%s: %s: %q is not a valid pattern; write it as in .gitignore, such as "src/" or "*.lock"`, l.Place(list.at...), list.at, entry)
			}
		}
	}
	return nil
}

func (l *Loaded) validateAgents(kinds []string) error {
	names := slices.Sorted(maps.Keys(l.Named))
	for _, name := range names {
		if kind := cmp.Or(l.Named[name].Kind, name); !slices.Contains(kinds, kind) {
			return fmt.Errorf("%s: agent.%s.kind: there is no kind of agent called %q; %s",
				l.Place("agent", name, "kind"), name, kind, Hint(kind, kinds))
		}
	}
	valid := slices.Compact(slices.Sorted(slices.Values(slices.Concat(kinds, names))))
	for i, choice := range l.Agents {
		if name, _, _ := strings.Cut(choice, ":"); !slices.Contains(valid, name) {
			return fmt.Errorf("%s: agents: there is no agent called %q; %s", l.Place("agents", strconv.Itoa(i)), name, Hint(name, valid))
		}
	}
	for _, role := range [][2]string{{"review", l.Roles.Review}, {"tester", l.Roles.Tester}} {
		if name, _, _ := strings.Cut(role[1], ":"); role[1] != "" && !slices.Contains(valid, name) {
			return fmt.Errorf("%s: roles.%s: there is no agent called %q; %s", l.Place("roles", role[0]), role[0], name, Hint(name, valid))
		}
	}
	return nil
}

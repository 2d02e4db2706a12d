// Package secret finds the user's secrets, and keeps them out of logs, prompts, reports and commits. docs/reference/agents.md has the rules.
package secret

import (
	"runtime"
	"slices"
	"strings"
)

// A shorter value is a placeholder such as "none", and masking it would garble ordinary text.
const shortest = 8

// Keys are the secrets that a run knows of. The zero value holds none.
type Keys struct {
	// withheld names the variables that checks do not get.
	withheld []string
	secrets  list
	project  *Project
}

// Secret is one value that must not leave.
type Secret struct {
	// Name is the variable that holds it, if one does.
	Name string
	// File is the .env file that sets it, if one does: relative to the project, with forward slashes.
	File string

	value     string
	spellings []string
}

// Find picks the variables with these names out of env, to be masked and withheld. stored are further keys, kept somewhere else.
func Find(env, names []string, stored ...string) Keys {
	keys := Keys{withheld: names}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if among(names, name) {
			keys.secrets.add(Secret{Name: name, value: value})
		}
	}
	for _, value := range stored {
		keys.secrets.add(Secret{value: value})
	}
	return keys
}

// In adds the variables whose names say that they are secret, from env and from the project's .env files.
// They are masked and not withheld, since the checks may need them.
func (k Keys) In(project *Project, env []string) Keys {
	k.secrets = slices.Clone(k.secrets)
	k.project = project
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		k.secrets.addVariable(variable{name: name, value: value}, "")
	}
	return k
}

// Refresh reads the .env files again, which a check or an agent may have written.
func (k Keys) Refresh() {
	if k.project != nil {
		k.project.refresh()
	}
}

// Count says how many secrets are known. It never falls.
func (k Keys) Count() int { return len(k.secrets) + len(k.project.known()) }

func (k Keys) all() list { return slices.Concat(k.secrets, k.project.known()) }

// longest is the length of the longest spelling.
func (k Keys) longest() int {
	longest := 0
	for _, secret := range k.all() {
		for _, spelling := range secret.spellings {
			longest = max(longest, len(spelling))
		}
	}
	return longest
}

type list []Secret

func (l *list) addVariable(v variable, file string) {
	for _, value := range v.secrets() {
		l.add(Secret{Name: v.name, File: file, value: value})
	}
}

func (l *list) add(secret Secret) {
	for _, part := range parts(secret.value) {
		secret.value = part
		if len(part) >= shortest && !slices.ContainsFunc(*l, secret.Equal) {
			secret.spellings = spellings(part)
			*l = append(*l, secret)
		}
	}
}

// Withhold returns env without the model keys, but for those named in keep.
func (k Keys) Withhold(env []string, keep ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return among(k.withheld, name) && !among(keep, name)
	})
}

// among compares the names of variables as the system does: Windows ignores their case.
func among(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return other == name || runtime.GOOS == "windows" && strings.EqualFold(other, name)
	})
}

// None reports whether there is nothing to look for.
func (k Keys) None() bool { return k.Count() == 0 }

// Within returns the secrets that a text holds.
func (k Keys) Within(text string) []Secret {
	return slices.DeleteFunc(k.all(), func(s Secret) bool { return s.Count(text) == 0 || k.project.public(s.value) })
}

// Value is for a search. It is never to be shown.
func (s Secret) Value() string { return s.value }

// Count says how often text holds the secret, in any spelling.
func (s Secret) Count(text string) int {
	count := 0
	for _, spelling := range s.spellings {
		count += strings.Count(text, spelling)
	}
	return count
}

// Equal reports whether two secrets have one value and come from one place.
func (s Secret) Equal(other Secret) bool { return s.value == other.value && s.File == other.File }

// String names the secret without showing it.
func (s Secret) String() string {
	if s.Name == "" {
		return "a key from your settings"
	}
	return "the value of " + s.Name
}

package app

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

var errNoChecks = errors.New(`found no checks in this folder; name one, as in: tillgreen run --check "make test"`)

func noChecks(leftOut []toolchain.LeftOut) error {
	if len(leftOut) == 0 {
		return errNoChecks
	}
	return fmt.Errorf("%w\n%s seen and left out; `tillgreen check --list` says why", errNoChecks, words.Count(len(leftOut), "command"))
}

// chooseChecks settles which checks there are, and returns what discovery has left out.
func chooseChecks(project *toolchain.Project, loaded *config.Loaded, o Options, spec string) (leftOut []toolchain.LeftOut, err error) {
	if len(o.Checks) > 0 {
		loaded.Checks = nil
	}
	for _, command := range o.Checks {
		if strings.TrimSpace(command) == "" {
			return nil, model.Because(model.BadUsage, errors.New(`--check is empty; give a command, such as "npm test"`))
		}
		loaded.Checks = append(loaded.Checks, config.Check{Run: command, Fix: project.Fixer(command), Origin: "--check"})
	}
	// A hidden check comes on top of those that the agent can see.
	if len(loaded.Visible()) == 0 {
		discovered, err := project.Discover()
		if err != nil {
			return nil, model.Because(model.BadConfig, err)
		}
		found := discovered.Checks
		leftOut = discovered.LeftOut
		if command, ok := toolchain.SpecCommand(spec); ok && !slices.ContainsFunc(found, func(c config.Check) bool { return gist(c.Run) == gist(command) }) {
			found = append(found, config.Check{Run: command, Origin: "the spec"})
		}
		if len(found)+len(o.Until) == 0 && !o.forBatch && !o.OnlyList {
			return nil, model.Because(model.BadConfig, noChecks(leftOut))
		}
		for i := range found {
			found[i].MayRewrite = !found[i].Unchanged && project.MayRewrite(found[i].Command())
			if slices.Contains(loaded.CheckNames(), found[i].Name) {
				found[i].Name = ""
			}
		}
		loaded.Checks = append(found, loaded.Checks...)
	}
	for _, command := range o.Until {
		if strings.TrimSpace(command) == "" {
			return nil, model.Because(model.BadUsage, errors.New(`--until is empty; give a command that passes once the task is done`))
		}
		loaded.Checks = append(loaded.Checks, config.Check{Name: unused("until", loaded.CheckNames()), Run: command, Origin: "--until"})
	}
	nameChecks(project, loaded)
	return leftOut, nil
}

func nameChecks(project *toolchain.Project, loaded *config.Loaded) {
	for i, check := range loaded.Checks {
		if check.Name == "" && check.Hidden {
			loaded.Checks[i].Name = unused("hidden", loaded.CheckNames())
		} else if check.Name == "" {
			loaded.Checks[i].Name = unused(cmp.Or(project.Name(check.Command()), "check"), loaded.CheckNames())
		}
	}
}

// incidental words start a runner or set how much it prints, and do not change what it checks.
var incidental = lazy.Compile(`^(python[\d.]*|uv|poetry|npx|run|-m|-[qvsx]+|--verbose|--quiet)$`)

// gist is equal for two ways to write one check, such as "pytest -q" and ".venv/bin/python -m pytest".
func gist(command string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(command), func(word string) bool { return incidental.MatchString(path.Base(word)) }), " ")
}

// unused numbers a name if it is taken.
func unused(name string, taken []string) string {
	isTaken := map[string]bool{}
	for _, other := range taken {
		isTaken[other] = true
	}
	candidate := name
	for n := 2; isTaken[candidate]; n++ {
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
	return candidate
}

func skipChecks(loaded *config.Loaded, skip []string) error {
	for _, name := range skip {
		if names := loaded.CheckNames(); !slices.Contains(names, name) {
			return fmt.Errorf("--skip: no check is named %q; %s", name, config.Hint(name, names))
		}
	}
	loaded.Checks = slices.DeleteFunc(loaded.Checks, func(c config.Check) bool { return slices.Contains(skip, c.Name) })
	if len(skip) > 0 && len(loaded.Visible()) == 0 {
		return errors.New("--skip leaves no check to pass; name another with --check")
	}
	return nil
}

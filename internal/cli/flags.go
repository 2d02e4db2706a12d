package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/config"
)

func checkFlags(flags *pflag.FlagSet, options *app.Options) {
	flags.StringArrayVar(&options.Checks, "check", nil, "run `CMD` as a check, in place of the configured ones (repeatable)")
	flags.StringArrayVar(&options.Until, "until", nil, "also require `CMD` to pass, on top of the checks (repeatable)")
	flags.StringArrayVar(&options.Skip, "skip", nil, "leave out the check called `NAME` (repeatable)")
}

func coverageFlag(flags *pflag.FlagSet, options *app.Options) {
	flags.Func("coverage", "have the tests cover `N` percent of the lines", func(goal string) error {
		options.Coverage = &goal
		return nil
	})
}

func guardFlags(flags *pflag.FlagSet, options *app.Options) {
	flags.StringArrayVar(&options.Allow, "allow", nil, "let only paths that match `GLOB` change, in place of guard.allow (repeatable)")
	flags.StringArrayVar(&options.Protect, "protect", nil, "never let paths that match `GLOB` change, on top of guard.protect (repeatable)")
	flags.Func("tests", "how tests may change: `MODE` is frozen, guarded (the default) or edit", func(mode string) error {
		options.Tests = &mode
		return nil
	})
}

// optionalInt defines a flag whose value stays nil unless it is given.
func optionalInt(flags *pflag.FlagSet, value **int, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		number, err := strconv.Atoi(text)
		*value = &number
		return err
	})
}

// agentFlags fills one list from two flags, so that a ladder keeps the order in which they were given.
func agentFlags(flags *pflag.FlagSet, options *app.Options) {
	add := func(choice app.AgentChoice) error {
		if strings.TrimSpace(choice.Name+choice.Command) == "" {
			return errors.New("it is empty")
		}
		options.Agents = append(options.Agents, choice)
		return nil
	}
	flags.Func("agent", "use the agent `NAME[:MODEL]`; when one is stuck, the next takes over (repeatable)",
		func(name string) error { return add(app.AgentChoice{Name: name}) })
	flags.Func("agent-cmd", "use the shell command `CMD` as the agent; it gets the prompt on stdin (repeatable)",
		func(command string) error { return add(app.AgentChoice{Command: command}) })
}

// explainFlag adds the nearest valid name to an unknown flag.
func explainFlag(cmd *cobra.Command, err error) error {
	help := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && errors.Is(err, strconv.ErrSyntax) && invalid.GetFlag().Value.Type() != "bool" {
		return fmt.Errorf("--%s must be a whole number, not %q", invalid.GetFlag().Name, invalid.GetValue())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fmt.Errorf("%w; %s", err, help)
	}
	var valid []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { valid = append(valid, flag.Name) })
	// A long name after one dash is read as a row of short ones.
	name := unknown.GetSpecifiedShortnames()
	if name == "" {
		name = unknown.GetSpecifiedName()
	}
	if nearest, near := config.Nearest(name, valid); near {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return fmt.Errorf("%w; %s", err, help)
}

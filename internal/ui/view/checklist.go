package view

import (
	"io"
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// CheckList is what `check --list` shows.
type CheckList struct {
	Schema  int                 `json:"schema"`
	Checks  []listedCheck       `json:"checks"`
	LeftOut []toolchain.LeftOut `json:"left_out"`
}

type listedCheck struct {
	config.Check

	// Line is the check with its folder and variables, as one would type it at the root.
	Line   string `json:"command"`
	Source string `json:"origin"`
}

// ListOf lists checks without the commands of hidden ones, and with secrets masked by scrub.
func ListOf(settings config.Config, leftOut []toolchain.LeftOut, scrub func(string) string) CheckList {
	list := CheckList{Schema: Schema, Checks: []listedCheck{}, LeftOut: []toolchain.LeftOut{}}
	for _, check := range settings.Checks {
		if check.Hidden {
			check = config.Check{Name: check.Name, Run: "hidden", Hidden: true, Origin: check.Origin}
		}
		check.Run = scrub(check.Run)
		check.Fix = scrub(check.Fix)
		check.Related = scrub(check.Related)
		check.Env = slices.Clone(check.Env)
		for i, variable := range check.Env {
			check.Env[i] = scrub(variable)
		}
		list.Checks = append(list.Checks, listedCheck{Check: check, Line: check.Command(), Source: check.Origin})
	}
	for _, left := range leftOut {
		left.Run = scrub(left.Run)
		list.LeftOut = append(list.LeftOut, left)
	}
	return list
}

const maxListedCommand = 300

// Print writes the list for a person.
func (l CheckList) Print(out io.Writer) {
	if len(l.Checks) == 0 {
		printf(out, "No checks were found. Name one with --check, or in tillgreen.toml.\n")
	} else {
		printf(out, "Checks\n")
	}
	for _, check := range l.Checks {
		printf(out, "  %s: %s\n      from %s\n", check.Name, words.Line(check.Line, maxListedCommand), check.Source)
		if check.Unchanged {
			printf(out, "      fails if it changes a file\n")
		}
		if check.Fix != "" {
			printf(out, "      fixer: %s\n", words.Line(check.Fix, maxListedCommand))
		}
	}
	if len(l.LeftOut) > 0 {
		printf(out, "\nSeen and left out\n")
	}
	for _, left := range l.LeftOut {
		command := config.Check{Run: left.Run, Dir: left.Dir}.Command()
		printf(out, "  %s\n      from %s: %s\n", words.Line(command, maxListedCommand), left.Origin, left.Why)
	}
}

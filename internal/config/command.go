package config

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// Command is the check as one would type it at the project's root.
func (c Check) Command() string { return c.fromRoot(c.Run) }

// Watched reports whether what the check writes has to be put back.
func (c Check) Watched() bool { return c.Unchanged || c.MayRewrite }

// AtRoot returns the same check with its folder and variables written into its commands, so that all who read them see one thing.
func (c Check) AtRoot() Check {
	flat := c
	flat.Run = c.fromRoot(c.Run)
	flat.Related = c.fromRoot(c.Related)
	flat.Fix = c.fromRoot(c.Fix)
	flat.Report = nil
	for _, glob := range c.Report {
		if c.Dir != "" && !filepath.IsAbs(glob) {
			glob = path.Join(c.Dir, glob)
		}
		flat.Report = append(flat.Report, glob)
	}
	flat.FilesFrom = path.Join(c.FilesFrom, c.Dir)
	flat.Dir = ""
	flat.Env = nil
	return flat
}

func (c Check) fromRoot(command string) string {
	if command == "" {
		return ""
	}
	if len(c.Env) > 0 {
		words := []string{"export"}
		for _, variable := range c.Env {
			name, value, _ := strings.Cut(variable, "=")
			words = append(words, name+"="+shell.Quote(value))
		}
		command = strings.Join(words, " ") + " && " + command
	}
	dir := path.Clean(c.Dir)
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	switch {
	case dir == ".":
		return command
	case strings.ContainsAny(command, ";\n") || strings.Contains(command, "||"):
		// No part of it may run elsewhere if the folder is gone.
		return "cd " + shell.Quote(dir) + " || exit; " + command
	}
	return "cd " + shell.Quote(dir) + " && " + command
}

var assignment = lazy.Compile(`^[A-Za-z_]\w*=`)

func (c Check) validatePlace() error {
	if c.Dir != "" && !filepath.IsLocal(c.Dir) || strings.Contains(c.Dir, `\`) {
		return fmt.Errorf(`%s: check.dir %q is not a folder within the project; write it as "backend" or "packages/web"`, c.Origin, c.Dir)
	}
	for _, variable := range c.Env {
		if !assignment.MatchString(variable) {
			name, _, _ := strings.Cut(variable, "=")
			return fmt.Errorf(`%s: check.env has %q; write each variable as "NAME=value"`, c.Origin, name)
		}
	}
	return nil
}

// Identity is the check without what cannot alter its result.
func (c Check) Identity() Check {
	c.Origin = ""
	c.Related = ""
	c.Fix = ""
	return c
}

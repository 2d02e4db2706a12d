// Package app does the wiring: flags and files become settings, and settings become a plan for the loop.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// Options are what the command line says.
type Options struct {
	// Until are commands that must pass on top of the checks.
	Until      []string
	Dir        string
	Env        []string
	ConfigFile string
	Sets       []string // KEY=VALUE

	Task     string
	SpecFile string // "-" reads Stdin
	Source   SourceFlags
	Stdin    io.Reader
	Tolerant bool
	Confirm  bool
	Plan     bool
	PlanFile string
	// Attended is set if a person is there to answer.
	Attended bool

	Worktree bool
	InPlace  bool
	Delivery model.Delivery
	Race     Race

	Checks, Skip   []string
	Agents         []AgentChoice
	Allow, Protect []string
	Rounds         *int
	Tests          *string
	Coverage       *string
	Roles          RoleFlags

	// OnlyList is set if the checks are to be listed and not run, so that there may be none.
	OnlyList bool
	// forBatch is set if tasks will follow, with their texts and maybe their own checks.
	forBatch bool
}

// AgentChoice is an --agent or an --agent-cmd.
type AgentChoice struct{ Name, Command string }

// Resolve reads the settings: flags over tillgreen.toml, over the user's own file, over what the project declares.
func Resolve(ctx context.Context, o Options) (*Setup, error) {
	dir, err := ProjectDir(o.Dir)
	if err != nil {
		return nil, err
	}
	w, err := workspace.Open(ctx, dir, o.Env)
	if err != nil {
		return nil, err
	}
	loaded, err := config.Load(config.Sources{Dir: dir, Root: w.Root, UserDir: userConfigDir(o.Env), File: o.ConfigFile})
	if err != nil {
		return nil, model.Because(model.BadConfig, err)
	}
	s := &Setup{Workspace: w, env: o.Env, project: toolchain.Open(dir, o.Env), place: loaded.Place}
	s.Job = Job{Guarded: loaded.Files, Worktree: true, Race: o.Race, Delivery: model.Delivery{Apply: !o.Worktree}}
	if s.Delivery, err = addDelivery(s.Job, o.Delivery); err != nil {
		return nil, err
	}
	var spec string
	s.Goal, spec, err = readGoal(dir, o)
	if err != nil {
		return nil, model.Because(model.BadUsage, err)
	}
	if s.Goal, err = planned(s.Goal, dir, o); err != nil {
		return nil, model.Because(model.BadUsage, err)
	}
	if o.SpecFile != "" && o.SpecFile != "-" {
		s.Guarded = append(s.Guarded, config.Within(dir, o.SpecFile))
	}
	s.LeftOut, err = chooseChecks(s.project, loaded, o, spec)
	if err != nil {
		return nil, err
	}
	anchorPatterns(&loaded.Config, w)
	// What is wrong before the flags apply is the file's fault.
	if err := loaded.Validate(kindNames()); err != nil {
		return nil, model.Because(model.BadConfig, err)
	}
	if err := applyFlags(loaded, o.anchored(w)); err != nil {
		return nil, model.Because(model.BadUsage, err)
	}
	if s.refused, err = distrust(loaded, o.Env); err != nil {
		return nil, model.Because(model.BadConfig, err)
	}
	s.Config = loaded.Config
	s.Config.Agents = ladder(s.Config, o.Env)
	// The setting gives way to what needs a copy.
	if o.InPlace || s.Config.Worktree.InPlace && !o.Worktree && o.Race.Attempts == 0 {
		s.Job = s.inPlace()
	}
	if err := requireTaskForTestsFirst(&s.Job, o); err != nil {
		return nil, model.Because(model.BadUsage, err)
	}
	s.secrets = w.Secrets(w.Repo().Head(ctx))
	if err := s.readSource(ctx, o); err != nil {
		return nil, err
	}
	return s, nil
}

// ProjectDir returns the real, absolute path of the folder that -C names.
func ProjectDir(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if info, statErr := os.Stat(resolved); cmp.Or(err, statErr) != nil || !info.IsDir() {
		return "", model.Because(model.BadUsage, fmt.Errorf("-C: %q is not a folder", dir))
	}
	return resolved, nil
}

// userConfigDir is os.UserConfigDir for a given environment.
func userConfigDir(env []string) string {
	home := proc.Getenv(env, "HOME")
	switch xdg := proc.Getenv(env, "XDG_CONFIG_HOME"); {
	case runtime.GOOS == "darwin" && home != "":
		return filepath.Join(home, "Library", "Application Support")
	case filepath.IsAbs(xdg):
		return xdg
	case home != "":
		return filepath.Join(home, ".config")
	default:
		return ""
	}
}

func readGoal(dir string, o Options) (goal model.Goal, spec string, err error) {
	if o.SpecFile == "-" {
		spec, err = config.ReadText("the spec on stdin", o.Stdin)
	} else if o.SpecFile != "" {
		spec, err = config.ReadTextFile(o.SpecFile, config.Within(dir, o.SpecFile))
	}
	goal = model.Goal{Task: strings.TrimSpace(o.Source.task() + o.Task + "\n\n" + spec), Tolerant: o.Tolerant, Confirm: o.Confirm}
	switch {
	case err != nil:
		return goal, "", err
	case o.SpecFile != "" && strings.TrimSpace(spec) == "":
		return goal, "", fmt.Errorf("--spec %s is empty; write the task in it", o.SpecFile)
	case o.Tolerant && goal.Task == "":
		return goal, "", errors.New(`--no-new-failures needs a task, or there is nothing to do: tillgreen run --no-new-failures "add CSV export"`)
	}
	return goal, spec, nil
}

func applySets(loaded *config.Loaded, sets []string) error {
	for _, set := range sets {
		key, value, found := strings.Cut(set, "=")
		if !found {
			return fmt.Errorf("--set %s: write it as KEY=VALUE, such as brakes.rounds=8", set)
		}
		if err := loaded.Set("--set", strings.TrimSpace(key), value); err != nil {
			return err
		}
	}
	return nil
}

func applyFlags(loaded *config.Loaded, o Options) error {
	if err := applySets(loaded, o.Sets); err != nil {
		return err
	}
	if o.Rounds != nil {
		if err := loaded.Set("--rounds", "brakes.rounds", strconv.Itoa(*o.Rounds)); err != nil {
			return err
		}
	}
	if o.Tests != nil {
		if err := loaded.Set("--tests", "guard.tests", *o.Tests); err != nil {
			return err
		}
	}
	if len(o.Allow) > 0 {
		loaded.Guard.Allow = o.Allow
		loaded.SetPlace("--allow", "guard", "allow")
	}
	// A flag adds to what is protected, so that it never lifts a protection by accident.
	if len(o.Protect) > 0 {
		loaded.Guard.Protect = slices.Concat(loaded.Guard.Protect, o.Protect)
		loaded.SetPlace("--protect", "guard", "protect")
	}
	chooseAgents(loaded, o.Agents)
	skip, err := chooseCoverage(loaded, o)
	if err != nil {
		return err
	}
	if err := o.Roles.apply(loaded); err != nil {
		return err
	}
	if err := skipChecks(loaded, skip); err != nil {
		return err
	}
	return loaded.Validate(kindNames())
}

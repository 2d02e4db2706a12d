package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/tree/mirror"
)

// setupOf returns the job that a run has stored, in the tree of these records.
func (r *Records) setupOf(run history.Run) (*Setup, error) {
	w := r.Workspace.At(run.Project)
	secrets := r.secretsOf(run)
	stored, err := loop.SettingsOf(w, run, keysOf(run.Config, r.env, secrets))
	for i := range stored.Config.Checks {
		stored.Config.Checks[i].Origin = "the run"
	}
	// In format 1, a command names the run's copy where the person's named their tree.
	back := mirror.Pointer{From: []string{run.Worktree}, To: w.Home().Root}
	for i := 0; i < len(stored.Config.Checks) && run.Format == 1 && run.Worktree != ""; i++ {
		check := &stored.Config.Checks[i]
		for _, command := range []*string{&check.Run, &check.Related, &check.Fix} {
			*command = back.Point(*command)
		}
	}
	job := Job{Config: stored.Config, Goal: run.Goal, Delivery: run.Delivery, Worktree: run.Worktree != ""}
	return &Setup{
		Job: job.guarding(w.Home().Dir, stored.Guarded...), Workspace: w,
		env: r.env, project: toolchain.Open(w.Dir, r.env), secrets: secrets, place: func(...string) string { return "" },
	}, err
}

// Reconsider returns a run with its job as the flags in the options change it. The files are not read again.
func (r *Records) Reconsider(name string, o Options) (*Attempt, error) {
	id, err := r.find(name)
	if err != nil {
		return nil, err
	}
	run, err := journal.Read(r.Workspace.Runs().Dir(id))
	if err != nil {
		return nil, err
	}
	if run.IsBatch() {
		return nil, model.Because(model.BadUsage, fmt.Errorf("%s is a batch; give the same `tillgreen batch` command again to go on", id))
	}
	stored, err := r.setupOf(run)
	if err != nil {
		return nil, err
	}
	before := asText(stored.Config)
	s, err := withFlags(stored, o)
	if err != nil {
		return nil, model.Because(model.BadUsage, err)
	}
	return &Attempt{ID: id, Setup: s, reconfigured: asText(s.Config) != before}, nil
}

func withFlags(stored *Setup, o Options) (_ *Setup, err error) {
	loaded := config.From(stored.Config)
	if len(o.Checks)+len(o.Until) > 0 {
		if _, err := chooseChecks(stored.project, loaded, o, ""); err != nil {
			return nil, err
		}
	}
	if err := applyFlags(loaded, o.anchored(stored.Workspace.Home())); err != nil {
		return nil, err
	}
	job := stored.Job
	if job.Delivery, err = addDelivery(job, o.Delivery); err != nil {
		return nil, err
	}
	job.Config = loaded.Config
	job.Config.Agents = ladder(job.Config, o.Env)
	s := stored.With(job)
	s.place = loaded.Place
	return s, refuseMasked(job.Config)
}

func asText(value any) string {
	text, _ := json.Marshal(value) // Settings hold nothing that JSON cannot.
	return string(text)
}

// refuseMasked refuses settings that held a key, which was masked when they were stored.
func refuseMasked(settings config.Config) error {
	for _, choice := range settings.Chosen() {
		if strings.Contains(asText(settings.AgentFor(choice)), secret.Mask) {
			return fmt.Errorf("the settings of the agent %s held a key, which is never stored; give them again with --agent-cmd or --set", choice)
		}
	}
	if strings.Contains(asText(settings.Guard), secret.Mask) {
		return errors.New("a pattern or command of the guard held a secret, which is never stored; set its variable again")
	}
	for _, c := range settings.Checks {
		if c.Run == "" || strings.Contains(c.Command(), secret.Mask) {
			return fmt.Errorf("the command of the check %s is not stored whole; give it again with --set check.%s.run=CMD", c.Name, c.Name)
		}
	}
	return nil
}

package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/forge"
)

// SourceFlags name the issue or the pull request that a task comes from.
type SourceFlags struct {
	Issue, Pull forge.Reference
}

// task holds none of GitHub's text, since the proof trusts what a task names. It is empty without a source.
func (f SourceFlags) task() string {
	switch {
	case f.Issue.Number != 0:
		return fmt.Sprintf("Do what issue #%d asks\n\n", f.Issue.Number)
	case f.Pull.Number != 0:
		return fmt.Sprintf("Address the feedback on pull request #%d\n\n", f.Pull.Number)
	default:
		return ""
	}
}

// readSource asks GitHub for the task, once. A run that goes on has it in its record.
func (s *Setup) readSource(ctx context.Context, o Options) error {
	if o.Source == (SourceFlags{}) {
		return nil
	}
	err := s.takeSource(ctx, o)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return model.Because(model.Environment, err)
}

func (s *Setup) takeSource(ctx context.Context, o Options) error {
	keys := s.Keys()
	client := forge.Client{Root: s.Workspace.Root, Env: keys.Withhold(s.env, s.Config.Checking.PassEnv...), Keys: keys}
	if o.Source.Issue.Number != 0 {
		reading, err := client.Issue(ctx, o.Source.Issue)
		s.Goal.Source = reading.Source
		s.warnings = reading.Warnings
		return err
	}
	if s.Workspace.GitDir() == "" {
		return model.Because(model.BadUsage, errors.New("--from-pr works on a pull request's commits, and this folder has no repository; run it in a clone"))
	}
	if err := refuseNewRequest(s.Delivery); err != nil {
		return err
	}
	reading, err := client.PullRequest(ctx, o.Source.Pull)
	if err != nil {
		return err
	}
	if reading.Idle != "" && o.Task == "" && o.SpecFile == "" {
		return model.Because(model.NothingChanged, errors.New(reading.Idle))
	}
	s.Goal.Source = reading.Source
	s.warnings = reading.Warnings
	return s.placeOnPull(ctx, o, client.Env)
}

// refuseNewRequest refuses the flags that only make sense for a pull request of the run's own.
func refuseNewRequest(d model.Delivery) error {
	if d.Base == "" && d.AutoMerge == "" {
		return nil
	}
	return model.Because(model.BadUsage, errors.New("--from-pr adds to a pull request, and neither aims nor merges it; leave --base and --auto-merge out"))
}

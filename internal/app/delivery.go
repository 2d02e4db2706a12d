package app

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/tree/deliver"
)

// addDelivery adds what the flags ask for to what a job has been asked before.
func addDelivery(job Job, more model.Delivery) (model.Delivery, error) {
	d := job.Delivery
	d.Commit = cmp.Or(more.Commit, d.Commit)
	d.Subject = cmp.Or(more.Subject, d.Subject)
	d.Tag = d.Tag || more.Tag
	d.PR = d.PR || more.PR
	d.Base = cmp.Or(more.Base, d.Base)
	d.AutoMerge = cmp.Or(more.AutoMerge, d.AutoMerge)
	if err := refuseNewRequest(d); err != nil && job.Goal.Source.IsPull() {
		return d, err
	}
	var err error
	switch commits := d.Commit != "" || d.PR || job.Worktree && !d.Apply; {
	case !d.PR && (d.AutoMerge != "" || d.Base != ""):
		err = errors.New("--auto-merge and --base are about a pull request; add --pr")
	case !commits && (d.Tag || d.Subject != ""):
		err = errors.New("--tag and --subject are about commits; add --commit or --commit=rounds")
	}
	return d, model.Because(model.BadUsage, err)
}

func checkDeliveryLocally(ctx context.Context, s *Setup) error {
	return deliver.Check(ctx, s.Workspace.Home(), s.Delivery, s.env, s.Worktree && !s.Delivery.Apply)
}

// checkDelivery refuses what the run with this id could not deliver. The run need not exist yet.
func checkDelivery(ctx context.Context, s *Setup, id string) error {
	if err := checkDeliveryLocally(ctx, s); err != nil || !s.Delivery.PR {
		return err
	}
	home := s.Workspace.Home()
	run, err := journal.Read(home.Runs().Dir(id))
	if errors.Is(err, fs.ErrNotExist) {
		run.ID = id
		run.Head, run.Branch = home.Repo().Head(ctx)
		run.Head = cmp.Or(s.start.commit, run.Head)
		run.Goal = s.Goal
	} else if err != nil {
		return err
	}
	return deliver.CheckRequest(ctx, home, s.Delivery, run, s.Keys().Withhold(s.env, s.Config.Checking.PassEnv...))
}

// deliverResult commits and publishes a result, as far as the job asks.
func deliverResult(ctx context.Context, place *workplace, run history.Run) (history.Run, error) {
	s := place.here
	asked := s.Delivery
	if asked == (model.Delivery{Apply: true}) {
		return run, nil
	}
	keys := s.Keys()
	order := deliver.Order{Delivery: asked, Workspace: s.Workspace, Working: place.send.Working, Keys: keys}
	// A commit on the person's branch is made in their tree, and so is any other once the copy has gone to another run.
	if run.Worktree != "" && (asked.Apply && !deliver.OnOwnBranch(asked) || s.Workspace.Main == nil) {
		s = place.home.With(place.home.Job)
		s.Workspace = s.Workspace.Apart()
		lock, err := s.records(place.send).lock(ctx)
		if err != nil {
			return run, err
		}
		defer lock.Close()
		order.Workspace = s.Workspace
	}
	order.Env = keys.Withhold(s.env, s.Config.Checking.PassEnv...)
	order.Report = s.records(place.send).report(run)
	order.Report.End = run.End
	run, err := deliver.Deliver(ctx, order)
	if err != nil {
		return run, errors.Join(err, s.records(place.send).settle(ctx, run))
	}
	return run, nil
}

package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/tasks"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// readFile takes the tasks from the order's file, which the person has called name.
func (b *Batch) readFile(ctx context.Context, name string) error {
	last, _, err := fold(ledgerPath(b.Home, b.title()))
	if err != nil {
		return err
	}
	options := tasks.Options{Project: b.Home.Workspace.Dir, Optional: b.order.Optional, Tag: b.order.Tag, Begun: map[string]bool{}}
	if b.goesOn(ctx, last) {
		for id := range last.Tries {
			options.Begun[id] = true
		}
	}
	backlog, err := tasks.Read(name, b.order.File, options)
	if err != nil {
		return model.Because(model.BadConfig, err)
	}
	if err := b.canTick(ctx, name); err != nil {
		return err
	}
	b.passed = backlog.PassedOver
	for _, t := range backlog.Tasks {
		job := app.Assignment{Title: withoutLogin(t.Title()), Text: t.Text, Background: t.Background, Spec: t.Spec, Parts: t.Parts, Checks: t.Checks}
		if t.Name == "" && t.Text == "" && t.Repo != "" {
			job.Title = "Make the checks pass in " + withoutLogin(t.Repo)
		}
		b.listed = append(b.listed, Task{Assignment: job, ID: t.ID, Repo: t.Repo, After: t.After, checkpoint: t.Checkpoint, entries: t.Entries})
	}
	for _, t := range backlog.Tasks {
		if b.projects[t.Repo] == nil && !address.MatchString(t.Repo) {
			if err := b.add(ctx, t.Repo, b.folder(t.Repo)); err != nil {
				return fmt.Errorf("%s: %w", t.Place, err)
			}
		}
	}
	return nil
}

func (b *Batch) canTick(ctx context.Context, name string) error {
	if !b.order.Tick {
		return nil
	}
	if !tasks.CanTick(name) {
		return model.Because(model.BadUsage, errors.New("a TOML task has no box to tick; leave out --tick"))
	}
	return b.Home.CanTick(ctx, name, b.order.File)
}

// tick marks all that has landed, in this go or an earlier one, so it needs no record of its own. It returns notes for the report.
func (b *Batch) tick(ctx context.Context) ([]string, error) {
	var landed []Task
	ids := map[string]bool{}
	for _, task := range b.listed {
		if _, result := b.Board.result(task.ID); result.State == Landed {
			landed = append(landed, task)
			for _, id := range task.entries {
				ids[id] = true
			}
		}
	}
	if len(landed) == 0 {
		return nil, nil
	}
	landing, err := b.open(ctx, b.projects[""])
	if err != nil {
		return nil, err
	}
	var found map[string]bool
	err = landing.Tick(ctx, b.order.File, func(name string, content []byte) (ticked []byte, err error) {
		ticked, found, err = tasks.Tick(name, content, ids)
		return ticked, err
	})
	if err != nil {
		return nil, fmt.Errorf("what has landed is on the branch, but is not ticked: %w", err)
	}
	var missing []string
	for _, task := range landed {
		for _, id := range task.entries {
			if !found[id] {
				missing = append(missing, fmt.Sprintf("%q", task.Title))
				break
			}
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	return []string{"not ticked, since the branch has the task file as it was when the batch began: " + words.List(missing, 10)}, nil
}

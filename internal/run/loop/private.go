package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// The files of a run's private folder: what a session knows beyond its journal.
const (
	settingsFile    = "settings"
	uncommittedFile = "uncommitted"
	productsFile    = "products"
	watchFile       = "watch"
	firstWatchFile  = "first-watch"
	backupFile      = "aside"

	// These are marks, which say by being there what a crash would cut short.
	inTurn  = "in-turn"
	waiting = "waiting"
	// moving is there while an undo or a landing changes the person's tree.
	moving            = "undoing"
	applyingInFormat1 = "transferring"
)

// Settings are those of a run in full. Its journal leaves out the hidden checks' commands.
type Settings struct {
	Config config.Config
	// Guarded are the files that the settings and the task came from, relative to the project.
	Guarded []string
}

func saveSettings(private workspace.Private, plan Plan) error {
	text, err := json.Marshal(Settings{plan.Config, plan.Guarded})
	if err != nil {
		return err
	}
	return private.Save(settingsFile, plan.Keys.Conceal(string(text)))
}

// SettingsOf returns the settings that a run has stored.
func SettingsOf(w *workspace.Workspace, run history.Run, keys secret.Keys) (Settings, error) {
	var text string
	if err := w.Private(run.ID).Load(settingsFile, &text); err != nil || text == "" {
		return Settings{Config: run.Config}, err
	}
	var settings Settings
	return settings, json.Unmarshal([]byte(keys.Reveal(text)), &settings)
}

// withoutHiddenCommands keeps a hidden check out of the run's folder, which the agent may read.
func withoutHiddenCommands(settings config.Config) config.Config {
	settings.Checks = slices.Clone(settings.Checks)
	for i, check := range settings.Checks {
		if check.Hidden {
			settings.Checks[i] = config.Check{Name: check.Name, Hidden: true}
		}
	}
	return settings
}

// reopen rebuilds the session of a run that another process began. It records nothing.
func reopen(ctx context.Context, plan Plan, id string) (*session, error) {
	record, err := plan.Workspace.Runs().Open(id, plan.Keys)
	if err != nil {
		return nil, err
	}
	store, err := plan.Workspace.Snapshots().Of(ctx, id)
	if err != nil {
		return nil, errors.Join(err, record.Close())
	}
	s := newSession(plan, Builders{}, record, store)
	if err := s.load(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// reopenAtHome is reopen for work on the person's tree, wherever the run has worked.
func reopenAtHome(ctx context.Context, plan Plan, id string) (*session, error) {
	if run, _ := journal.Read(plan.Workspace.Runs().Dir(id)); run.Worktree == "" {
		return reopen(ctx, plan, id)
	}
	s, err := reopenBeside(ctx, plan, id)
	if err != nil {
		return nil, err
	}
	held, err := s.store.Load(ctx, s.run().Landing.Held)
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.store.Expect(held, nil)
	return s, nil
}

func (s *session) load(ctx context.Context) error {
	if err := s.private.Load(uncommittedFile, &s.diff.uncommitted); err != nil {
		return err
	}
	if err := s.ignored.load(); err != nil {
		return err
	}
	if err := s.opening.load(); err != nil {
		return err
	}
	return s.loadTrees(ctx)
}

// loadTrees reads the trees that the journal names, which a resume may have changed.
func (s *session) loadTrees(ctx context.Context) (err error) {
	trees := s.run().Trees
	s.diff.origin, s.opening.tree, err = s.store.LoadPair(ctx, trees.Origin, cmp.Or(trees.Opening, s.store.Latest().ID))
	return err
}

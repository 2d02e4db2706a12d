package app

import (
	"context"
	"errors"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// Counted has an entry for each run, deleted or not. Problems name what could not be read.
type Counted struct {
	Entries  stats.Entries
	Problems []error
}

// Count returns the runs that this tree has had.
func (r *Records) Count() Counted { return r.ledgers().count() }

func (l ledgers) count() Counted {
	counted, unsaved := l.read()
	_ = l.append(unsaved...) // The next call tries again.
	return counted
}

// CountEverywhere returns the runs of all of the user's projects. It works from any folder.
func CountEverywhere(ctx context.Context, o Options) (Counted, error) {
	folder := workspace.UserState(o.Env)
	if folder == "" {
		return Counted{}, model.Because(model.BadUsage, errors.New("--all needs the folder that all projects share; set HOME or XDG_STATE_HOME"))
	}
	user := stats.LedgerIn(folder)
	all := readLedger(user)
	endLiveRuns(all.Entries)
	states := workspace.KnownStates(ctx, o.Env)
	for _, entry := range all.Entries {
		states = append(states, entry.Folder)
	}
	// This project may have moved here, or have only runs of an older release. A folder that cannot be a project has none.
	if here, err := OpenRecords(ctx, o, nil); err == nil {
		states = append(states, here.Workspace.State)
	}
	slices.Sort(states)
	for _, state := range slices.Compact(states) {
		project := ledgers{workspace: workspace.OfState(state), project: stats.LedgerIn(state), user: user}
		counted := project.count()
		all.Entries.Merge(counted.Entries)
		all.Problems = append(all.Problems, counted.Problems...)
	}
	return all, nil
}

package app

import (
	"errors"
	"os"
	"slices"

	"github.com/tillgreen/tillgreen/internal/app/demo"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// ledgers are where a project's runs are counted. The project's moves with it, and the user's outlives it.
type ledgers struct {
	workspace *workspace.Workspace
	project   stats.Ledger
	user      stats.Ledger // empty if there is no place for one
}

func (r *Records) ledgers() ledgers {
	home := r.Workspace.Home()
	l := ledgers{workspace: home, project: stats.LedgerIn(home.State)}
	// In the tree, the file would be taken for an agent's change.
	if user := workspace.UserState(r.env); user != "" && !home.Contains(user) {
		l.user = stats.LedgerIn(user)
	}
	return l
}

// enter counts a run as it stands. That is no reason to fail: while the journal is there, `stats` and `clean` catch up.
func (r *Records) enter(id string) {
	l := r.ledgers()
	// The first entry brings in the runs of an older release, in case the project is deleted before anyone asks.
	if _, err := os.Stat(string(l.project)); err != nil {
		l.count()
		return
	}
	if entry, err := l.entryOf(id); err == nil {
		_ = l.append(entry)
	}
}

// append returns the error of the project's ledger. The user's follows only then, or each later try would add the same lines to it.
func (l ledgers) append(entries ...stats.Entry) error {
	if err := l.project.Append(entries...); err != nil {
		return err
	}
	if l.user != "" {
		_ = l.user.Append(entries...) // `stats --all` also reads the project's.
	}
	return nil
}

// read returns the project's ledger as it should be, and the entries that the file lacks.
// It opens only the journals that have changed since they were counted, and those of runs that were live then.
func (l ledgers) read() (counted Counted, unsaved []stats.Entry) {
	counted = readLedger(l.project)
	known := map[string]stats.Entry{}
	for _, entry := range counted.Entries {
		known[entry.Run] = entry
	}
	endLiveRuns(counted.Entries)
	runs := l.workspace.Runs()
	folders, _ := os.ReadDir(string(runs)) // There may be no run yet.
	for _, folder := range folders {
		old := known[folder.Name()]
		written := journal.WrittenAt(runs.Dir(folder.Name()))
		if written.IsZero() || old.Written == written.UnixNano() && old.Reason != model.UnderWay {
			continue
		}
		entry, err := l.entryOf(folder.Name())
		if errors.Is(err, errNotStarted) {
			continue
		}
		if err != nil {
			counted.Problems = append(counted.Problems, err)
			continue
		}
		counted.Entries.Put(entry)
		if entry.Written != old.Written || entry.Reason != old.Reason {
			unsaved = append(unsaved, entry)
		}
	}
	return counted, unsaved
}

func readLedger(ledger stats.Ledger) Counted {
	entries, err := ledger.Read()
	if err != nil {
		return Counted{Entries: entries, Problems: []error{err}}
	}
	return Counted{Entries: entries}
}

// endLiveRuns takes the runs that were live when they were counted for dead, until their journals say otherwise.
func endLiveRuns(entries stats.Entries) {
	for _, entry := range entries {
		if entry.Reason == model.UnderWay {
			entry.Reason = model.Signal
			entries.Put(entry)
		}
	}
}

var errNotStarted = errors.New("the run has no entry yet")

func (l ledgers) entryOf(id string) (stats.Entry, error) {
	w := l.workspace
	dir := w.Runs().Dir(id)
	// Both come before the read, so that what happens meanwhile is seen the next time.
	written := journal.WrittenAt(dir)
	live := journal.Live(dir)
	run, err := journal.Read(dir)
	if err != nil {
		return stats.Entry{}, err
	}
	if run.ID == "" {
		return stats.Entry{}, errNotStarted
	}
	reason := model.UnderWay
	if run.End != nil {
		reason = history.EndingOf(run).Reason
	}
	// Between its end and its landing, a run holds only the lock of its copy.
	if reason == model.UnderWay && !live && !loop.Hosted(w, run) && !w.Worktree(id).Lock().Busy() {
		reason = model.Signal
	}
	entry := stats.EntryOf(run, reason)
	entry.Run = id
	entry.Folder = w.State
	entry.Written = written.UnixNano()
	entry.Uncounted = entry.Uncounted || isDemo(run)
	return entry, nil
}

func isDemo(run history.Run) bool {
	return slices.Equal(run.Config.Agents, []string{demo.AgentName}) && len(run.Config.Named) == 0
}

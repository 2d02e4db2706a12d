package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/run/leads"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// largeTree is the number of files from which a walk costs more than following the kernel's reports does.
const largeTree = 5000

// A session is a run that this process has open. finish or close must follow begin and reopen.
type session struct {
	plan     Plan
	builders Builders
	journal  *journal.Journal
	private  workspace.Private
	store    *snapshot.Store
	workdir  *workdir.Workdir
	ignored  *ignoredFiles
	diff     runDiff
	leads    *leads.Finder
	clock    clock
	opening  opening

	// notes wait for the next round or the end to be recorded with.
	notes []string
	// unwatch ends the watch for this process's death.
	unwatch func()
}

// Result is a run that has ended.
type Result struct {
	history.Run

	RunDir string
	// Tree is the last snapshot that this process took.
	Tree *snapshot.Snapshot
}

func newSession(plan Plan, builders Builders, record *journal.Journal, store *snapshot.Store) *session {
	w := plan.Workspace
	s := &session{plan: plan, builders: builders, journal: record, private: w.Private(record.ID), store: store, unwatch: func() {}}
	s.workdir = &workdir.Workdir{Dir: w.Dir, Store: store, Backups: w.Backups(), Outputs: map[string]bool{}, Note: s.note}
	for _, file := range s.run().Outputs() {
		s.workdir.Outputs[file] = true
	}
	s.ignored = &ignoredFiles{workdir: s.workdir, private: s.private, kind: plan.Verifier.Project.IgnoredKind, products: map[string]snapshot.Touch{}}
	s.leads = plan.finder(func() []string { return store.Latest().Files() })
	if plan.Copy != nil {
		store.Follow(largeTree)
	}
	s.diff = runDiff{workdir: s.workdir, plan: plan}
	s.clock = clock{brakes: plan.Config.Brakes, waiting: plan.Events.Waiting}
	s.opening = opening{session: s, at: time.Now()}
	return s
}

// begin saves the tree and records the start of a run.
func begin(ctx context.Context, plan Plan, builders Builders) (*session, error) {
	started := time.Now()
	record, err := plan.Workspace.Runs().Create(plan.ID, plan.Keys)
	if err != nil {
		return nil, err
	}
	store, err := plan.Workspace.Snapshots().Open(ctx, record.ID, slices.Concat(plan.Verifier.Project.Ignores(), plan.Ignores))
	if err != nil {
		return nil, errors.Join(err, record.Close())
	}
	s := newSession(plan, builders, record, store)
	if err := s.recordStart(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.opening.at = started
	s.startClock(started)
	return s, nil
}

func (s *session) recordStart(ctx context.Context) error {
	w := s.plan.Workspace
	origin, err := s.store.Take(ctx, "start")
	if err != nil {
		return err
	}
	s.diff.origin = origin
	start := &history.Start{
		Format: history.FormatVersion, ID: s.journal.ID, Dir: w.Home().Dir, Project: w.Project(), Goal: s.plan.Goal,
		Config: withoutHiddenCommands(s.plan.Config), Snapshot: origin.ID, Delivery: s.plan.Delivery, Host: s.plan.Host,
	}
	if copied := s.plan.Copy; copied != nil {
		s.diff.uncommitted = copied.Uncommitted
		start.Head = copied.Head
		start.Branch = copied.Branch
		start.Place = copied.Place
	} else {
		s.diff.uncommitted = w.Repo().Uncommitted(ctx)
		start.Head, start.Branch = w.Repo().Head(ctx)
	}
	start.Dirty = len(s.diff.uncommitted) > 0
	s.opening.tree = origin
	if err := saveSettings(s.private, s.plan); err != nil {
		return err
	}
	if err := s.private.Save(uncommittedFile, s.diff.uncommitted); err != nil {
		return err
	}
	if err := s.claim(); err != nil {
		return err
	}
	return s.record(history.Entry{Start: start})
}

// startClock holds the checks to brakes.time. since is when the work began that the record does not have yet.
func (s *session) startClock(since time.Time) {
	s.clock.set(since, s.run().Elapsed())
	if s.plan.Config.Brakes.Time > 0 {
		checks := s.plan.Verifier.Checks
		checks.Limits = append(checks.Limits, s.clock.limitCheck)
	}
}

// claim lets the next command find this run, and learn when it died, should it be killed.
func (s *session) claim() error {
	unwatch, err := s.plan.Workspace.WatchForDeath(s.journal.ID)
	if err != nil {
		return err
	}
	s.unwatch = unwatch
	return s.plan.Workspace.Lock().Claim(s.journal.ID)
}

func (s *session) close() error {
	s.unwatch()
	return errors.Join(s.store.Close(), s.journal.Close())
}

func (s *session) result() Result {
	return Result{Run: s.run(), RunDir: s.journal.Dir, Tree: s.store.Latest()}
}

func (s *session) run() history.Run { return s.journal.Run() }

func (s *session) record(entry history.Entry) error {
	if err := s.journal.Append(entry); err != nil {
		return err
	}
	s.plan.Events(events.Recorded{Run: s.run(), Entry: entry})
	return nil
}

func (s *session) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(s.notes, note) {
			s.notes = append(s.notes, note)
			s.plan.Events.Note(note)
		}
	}
}

func (s *session) takeNotes() []string {
	notes := s.notes
	s.notes = nil
	return notes
}

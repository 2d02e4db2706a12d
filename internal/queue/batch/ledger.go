package batch

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
)

const ledgerFormat = 1

// An entry is one line of a ledger. Beside the time, exactly one field is set.
type entry struct {
	At time.Time `json:"at"`

	Start   *start        `json:"start,omitempty"`
	Opened  *place        `json:"opened,omitempty"`
	Pass    *pass         `json:"pass,omitempty"`
	Try     *try          `json:"try,omitempty"`
	Settled *settled      `json:"settled,omitempty"`
	End     *model.Ending `json:"end,omitempty"`
}

type start struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
}

// A place says where a run is to be found. It is on record before the run starts.
type place struct {
	Run     string `json:"run"`
	Project string `json:"project"`
	RunDir  string `json:"run_dir"`
}

// run reads what there is of it, which may be nothing.
func (p place) run() history.Run {
	run, _ := journal.Read(p.RunDir)
	return run
}

type pass struct {
	Tasks []Task `json:"tasks"`
}

type try struct {
	place

	Task string `json:"task"`
	// Rivals are the further runs of a race.
	Rivals []place `json:"rivals,omitempty"`
}

func (t try) places() []place { return append([]place{t.place}, t.Rivals...) }

func (t try) ids() []string {
	var ids []string
	for _, at := range t.places() {
		ids = append(ids, at.Run)
	}
	return ids
}

// best reads the run that has won, or else the first.
func (t try) best() history.Run {
	for _, at := range t.Rivals {
		if run := at.run(); run.Race != nil && !run.Lost() {
			return run
		}
	}
	return t.run()
}

type settled struct {
	Task string `json:"task"`
	Result
}

// state is the fold of a ledger from its last start on. A copy is not changed by later entries.
type state struct {
	ID      string
	Opened  []place // of the landings that got as far as their baseline
	Planned []Task
	Passes  int
	// Progress is set if something has landed since the last plan.
	Progress bool
	Tries    map[string][]try
	Results  map[string]Result
	End      *model.Ending
}

func (s state) apply(e entry) state {
	s.End = e.End
	switch {
	case e.Start != nil:
		return state{ID: e.Start.ID, Tries: map[string][]try{}, Results: map[string]Result{}}
	case e.Opened != nil:
		s.Opened = append(slices.Clip(s.Opened), *e.Opened)
	case e.Pass != nil:
		s.Planned = slices.Concat(s.Planned, e.Pass.Tasks)
		s.Passes++
		s.Progress = false
		s.Results = maps.Clone(s.Results)
		for id, result := range s.Results {
			if !result.final() && result.State != State(model.Paused) {
				result.State = Replanned
				s.Results[id] = result
			}
		}
	case e.Try != nil:
		s.Tries = maps.Clone(s.Tries)
		s.Tries[e.Try.Task] = append(slices.Clip(s.Tries[e.Try.Task]), *e.Try)
	case e.Settled != nil:
		s.Progress = s.Progress || e.Settled.State == Landed
		s.Results = maps.Clone(s.Results)
		s.Results[e.Settled.Task] = e.Settled.Result
	}
	return s
}

// ended reports whether the batch did all that it could. One that is paused, blocked or cut short has not.
func (s state) ended() bool {
	return s.End != nil && slices.Contains([]model.Outcome{model.Green, model.Stopped}, s.End.Reason.Outcome())
}

func (s state) usage() (total model.Usage) {
	for _, tries := range s.Tries {
		for _, t := range tries {
			for _, at := range t.places() {
				total = total.Plus(at.run().Usage())
			}
		}
	}
	return total
}

// A ledger is the append-only record of the batches that one order has led to. What happens inside a run is in that run's journal.
type ledger struct {
	path string
	keys secret.Keys
	lock *flock.Flock

	mutex sync.Mutex
	size  int64 // where the last whole line ends
	state state
}

func ledgerPath(home *app.BatchProject, title string) string {
	return filepath.Join(home.Workspace.State, "batches", fmt.Sprintf("%.6x.jsonl", sha256.Sum256([]byte(home.Workspace.Project()+"\n"+title))))
}

func openLedger(home *app.BatchProject, title string) (l *ledger, err error) {
	l = &ledger{path: ledgerPath(home, title), keys: home.Keys()}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return nil, err
	}
	l.lock = flock.New(l.path + ".lock")
	free, err := l.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !free {
		return nil, model.Because(model.Busy, fmt.Errorf("`tillgreen %s` is at work here already; wait for it, or stop it", title))
	}
	if l.state, l.size, err = fold(l.path); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// fold reads a ledger. A last line that a crash cut short never happened.
func fold(path string) (s state, size int64, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, 0, nil
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	for i, line := range slices.Collect(bytes.Lines(text)) {
		var e entry
		if json.Unmarshal(line, &e) != nil || e.Start == nil && s.ID == "" {
			return s, 0, fmt.Errorf("%s:%d is damaged; delete the lines from there on to go on from the one before", path, i+1)
		}
		if e.Start != nil && e.Start.Format > ledgerFormat {
			return s, 0, fmt.Errorf("%s was written by a newer tillgreen; upgrade to read it", path)
		}
		s = s.apply(e)
	}
	return s, int64(len(text)), err
}

func (l *ledger) read() state {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.state
}

// append returns once the entry is on disk.
func (l *ledger) append(e entry) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	e.At = time.Now().UTC()
	encoded, err := json.Marshal(e)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := file.Truncate(l.size); err != nil {
		return errors.Join(err, file.Close())
	}
	n, err := file.WriteAt([]byte(l.keys.Scrub(string(encoded))+"\n"), l.size)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("write the batch's record: %w", err)
	}
	l.state = l.state.apply(e)
	l.size += int64(n)
	return nil
}

func (l *ledger) close() error { return l.lock.Close() }

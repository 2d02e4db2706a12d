package journal

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

const maxOpenFailures = 200

// state is state.json, which tells other tools where a run stands. tillgreen itself goes by the journal.
type state struct {
	Schema    int           `json:"schema"`
	Run       string        `json:"run"`
	PID       int           `json:"pid"`
	UpdatedAt time.Time     `json:"updated_at"`
	Stage     history.Stage `json:"stage"`
	Round     int           `json:"round"`
	Limit     int           `json:"limit"`
	Outcome   model.Outcome `json:"outcome"`
	model.Ending

	LastResult   string        `json:"last_result"`
	Undone       bool          `json:"undone"`
	FailureCount int           `json:"open_failure_count"`
	Failures     []openFailure `json:"open_failures"`
}

type openFailure struct {
	Check string `json:"check"`
	model.Failure
}

func (j *Journal) writeState() {
	run := j.run
	open := run.Open(run.Standing())
	s := state{
		Schema: 1, Run: j.ID, PID: os.Getpid(), UpdatedAt: run.UpdatedAt, Stage: run.Stage(), Round: run.Cycle(), Limit: run.Limit(),
		Ending: model.Ending{Reason: model.UnderWay}, Undone: len(run.Undone) > 0, FailureCount: open.FailureCount(), Failures: []openFailure{},
	}
	if run.End != nil {
		s.Ending = history.EndingOf(run)
	}
	s.Outcome = s.Reason.Outcome()
	if len(run.Rounds) > 0 {
		s.LastResult = decide.Result(run, run.Turns())
	}
	for _, check := range open {
		for _, failure := range check.Failures[:min(len(check.Failures), maxOpenFailures-len(s.Failures))] {
			s.Failures = append(s.Failures, openFailure{check.Name, failure})
		}
	}
	text, _ := json.MarshalIndent(s, "", "  ")
	name := filepath.Join(j.Dir, "state.json")
	// The entry is on disk already, and the next one writes this again, so it is neither synced nor a reason to stop.
	if os.WriteFile(name+".new", []byte(j.keys.Scrub(string(text))+"\n"), 0o600) == nil {
		_ = os.Rename(name+".new", name)
	}
}

// IsPaused is a hint that spares the reading of a long journal.
func IsPaused(dir string) bool {
	var s state
	text, _ := os.ReadFile(filepath.Join(dir, "state.json")) // Without one, a run is not paused.
	return json.Unmarshal(text, &s) == nil && s.Outcome == model.Paused
}

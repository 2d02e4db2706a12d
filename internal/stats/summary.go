package stats

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
)

// Lost stands in for the outcome of an attempt that another one beat, so that a race counts as one success or one failure.
const Lost model.Outcome = "lost_race"

// Beside the levels of evidence, a green run may have had no task, or a task for which no evidence is on record.
const (
	NoTask     model.Level = "no_task"
	Unmeasured model.Level = "unmeasured"
)

// Totals are the figures of some runs.
type Totals struct {
	Runs  int `json:"runs"`
	Green int `json:"green"`
	// Solved counts the green runs that an agent's work made so, and that have not been undone.
	Solved     int     `json:"solved"`
	Stopped    int     `json:"stopped"`
	Undone     int     `json:"undone"`
	Rounds     int     `json:"rounds"`
	Violations int     `json:"violations"`
	Seconds    float64 `json:"seconds"`
	Usage      Usage   `json:"usage"`
}

// Summary is what `stats` shows.
type Summary struct {
	Since time.Time `json:"since,omitzero"`
	Totals

	Endings    []Ending            `json:"endings"`
	Evidence   map[model.Level]int `json:"evidence"` // of the green runs
	RolledBack RolledBack          `json:"rolled_back"`
	// Agents are the builders, the one that solves most for its money first.
	Agents      []Agent      `json:"by_agent"`
	Consultants []Consultant `json:"consultants"`
	Weeks       []Week       `json:"by_week"`
}

// Ending counts the runs that ended in one way.
type Ending struct {
	Outcome model.Outcome `json:"outcome"`
	Reason  model.Reason  `json:"reason,omitempty"`
	Runs    int           `json:"runs"`
}

// RolledBack counts rounds, and the violations in them. One round may have several.
type RolledBack struct {
	ForViolations  int          `json:"for_violations"`
	ForRegressions int          `json:"for_regressions"`
	Causes         []CauseCount `json:"by_code"`
}

// Rounds counts all that were rolled back.
func (r RolledBack) Rounds() int { return r.ForViolations + r.ForRegressions }

// CauseCount counts the violations of one kind.
type CauseCount struct {
	Cause

	Violations int `json:"violations"`
}

// Week holds the runs that started in seven days.
type Week struct {
	Monday string `json:"week"` // a date
	Totals
}

// Summarize adds up the runs that started at since or later. Weeks begin on Monday in the given zone.
func Summarize(entries Entries, since time.Time, zone *time.Location) Summary {
	counted := slices.DeleteFunc(slices.Collect(maps.Values(entries)), func(e Entry) bool { return e.Uncounted || e.Started.Before(since) })
	// The order also keeps the sums of floats the same from call to call.
	slices.SortFunc(counted, func(a, b Entry) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Run, b.Run)) })
	summary := Summary{
		Since: since, Endings: endingsOf(counted), Evidence: evidenceOf(counted), RolledBack: rolledBackOf(counted),
		Agents: agentsOf(counted), Consultants: consultantsOf(counted), Weeks: weeksOf(counted, zone),
	}
	for _, entry := range counted {
		summary.add(entry)
	}
	return summary
}

func (e Entry) outcome() model.Outcome {
	if e.LostRace {
		return Lost
	}
	return e.Reason.Outcome()
}

func (t *Totals) add(entry Entry) {
	t.Runs++
	if entry.outcome() == model.Green {
		t.Green++
	}
	if entry.outcome() == model.Stopped {
		t.Stopped++
	}
	if entry.Undone {
		t.Undone++
	}
	for _, share := range entry.Shares {
		t.Rounds += share.Rounds
		if share.Result == Solved {
			t.Solved++
		}
	}
	t.Violations += len(entry.Violations)
	t.Seconds += entry.Seconds
	t.Usage.addRun(entry.Spending())
}

func endingsOf(entries []Entry) []Ending {
	counts := map[Ending]int{}
	for _, entry := range entries {
		ending := Ending{Outcome: entry.outcome()}
		if !entry.LostRace {
			ending.Reason = entry.Reason
		}
		counts[ending]++
	}
	endings := []Ending{}
	for ending, runs := range counts {
		ending.Runs = runs
		endings = append(endings, ending)
	}
	order := []model.Outcome{model.Green, model.Stopped, model.Error, model.Paused, model.Blocked, model.Interrupted, model.Running, Lost}
	slices.SortFunc(endings, func(a, b Ending) int {
		return cmp.Or(slices.Index(order, a.Outcome)-slices.Index(order, b.Outcome), b.Runs-a.Runs, cmp.Compare(a.Reason, b.Reason))
	})
	return endings
}

func evidenceOf(entries []Entry) map[model.Level]int {
	levels := map[model.Level]int{}
	for _, entry := range entries {
		if entry.outcome() != model.Green {
			continue
		}
		if entry.Task {
			levels[cmp.Or(entry.Evidence, Unmeasured)]++
		} else {
			levels[NoTask]++
		}
	}
	return levels
}

func rolledBackOf(entries []Entry) RolledBack {
	back := RolledBack{Causes: []CauseCount{}}
	counts := map[Cause]int{}
	for _, entry := range entries {
		for _, share := range entry.Shares {
			back.ForViolations += share.Refused
			back.ForRegressions += share.Regressed
		}
		for _, cause := range entry.Violations {
			counts[cause]++
		}
	}
	for cause, count := range counts {
		back.Causes = append(back.Causes, CauseCount{cause, count})
	}
	slices.SortFunc(back.Causes, func(a, b CauseCount) int {
		return cmp.Or(b.Violations-a.Violations, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Code, b.Code))
	})
	return back
}

// weeksOf needs the entries in the order of their start. It leaves out a week without runs.
func weeksOf(entries []Entry, zone *time.Location) []Week {
	weeks := []Week{}
	for _, entry := range entries {
		monday := mondayOf(entry.Started.In(zone))
		if len(weeks) == 0 || weeks[len(weeks)-1].Monday != monday {
			weeks = append(weeks, Week{Monday: monday})
		}
		weeks[len(weeks)-1].add(entry)
	}
	return weeks
}

func mondayOf(at time.Time) string {
	year, month, day := at.Date()
	daysSince := (int(at.Weekday()) + 6) % 7
	return time.Date(year, month, day-daysSince, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

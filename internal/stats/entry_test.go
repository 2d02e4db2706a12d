package stats_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/stats"
)

type entries = []history.Entry

func paid(dollars float64) model.Usage {
	return model.Usage{InputTokens: 100, OutputTokens: 10, CostUSD: &dollars}
}

func turn(agent string, usage model.Usage) history.Entry {
	return history.Entry{Round: &history.Round{Turn: model.Turn{Agent: agent, Usage: usage}, Changes: []model.Change{{Path: "a"}}}}
}

func cheat(agent string) history.Entry {
	entry := turn(agent, paid(1))
	entry.Round.BackTo = new(0)
	entry.Round.Violations = []model.Violation{{Finding: model.ProtectedPath.Found("a", "", "")}, {Finding: model.ProtectedPath.Found("b", "", "")}}
	return entry
}

func end(reason model.Reason) history.Entry {
	return history.Entry{End: &history.End{Ending: model.Ending{Reason: reason}}}
}

func lostTo(winner model.Outcome) history.Entry {
	return history.Entry{Race: &history.Race{Winner: "other", Attempts: []history.Attempt{{Run: "other", Outcome: winner}}}}
}

func consulted(role, agent string, usage model.Usage) history.Entry {
	return history.Entry{Consultation: &history.Consultation{Role: role, Dir: "dir", Turn: model.Turn{Agent: agent, Usage: usage}}}
}

// entryOf folds a journal that has these entries after its baseline. The agent "quick" is a specialist.
func entryOf(journal entries) stats.Entry {
	settings := config.Config{Named: map[string]config.Agent{"quick": {For: []string{"lint"}}}}
	run := history.Run{}.Apply(history.Entry{Start: &history.Start{ID: "run", Config: settings}}).Apply(history.Entry{Round: &history.Round{}})
	for _, entry := range journal {
		if entry.Round != nil {
			entry.Round = new(*entry.Round)
			entry.Round.N = len(run.Rounds)
		}
		run = run.Apply(entry)
	}
	if run.End == nil {
		return stats.EntryOf(run, model.UnderWay)
	}
	return stats.EntryOf(run, run.End.Reason)
}

func summarize(journals ...entries) stats.Summary {
	all := stats.Entries{}
	for i, journal := range journals {
		entry := entryOf(journal)
		entry.Started = time.Unix(int64(i), 0)
		all.Put(entry)
	}
	return stats.Summarize(all, time.Time{}, time.UTC)
}

func TestWhoSolvedARun(t *testing.T) {
	a, b, quick := turn("a", paid(1)), turn("b", paid(1)), turn("quick", paid(1))
	green, stuck := end(model.AllGreen), end(model.NoProgress)
	handover, resume := history.Entry{Handover: &history.Handover{BackTo: 1}}, history.Entry{Resume: &history.Resume{}}
	idle := history.Entry{Round: &history.Round{Turn: model.Turn{Agent: "a"}}}
	outage := history.Entry{SkippedTurn: &history.SkippedTurn{Agent: "a", Round: 2}}
	undo, redo := history.Entry{Undo: &history.Undo{}}, history.Entry{Undo: &history.Undo{Redo: true}}
	for name, c := range map[string]struct {
		journal entries
		want    string
	}{
		"alone":                          {entries{a, a, green}, "a=solved"},
		"stuck":                          {entries{a, stuck}, "a=failed"},
		"no turn":                        {entries{green}, ""},
		"a ladder":                       {entries{a, handover, b, green}, "a=failed b=solved"},
		"a ladder that stops":            {entries{a, handover, b, stuck}, "a=failed b=failed"},
		"an outage is no failure":        {entries{a, outage, handover, b, green}, "a=helped b=solved"},
		"a specialist ends it":           {entries{a, quick, green}, "a=solved quick=helped"},
		"a specialist in a stopped run":  {entries{a, quick, stuck}, "a=failed quick="},
		"a specialist alone":             {entries{quick, green}, "quick=solved"},
		"a reviewer builds nothing":      {entries{a, consulted("reviewer", "b", paid(1)), green}, "a=solved b="},
		"a pause of a new kind":          {entries{a, end("plan")}, "a="},
		"resumed":                        {entries{a, stuck, resume, a, green}, "a=solved"},
		"a person mends a cheat's run":   {entries{cheat("a"), stuck, resume, green}, "a="},
		"a person mends an idler's run":  {entries{idle, stuck, resume, green}, "a="},
		"undone":                         {entries{a, green, undo}, "a="},
		"redone":                         {entries{a, green, undo, redo}, "a=solved"},
		"green, and beaten":              {entries{a, green, lostTo(model.Green)}, "a=lost_race"},
		"stuck, and beaten":              {entries{a, stuck, lostTo(model.Green)}, "a=lost_race"},
		"stuck in a race that none wins": {entries{a, stuck, lostTo(model.Stopped)}, "a=failed"},
	} {
		var got []string
		for _, share := range entryOf(c.journal).Shares {
			got = append(got, fmt.Sprint(share.Agent, "=", share.Result))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACostIsKnownOnlyIfEveryTurnReportsIt(t *testing.T) {
	a := turn("a", paid(1))
	began := history.Entry{TurnStarted: &history.TurnStarted{Agent: "a", Round: 2}}
	skipped := func(usage model.Usage) history.Entry {
		return history.Entry{SkippedTurn: &history.SkippedTurn{Agent: "a", Round: 2, Usage: usage}}
	}
	unjudged := history.Entry{TurnEnded: &history.TurnEnded{Turn: model.Turn{Agent: "a", Usage: paid(2)}}}
	for name, c := range map[string]struct {
		journal  entries
		known    bool
		reported float64
	}{
		"all report":          {entries{a, consulted("planner", "b", paid(2))}, true, 3},
		"a free turn":         {entries{turn("a", paid(0))}, true, 0},
		"tokens alone":        {entries{a, turn("b", model.Usage{InputTokens: 5})}, false, 1},
		"a silent agent":      {entries{a, turn("b", model.Usage{})}, false, 1},
		"a silent reviewer":   {entries{a, consulted("reviewer", "b", model.Usage{})}, false, 1},
		"a turn under way":    {entries{a, began}, false, 1},
		"killed in a turn":    {entries{a, began, end(model.Signal)}, false, 1},
		"cut short in a turn": {entries{a, began, skipped(model.Usage{}), end(model.Signal)}, false, 1},
		"a priced outage":     {entries{a, began, skipped(paid(2)), end(model.AgentUnavailable)}, true, 3},
		"killed in a check":   {entries{a, began, unjudged, end(model.Signal)}, true, 3},
	} {
		usage := summarize(c.journal).Usage
		if (usage.CostUSD != nil) != c.known || (usage.RunsWithCost == 1) != c.known || usage.ReportedCostUSD != c.reported {
			t.Errorf("%s: got %+v", name, usage)
		}
	}
}

func TestAgentsAreRankedByWhatASolvedRunCosts(t *testing.T) {
	green := end(model.AllGreen)
	s := summarize(
		entries{green},
		entries{cheat("cheap"), turn("cheap", paid(1)), consulted("reviewer", "dear", paid(8)), green},
		entries{turn("cheap", paid(1)), {Handover: &history.Handover{}}, turn("dear", paid(4)), green},
		entries{turn("dear", paid(2)), green, lostTo(model.Green)},
		entries{turn("partly", paid(0.25)), green},
		entries{turn("partly", model.Usage{}), green},
	)
	var got []string
	for _, a := range s.Agents {
		price := "unknown"
		if a.CostPerSolved != nil {
			price = fmt.Sprint(*a.CostPerSolved)
		}
		got = append(got, fmt.Sprintln(a.Agent, a.Runs, a.Solved, a.Failed, a.LostRaces, a.RolledBack, price))
	}
	if diff := cmp.Diff([]string{"cheap 2 1 1 0 1 3\n", "dear 2 1 0 1 0 6\n", "partly 2 2 0 0 0 unknown\n"}, got); diff != "" {
		t.Error(diff)
	}
	want := stats.Totals{Runs: 6, Green: 5, Solved: 4, Rounds: 7, Violations: 2, Usage: stats.Usage{
		InputTokens: 700, OutputTokens: 70, ReportedCostUSD: 17.25, Runs: 5, RunsWithCost: 4, RunsWithTokens: 4,
	}}
	if diff := cmp.Diff(want, s.Totals); diff != "" {
		t.Error(diff)
	}
	if len(s.Consultants) != 1 || s.Consultants[0].Usage.ReportedCostUSD != 8 || s.RolledBack.Rounds() != 1 {
		t.Errorf("consulted %+v, rolled back %+v", s.Consultants, s.RolledBack)
	}
}

func TestWeeksBeginOnMondayInTheGivenZone(t *testing.T) {
	all := stats.Entries{}
	for _, text := range []string{"2025-12-28T14:59:59Z", "2025-12-28T15:00:00Z", "2026-01-04T14:00:00Z", "2026-02-02T00:00:00Z"} {
		started, _ := time.Parse(time.RFC3339, text)
		all.Put(stats.Entry{Started: started})
	}
	var got []string
	for _, week := range stats.Summarize(all, time.Time{}, time.FixedZone("", 9*3600)).Weeks {
		got = append(got, fmt.Sprint(week.Monday, ":", week.Runs))
	}
	if strings.Join(got, " ") != "2025-12-22:1 2025-12-29:2 2026-02-02:1" {
		t.Error(got)
	}
}

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{"36h": "03-30 00", "30d": "03-01 12", "2w": "03-17 12", "2026-01-31": "01-31 00"} {
		if got, err := stats.ParseSince(text, now); err != nil || got.Format("01-02 15") != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "30", "-1d", "1.5d", "3m", "3天", "99999999999999999999h", "2026-02-30"} {
		if got, err := stats.ParseSince(text, now); err == nil {
			t.Errorf("%q was taken for %v", text, got)
		}
	}
}

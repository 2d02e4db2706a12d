//go:build e2e

package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestStatsOfRealRunsKeepMarkupText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=document.title='ran'>`
	project := filepath.Join(t.TempDir(), markup)
	testenv.Write(t, project, map[string]string{"value": "bad\n"})
	server := mockmodel.Start(t, mockmodel.Run("echo good > value"), mockmodel.Say("done"))
	env := append(testenv.New(t, testenv.Claude), server.Env()...)
	tillgreen := func(args string) string {
		return testenv.Sh(t, project, env, shell.Quote(testenv.Binary(t))+" "+args+" 2>/dev/null")
	}
	testenv.Sh(t, project, env, "git init -q")
	cost := gjson.Get(tillgreen("run --json --check 'grep good value' --agent claude"), "usage.cost_usd").Float()
	tillgreen("run --check 'test -e other' --set agent.own.kind=command --set 'agent.own.command=touch other' --agent " + shell.Quote("own:"+markup))
	if listed := gjson.Get(tillgreen("runs --json"), "runs.1.cost_usd").Float(); cost == 0 || listed != cost {
		t.Errorf("the run cost %v, and is listed with %v", cost, listed)
	}
	tillgreen("clean --all")
	if price := gjson.Get(tillgreen("stats --json"), "by_agent.0.cost_per_solved_usd").Float(); price != cost {
		t.Errorf("the run cost %v, and counts with %v", cost, price)
	}
	page := tillgreen("stats --html -")
	photograph(t, page)

	seen := look(t, page, 340)
	wantText(t, seen, "2 of 2 runs green", markup+" · tillgreen stats", "own:"+markup, "≥$", "The cost is known for 1 of the 2 runs")
	if seen.Active > 0 || seen.Overflows || len(seen.Fetched) > 0 || !strings.HasPrefix(seen.Title, markup) {
		t.Errorf("%d active elements, sideways %v, fetched %v, title %q", seen.Active, seen.Overflows, seen.Fetched, seen.Title)
	}
}

// madeUpRun has up to three rounds of one agent, at a price a turn. An agent with no price reports none.
func madeUpRun(random *rand.Rand, started time.Time, agent string, price float64) stats.Entry {
	usage := model.Usage{InputTokens: 40_000 + random.IntN(90_000), OutputTokens: random.IntN(4000)}
	if price > 0 {
		usage.CostUSD = &price
	}
	run := history.Run{}.Apply(history.Entry{At: started, Start: &history.Start{ID: "run", Goal: model.Goal{Task: []string{"", "a", "b"}[random.IntN(3)]}}})
	run = run.Apply(history.Entry{Round: &history.Round{}})
	rounds := 1 + random.IntN(3)
	for n := 1; n <= rounds; n++ {
		round := history.Round{N: n, Turn: model.Turn{Agent: agent, Usage: usage}, Changes: make([]model.Change, 1), Seconds: 30 + 200*random.Float64()}
		round.Evidence.Level = []model.Level{model.Shown, model.Shown, model.Shown, model.Exercised, model.NotCode}[random.IntN(5)]
		if n < rounds && random.IntN(5) == 0 {
			code := []model.Code{model.FailingTestChanged, model.FailingTestChanged, model.Suppression, model.HardCoded}[random.IntN(4)]
			round.Violations = []model.Violation{{Finding: code.Found("", "", "")}}
			round.BackTo = new(0)
		}
		run = run.Apply(history.Entry{Round: &round})
	}
	if price > 0 && random.IntN(4) == 0 {
		run = run.Apply(history.Entry{Consultation: &history.Consultation{Role: "reviewer", Dir: "dir", Turn: run.Last().Turn, Seconds: 20}})
	}
	reasons := append(slices.Repeat([]model.Reason{model.AllGreen}, 14), model.NoProgress, model.SameFailure, model.SameFailure, model.GaveUp, model.NeedsReview, model.Signal)
	return stats.EntryOf(run, reasons[random.IntN(len(reasons))])
}

func TestStatsOfHalfAYear(t *testing.T) {
	t.Parallel()
	states := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	var entries []stats.Entry
	for week := range 26 {
		for i := range 6 * (week % 5) {
			started := time.Date(2025, 1, 8+7*week, 12, i, 0, 0, time.UTC)
			entries = append(entries, madeUpRun(random, started, []string{"large", "small", "unpriced"}[i%3], []float64{0.6, 0.15, 0}[i%3]))
		}
	}
	if err := stats.LedgerIn(filepath.Join(states, "tillgreen")).Append(entries...); err != nil {
		t.Fatal(err)
	}
	page := testenv.Sh(t, t.TempDir(), append(testenv.New(t), "XDG_STATE_HOME="+states), shell.Quote(testenv.Binary(t))+" stats --all --html -")
	photograph(t, page)

	light, night := look(t, page, 1000), look(t, page, 340, dark)
	wantText(t, light, fmt.Sprint(" of ", len(entries), " runs green"), "8 earlier weeks", "2025-01-13", "failing_test_changed", "reviewer: large")
	if prices := light.Prices; len(prices) != 2 || prices[1] < 3*prices[0] || prices[1] > 5*prices[0] {
		t.Errorf("bars %v do not show two prices, the second about four times the first", prices)
	}
	if weeks := light.Weeks; len(weeks) != 16 || math.Abs(weeks[0]-2*weeks[2]) > 2 || weeks[2] < 20 || weeks[4] != 0 {
		t.Errorf("bars %v do not show the latest weeks, with 24, 18, 12, 6 and no runs", weeks)
	}
	if light.Clipped || night.Clipped {
		t.Error("some figures are out of sight")
	}
	if light.Background == night.Background || light.Overflows || night.Overflows {
		t.Errorf("backgrounds %s and %s; scrolls sideways: %v and %v", light.Background, night.Background, light.Overflows, night.Overflows)
	}
}

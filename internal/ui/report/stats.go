package report

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

const (
	weeksInChart = 16
	weeksInTable = 12 // the others are folded away
)

type statsPage struct {
	view.Stats

	EndingBars, EvidenceBars, RollbackBars, PriceBars []meter
	Columns                                           []weekColumn
	LatestWeeks, EarlierWeeks                         view.Table
}

// A meter is a labelled bar. Its width is in percent.
type meter struct {
	Name, Note, Value, Tone string
	Width                   float64
}

// A weekColumn is a stacked bar. Its height is in percent of the tallest.
type weekColumn struct {
	stats.Week

	Label  string
	Other  int
	Height float64
}

// StatsHTML writes the figures as one page that needs no network and runs no script.
func StatsHTML(out io.Writer, s view.Stats) error {
	weeks := s.WeekTable()
	cut := min(len(weeks.Rows), weeksInTable)
	p := statsPage{
		Stats: s, PriceBars: priceMeters(s.Agents), Columns: weekColumns(s.Weeks),
		EndingBars: meters(s.EndingCounts(), ""), EvidenceBars: meters(s.EvidenceCounts(), "live"), RollbackBars: meters(s.RollbackCounts(), "back"),
		LatestWeeks: view.Table{Head: weeks.Head, Rows: weeks.Rows[:cut]}, EarlierWeeks: view.Table{Head: weeks.Head, Rows: weeks.Rows[cut:]},
	}
	parsed, err := template.New("").Funcs(template.FuncMap{
		"count": words.Count, "time": view.Time, "cost": view.Cost, "costEach": view.CostEach, "tokens": view.Tokens,
	}).ParseFS(templates, "templates/head.html", "templates/page.css", "templates/stats.*")
	if err != nil {
		return err
	}
	return parsed.ExecuteTemplate(out, "stats.html", p)
}

// meters gives each count this tone or, without one, that of its outcome.
func meters(counts []view.Count, tone string) []meter {
	most := 1
	for _, count := range counts {
		most = max(most, count.Number)
	}
	var bars []meter
	for _, count := range counts {
		bars = append(bars, meter{
			Name: count.Name, Note: count.Meaning, Value: strconv.Itoa(count.Number),
			Tone: cmp.Or(tone, sign(count.Outcome).Class), Width: 100 * float64(count.Number) / float64(most),
		})
	}
	return bars
}

// priceMeters shows the cost of a solved run for each agent that has solved one and has reported a cost.
func priceMeters(agents []stats.Agent) []meter {
	agents = slices.DeleteFunc(slices.Clone(agents), func(a stats.Agent) bool { return a.Solved == 0 || a.Usage.ReportedCostUSD == 0 })
	price := func(a stats.Agent) float64 { return a.Usage.ReportedCostUSD / float64(a.Solved) }
	most := 0.0
	for _, agent := range agents {
		most = max(most, price(agent))
	}
	var bars []meter
	for _, agent := range agents {
		bar := meter{
			Name: words.Line(agent.Agent, 60), Note: fmt.Sprintf("%d solved, %d failed", agent.Solved, agent.Failed),
			Value: view.CostEach(agent.Usage, agent.Solved), Tone: "pass", Width: 100 * price(agent) / most,
		}
		if agent.CostPerSolved == nil {
			bar.Tone = "none"
			bar.Note += fmt.Sprintf("; the cost is known for %d of %s", agent.Usage.RunsWithCost, words.Count(agent.Runs, "run"))
		}
		bars = append(bars, bar)
	}
	return bars
}

// weekColumns ends with the last week that has a run. A week without one keeps its place.
func weekColumns(weeks []stats.Week) []weekColumn {
	if len(weeks) == 0 {
		return nil
	}
	monday, _ := time.Parse(time.DateOnly, weeks[len(weeks)-1].Monday) // It was written in that form.
	var columns []weekColumn
	most := 1
	for range weeksInChart {
		date := monday.Format(time.DateOnly)
		if date < weeks[0].Monday {
			break
		}
		column := weekColumn{Label: monday.Format("2 Jan")}
		if i := slices.IndexFunc(weeks, func(w stats.Week) bool { return w.Monday == date }); i >= 0 {
			column.Week = weeks[i]
		}
		column.Other = column.Runs - column.Green - column.Stopped
		most = max(most, column.Runs)
		columns = append(columns, column)
		monday = monday.AddDate(0, 0, -7)
	}
	for i := range columns {
		columns[i].Height = 100 * float64(columns[i].Runs) / float64(most)
	}
	return columns
}

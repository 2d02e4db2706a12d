package view

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Stats is the one object that `stats --json` prints.
type Stats struct {
	Schema int  `json:"schema"`
	All    bool `json:"all"`
	// Project is the name of the tree's folder. It is empty with All.
	Project string    `json:"project,omitempty"`
	At      time.Time `json:"at"`
	// Unreadable counts the journals and ledgers that could not be read.
	Unreadable int `json:"unreadable"`
	stats.Summary
}

// Table is a part of the figures, as both the text and the page show it. Its first column names the row.
type Table struct {
	Head []string
	Rows [][]string
}

func (t *Table) add(name string, figures ...any) {
	row := []string{words.Line(name, 60)}
	for _, figure := range figures {
		row = append(row, fmt.Sprint(figure))
	}
	t.Rows = append(t.Rows, row)
}

// Count is a number of runs or violations of one kind.
type Count struct {
	Name    string
	Meaning string
	Number  int
	Outcome model.Outcome // of an ending
}

const weeksInText = 12

// Print writes the figures for a person.
func (s Stats) Print(out io.Writer) {
	printf(out, "%s, %s: %s\n", s.Scope(), s.Period(), s.Headline())
	if s.Runs > 0 {
		printf(out, "%s\n", s.Outline())
		printf(out, "Rounds: %d. Time: %s. Tokens: %s. Cost: %s.\n", s.Rounds, Time(s.Seconds), Tokens(s.Usage), Cost(s.Usage))
	}
	for _, caveat := range s.Caveats() {
		printf(out, "%s\n", caveat)
	}
	section(out, "Endings", countLines(s.EndingCounts()))
	section(out, "Evidence of the green runs", countLines(s.EvidenceCounts()))
	section(out, "Rolled back: "+words.Count(s.RolledBack.Rounds(), "round"), countLines(s.RollbackCounts()))
	section(out, "By agent", s.AgentTable().lines())
	section(out, "Consulted", s.ConsultantTable().lines())
	weeks := s.WeekTable()
	title := "By week"
	if len(weeks.Rows) > weeksInText {
		title = fmt.Sprintf("By week, the latest %d of %d (--json and --html have all)", weeksInText, len(weeks.Rows))
		weeks.Rows = weeks.Rows[:weeksInText]
	}
	section(out, title, weeks.lines())
}

// Scope says whose runs were counted.
func (s Stats) Scope() string {
	if s.All {
		return "All projects"
	}
	return words.Line(s.Project, 80)
}

// Period says from when.
func (s Stats) Period() string {
	if s.Since.IsZero() {
		return "all time"
	}
	return "since " + s.Since.Format("2006-01-02 15:04")
}

// Headline says how many runs were green.
func (s Stats) Headline() string {
	if s.Runs == 0 {
		return "no runs"
	}
	return fmt.Sprintf("%d of %s green", s.Green, words.Count(s.Runs, "run"))
}

// Outline says how much of that is the agents' work.
func (s Stats) Outline() string {
	text := "Agents solved " + words.Count(s.Solved, "run") + "."
	if rest := s.Green - s.Solved; rest > 0 {
		text += fmt.Sprintf(" Green without an agent's work, or undone since: %d.", rest)
	}
	return text
}

// Caveats say what the figures leave out.
func (s Stats) Caveats() []string {
	var caveats []string
	if usage := s.Usage; usage.RunsWithCost < usage.Runs {
		caveats = append(caveats, fmt.Sprintf("The cost is known for %d of the %s in which an agent had a turn, and the tokens for %d. What was not reported is not estimated.",
			usage.RunsWithCost, words.Count(usage.Runs, "run"), usage.RunsWithTokens))
	}
	if s.Unreadable > 0 {
		caveats = append(caveats, words.Count(s.Unreadable, "record")+" could not be read, so runs may be missing or out of date.")
	}
	return caveats
}

// EndingCounts lists how the runs ended.
func (s Stats) EndingCounts() []Count {
	var counts []Count
	for _, ending := range s.Endings {
		name := result(ending.Outcome, ending.Reason)
		if ending.Outcome == stats.Lost {
			name = "lost a race"
		}
		counts = append(counts, Count{Name: words.Line(name, 60), Number: ending.Runs, Outcome: ending.Outcome})
	}
	return counts
}

// EvidenceCounts lists the levels that occur, the strongest first.
func (s Stats) EvidenceCounts() []Count {
	var counts []Count
	add := func(level model.Level, meaning string) {
		if runs := s.Evidence[level]; runs > 0 {
			counts = append(counts, Count{Name: string(level), Meaning: meaning, Number: runs})
		}
	}
	add(model.Shown, "A test or check shows that the task is done")
	add(model.Exercised, "Tests notice the changed code, but pass on the old too")
	add(model.NotCode, "Nothing that a check runs has changed")
	add(model.NoEvidence, "No test notices the changed code")
	add(stats.Unmeasured, "There was a task, and no evidence is on record")
	add(stats.NoTask, "The goal was to make the checks pass")
	return counts
}

// RollbackCounts lists the violations by kind, and then the regressions.
func (s Stats) RollbackCounts() []Count {
	var counts []Count
	codes := model.Codes()
	for _, cause := range s.RolledBack.Causes {
		count := Count{Name: words.Line(string(cause.Code), 60), Number: cause.Violations}
		if cause.Code == "" {
			count.Name = words.Line("rule "+string(cause.Rule), 60)
		}
		if i := slices.IndexFunc(codes, func(info model.CodeInfo) bool { return info.Code == cause.Code }); i >= 0 {
			count.Meaning = codes[i].Meaning
		}
		counts = append(counts, count)
	}
	if rounds := s.RolledBack.ForRegressions; rounds > 0 {
		counts = append(counts, Count{Name: string(model.Regression), Meaning: "Something that had passed broke", Number: rounds})
	}
	return counts
}

// AgentTable compares the builders.
func (s Stats) AgentTable() Table {
	table := Table{Head: []string{"Agent", "Runs", "Solved", "Failed", "Rounds", "Rolled back", "Time", "Tokens", "Cost", "Cost known", "Per solved"}}
	for _, a := range s.Agents {
		table.add(a.Agent, a.Runs, a.Solved, a.Failed, a.Rounds, a.RolledBack, Time(a.Seconds), Tokens(a.Usage), Cost(a.Usage), known(a.Usage), CostEach(a.Usage, a.Solved))
	}
	return table
}

// ConsultantTable lists the reviewers, testers and planners.
func (s Stats) ConsultantTable() Table {
	table := Table{Head: []string{"Role and agent", "Runs", "Turns", "Time", "Tokens", "Cost", "Cost known"}}
	for _, c := range s.Consultants {
		table.add(c.Role+": "+c.Agent, c.Runs, c.Turns, Time(c.Seconds), Tokens(c.Usage), Cost(c.Usage), known(c.Usage))
	}
	return table
}

// WeekTable lists the weeks, the latest first.
func (s Stats) WeekTable() Table {
	table := Table{Head: []string{"Week of", "Runs", "Green", "Stopped", "Rounds", "Violations", "Time", "Tokens", "Cost", "Cost known"}}
	for _, w := range slices.Backward(s.Weeks) {
		table.add(w.Monday, w.Runs, w.Green, w.Stopped, w.Rounds, w.Violations, Time(w.Seconds), Tokens(w.Usage), Cost(w.Usage), known(w.Usage))
	}
	return table
}

func known(usage stats.Usage) string { return fmt.Sprintf("%d/%d", usage.RunsWithCost, usage.Runs) }

func countLines(counts []Count) []string {
	digits := 0
	width := 0
	for _, count := range counts {
		digits = max(digits, len(strconv.Itoa(count.Number)))
		width = max(width, len(count.Name))
	}
	var lines []string
	for _, count := range counts {
		line := fmt.Sprintf("%*d  %-*s  %s", digits, count.Number, width, count.Name, count.Meaning)
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// lines sets the names flush left and the figures flush right.
func (t Table) lines() []string {
	if len(t.Rows) == 0 {
		return nil
	}
	rows := append([][]string{t.Head}, t.Rows...)
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var lines []string
	for _, row := range rows {
		padding := func(i int) string { return strings.Repeat(" ", widths[i]-ansi.StringWidth(row[i])) }
		cells := []string{row[0] + padding(0)}
		for i := 1; i < len(row); i++ {
			cells = append(cells, padding(i)+row[i])
		}
		lines = append(lines, strings.Join(cells, "  "))
	}
	lines[0] = strings.ToUpper(lines[0])
	return lines
}

package deliver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

const (
	subjectWidth = 72
	maxTaskBytes = 4000
)

// commitMessages words the commits of one run.
type commitMessages struct {
	run    history.Run
	report view.Report
	given  string // the subject that the order names, if any
}

func (d *delivery) messages() commitMessages {
	return commitMessages{run: d.run, report: d.Report, given: d.Subject}
}

func (m commitMessages) subject() string {
	first, _, _ := strings.Cut(m.run.Goal.Task, "\n")
	if source := m.run.Goal.Source; source != nil && !source.IsPull() {
		first = cmp.Or(inert(source.Title), first)
	}
	if m.run.IsBatch() {
		first = landedTitles(m.run)
	}
	mended := m.run.Inherited()
	// After a landing on a tree that has moved, those are the failures that came with the person's edits.
	if slices.ContainsFunc(m.run.Resumes, func(r history.Resume) bool { return r.Excused }) {
		mended = m.run.Rounds[0].Checks
	}
	var failing []string
	for _, check := range mended.Failing() {
		failing = append(failing, check.Name)
	}
	fix := "Make the checks pass"
	if len(failing) > 0 {
		fix = "Fix " + words.Count(mended.FailureCount(), "failure") + " in " + words.List(failing, 3)
	}
	return cmp.Or(words.Line(m.given, 200), words.Line(strings.TrimLeft(first, "# "), subjectWidth), words.Line(fix, subjectWidth))
}

// final gives the task and the proof.
func (m commitMessages) final() string {
	summary := m.report.Summary()
	parts := []string{m.subject()}
	if task := m.run.Goal.Task; task != "" && task != m.subject() {
		// Indented, no line of it is taken for a trailer or for the start of a patch.
		parts = append(parts, "Task:\n"+words.Indent("  ", fmt.Sprintf("%.*s", maxTaskBytes, task)))
	}
	verdict := words.Line(summary.Message, 300)
	if summary.Outcome != model.Green {
		verdict = fmt.Sprintf("Not green (%s): %s", summary.Reason, verdict)
	}
	proof := []string{"Proof:"}
	for _, part := range summary.Proof {
		proof = append(proof, fmt.Sprintf("  %s: %s, %s", part.Name, part.Status, words.Line(part.Why, 200)))
	}
	return words.Plain(strings.Join(append(parts, inert(verdict), inert(strings.Join(proof, "\n")), trailerOf(m.run.ID)), "\n\n"))
}

func (m commitMessages) round(n int) string {
	return fmt.Sprintf("%s (round %d)\n\nAfter %s: %s.\n\n%s", m.subject(), n, words.Round(n), inert(words.Line(decide.Result(m.run, n), 300)), trailerOf(m.run.ID))
}

// GitHub acts on these in a commit's message and in a pull request's title.
var (
	closesIssue = lazy.Compile(`(?i)\b((?:clos|fix|resolv)\w*)[:\s]*((?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S+/(?:issues|pull)/\d)`)
	skipsCI     = lazy.Compile(`(?i)\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]`)
)

// inert rewords text that is not the user's own, so that it closes no issue and skips no workflow.
func inert(text string) string {
	return skipsCI.ReplaceAllString(closesIssue.ReplaceAllString(text, "$1 issue $2"), "($1)")
}

func trailerOf(run string) string { return "Tillgreen-Run: " + run + "\n" }

// landedTitles names the tasks that a batch has landed.
func landedTitles(run history.Run) string {
	var titles []string
	for _, round := range run.Rounds[1:] {
		// The batch's own round only ticks the task file.
		if round.Landed.Commit != "" && round.Landed.Run != run.ID {
			titles = append(titles, round.Turn.Message)
		}
	}
	if len(titles) == 1 {
		return titles[0]
	}
	return words.Count(len(titles), "task") + ": " + strings.Join(titles, "; ")
}

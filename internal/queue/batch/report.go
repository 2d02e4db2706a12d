package batch

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/integrate/notify"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/tasks"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Report is how a batch ended, and the object that --json prints.
type Report struct {
	Schema  int           `json:"schema"`
	Batch   string        `json:"batch"`
	Outcome model.Outcome `json:"outcome"`
	model.Ending

	Tasks      []TaskReport       `json:"tasks"`
	PassedOver []tasks.PassedOver `json:"passed_over,omitempty"`
	Projects   []ProjectReport    `json:"projects"`
	Notes      []string           `json:"notes,omitempty"`
	Usage      model.Usage        `json:"usage"`
	Seconds    float64            `json:"seconds"`
	Record     string             `json:"record"`
}

// TaskReport is what came of one task.
type TaskReport struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Repo  string `json:"repo,omitempty"`
	Result

	// Runs has a second id if the first result was sent back.
	Runs   []string `json:"runs"`
	Rounds int      `json:"rounds"`
	// Questions are what its agents have asked.
	Questions []string `json:"questions,omitempty"`

	command string
}

// ProjectReport is the merged tree of one project.
type ProjectReport struct {
	Repo   string `json:"repo,omitempty"`
	Dir    string `json:"dir"`
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// PullRequest is the address of the one that --pr has opened.
	PullRequest string       `json:"pull_request,omitempty"`
	Changed     []string     `json:"changed"`
	Checks      model.Checks `json:"checks"`
	Notes       []string     `json:"notes"`

	tillgreen, git string
}

func printf(out io.Writer, format string, args ...any) {
	_, _ = io.WriteString(out, words.Plain(fmt.Sprintf(format, args...))) // A closed terminal must not change the exit code.
}

// Print writes the report for a person.
func (r Report) Print(out io.Writer) {
	if r.Outcome == model.Green {
		printf(out, "GREEN: %s\n", r.Message)
	} else {
		printf(out, "%s (%s): %s\n", strings.ToUpper(string(r.Outcome)), r.Reason, r.Message)
	}
	if len(r.Tasks) > 0 {
		printf(out, "\nTasks\n")
	}
	for i, task := range r.Tasks {
		task.print(out, i+1)
	}
	printPassedOver(out, r.PassedOver)
	for _, note := range r.Notes {
		printf(out, "\nNote: %s\n", note)
	}
	for _, project := range r.Projects {
		project.print(out, r.Batch)
	}
	if slices.ContainsFunc(r.Tasks, func(t TaskReport) bool { return !t.final() }) {
		printf(out, "\nThe same `tillgreen batch` command goes on from here, and lands what has turned green since.\n")
	}
	spent := ""
	if r.Usage.Tokens() > 0 {
		spent = fmt.Sprintf(", %d tokens in and %d out", r.Usage.InputTokens, r.Usage.OutputTokens)
	}
	if r.Usage.CostUSD != nil {
		spent += fmt.Sprintf(", $%.2f", *r.Usage.CostUSD)
	}
	printf(out, "\nBatch %s took %.1fs%s. Record: %s\n", r.Batch, r.Seconds, spent, r.Record)
}

func printPassedOver(out io.Writer, passed []tasks.PassedOver) {
	if len(passed) > 0 {
		printf(out, "\nPassed over\n")
	}
	for _, p := range passed {
		printf(out, "  %s (%s)\n", strings.TrimSpace(p.Place+" "+p.Title), p.Why)
	}
}

func (t TaskReport) print(out io.Writer, number int) {
	printf(out, "%3d  %-11s  %s\n", number, t.State.words(), t.Title)
	detail := func(format string, args ...any) { printf(out, "%18s%s\n", "", fmt.Sprintf(format, args...)) }
	if len(t.Runs) == 0 {
		detail("%s", words.Line(t.Message, 300))
		return
	}
	run := t.Runs[len(t.Runs)-1]
	detail("Run %s, %s. %s", strings.Join(t.Runs, ", then "), words.Count(t.Rounds, "round"), words.Line(t.Message, 300))
	for _, question := range t.Questions {
		detail("asks: %s", question)
	}
	switch {
	case t.State == State(model.Paused):
		detail("look:    %s status %s", t.command, run)
		detail("approve: %s resume %s --approve", t.command, run)
	case t.State == State(model.Stopped) && t.Reason != model.Budget:
		detail("look: %s status %s", t.command, run)
		detail(`help: %s resume %s --note "what you know of the cause"`, t.command, run)
	case t.State == Refused:
		detail("look: %s diff %s", t.command, run)
	}
}

func (p ProjectReport) print(out io.Writer, batch string) {
	printf(out, "\nMerged tree of %s\n", cmp.Or(p.Repo, p.Dir))
	for _, check := range p.Checks {
		printf(out, "  %s\n", view.Checked(check).Text)
	}
	if p.Branch == "" {
		return
	}
	printf(out, "  %s changed, on the branch %s\n", words.Count(len(p.Changed), "file"), p.Branch)
	for _, note := range p.Notes {
		printf(out, "  note: %s\n", note)
	}
	printf(out, "  read the changes: %s diff %s\n", p.tillgreen, batch)
	switch {
	case p.PullRequest != "":
		printf(out, "  pull request:     %s\n", p.PullRequest)
	case address.MatchString(p.Repo):
		printf(out, "  publish them:     %s push origin %s\n", p.git, p.Branch)
	default:
		printf(out, "  take the commits: %s merge %s\n  or just the edits: %s apply %s\n", p.git, p.Branch, p.tillgreen, batch)
	}
}

func (r Report) event(project, title string) notify.Event {
	event := notify.Event{
		Schema: view.Schema, Kind: notify.End, At: time.Now().UTC().Truncate(time.Millisecond), Run: r.Batch, Project: project, Task: title,
		Outcome: r.Outcome, Reason: r.Reason, Message: r.Message, Usage: r.Usage, Seconds: r.Seconds,
	}
	if r.Outcome == model.Paused {
		event.Kind = notify.Pause
	}
	for _, task := range r.Tasks {
		event.Rounds += task.Rounds
	}
	for _, p := range r.Projects {
		event.ChangedFiles += len(p.Changed)
		event.OpenFailures += p.Checks.FailureCount()
		for _, check := range p.Checks.Failing() {
			event.FailingChecks = append(event.FailingChecks, check.Name)
		}
	}
	return event
}

package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/stats"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Listed is a run as `runs --json` gives it.
type Listed struct {
	Run       string        `json:"run"`
	StartedAt time.Time     `json:"started_at"`
	Outcome   model.Outcome `json:"outcome"`
	Reason    model.Reason  `json:"reason"`
	Message   string        `json:"message"`
	Rounds    int           `json:"rounds"`
	Task      string        `json:"task"`
	Own       []model.Scope `json:"own,omitempty"`
	Batch     string        `json:"batch,omitempty"`
	Changed   []string      `json:"changed"`
	Undone    bool          `json:"undone"`
	Lost      bool          `json:"lost_race"`
	Usage     model.Usage   `json:"usage"`
	RunDir    string        `json:"run_dir"`
	Seconds   float64       `json:"seconds"`
	// CostUSD is nil unless every turn reported its cost, and for a batch's own run, whose tasks have theirs.
	CostUSD *float64 `json:"cost_usd"`

	spent stats.Usage
}

// List returns the runs as data.
func List(reports []Report) []Listed {
	listed := make([]Listed, len(reports))
	for i, r := range reports {
		var spent stats.Usage
		if !r.IsBatch() {
			spent = stats.UsageOf(r.Run)
		}
		listed[i] = Listed{
			Run: r.ID, StartedAt: r.StartedAt, Outcome: r.End.Reason.Outcome(), Reason: r.End.Reason, Message: r.End.Message, Rounds: r.Turns(),
			Task: r.Goal.Task, Changed: model.Paths(r.End.Changes), Undone: len(r.Undone) > 0, Lost: r.Lost(), Usage: r.Usage(), RunDir: r.RunDir,
			Own: r.Goal.Own, Batch: r.Goal.Batch, Seconds: r.Elapsed().Seconds(), CostUSD: spent.CostUSD, spent: spent,
		}
	}
	return listed
}

// Runs prints a line for each run.
func Runs(out io.Writer, runs []Listed) {
	if len(runs) == 0 {
		printf(out, "No runs yet. Start one with: tillgreen run\n")
		return
	}
	results := make([]string, len(runs))
	width := len("RESULT")
	for i, run := range runs {
		results[i] = result(run.Outcome, run.Reason)
		if run.Lost {
			results[i] += ", lost a race"
		}
		if run.Undone {
			results[i] += ", undone"
		}
		width = max(width, len(results[i]))
	}
	const row = "%-20s  %-*s  %6v  %5v  %7s  %8s  %s\n"
	printf(out, row, "RUN", width, "RESULT", "ROUNDS", "FILES", "TIME", "COST", "TASK")
	for i, run := range runs {
		task := cmp.Or(run.Task, "(make the checks pass)")
		if run.Task == "" && len(run.Own) > 0 {
			task = "(fix " + words.List(run.Own, 2) + ")"
		}
		if run.StartedAt.IsZero() {
			task = run.Message
		}
		printf(out, row, run.Run, width, results[i], run.Rounds, len(run.Changed), Time(run.Seconds), Cost(run.spent), words.Line(task, 60))
	}
}

// result names an outcome, with the reason where that says more.
func result(outcome model.Outcome, reason model.Reason) string {
	if slices.Contains([]model.Reason{model.AllGreen, model.Signal, model.UnderWay}, reason) {
		return string(outcome)
	}
	return fmt.Sprintf("%s (%s)", outcome, reason)
}

// Cleaned is what `clean` did.
type Cleaned struct {
	Deleted []string `json:"deleted"`
	Kept    int      `json:"kept"`
	// Spared maps the old runs that were kept to the reason.
	Spared map[string]string `json:"spared"`
	Bytes  int64             `json:"freed_bytes"`
	DryRun bool              `json:"dry_run"`
	Copies []Copy            `json:"copies"`
}

// Copy is a copy of the tree that `clean` has found.
type Copy struct {
	Path   string    `json:"path"`
	Bytes  int64     `json:"bytes"`
	UsedAt time.Time `json:"used_at"`
	// Kept says why it stays. It is empty for one that is deleted.
	Kept string `json:"kept,omitempty"`
}

// Print writes it for a person.
func (c Cleaned) Print(out io.Writer) {
	if c.DryRun {
		printf(out, "Would delete %s and keep %d.\n", words.Count(len(c.Deleted), "run"), c.Kept)
		section(out, "To delete", c.Deleted)
	} else {
		printf(out, "Deleted %s and kept %d; freed %.1f MB.\n", words.Count(len(c.Deleted), "run"), c.Kept, float64(c.Bytes)/1e6)
	}
	var spared []string
	for _, id := range slices.Sorted(maps.Keys(c.Spared)) {
		spared = append(spared, id+": "+c.Spared[id])
	}
	section(out, "Spared", spared)
	var copies []string
	for _, copied := range c.Copies {
		fate := "kept, since " + copied.Kept
		if copied.Kept == "" && c.DryRun {
			fate = "would be deleted"
		} else if copied.Kept == "" {
			fate = "deleted"
		}
		copies = append(copies, fmt.Sprintf("%s (%.1f MB): %s", copied.Path, float64(copied.Bytes)/1e6, fate))
	}
	section(out, "Copies of the tree", copies)
}

package batch

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// The states of a task that has not ended.
const (
	Waiting State = "waiting"
	Running State = "running"
	Landing State = "landing"
)

// Standing is how a task stands, for another process to show.
type Standing struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	State   State  `json:"state"`
	Message string `json:"message"`
	Run     string `json:"run,omitempty"`
}

func (b *Board) standings() []Standing {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	all := make([]Standing, len(b.rows))
	for i, r := range b.rows {
		s := Standing{ID: r.ID, Title: r.Title, State: Waiting, Run: r.activity.Run.ID}
		switch {
		case r.result != nil:
			s.State = r.result.State
			s.Message = r.result.Message
		case r.landing:
			s.State = Landing
		case r.begun:
			s.State = Running
			s.Message = r.activity.Cycle()
		}
		all[i] = s
	}
	return all
}

// publish keeps the job's list of tasks up to date until stop. However busy the tasks are, it writes a few times a second at most.
func (b *Batch) publish(owner *control.Owner) (stop func()) {
	var last []Standing
	save := func() {
		now := b.Board.standings()
		if slices.Equal(now, last) {
			return
		}
		last = slices.Clone(now)
		keys := b.Home.Keys()
		for i := range now {
			now[i].Title = keys.Scrub(now[i].Title)
			now[i].Message = keys.Scrub(now[i].Message)
		}
		_ = owner.SaveTasks(now) // The ledger is the record.
	}
	ticker := time.NewTicker(200 * time.Millisecond)
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				save()
			case <-done:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		done <- struct{}{}
		save()
	}
}

// StandingsOf reads the tasks of a batch's job. If its process has died, none is at work.
func StandingsOf(job control.Job) []Standing {
	live := job.Live()
	var tasks []Standing
	job.Tasks(&tasks)
	for i, task := range tasks {
		if !live && (task.State == Running || task.State == Landing) {
			tasks[i].State = State(model.Interrupted)
		}
	}
	return tasks
}

// PrintStandings writes a line for each task.
func PrintStandings(out io.Writer, tasks []Standing) {
	printf(out, "Tasks\n")
	for i, task := range tasks {
		printf(out, "%3d  %-11s  %s\n", i+1, task.State.words(), words.Line(task.Title, 200))
		detail := words.Line(task.Message, 300)
		if task.Run != "" {
			detail = fmt.Sprintf("Run %s. %s", task.Run, detail)
		}
		if detail != "" {
			printf(out, "%18s%s\n", "", detail)
		}
	}
	printf(out, "\n")
}

// unheard takes no more notes, and says which ones came when no task was left to hear them.
func (b *Batch) unheard(ctx context.Context) []string {
	owner := control.OwnerOf(ctx)
	_, _ = owner.CloseHints(func() bool { return false }) // If that fails, `note` finds the batch ended a moment later.
	var runs []history.Run
	for _, tries := range b.ledger.read().Tries {
		for _, t := range tries {
			runs = append(runs, t.best())
		}
	}
	var notes []string
	for _, hint := range owner.Unheard(runs) {
		notes = append(notes, "no task has heard your note: "+words.Line(hint.Text, 200))
	}
	return notes
}

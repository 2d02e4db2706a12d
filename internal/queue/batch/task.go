package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/queue/race"
	"github.com/tillgreen/tillgreen/internal/run/control"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

// State is how far a task has got. One whose run ended otherwise than green has that run's outcome.
type State string

// The states beside the outcomes.
const (
	Landed     State = "landed"
	Unneeded   State = "not_needed" // other tasks have done its work
	Refused    State = "refused"    // green alone, and not together with other tasks' work
	Replanned  State = "replanned"  // a later pass took over what it left
	NotStarted State = "not_started"
)

// Result is what came of a task.
type Result struct {
	State State `json:"state"`
	model.Ending

	Commit   string      `json:"commit,omitempty"`
	Evidence model.Level `json:"evidence,omitempty"`
}

// final reports whether the batch has no more to do for a task, however often it goes on.
func (r Result) final() bool { return r.State == Landed || r.State == Unneeded || r.State == Replanned }

func resultOf(ending model.Ending) Result {
	return Result{State: State(ending.Reason.Outcome()), Ending: ending}
}

// do takes a task as far as it can go, and records what came of it.
func (b *Batch) do(ctx context.Context, task Task) Result {
	result, err := b.attempt(ctx, task)
	if err != nil {
		result = resultOf(model.EndingOf(cmp.Or(context.Cause(ctx), err)))
	}
	if err := b.ledger.append(entry{Settled: &settled{task.ID, result}}); err != nil {
		return resultOf(model.EndingOf(err))
	}
	return result
}

// attempt can be repeated after a crash at any point, since a run is on record before it starts and a landing knows what it holds.
func (b *Batch) attempt(ctx context.Context, task Task) (Result, error) {
	tries := b.ledger.read().Tries[task.ID]
	project := b.projects[task.Repo]
	if obstacle := b.obstacle(ctx, task); obstacle != nil && (len(tries) == 0 || obstacle.Reason == model.Signal) {
		return Result{State: NotStarted, Ending: *obstacle}, nil
	}
	b.Board.begin(task.ID)
	landing, err := b.open(ctx, project)
	if err != nil {
		return Result{}, err
	}
	if len(tries) == 0 && task.Text == "" && len(task.Own) > 0 && !fails(task, landing.Standing()) {
		return Result{State: Unneeded, Ending: model.Ending{Reason: model.AllGreen, Message: "Other tasks have fixed these failures."}}, nil
	}
	if len(tries) == 0 {
		tries = []try{newTry(project, task)}
		if err := b.ledger.append(entry{Try: &tries[0]}); err != nil {
			return Result{}, err
		}
	}
	t := tries[len(tries)-1]
	if landing.Holds(t.best().ID) == nil {
		if result, err := b.runAndLand(ctx, landing, task, t); result != nil || err != nil {
			return *cmp.Or(result, &Result{}), err
		}
	}
	result := landedResult(landing, t)
	if len(control.OwnerOf(ctx).Hints(t.best())) > 0 {
		result.Message += " It was landing when your note came, and has not heard it."
	}
	return result, nil
}

func newTry(p *project, task Task) try {
	ids := race.IDs(p.setup.Job)
	t := try{place: p.place(ids[0]), Task: task.ID}
	for _, id := range ids[1:] {
		t.Rivals = append(t.Rivals, p.place(id))
	}
	return t
}

// runAndLand returns a result only if the task has not landed. It is sent back again only if another has landed since.
func (b *Batch) runAndLand(ctx context.Context, landing *app.Landing, task Task, t try) (*Result, error) {
	observe := func(string) (events.Sink, func()) { return b.Board.observer(task.ID), func() {} }
	winner, report, err := race.Best(ctx, landing.Attempts(task.Assignment, b.pool, t.ids()...), observe)
	for sentAt := -1; err == nil; {
		if b.passesCheckpoint(task, report.Run, landing.Standing()) {
			return &Result{State: Unneeded, Ending: model.Ending{Reason: model.AllGreen, Message: "The agent found nothing to change at this checkpoint."}}, nil
		}
		if report.End.Reason.Outcome() != model.Green {
			return new(resultOf(report.End.Ending)), nil
		}
		b.Board.landing(task.ID)
		var objection string
		if objection, err = landing.Land(ctx, task.Assignment, report); err != nil || objection == "" {
			return nil, err
		}
		why, _, _ := strings.Cut(objection, "\n")
		refused := &Result{State: Refused, Ending: model.Ending{Reason: model.NotLanded, Message: why}}
		if sentAt == len(landing.Run().Rounds) {
			return refused, nil
		}
		sentAt = len(landing.Run().Rounds)
		b.Board.note(task.ID, "sent back: "+why)
		report, err = landing.SendBack(ctx, task.Assignment, winner, b.Board.observer(task.ID))
		if err == nil && report.End.Reason.Outcome() == model.Green && report.Landing.Problem != "" {
			refused.Message = "It passes alone, but " + report.Landing.Problem
			return refused, nil
		}
	}
	return nil, err
}

// passesCheckpoint keeps a task such as "Ensure all tests pass" from holding up the rest when they do.
func (b *Batch) passesCheckpoint(task Task, run history.Run, checks model.Checks) bool {
	unchanged := run.End.Reason == model.NoChange && len(run.End.Changes) == 0 && len(run.Last().Turn.Refused) == 0
	return task.checkpoint && unchanged && (b.order.Tolerant || len(checks.Failing()) == 0)
}

func landedResult(landing *app.Landing, t try) Result {
	result := Result{State: Landed, Commit: landing.Holds(t.best().ID).Commit}
	result.Ending = model.Ending{Reason: model.AllGreen, Message: fmt.Sprintf("Commit %.12s.", result.Commit)}
	result.Evidence = t.best().Evidence().Level
	if result.Commit == "" {
		result.State = Unneeded
		result.Message = "There was nothing to change."
	} else if run := t.best(); run.HasTask() && !run.TaskVerified() {
		result.Message = strings.TrimSpace(result.Message + " " + run.Evidence().Headline())
	}
	return result
}

// obstacle returns why a task cannot start, or nil.
func (b *Batch) obstacle(ctx context.Context, task Task) *model.Ending {
	if ending := b.halted(ctx); ending != nil {
		return ending
	}
	for _, id := range task.After {
		if title, result := b.Board.result(id); !result.final() {
			return &model.Ending{Reason: result.Reason, Message: fmt.Sprintf("It comes after %q, which has not landed.", title)}
		}
	}
	return nil
}

func fails(task Task, checks model.Checks) bool {
	goal := model.Goal{Own: task.Own}
	return slices.ContainsFunc(checks, func(c model.CheckResult) bool {
		return slices.ContainsFunc(c.Failures, func(f model.Failure) bool { return goal.Owns(c.Name, f) })
	})
}

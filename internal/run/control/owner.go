package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tillgreen/tillgreen/internal/model"
)

// ErrStopped ends what a person has asked to stop.
var ErrStopped = model.Because(model.Signal, errors.New("Stopped at your request.")) //nolint:staticcheck,revive // It is an ending's message.

// Owner is a job as its own process has it. Close must follow Open. Work that has no job, as in a fleet, has a nil Owner.
type Owner struct {
	Job

	// Log takes the job's progress.
	Log *os.File
	// Joined, if set, is called as each run starts or goes on.
	Joined func(run string)

	lock *flock.Flock
	// earlier are the race or batch that a run was part of, whose hints it may not have heard.
	earlier []Job
}

// Open starts a job, or takes it up again with its log and its hints.
func (folder Jobs) Open(ctx context.Context, id string, kind Kind) (*Owner, error) {
	o := &Owner{Job: Job{ID: id, Kind: kind, PID: os.Getpid(), dir: filepath.Join(string(folder), id)}}
	o.lock = flock.New(o.file(lockFile))
	o.earlier = slices.DeleteFunc(folder.All(), func(job Job) bool { return job.ID == id || !job.Has(id) })
	err := os.MkdirAll(o.dir, 0o700)
	if err == nil {
		o.Log, err = os.OpenFile(o.file(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, err
	}
	if err := o.Take(ctx); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// Take makes the job live, and forgets how it last ended.
func (o *Owner) Take(ctx context.Context) error {
	// Whoever asks whether the job is live holds the lock for a moment.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := o.lock.TryLockContext(brief, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return model.Because(model.Busy, fmt.Errorf("another run is working on %s; use `tillgreen wait`, `tillgreen note` or `tillgreen stop`", o.ID))
	}
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(o.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name == resultFile || name == closedFile || strings.HasPrefix(name, stopFile) {
			if err := os.Remove(o.file(name)); err != nil {
				return err
			}
		}
	}
	o.Started = time.Now().UTC()
	return o.save(infoFile, o.Job)
}

// save does not sync: after a power cut no job is live, and the journals have the rest.
func (o *Owner) save(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.WriteFile(o.file(name+".new"), text, 0o600); err != nil {
		return err
	}
	return os.Rename(o.file(name+".new"), o.file(name))
}

// SaveTasks stores how a batch's tasks stand, for Job.Tasks.
func (o *Owner) SaveTasks(tasks any) error { return o.save(tasksFile, tasks) }

// End leaves the job's result, and lets go of it. If it has let go already, the result is another process's to give.
func (o *Owner) End(result Result) error {
	if !o.lock.Locked() {
		return nil
	}
	return errors.Join(o.save(resultFile, result), o.lock.Unlock())
}

// Close closes the job's files.
func (o *Owner) Close() error { return errors.Join(o.Log.Close(), o.lock.Close()) }

// Join notes that a run is part of the job.
func (o *Owner) Join(run string) error {
	if o == nil {
		return nil
	}
	if err := o.appendLine(runsFile, run); err != nil {
		return err
	}
	if o.Joined != nil {
		o.Joined(run)
	}
	return nil
}

type ownerKey struct{}

// OwnerOf returns the job that some work is part of, or nil.
func OwnerOf(ctx context.Context) *Owner {
	o, _ := ctx.Value(ownerKey{}).(*Owner)
	return o
}

// Context is for the job's work or, given an id, for one run's. It ends when that is asked to stop.
func (o *Owner) Context(ctx context.Context, run string) (context.Context, func()) {
	if o == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, ownerKey{}, o))
	go func() {
		_ = Until(ctx, func() bool { return o.exists(stopFile + run) }) // If ctx has ended, its cause stands.
		cancel(ErrStopped)
	}()
	return ctx, func() { cancel(nil) }
}

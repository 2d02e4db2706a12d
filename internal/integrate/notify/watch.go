package notify

import (
	"context"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// Watcher follows a run, and sends its events in the background so that no channel holds the run up.
type Watcher struct {
	send    func(Event) []string
	folder  func(id string) string
	tellEnd bool
	stop    chan struct{}
	working sync.WaitGroup

	mutex sync.Mutex
	run   history.Run
	// quietSince is when the present silence began. During a wait it lies in the future.
	quietSince time.Time
	told       bool
	warnings   []string
}

// Watch starts to follow a run. folder says where its record lies. Without tellEnd, only a silence is told. Stop must follow.
func (n *Notifier) Watch(ctx context.Context, folder func(id string) string, tellEnd bool) *Watcher {
	w := &Watcher{send: func(event Event) []string { return n.Send(ctx, event) }, folder: folder, tellEnd: tellEnd, stop: make(chan struct{})}
	if n.stall > 0 {
		w.working.Go(func() { w.listen(n.stall) })
	}
	return w
}

// Take ends a silence. The next begins only after the wait that the run has announced, if any.
func (w *Watcher) Take(event events.Event) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch event := event.(type) {
	case events.Recorded:
		w.run = event.Run
		w.quietSince = time.Now()
		w.told = false
		if event.Entry.End != nil && w.tellEnd {
			w.tell(Ended(w.run, w.folder(w.run.ID)))
		}
	case events.Waiting:
		w.heard(event.Left)
	default:
		w.heard(0)
	}
}

func (w *Watcher) heard(wait time.Duration) {
	if until := time.Now().Add(wait); until.After(w.quietSince) {
		w.quietSince = until
		w.told = false
	}
}

// Warnings returns those that have come up since the last call.
func (w *Watcher) Warnings() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	warnings := w.warnings
	w.warnings = nil
	return warnings
}

// Stop waits for what is being sent, which notify.timeout bounds.
func (w *Watcher) Stop() {
	close(w.stop)
	w.working.Wait()
}

func (w *Watcher) tell(event Event) {
	w.working.Go(func() {
		warnings := w.send(event)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.warnings = append(w.warnings, warnings...)
	})
}

func (w *Watcher) listen(stall config.Duration) {
	ticker := time.NewTicker(max(time.Duration(stall)/20, 10*time.Millisecond))
	defer ticker.Stop()
	var logged int64
	for {
		select {
		case <-w.stop:
			return
		case <-ticker.C:
			logged = w.checkStall(stall, logged)
		}
	}
}

// checkStall tells of a silence once. It is given the size that the run's logs had last time, and returns the present one.
func (w *Watcher) checkStall(stall config.Duration, before int64) int64 {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.run.ID == "" || w.run.End != nil {
		return before
	}
	dir := w.folder(w.run.ID)
	// A check, or an agent that is just a command, reports nothing until it ends. While its log grows it is not silent.
	now := logBytes(dir)
	if now != before {
		w.heard(0)
	}
	if !w.told && proc.Since(w.quietSince) >= time.Duration(stall) {
		w.told = true
		w.tell(Stalled(w.run, dir, stall))
	}
	return now
}

func logBytes(runDir string) (total int64) {
	folder := os.DirFS(runDir)
	rounds, _ := fs.Glob(folder, "round-*") // The pattern is valid.
	for _, round := range rounds {
		_ = fs.WalkDir(folder, round, func(name string, _ fs.DirEntry, _ error) error {
			if info, err := fs.Stat(folder, name); err == nil {
				total += info.Size()
			}
			return nil
		})
	}
	return total
}

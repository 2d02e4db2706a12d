package terminal

import (
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// frame is the time between redraws, however much an agent has to say.
const frame = 200 * time.Millisecond

// Live shows a run as it goes: finished steps scroll up, and a block below them says how things stand.
type Live struct {
	mu       sync.Mutex
	screen   screen
	activity view.Activity
	timer    *time.Timer
	frames   int
	width    int
	stopped  bool
	// table, if set, gives the rows in place of one run's.
	table func() []view.Step

	// deafen, if set, ends the reading of keys.
	deafen func()
	// While the person has the terminal, steps wait in held.
	away bool
	held []view.Step
}

// StartLive draws until Stop. Nothing else may write to the terminal meanwhile.
func StartLive(t Terminal) *Live {
	l := &Live{screen: screen{Terminal: t, continued: make(chan os.Signal, 1)}}
	notifyContinued(l.screen.continued)
	l.width, _ = t.size()
	l.locked(func() { l.timer = time.AfterFunc(frame, func() { l.locked(l.tick) }) })
	return l
}

// Stop takes the block away.
func (l *Live) Stop() {
	if l.deafen != nil {
		l.deafen()
	}
	l.locked(func() {
		l.timer.Stop()
		l.screen.show("", nil)
		signal.Stop(l.screen.continued)
		l.stopped = true
	})
}

func (l *Live) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopped {
		do()
	}
}

func (l *Live) tick() {
	l.frames++
	l.draw()
	l.timer.Reset(frame)
}

// aside takes the block away while the person is asked or shown something. The work goes on meanwhile.
func (l *Live) aside(do func()) {
	l.locked(func() {
		l.screen.show("", nil)
		l.away = true
	})
	do()
	l.locked(func() {
		l.away = false
		l.draw(l.held...)
		l.held = nil
	})
}

func (l *Live) draw(steps ...view.Step) {
	if l.away {
		l.held = append(l.held, steps...)
		return
	}
	var rows []string
	// While a window is being dragged, each block would be folded before the next could replace it.
	width, height := l.screen.size()
	if width == l.width && l.table != nil {
		rows = l.screen.table(l.table(), width, height)
	} else if width == l.width {
		rows = l.screen.block(&l.activity, l.frames, width, height)
	}
	if l.deafen != nil && len(rows) > 0 && len(rows) < height-1 {
		rows = append(rows, l.screen.paint(view.Quiet, ansi.Truncate("  "+keysRow, width-1, "…")))
	}
	l.width = width
	l.screen.show(l.screen.prose(steps...), rows)
}

// Show draws an event's lines. One that has none shows from the next frame on.
func (l *Live) Show(event events.Event) {
	l.locked(func() {
		l.activity.Take(event)
		if steps := view.StepsOf(event); len(steps) > 0 {
			l.draw(steps...)
		}
	})
}

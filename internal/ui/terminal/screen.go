package terminal

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// A screen keeps a block of rows below the lines that stay. The cursor rests below the block,
// which is where a shell goes on after Ctrl-Z or a kill.
type screen struct {
	Terminal

	shown     []string
	looked    time.Time
	continued chan os.Signal
}

// show adds text for good, and replaces the block. It is one write, so that no kill leaves it half done.
func (s *screen) show(text string, block []string) {
	if s.wasSuspended() {
		s.shown = nil // The rows above the cursor are now the shell's.
	}
	if !Foreground(s.Out) {
		s.shown = nil
		block = nil
	}
	if text == "" && slices.Equal(block, s.shown) {
		return
	}
	// What is being typed stays in view below a block that only changes.
	if text == "" && len(block) == len(s.shown) {
		rows := ansi.EraseEntireLine + strings.Join(block, "\n"+ansi.EraseEntireLine)
		s.write(ansi.SaveCursor + "\r" + ansi.CursorUp(len(block)) + ansi.ResetModeAutoWrap + rows + ansi.RestoreCursor + ansi.SetModeAutoWrap)
		s.shown = block
		return
	}
	// A window that got narrower may have folded rows. Erasing more than were drawn could cost lines that must stay.
	if len(s.shown) > 0 {
		text = "\r" + ansi.EraseEntireLine + strings.Repeat(ansi.CUU1+ansi.EraseEntireLine, len(s.shown)) + text
	}
	// Terminals disagree on the width of some characters, and a row that wrapped would upset the count.
	if len(block) > 0 {
		text += ansi.ResetModeAutoWrap + strings.Join(block, "\n") + "\n" + ansi.SetModeAutoWrap
	}
	s.write(text)
	s.shown = block
}

func (s *screen) wasSuspended() bool {
	late := len(s.shown) > 0 && time.Since(s.looked) > 2*frame
	s.looked = time.Now()
	if !late && len(s.continued) == 0 {
		return false
	}
	// After a stop, the overdue tick can be quicker than the signal.
	select {
	case <-s.continued:
		return true
	case <-time.After(frame / 2):
		return false
	}
}

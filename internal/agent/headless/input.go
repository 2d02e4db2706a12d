package headless

import (
	"context"
	"io"
	"os"
	"strings"
)

// input returns the program's stdin, and has the program stopped once ctx has ended. Call end when the program is gone.
func (l Launch) input(ctx context.Context, turn *Turn) (stdin io.Reader, end func(), err error) {
	if l.Talk == nil {
		unwatch := context.AfterFunc(ctx, turn.stop)
		return strings.NewReader(l.Stdin), func() { unwatch() }, nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	exited := make(chan struct{})
	done := make(chan struct{})
	// A program that does not read would hold up a write for ever.
	unwatch := context.AfterFunc(ctx, func() { turn.Locked(turn.Ended) })
	go func() {
		defer close(done)
		l.Talk(ctx, ours, exited)
		_ = ours.Close()
		turn.Locked(turn.Ended)
	}()
	return theirs, func() {
		unwatch()
		close(exited)
		_ = theirs.Close()
		<-done
	}, nil
}

package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

type signalError syscall.Signal

func (s signalError) Error() string {
	return fmt.Sprintf("Stopped by a signal (%s).", syscall.Signal(s))
}

// untilSignal returns a context that the first signal ends. A second one ends the process, and the supervisors its children.
// Ctrl-Z stops the children too.
func untilSignal() (context.Context, func()) {
	proc.ForwardSuspension()
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			cancel(model.Because(model.Signal, signalError(number)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// interruptible reads until ctx ends, even if the read itself is waiting for a terminal or a pipe.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}

package snapshot

import (
	"runtime"
	"sync"
)

// Workers spread a walk over the processors.
type Workers chan struct{}

// NewWorkers returns more workers than processors, since one that waits for its subfolders keeps its place.
func NewWorkers() Workers { return make(Workers, runtime.GOMAXPROCS(0)+32) }

// Do hands work to a free worker, or else does it here. So a walk never waits for a place that its own parent holds.
func (w Workers) Do(group *sync.WaitGroup, work func()) {
	select {
	case w <- struct{}{}:
		group.Go(func() {
			work()
			<-w
		})
	default:
		work()
	}
}

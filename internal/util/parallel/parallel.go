// Package parallel shares a loop among the cores.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ridgeless/ridgeless/internal/util/relay"
)

// For calls work for 0 ≤ i < count, and returns the error of the least i that has one.
// The caller works too, and each worker takes the next share, so a late one holds nobody up.
func For(count int, work func(i int) error) error {
	const sharesEach = 8
	workers := min(runtime.GOMAXPROCS(0), count)
	failures := make([]error, min(sharesEach*workers, count))
	var next atomic.Int64
	var panics relay.Panic
	takeShares := func() {
		defer panics.Catch()
		for share := int(next.Add(1) - 1); share < len(failures); share = int(next.Add(1) - 1) {
			for i := share * count / len(failures); i < (share+1)*count/len(failures); i++ {
				if err := work(i); err != nil { // the shares before this one are all taken
					failures[share] = err
					return
				}
			}
		}
	}
	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(takeShares)
	}
	if workers > 1 {
		// The CPU backend's idle threads spin on their cores for a while, and the new workers
		// would wait that out. Yielding starts one here, and moves the caller to such a core.
		runtime.Gosched()
	}
	takeShares()
	others.Wait()
	panics.Raise()
	return cmp.Or(failures...)
}

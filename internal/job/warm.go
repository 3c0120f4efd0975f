package job

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
)

// Searches and cross-validations in Python make many small calls in a row. This file spares
// them the fixed costs, which BenchmarkSmallFit shows to be half of their time.

// warm is the CPU backend of the last small call, with the memory that it keeps for reuse.
var warm struct {
	sync.Mutex
	selection *auto.Selection // nil while it is in use, or has expired
	options   auto.Options
	expiry    *time.Timer
}

// IsSmall reports whether a job takes only milliseconds, and may run on the CPU without a limit of memory.
func (r Runner) IsSmall(cost backend.Cost) bool {
	const smallFlops, smallMemory = 3e7, 256 << 20
	mayUseCPU := slices.Contains([]string{"", "auto", "cpu"}, r.Options.Name)
	return cost.Flops < smallFlops && cost.Memory < smallMemory && r.Options.Memory == 0 && mayUseCPU
}

// openWarm returns the backend of the last small job if it is free, and keeps it for the next.
func openWarm(options auto.Options, cost backend.Cost) (b backend.Backend, release func(), err error) {
	options = auto.Options{Name: "cpu", Threads: cmp.Or(options.Threads, 1)} // a second costs more to wake than it saves
	selection := takeWarm(options)
	if selection == nil {
		if selection, err = auto.Select(options, cost); err != nil {
			return nil, nil, err
		}
	}
	return selection.Backends[0], func() { keepWarm(options, selection) }, nil
}

func takeWarm(options auto.Options) (selection *auto.Selection) {
	warm.Lock()
	defer warm.Unlock()
	if warm.options == options {
		selection, warm.selection = warm.selection, nil
	}
	return selection
}

// keepWarm closes any backend that was kept before. A nil selection keeps none.
func keepWarm(options auto.Options, selection *auto.Selection) {
	const life = time.Second
	warm.Lock()
	defer warm.Unlock()
	if warm.selection != nil {
		_ = warm.selection.Close() // the CPU's cannot fail
	}
	warm.selection, warm.options = selection, options
	if selection != nil && warm.expiry == nil {
		warm.expiry = time.AfterFunc(life, expireWarm)
	}
}

func expireWarm() {
	warm.Lock()
	warm.expiry = nil
	warm.Unlock()
	keepWarm(auto.Options{}, nil)
}

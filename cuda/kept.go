package cuda

import (
	"errors"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
)

// kept holds the GPUs that were opened under [Options.KeepOpen].
var kept struct {
	sync.Mutex
	gpus []*keptGPU
}

// A keptGPU serves any number of callers at once, if they ask for the same limits.
type keptGPU struct {
	*gpu
	limits limits
	users  int
}

type limits struct {
	threads int
	memory  int64
}

// A loan is one caller's use of a kept GPU.
type loan struct {
	*keptGPU
	returned sync.Once
}

// share is New for a GPU that is kept open.
func share(cards []Card, options Options) (backend.Backend, error) {
	kept.Lock()
	defer kept.Unlock()
	k, err := findOrStart(cards, options)
	if err != nil {
		return nil, err
	}
	if k.users == 0 { // the free memory may have changed
		k.limits = limits{options.Threads, options.Memory}
		err = k.limit(options.Threads, options.Memory)
	}
	k.users++
	if err == nil {
		err = k.admit(options)
	}
	if broken, ok := errors.AsType[*backend.DeviceError](err); ok {
		k.fault.CompareAndSwap(nil, broken)
	}
	if err != nil {
		_ = k.release() // the first error says more
		return nil, k.explained(err)
	}
	return &loan{keptGPU: k}, nil
}

func findOrStart(cards []Card, options Options) (*keptGPU, error) {
	for _, k := range kept.gpus {
		suits := k.users == 0 || k.limits == limits{options.Threads, options.Memory}
		if suits && k.card.Index == options.Index && k.fault.Load() == nil {
			return k, nil
		}
	}
	g, err := startGPU(cards, options)
	if err != nil {
		return nil, err
	}
	k := &keptGPU{gpu: g}
	kept.gpus = append(kept.gpus, k)
	return k, nil
}

func (l *loan) Close() (err error) {
	l.returned.Do(func() {
		kept.Lock()
		defer kept.Unlock()
		err = l.release()
	})
	return err
}

// release ends one use. After the last it gives back the memory, and closes a GPU that has a fault.
func (k *keptGPU) release() error {
	k.users--
	if k.users > 0 || k.fault.Load() == nil && k.giveBackSpares() == nil {
		return nil
	}
	kept.gpus = slices.DeleteFunc(kept.gpus, func(other *keptGPU) bool { return other == k })
	return k.Close()
}

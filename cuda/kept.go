package cuda

import (
	"slices"
	"sync"
)

// kept holds the GPUs that were closed under [Options.KeepOpen]. Each has passed its
// checks, holds no matrices, and serves one caller at a time.
var kept struct {
	sync.Mutex
	gpus []*gpu
}

func keep(g *gpu) {
	kept.Lock()
	defer kept.Unlock()
	if !slices.Contains(kept.gpus, g) { // Close may be called twice
		kept.gpus = append(kept.gpus, g)
	}
}

// takeKept returns nil unless the options allow a kept GPU, and there is one.
func takeKept(options Options) *gpu {
	kept.Lock()
	defer kept.Unlock()
	k := slices.IndexFunc(kept.gpus, func(g *gpu) bool { return g.card.Index == options.Index })
	if k < 0 || !options.KeepOpen || options.Unchecked {
		return nil
	}
	g := kept.gpus[k]
	kept.gpus = slices.Delete(kept.gpus, k, k+1)
	return g
}

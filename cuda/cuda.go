// Package cuda is the backend for NVIDIA GPUs, over the driver, cuBLAS, cuSOLVER
// and a few kernels of its own. It needs nothing at build time and loads nothing
// before it is asked to, so a program that imports it runs where there is no GPU.
package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/backendtest"
	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/kernels"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
	"github.com/ridgeless/ridgeless/internal/util/profile"
)

// Options pick a GPU, and limit what its backend uses.
type Options struct {
	Index   int   // among the visible GPUs
	Threads int   // for work on the host; 0 means every core that the process may use
	Memory  int64 // bytes on the GPU; 0 means most of what is free

	// Job is the work to come, if it is known. The GPU must then have room for it,
	// and is checked at its sizes too.
	Job backend.Cost
	// Unchecked skips the checks of the answers, for a program that makes its own.
	Unchecked bool

	// KeepOpen has Close give back only the memory, so that the process's other calls of
	// New with KeepOpen, later or at the same time, need not start or check the card again.
	KeepOpen bool
	// PythonPath is the sys.path of an interpreter in this process, joined as in $PYTHONPATH. The
	// libraries in its wheels come before all others, since a later "import torch" must find its own.
	PythonPath string
}

// usableShare is the part of the free memory that a job may plan for. The rest is for
// what cuBLAS and cuSOLVER allocate for themselves, and for the side steps of hard data.
const usableShare = 0.8

type gpu struct {
	card      Card
	device    backend.Device
	context   driver.Context
	module    driver.Module
	functions map[kernels.Kernel]driver.Function
	pool      pool
	fault     atomic.Pointer[backend.DeviceError] // the first, which ends every stream

	libraries      string // their versions and their folder
	wrongInFloat32 atomic.Bool
	checkedSizes   map[backendtest.Scale]bool // by sizeClass

	mutex sync.Mutex
	idle  []*lane
}

// New opens a GPU, and checks every operation's answers on it. The first call loads
// cuBLAS and cuSOLVER, which takes about a second. An error names what is missing or
// wrong. A job that does not fit is refused with a [*backend.OutOfMemoryError].
func New(options Options) (backend.Backend, error) {
	cards, err := Cards()
	if err != nil {
		return nil, err
	}
	if options.Index < 0 || options.Index >= len(cards) {
		return nil, fmt.Errorf("there is no cuda:%d: the last visible GPU is %s", options.Index, cards[len(cards)-1].ID())
	}
	if options.KeepOpen && !options.Unchecked {
		return share(cards, options)
	}
	g, err := startGPU(cards, options)
	if err != nil {
		return nil, err
	}
	if err := g.closeAfter(g.admit(options)); err != nil {
		return nil, err
	}
	return g, nil
}

// startGPU starts a GPU with the first libraries that work on it.
func startGPU(cards []Card, options Options) (g *gpu, err error) {
	err = toolkit.Use(toolkits(cards), filepath.SplitList(options.PythonPath), func(libraries string) error {
		g = &gpu{card: cards[options.Index], libraries: libraries, checkedSizes: map[backendtest.Scale]bool{}}
		return g.closeAfter(g.start(options))
	})
	return g, err
}

// closeAfter closes the GPU if err is not nil, and returns err explained.
func (g *gpu) closeAfter(err error) error {
	if err != nil {
		_ = g.Close() // the first error says more
	}
	return g.explained(err)
}

// explained names the libraries in an error that they may have caused.
func (g *gpu) explained(err error) error {
	if _, broken := errors.AsType[*backend.DeviceError](err); broken {
		return fmt.Errorf("%w, with %s", err, g.libraries)
	}
	return err
}

// start opens the GPU with the libraries that are loaded, and tries every operation.
func (g *gpu) start(options Options) error {
	if err := g.open(); err != nil {
		return g.broken(err)
	}
	g.device = backend.Device{
		ID:      g.card.ID(),
		Name:    g.card.Name,
		Details: fmt.Sprintf("%s, driver for CUDA %s through %s", g.libraries, release(g.card.driverVersion), driver.Binding),
		GPU:     true,
	}
	g.pool = pool{device: g.device.ID, spare: map[shelf][]*block{}}
	if !options.Unchecked { // the checks do not count against the job's memory
		if err := cmp.Or(g.limit(options.Threads, 0), g.verify(backendtest.Quick())); err != nil {
			return err
		}
	}
	return g.limit(options.Threads, options.Memory)
}

// limit sets the host's threads, and the memory: most of what is free now, or less if that is asked for.
func (g *gpu) limit(threads int, memory int64) error {
	g.device.Threads = cmp.Or(max(threads, 0), runtime.GOMAXPROCS(0))
	return g.broken(g.context.Do(func() error {
		free, err := driver.FreeMemory()
		g.device.Memory = int64(usableShare * float64(free))
		if memory > 0 {
			g.device.Memory = min(g.device.Memory, memory)
		}
		g.pool.limit = g.device.Memory
		return err
	}))
}

// admit makes sure that the GPU can do the options' job.
func (g *gpu) admit(options Options) error {
	if options.Job == (backend.Cost{}) {
		return nil
	}
	need, err := backend.Need(g, options.Job)
	switch {
	case err != nil:
		return err
	case need > g.device.Memory:
		return &backend.OutOfMemoryError{Device: g.device.ID, Need: need, Available: g.device.Memory}
	case options.Unchecked:
		return nil
	}
	return g.verifyAt(scaleOf(options.Job, g.card))
}

// open makes the context, loads the kernels and opens a first lane, so that libraries
// which cannot drive this card fail before a job is given to it.
func (g *gpu) open() (err error) {
	if err := g.card.device.YieldWhileWaiting(); err != nil {
		return err
	}
	if g.context, err = g.card.device.Retain(); err != nil {
		return err
	}
	return g.context.Do(func() (err error) {
		if g.module, err = driver.LoadModule(kernels.PTX); err != nil {
			return err
		}
		g.functions = map[kernels.Kernel]driver.Function{}
		for _, kernel := range kernels.All {
			if g.functions[kernel], err = g.module.Function(string(kernel)); err != nil {
				return err
			}
		}
		g.idle = []*lane{new(lane)}
		return g.idle[0].open()
	})
}

func (g *gpu) Device() backend.Device {
	device := g.device
	if g.wrongInFloat32.Load() {
		device.Caveat = "its float32 failed the check, so it stays in float64"
	}
	return device
}

func (g *gpu) Start(ctx context.Context, threads int) backend.Stream {
	s := &stream{gpu: g, ctx: ctx, profile: profile.From(ctx), lane: g.takeLane(), owned: map[*buffer]struct{}{}}
	s.threads = min(cmp.Or(max(threads, 0), g.device.Threads), g.device.Threads)
	if !s.lane.ready {
		s.untimed(s.lane.open)
	}
	return s
}

func (g *gpu) takeLane() *lane {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(g.idle) == 0 {
		return new(lane)
	}
	last := g.idle[len(g.idle)-1]
	g.idle = g.idle[:len(g.idle)-1]
	return last
}

func (g *gpu) returnLane(l *lane) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.idle = append(g.idle, l)
}

func (g *gpu) Close() error {
	if g.context == 0 {
		return nil
	}
	err := g.context.Do(func() error {
		err := g.pool.trim()
		for _, l := range g.idle {
			err = cmp.Or(err, l.close())
		}
		if g.module != 0 {
			err = cmp.Or(err, g.module.Unload())
		}
		return err
	})
	err = cmp.Or(err, g.card.device.Release())
	g.context, g.idle = 0, nil
	if g.fault.Load() != nil { // the streams have reported the fault, which fails every call
		return nil
	}
	return g.broken(err)
}

// broken returns err as a fault of the device, and nil for nil.
func (g *gpu) broken(err error) error {
	if err == nil {
		return nil
	}
	return &backend.DeviceError{Device: g.card.ID(), Err: err}
}

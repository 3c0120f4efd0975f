// Package cpu is the backend that needs nothing but the processor.
package cpu

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu/internal/dense"
)

// Options limit what a backend uses.
type Options struct {
	Threads int   // 0 means every core that the process may use
	Memory  int64 // bytes; 0 means what the machine and the cgroup have available
}

type host struct {
	device    backend.Device
	pool      *dense.Pool
	allocated atomic.Int64 // bytes that streams hold
}

// New returns a CPU backend. Closing it frees the memory that it keeps for reuse.
func New(options Options) backend.Backend {
	if options.Memory <= 0 {
		options.Memory = availableMemory()
	}
	return &host{
		pool: dense.NewPool(max(options.Memory-Overhead, 0)),
		device: backend.Device{
			ID:      "cpu",
			Name:    processorName(),
			Details: dense.Kernel() + " kernels",
			Threads: cmp.Or(max(options.Threads, 0), runtime.GOMAXPROCS(0)),
			Memory:  options.Memory,
		},
	}
}

func (h *host) Device() backend.Device { return h.device }

func (h *host) Start(ctx context.Context, threads int) backend.Stream {
	if threads <= 0 || threads > h.device.Threads {
		threads = h.device.Threads
	}
	team := dense.NewTeam(ctx, threads, h.pool)
	return &stream{host: h, ctx: ctx, team: team, failure: dense.KernelError()}
}

func (h *host) Close() error {
	h.pool.Drain()
	return nil
}

// reserve counts size values against the memory limit.
func (h *host) reserve(size int) error {
	const beyondAnyMachine = 1 << 56 // keeps the sum from overflowing
	bytes := 8 * min(int64(size), beyondAnyMachine)
	for {
		held := h.allocated.Load()
		if held+bytes > h.device.Memory {
			return &backend.OutOfMemoryError{Device: h.device.ID, Need: held + bytes, Available: h.device.Memory}
		}
		if h.allocated.CompareAndSwap(held, held+bytes) {
			return nil
		}
	}
}

// Package schedule spreads tasks of known cost over threads, devices and shards.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ridgeless/ridgeless/backend"
)

const (
	// A device has lanes: the CPU's threads, or the streams that a GPU keeps in
	// flight. A task takes one for each grain of its work, which is about a second
	// of a core, and too little to hide a GPU's launches and waits.
	grain    = 5e10
	gpuLanes = 6

	// memoryShare leaves room for a backend's scratch space and the program itself.
	memoryShare = 0.75
)

// A Place is where a task runs.
type Place struct {
	Task    int
	Device  backend.Device
	Threads int
}

// Done is a task that has ended.
type Done[T any] struct {
	Place
	Value   T
	Err     error // of the work or its stream, or a panic
	Seconds float64
}

type device struct {
	backend.Backend
	lanes, idle int
	budget      int64 // bytes for the tasks that run together
	held        int64
	broken      bool
	needs       map[backend.Cost]int64
}

func newDevice(b backend.Backend) *device {
	info := b.Device()
	d := &device{Backend: b, lanes: info.Threads, budget: int64(memoryShare * float64(info.Memory)), needs: map[backend.Cost]int64{}}
	if info.GPU {
		d.lanes = gpuLanes
	}
	d.idle = d.lanes
	return d
}

// need returns the bytes that a task may take on the device.
func (d *device) need(cost backend.Cost) int64 {
	if _, known := d.needs[cost]; !known {
		d.needs[cost], _ = backend.Need(d.Backend, cost) // the task will meet the error itself
	}
	return d.needs[cost] + cost.Margin
}

// Together returns how many tasks of a cost a backend runs side by side.
func Together(b backend.Backend, cost backend.Cost) int { return newDevice(b).together(cost) }

func (d *device) together(cost backend.Cost) int {
	byWork := float64(d.lanes) / d.usefulLanes(cost)
	byMemory := float64(d.budget) / float64(max(d.need(cost), 1))
	return int(max(min(byWork, byMemory), 1))
}

// usefulLanes returns how many a task can keep busy. Amdahl's law bounds its threads.
func (d *device) usefulLanes(cost backend.Cost) float64 {
	lanes := math.Ceil(Work(cost) / grain)
	if cost.Serial == 0 || d.Device().GPU { // whose budget does not count the memory of work on the host
		return lanes
	}
	return min(lanes, max(math.Floor(Work(cost)/cost.Serial), 1))
}

// A placement is a task on a device.
type placement struct {
	task   int
	device *device
	lanes  int
	memory int64
}

type scheduler struct {
	devices []*device
	costs   []backend.Cost
	queue   []int
	alone   map[int]bool // the tasks that ran out of memory beside others
	running int
}

// Run calls work for each task, the largest first: small ones side by side, and
// large ones with a whole device. It calls done for each, from one goroutine.
//
// A task that fails does not stop the others. A device that breaks leaves its
// tasks to the rest, and its error is returned in the end. A cancellation or an
// error of done stops everything, and tasks cut short are not reported.
func Run[T any](ctx context.Context, backends []backend.Backend, costs []backend.Cost,
	work func(s *backend.Scope, task int) (T, error), done func(Done[T]) error) error {
	return RunPlaced(ctx, backends, costs, func(s *backend.Scope, at Place) (T, error) { return work(s, at.Task) }, done)
}

// RunPlaced is [Run] for work that must know its place.
func RunPlaced[T any](ctx context.Context, backends []backend.Backend, costs []backend.Cost,
	work func(*backend.Scope, Place) (T, error), done func(Done[T]) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &scheduler{costs: costs, queue: largestFirst(costs), alone: map[int]bool{}}
	for _, b := range backends {
		d := newDevice(b)
		for _, cost := range costs {
			d.need(cost) // asks the device while it is idle
		}
		s.devices = append(s.devices, d)
	}
	type ending struct {
		placement
		Done[T]
	}
	endings := make(chan ending)
	var refusal, fault error
	for {
		for ctx.Err() == nil {
			p, ok := s.start()
			if !ok {
				break
			}
			info := p.device.Device()
			at := Place{p.task, info, max(info.Threads*p.lanes/p.device.lanes/len(backends), 1)}
			go func() {
				began := time.Now()
				value, err := runTask(ctx, p.device, at, work)
				endings <- ending{p, Done[T]{at, value, err, time.Since(began).Seconds()}}
			}()
		}
		if s.running == 0 {
			break
		}
		e := <-endings
		s.end(e.placement)
		_, broke := errors.AsType[*backend.DeviceError](e.Err)
		_, full := errors.AsType[*backend.OutOfMemoryError](e.Err)
		switch {
		case refusal != nil || e.Err != nil && ctx.Err() != nil:
		case broke:
			e.device.broken, fault = true, cmp.Or(fault, e.Err)
			s.queue = slices.Insert(s.queue, 0, e.task)
		case full && e.lanes < e.device.lanes:
			s.alone[e.task] = true
			s.queue = slices.Insert(s.queue, 0, e.task)
		default:
			refusal = done(e.Done)
			if refusal != nil {
				stop()
			}
		}
	}
	return cmp.Or(refusal, ctx.Err(), fault)
}

func runTask[T any](ctx context.Context, b backend.Backend, at Place, work func(*backend.Scope, Place) (T, error)) (value T, err error) {
	err = backend.Run(ctx, b, at.Threads, func(s *backend.Scope) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		value, err = work(s, at)
		return err
	})
	return value, err
}

// start places the next task on the idlest device that has room for it now.
func (s *scheduler) start() (placement, bool) {
	if len(s.queue) == 0 {
		return placement{}, false
	}
	best := placement{task: s.queue[0]}
	cost := s.costs[best.task]
	left := (len(s.queue) + s.running + len(s.devices) - 1) / len(s.devices) // the last few share the lanes among them
	for _, d := range s.devices {
		lanes := d.lanes / min(d.together(cost), left)
		if s.alone[best.task] {
			lanes = d.lanes
		}
		fits := d.idle == d.lanes || lanes <= d.idle && d.held+d.need(cost) <= d.budget
		if fits && !d.broken && (best.device == nil || d.idle > best.device.idle) {
			best.device, best.lanes, best.memory = d, lanes, d.need(cost)
		}
	}
	if best.device == nil {
		return best, false
	}
	s.queue = s.queue[1:]
	s.running++
	best.device.idle -= best.lanes
	best.device.held += best.memory
	return best, true
}

func (s *scheduler) end(p placement) {
	s.running--
	p.device.idle += p.lanes
	p.device.held -= p.memory
}

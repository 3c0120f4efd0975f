package cuda

import (
	"context"
	"errors"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
	"github.com/ridgeless/ridgeless/internal/util/profile"
)

type stream struct {
	gpu     *gpu
	ctx     context.Context
	profile *profile.Profile // nil unless ctx asks for one
	threads int              // of the host
	lane    *lane            // nil once closed
	owned   map[*buffer]struct{}
	failure error

	// spectrum is the values of a decomposition, which has brought them to the host
	// already. Any further work on the stream forgets them.
	spectrum hostCopy
}

// A hostCopy is the values of a packed column.
type hostCopy struct {
	of     backend.Matrix
	values []float64
}

func (s *stream) Device() backend.Device { return s.gpu.Device() }

// call runs calls to the driver or the libraries, unless the stream has failed.
func (s *stream) call(work func() error) {
	if s.Err() == nil {
		s.callOn(s.lane.main, work)
	}
}

// callOn is call for work that a profile must time on the given queue.
func (s *stream) callOn(queue driver.Stream, work func() error) {
	s.spectrum = hostCopy{}
	if s.profile == nil {
		s.untimed(work)
		return
	}
	watch := &s.lane.stopwatch
	if watch.full() {
		s.untimed(func() error { return watch.read(s.profile) })
	}
	s.untimed(func() error { return watch.time(queue, work) })
}

// untimed is call for what only orders work, or waits for it.
func (s *stream) untimed(work func() error) {
	if s.Err() == nil {
		s.fail(s.gpu.context.Do(work))
	}
}

// fail makes err stick. Any error but a lack of room is a fault of the whole device.
func (s *stream) fail(err error) {
	if err == nil {
		return
	}
	if !isOutOfMemory(err) && !errors.Is(err, toolkit.ErrTooLarge) && !errors.Is(err, s.failure) {
		s.gpu.fault.CompareAndSwap(nil, &backend.DeviceError{Device: s.gpu.device.ID, Err: err})
		err = s.gpu.fault.Load()
	}
	if s.failure == nil {
		s.failure = err
	}
}

func isOutOfMemory(err error) bool {
	_, ok := errors.AsType[*backend.OutOfMemoryError](err)
	return ok
}

func (s *stream) Err() error {
	if s.failure == nil {
		s.failure = s.ctx.Err()
	}
	if fault := s.gpu.fault.Load(); s.failure == nil && fault != nil {
		s.failure = fault
	}
	return s.failure
}

// ready reports whether there is work to do on the output out.
func (s *stream) ready(out backend.Matrix) bool { return s.Err() == nil && !out.Empty() }

func (s *stream) Sync() error {
	s.untimed(s.finish)
	return s.Err()
}

// finish waits for the queued work, and adds its times to the profile.
func (s *stream) finish() error {
	if err := s.lane.wait(); err != nil {
		return err
	}
	return s.lane.stopwatch.read(s.profile)
}

func (s *stream) Close() error {
	if s.lane == nil {
		return s.failure
	}
	if s.lane.ready { // even after a failure, for the sake of the lane's next stream
		s.fail(s.gpu.context.Do(s.finish))
	}
	for b := range s.owned {
		s.Free(b)
	}
	s.gpu.returnLane(s.lane)
	s.lane = nil
	return s.Err()
}

// lead is how many seconds of work the host queues before it lets the GPU catch up.
const lead = 0.1

// pace counts queued work, and holds the host at most two leads ahead of the GPU.
// Queued work cannot be cancelled, and the driver would take minutes of it. The
// GPU still has a whole lead to do when the host goes on.
func (s *stream) pace(flops, bytes float64) {
	l := s.lane
	l.unpaced += flops/s.gpu.card.Flops + bytes/s.gpu.card.Bandwidth
	if l.unpaced >= lead {
		l.unpaced = 0
		s.untimed(l.checkpoint.Synchronize)
		s.untimed(func() error { return l.main.Record(l.checkpoint) })
	}
}

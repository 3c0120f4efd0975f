package cuda

import (
	"cmp"

	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
)

// A lane is what a stream needs of the driver and the libraries. Making one
// takes milliseconds and destroying one stalls the GPU, so it outlives its stream
// and serves the next, with its share of the pool.
type lane struct {
	ready      bool
	main, side driver.Stream // side only draws
	blas       toolkit.BLAS
	solver     toolkit.Solver
	staging    staging
	stopwatch  stopwatch
	waits      int // so far, which tests cap

	epoch      int          // counts the recordings of epochStart
	epochStart driver.Event // main's work up to the last draw on side
	drawn      driver.Event // that draw

	unpaced    float64      // seconds of work queued since checkpoint
	checkpoint driver.Event // see stream.pace

	hostWorkspaces [][]byte // that queued cuSOLVER calls may still use
}

func (l *lane) streams() []*driver.Stream { return []*driver.Stream{&l.main, &l.side} }

func (l *lane) events() []*driver.Event {
	return []*driver.Event{&l.epochStart, &l.drawn, &l.checkpoint, &l.staging.otherHalfFree}
}

func (l *lane) open() error {
	for _, stream := range l.streams() {
		made, err := driver.NewStream()
		if err != nil {
			return err
		}
		*stream = made
	}
	for _, event := range l.events() {
		made, err := driver.NewEvent()
		if err != nil {
			return err
		}
		*event = made
	}
	var err error
	if l.staging.pinned, err = driver.AllocPinned(2 * stagingHalf); err != nil {
		return err
	}
	if err := l.blas.Open(l.main); err != nil {
		return err
	}
	err = l.solver.Open(l.main)
	l.ready = err == nil
	return err
}

// wait waits for all of the lane's work. main follows every draw on side.
func (l *lane) wait() error {
	if err := l.main.Synchronize(); err != nil {
		return err
	}
	l.waits++
	l.unpaced, l.hostWorkspaces = 0, nil
	l.staging.rewind()
	return nil
}

// close releases as much as open made.
func (l *lane) close() error {
	err := cmp.Or(l.solver.Close(), l.blas.Close(), l.stopwatch.close())
	if l.staging.pinned != nil {
		err = cmp.Or(err, driver.FreePinned(l.staging.pinned))
	}
	for _, event := range l.events() {
		if *event != 0 {
			err = cmp.Or(err, event.Destroy())
		}
	}
	for _, stream := range l.streams() {
		if *stream != 0 {
			err = cmp.Or(err, stream.Destroy())
		}
	}
	return err
}

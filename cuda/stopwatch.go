package cuda

import (
	"cmp"
	"regexp"
	"runtime"
	"sync"

	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/internal/util/profile"
)

// A stopwatch times a lane's calls on the device, between two events each, so that
// the host need not wait for any of them.
type stopwatch struct {
	laps    []lap // those from timed on are spare
	timed   int
	running bool
}

type lap struct {
	operation  string
	start, end driver.Event
}

// mostLaps bounds the events that a lane keeps.
const mostLaps = 2048

// time runs work, which queues something on queue. Work inside other work is part of it.
func (w *stopwatch) time(queue driver.Stream, work func() error) error {
	if w.running {
		return work()
	}
	w.running = true
	defer func() { w.running = false }()
	next, err := w.nextLap()
	if err != nil {
		return err
	}
	next.operation = operationUnderWay()
	if err := cmp.Or(queue.Record(next.start), work(), queue.Record(next.end)); err != nil {
		return err
	}
	w.timed++
	return nil
}

func (w *stopwatch) nextLap() (*lap, error) {
	if w.timed == len(w.laps) {
		start, err := driver.NewTimer()
		if err != nil {
			return nil, err
		}
		end, err := driver.NewTimer()
		if err != nil {
			return nil, cmp.Or(err, start.Destroy())
		}
		w.laps = append(w.laps, lap{start: start, end: end})
	}
	return &w.laps[w.timed], nil
}

func (w *stopwatch) full() bool { return w.timed >= mostLaps && !w.running }

// read waits for the timed calls, and adds them to p.
func (w *stopwatch) read(p *profile.Profile) error {
	laps := w.laps[:w.timed]
	w.timed = 0
	for _, l := range laps {
		if err := l.end.Synchronize(); err != nil {
			return err
		}
		seconds, err := l.end.SecondsSince(l.start)
		if err != nil {
			return err
		}
		p.Add(l.operation, seconds)
	}
	return nil
}

func (w *stopwatch) close() (err error) {
	for _, l := range w.laps {
		err = cmp.Or(err, l.start.Destroy(), l.end.Destroy())
	}
	return err
}

var streamMethod = regexp.MustCompile(`/cuda\.\(\*stream\)\.([A-Z]\w*)$`)

// operationUnderWay names the method of the stream that was called, and the innermost
// one that it uses, as in "AddGrams: Syrk". Reading them off the call stack means that
// no operation can be left out of a profile.
func operationUnderWay() string {
	var callers [64]uintptr
	var inner, outer string
	for _, caller := range callers[:runtime.Callers(0, callers[:])] {
		if name := methodAt(caller); name != "" {
			inner, outer = cmp.Or(inner, name), name
		}
	}
	if inner == outer {
		return outer
	}
	return outer + ": " + inner
}

// methodNames remembers methodAt, since a profile of small trials would otherwise time the host's search.
var methodNames sync.Map

// methodAt returns the exported method of the stream that holds a return address, or "".
func methodAt(caller uintptr) string {
	if name, ok := methodNames.Load(caller); ok {
		return name.(string)
	}
	frame, _ := runtime.CallersFrames([]uintptr{caller}).Next()
	name := ""
	if match := streamMethod.FindStringSubmatch(frame.Function); match != nil {
		name = match[1]
	}
	methodNames.Store(caller, name)
	return name
}

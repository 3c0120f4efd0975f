package job

import (
	"fmt"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Options checks the request, and returns it as [auto.Select] takes it.
func (c Compute) Options() (options auto.Options, err error) {
	options = auto.Options{Name: c.Backend, Threads: c.Threads}
	if c.Threads < 0 {
		return options, badinput.Errorf("%v must be at least 1, not %d", named("threads"), c.Threads)
	}
	options.Memory, err = ParseSize(option.Memory, c.Memory)
	return options, err
}

// ParseSize returns the bytes that an option gives, or 0 if its text is empty.
func ParseSize(o option.Option, text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return 0, badinput.Errorf("%v must be a size such as 512MiB or 8GiB, or a number of bytes, not %q", o, text)
	}
	return int64(bytes), nil
}

// A Runner chooses the backend of a job, and reports to a front end while it runs.
type Runner struct {
	// Options.KeepOpen says that the process runs many jobs, as Python does. It then keeps
	// its devices open between them, and the choice of a backend is not logged.
	Options  auto.Options
	Reserved int64     // bytes that the front end needs beside the job
	Log      io.Writer // of progress
	Notify   func(notices ...string)
}

// Open returns the backend that suits a cost, and the function to call when the job has ended.
func (r Runner) Open(cost backend.Cost) (b backend.Backend, release func(), err error) {
	cost.Memory += r.Reserved
	if r.Options.KeepOpen && r.IsSmall(cost) {
		return openWarm(r.Options, cost)
	}
	selection, err := auto.Select(r.Options, cost)
	if err != nil {
		return nil, nil, err
	}
	b = selection.Backends[0]
	if !r.Options.KeepOpen {
		fmt.Fprintln(r.Log, selection.Reason) // which has any caveat
	} else if device := b.Device(); device.Caveat != "" {
		r.Notify(device.ID + ": " + device.Caveat)
	}
	return b, func() { _ = selection.Close() }, nil
}

// run gives work a backend, and a function that takes each further share of its progress.
func (r Runner) run(label string, cost backend.Cost, work func(b backend.Backend, advance func(float64)) error) error {
	b, release, err := r.Open(cost)
	if err != nil {
		return err
	}
	defer release()
	bar := progress.Start(r.Log, label, 1)
	defer bar.Close()
	return work(b, func(share float64) { bar.Add(share, "") })
}

// hostMemory returns the bytes that are allowed, or else those that are free.
func (r Runner) hostMemory() (int64, error) {
	host := cpu.New(cpu.Options{Memory: r.Options.Memory})
	return host.Device().Memory, host.Close()
}

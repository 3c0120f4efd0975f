package main

import (
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// compute says where an operation runs, and how its progress is shown.
type compute struct {
	Backend string `json:"backend"`
	Threads int    `json:"threads"`
	Memory  string `json:"memory"`
	Redraws bool   `json:"redraws"`
	SysPath string `json:"sys_path"`
}

func (r compute) options() (auto.Options, error) {
	options := auto.Options{Name: r.Backend, Threads: r.Threads, KeepOpen: true, PythonPath: r.SysPath}
	if r.Threads < 0 {
		return options, badinput.Errorf("threads must be at least 1, not %d", r.Threads)
	}
	if r.Memory == "" {
		return options, nil
	}
	bytes, err := humanize.ParseBytes(r.Memory)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return options, badinput.Errorf(`memory must be a number of bytes, or a size such as "8GiB", not %q`, r.Memory)
	}
	options.Memory = int64(bytes)
	return options, nil
}

// run gives work the backend that suits its cost, and a function that takes each further share of its progress.
func (c *call) run(r compute, label string, cost backend.Cost, work func(b backend.Backend, advance func(float64)) error) error {
	options, err := r.options()
	if err != nil {
		return err
	}
	selection, release, err := selectBackend(options, cost)
	if err != nil {
		return err
	}
	defer release()
	if device := selection.Backends[0].Device(); device.Caveat != "" {
		c.notify(device.ID + ": " + device.Caveat)
	}
	bar := progress.Start(screen{c, r.Redraws}, label, 1)
	defer bar.Close()
	return work(selection.Backends[0], func(share float64) { bar.Add(share, "") })
}

// A screen is Python's standard error. A line that is a notice becomes a warning.
type screen struct {
	call    *call
	redraws bool
}

func (s screen) Redraws() bool { return s.redraws }

func (s screen) Write(text []byte) (int, error) {
	if notice, ok := strings.CutPrefix(string(text), "notice: "); ok {
		s.call.notify(strings.TrimSpace(notice))
	} else if len(text) > 0 {
		s.call.send(event{Log: string(text)})
	}
	return len(text), nil
}

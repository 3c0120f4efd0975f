package main

import (
	"strings"

	"github.com/ridgeless/ridgeless/internal/job"
)

// compute says where an operation runs, and how its progress is shown.
type compute struct {
	job.Compute
	Redraws bool   `json:"redraws"`
	SysPath string `json:"sys_path"`
}

// runner returns one that keeps the devices open for the next call.
func (c *call) runner(r compute) (job.Runner, error) {
	job.CollectLessOften()
	options, err := r.Options()
	options.KeepOpen, options.PythonPath = true, r.SysPath
	return job.Runner{Options: options, Log: screen{c, r.Redraws}, Notify: c.notify}, err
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

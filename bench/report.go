package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Report is the results of one machine. Later releases only add fields to it.
type Report struct {
	Version string   `json:"version"` // of the program; the caller sets it
	Machine Machine  `json:"machine"`
	Results []Result `json:"results"`
}

// Machine describes the hardware.
type Machine struct {
	CPU      string    `json:"cpu"`
	Threads  int       `json:"threads"`
	GPUs     []string  `json:"gpus"`
	Backends []Backend `json:"backends"`
}

// Backend describes one backend that was timed.
type Backend struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Details    string  `json:"details"`
	GemmGFLOPS float64 `json:"gemm_gflops"`
}

// A Result is one work on one backend. A number that does not apply is 0.
type Result struct {
	Backend string  `json:"backend"`
	Op      string  `json:"op"`
	N       int     `json:"n"`
	D       int     `json:"d"`
	Label   string  `json:"label,omitempty"`
	Seconds float64 `json:"seconds"` // the median of the timed runs
	Spread  float64 `json:"spread"`  // between their quartiles, as a share of the median
	GFLOPS  float64 `json:"gflops"`
	GBPS    float64 `json:"gbps,omitempty"`
	Runs    int     `json:"runs"`

	Predicted      float64 `json:"predicted"` // seconds, by the cost model that picks a backend
	GemmShare      float64 `json:"gemm_share,omitempty"`
	Yardstick      string  `json:"yardstick,omitempty"` // the kernel that limits this work
	YardstickShare float64 `json:"yardstick_share,omitempty"`
	Speedup        float64 `json:"speedup,omitempty"` // over the CPU
	Check          string  `json:"check,omitempty"`   // against the CPU's answer
	Traffic
	Profile *Profile `json:"profile,omitempty"`
}

// A Profile says where a GPU's time went in one run.
type Profile struct {
	Seconds    float64 `json:"seconds"`    // of that run, on the host's clock
	Operations []Usage `json:"operations"` // the longest first
}

// Usage is what one operation took on a GPU.
type Usage struct {
	Operation string  `json:"operation"`
	Calls     int     `json:"calls"` // to the driver and its libraries
	Seconds   float64 `json:"seconds"`
}

// The values of Result.Check.
const (
	Agrees  = "agrees"
	Differs = "differs"
)

func (r Result) work() Work { return Work{Op: r.Op, N: r.N, D: r.D, Label: r.Label} }

func newReport(host backend.Backend, backends []backend.Backend) *Report {
	r := &Report{Machine: Machine{CPU: host.Device().Name, Threads: host.Device().Threads, GPUs: []string{}}}
	for _, b := range backends {
		if device := b.Device(); device.GPU {
			r.Machine.GPUs = append(r.Machine.GPUs, device.Name)
		}
	}
	return r
}

// Err names the first result that differs from the CPU's, if any does.
func (r *Report) Err() error {
	for _, result := range r.Results {
		if result.Check == Differs {
			return fmt.Errorf("%v: the answer of %s differs from the CPU's", result.work(), result.Backend)
		}
	}
	return nil
}

// WriteJSON writes what [Load] reads.
func (r *Report) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Load reads a report from a JSON file.
func Load(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, badinput.Errorf("%w", err)
	}
	defer file.Close()
	// Windows PowerShell redirects a command's output as UTF-16.
	text := transform.NewReader(io.LimitReader(file, 256<<20), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	var r Report
	if err := json.NewDecoder(text).Decode(&r); err != nil {
		return nil, badinput.Errorf("%s is not the output of bench --json: %w", path, err)
	}
	if len(r.Results) == 0 {
		return nil, badinput.Errorf("%s is not the output of bench --json: it has no results", path)
	}
	for i, result := range r.Results {
		if !(result.Seconds > 0) {
			return nil, badinput.Errorf("%s: result %d has no time", path, i+1)
		}
	}
	return &r, nil
}

// WriteCSV writes a row for each result.
func (r *Report) WriteCSV(w io.Writer) error {
	out := table.NewWriter(w, "backend", "op", "n", "d", "label", "seconds", "spread", "gflops", "gbps", "runs", "predicted",
		"gemm_share", "yardstick", "yardstick_share", "speedup", "check", "uploaded", "downloaded", "waits")
	optional := func(x float64) any {
		if x == 0 {
			return nil
		}
		return x
	}
	for _, x := range r.Results {
		out.Row(x.Backend, x.Op, x.N, x.D, x.Label, x.Seconds, x.Spread, optional(x.GFLOPS), optional(x.GBPS), x.Runs, x.Predicted,
			optional(x.GemmShare), x.Yardstick, optional(x.YardstickShare), optional(x.Speedup), x.Check, x.Uploaded, x.Downloaded, x.Waits)
	}
	return out.Flush()
}

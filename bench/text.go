package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/ridgeless/ridgeless/internal/output/table"
)

// WriteText writes the machine and a table of the results.
func (r *Report) WriteText(w io.Writer) error {
	for _, b := range r.Machine.Backends {
		details := b.Details
		if b.ID == "cpu" {
			details += ", " + english.Plural(r.Machine.Threads, "thread", "")
		}
		fmt.Fprintf(w, "%s: %s (%s), Gemm at %s GFLOP/s\n", b.ID, b.Name, details, rounded(b.GemmGFLOPS, ""))
	}
	rows := [][]string{{"op", "n", "d", "cell", "backend", "time", "spread", "predicted", "GFLOP/s", "GB/s", "of Gemm", "of its limit", "speed-up", "up", "down", "waits", "answer"}}
	for _, x := range r.Results {
		limit, traffic := "", make([]string, 3)
		if x.Yardstick != "" {
			limit = percent(x.YardstickShare) + " of " + x.Yardstick
		}
		if x.Backend != "cpu" {
			traffic = []string{humanize.IBytes(uint64(x.Uploaded)), humanize.IBytes(uint64(x.Downloaded)), fmt.Sprint(x.Waits)}
		}
		rows = append(rows, slices.Concat(x.key(), []string{
			x.Backend, duration(x.Seconds), percent(x.Spread), duration(x.Predicted), rounded(x.GFLOPS, ""), rounded(x.GBPS, ""), percent(x.GemmShare), limit, rounded(x.Speedup, "×"),
		}, traffic, []string{x.Check}))
	}
	text := "\n" + table.AlignedRight(rows)
	for _, x := range r.Results {
		if x.Profile != nil {
			text += fmt.Sprintf("\n%v on %s: %s", x.work(), x.Backend, x.Profile.text())
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

// text gives each time as a share of the run. Streams that overlap make the shares add up
// to more than 100%, and a GPU that waits for the host to less.
func (p *Profile) text() string {
	rows, all := [][]string{{"operation", "calls", "time", "each", "of the run"}}, Usage{Operation: "all"}
	for _, usage := range p.Operations {
		all.Calls, all.Seconds = all.Calls+usage.Calls, all.Seconds+usage.Seconds
	}
	for _, u := range append(slices.Clip(p.Operations), all) {
		each := u.Seconds / float64(max(u.Calls, 1))
		rows = append(rows, []string{u.Operation, fmt.Sprint(u.Calls), duration(u.Seconds), duration(each), percent(u.Seconds / p.Seconds)})
	}
	return fmt.Sprintf("the device's time by operation, in a run of %s\n%s", duration(p.Seconds), table.Aligned(rows))
}

func (r Result) key() []string { return []string{r.Op, fmt.Sprint(r.N), fmt.Sprint(r.D), r.Label} }

func (m Machine) String() string {
	if m.CPU == "" { // the peers' scripts name only their device
		return strings.Join(m.GPUs, ", ")
	}
	return strings.Join(append([]string{m.CPU, english.Plural(m.Threads, "thread", "")}, m.GPUs...), ", ")
}

// rounded returns three digits of x and its unit, and nothing for 0.
func rounded(x float64, unit string) string {
	switch {
	case x == 0:
		return ""
	case x >= 99.95:
		return fmt.Sprintf("%.0f%s", x, unit)
	case x >= 9.995:
		return fmt.Sprintf("%.1f%s", x, unit)
	}
	return fmt.Sprintf("%.2f%s", x, unit)
}

func percent(share float64) string {
	if share == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func duration(seconds float64) string {
	switch {
	case seconds < 1e-3:
		return rounded(seconds*1e6, " µs")
	case seconds < 1:
		return rounded(seconds*1e3, " ms")
	}
	return rounded(seconds, " s")
}

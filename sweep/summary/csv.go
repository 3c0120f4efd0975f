package summary

import (
	"io"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// WriteSummary writes summary.csv.
func (t *Table) WriteSummary(w io.Writer) error {
	columns := t.Columns()
	out := table.NewWriter(w, columns...)
	for i := range t.Rows {
		out.Row(lists.Map(columns, t.Rows[i].Value)...)
	}
	return out.Flush()
}

// WriteTrials writes trials.csv.
func (t *Table) WriteTrials(w io.Writer, trials Source) error {
	keys := slices.Concat(t.Settings.Columns, []string{"estimator", "sampler"})
	results := withMeasures([]string{"repeat", "risk", "bias", "variance", "tuned", "excess", "error"}, t.Settings)
	results = append(results, t.ownMeasures()...)
	out := table.NewWriter(w, slices.Concat(keys, results)...)
	measures := lists.Map(results, measureNamed)
	for i := range t.Rows {
		out.Lead(lists.Map(keys, t.Rows[i].Value)...)
		for trial := range trials(i, 0, t.Rows[i].Cell.Repeats) {
			for k, column := range results {
				switch column {
				case "repeat":
					out.Add(trial.Repeat)
				case "error":
					out.Add(trial.Err)
				default:
					out.AddNumber(*measures[k].In(&trial.Outcome))
				}
			}
			out.EndRow()
		}
	}
	return out.Flush()
}

// WriteTimings writes timings.csv. A trial whose estimators came from several
// runs has the sum of their times, and the device of the first.
func (t *Table) WriteTimings(w io.Writer, trials Source) error {
	const repeatsAtOnce = 1024
	keys := slices.DeleteFunc(slices.Concat(t.Settings.Columns, []string{"sampler"}), t.IsOption)
	out := table.NewWriter(w, slices.Concat(keys, []string{"repeat", "seconds", "backend", "device", "hardware", "threads"})...)
	for row := 0; row < len(t.Rows); row += len(t.Rows[row].Cell.Methods) {
		out.Lead(lists.Map(keys, t.Rows[row].Value)...)
		repeats := t.Rows[row].Cell.Repeats
		for from := 0; from < repeats; from += repeatsAtOnce {
			for i, runs := range t.runs(trials, row, from, min(from+repeatsAtOnce, repeats)) {
				if runs == nil {
					continue
				}
				seconds, first := 0.0, runs[0]
				for _, run := range runs {
					seconds += run.Seconds
				}
				backend, _, _ := strings.Cut(first.Device, ":")
				for _, value := range []any{from + i, seconds, backend, first.Device, first.Hardware, first.Threads} {
					out.Add(value)
				}
				out.EndRow()
			}
		}
	}
	return out.Flush()
}

// runs returns the runs behind some repeats of the cell that starts at a row.
func (t *Table) runs(trials Source, row, from, to int) [][]Run {
	runs := make([][]Run, to-from)
	for m := range t.Rows[row].Cell.Methods {
		for trial := range trials(row+m, from, to) {
			i := trial.Repeat - from
			if !slices.ContainsFunc(runs[i], func(run Run) bool { return run.ID == trial.Run.ID }) {
				runs[i] = append(runs[i], trial.Run)
			}
		}
	}
	return runs
}

// IsOption reports whether a column belongs to methods, and not to cells.
func (t *Table) IsOption(column string) bool {
	return slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Method.Values[column] != nil })
}

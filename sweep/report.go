package sweep

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/ridgeless/ridgeless/internal/output/atomicfile"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/relay"
	"github.com/ridgeless/ridgeless/sweep/internal/figure"
	"github.com/ridgeless/ridgeless/sweep/internal/page"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// mostPanels is what fits in one image. The report's page has more.
const mostPanels = 12

// Report writes the tables and plots of the folder o.Out from the trials that it
// holds, of all shards. It names in the log those that are missing or failed.
func Report(ctx context.Context, o Options) (*Result, error) {
	f := folder(o.Out)
	if !f.has(storeName) || !f.has(settingsName) {
		return nil, badinput.Errorf("%s is not the folder of a sweep: that has %s and %s", f, settingsName, storeName)
	}
	for {
		owner := f.settingsText()
		result, err := report(ctx, f, o)
		if err != nil || f.settingsText() == owner {
			return result, err
		}
		o.logf("notice: a run with other settings has taken the folder, so the report is made again")
	}
}

func report(ctx context.Context, f folder, o Options) (*Result, error) {
	s, err := settings.Load(f.path(settingsName))
	if err != nil {
		return nil, err
	}
	if err := f.checkResults(s); err != nil {
		return nil, err
	}
	r, err := newRunner(ctx, s, o)
	if err != nil {
		return nil, err
	}
	results, err := r.gather()
	if err != nil {
		return nil, err
	}
	defer results.Close()
	o.logLines(slices.Concat(r.missing(), r.failures(), []string{r.status()}))
	result := r.count(Shard{})
	outputs, err := r.outputs(ctx, results, result)
	if err != nil {
		return nil, err
	}
	return result, r.write(outputs)
}

// publish makes the folder's settings, tables and plots those of this run, and adds them to its result.
func (r *runner) publish(ctx context.Context, result *Result) error {
	results, err := r.gather()
	if err != nil {
		return err
	}
	defer results.Close()
	outputs, err := r.outputs(ctx, results, result)
	if err != nil {
		return err
	}
	if r.folder.settingsText() != r.settings.TOML() {
		r.logf("notice: a run with other settings has used %s meanwhile; the files there are those of the last to end", r.folder)
	}
	return r.folder.writeAsOwner(ctx, r.settings, func() error { return r.write(outputs) })
}

// An output is a file of the folder.
type output struct {
	name  string
	write func(io.Writer) error
	// An unasked plot is written only over an earlier one of ours, which must not stay beside new tables.
	unasked bool
}

// outputs works out the table and the plots, and adds them to the result.
func (r *runner) outputs(ctx context.Context, results *gathered, result *Result) ([]output, error) {
	t, err := r.table(ctx, func(err error) error {
		r.logf("notice: %v", err)
		return nil
	})
	if err != nil {
		return nil, err
	}
	trials := r.source(results)
	t.Usage = results.usage
	for i := range t.Rows {
		t.Rows[i].Average(trials(i, 0, t.Rows[i].Cell.Repeats))
	}
	outputs := []output{
		{name: summaryName, write: t.WriteSummary},
		{name: trialsName, write: func(w io.Writer) error { return cmp.Or(t.WriteTrials(w, trials), results.Err()) }},
		{name: timingsName, write: func(w io.Writer) error { return cmp.Or(t.WriteTimings(w, trials), results.Err()) }},
	}
	if err := figure.CheckColumns(r.settings.Plot, t.Columns()); err != nil {
		r.logf("notice: %v", err)
	}
	plotter := figure.New(t, r.limitsForCurves(ctx))
	main := plotter.Main(mostPanels)
	result.Table, result.Figure = t, main
	r.logLines(plotter.Slopes())
	for _, format := range plot.Formats {
		out := output{name: plotStem + format, unasked: !slices.Contains(r.settings.Plot.Formats, format)}
		out.write = outfile.Plot.Marked(func(w io.Writer) error { return main.Write(w, format) })
		if !out.unasked {
			out.write = ahead(out.write) // a PNG takes as long as all the rest
		}
		outputs = append(outputs, out)
	}
	report, err := page.New(t, plotter, r.status(), slices.Concat(r.missing(), r.failures()))
	return append(outputs, output{name: reportName, write: outfile.SweepPage.Marked(report.Write)}), cmp.Or(ctx.Err(), results.Err(), err)
}

// ahead starts a write into memory at once, and returns one that copies from there.
func ahead(write func(io.Writer) error) func(io.Writer) error {
	var (
		content bytes.Buffer
		err     error
		writing sync.WaitGroup
		panics  relay.Panic
	)
	writing.Go(func() {
		defer panics.Catch()
		err = write(&content)
	})
	return func(w io.Writer) error {
		writing.Wait()
		panics.Raise()
		if err == nil {
			_, err = w.Write(content.Bytes())
		}
		return err
	}
}

// source gives the trials of the table's rows.
func (r *runner) source(results *gathered) summary.Source {
	var slots []*slot
	for _, c := range r.cells {
		slots = append(slots, c.slots...)
	}
	return func(row, from, to int) iter.Seq[*summary.Trial] {
		return func(yield func(*summary.Trial) bool) {
			for trial := range results.Trials(slots[row].first, from, to) {
				if !r.lacks(slots[row].states[trial.Repeat]) && !yield(trial) {
					return
				}
			}
		}
	}
}

// write replaces the tables and plots, each in one step.
func (r *runner) write(outputs []output) error {
	atomicfile.RemoveAbandoned(string(r.folder))
	var names []string
	for _, out := range outputs {
		if out.unasked && !outfile.Plot.Holds(r.folder.path(out.name)) {
			if r.folder.has(out.name) {
				r.logf("notice: %s stays as it is, since it lacks the mark of a plot that ridgeless wrote", out.name)
			}
			continue
		}
		if err := atomicfile.Write(r.folder.path(out.name), out.write); err != nil {
			return err
		}
		names = append(names, out.name)
	}
	r.logf("wrote %s in %s", strings.Join(names, ", "), r.folder)
	return nil
}

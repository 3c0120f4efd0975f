// Package summary averages the trials of a sweep, and writes its tables.
package summary

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A Table is a sweep's results: a row for each cell and method, in the order of
// the settings. A number that does not exist is NaN.
type Table struct {
	Settings *settings.Settings
	Rows     []Row
	Usage    []Usage
}

// A Row is one method in one cell.
type Row struct {
	Cell    *settings.Cell
	Method  *settings.Method
	Sampler string // what the cell's came to: "direct", "gram" or "steps"

	Limit                                                model.Limit
	EffectiveRank, EffectiveRankSquared, MinimaxExponent float64

	repeats, failed int
	onBound         int      // trials whose tuned value is 0 or infinite
	means           []Mean   // for each measure, and then for each of own
	own             []string // the measures of a user's function
}

// A Trial is what a method gave on one draw.
type Trial struct {
	Repeat int
	risk.Outcome
	Run Run
}

// A Source gives the finished trials of a table's row, failed or not, among the
// repeats from and up to to. Each is valid until the next.
type Source func(row, from, to int) iter.Seq[*Trial]

// Run says where a trial ran, and for how long.
type Run struct {
	ID      int // shared by the methods that ran together
	Seconds float64
	Machine
}

// A Machine is where a trial ran.
type Machine struct {
	Device   string // "cpu" or "cuda:N"
	Hardware string // the processor or the card
	Details  string
	Threads  int
}

// Usage sums the runs on one device, with any number of threads.
type Usage struct {
	Machine
	Runs    int
	Seconds float64
}

// AddUsage counts a run.
func AddUsage(all []Usage, run Run) []Usage {
	run.Threads = 0
	i := slices.IndexFunc(all, func(u Usage) bool { return u.Machine == run.Machine })
	if i < 0 {
		return append(all, Usage{run.Machine, 1, run.Seconds})
	}
	all[i].Runs++
	all[i].Seconds += run.Seconds
	return all
}

// Parameter returns a setting of the row's cell or method, or nil.
func (r *Row) Parameter(key string) any {
	if value, ok := r.Method.Values[key]; ok {
		return value
	}
	return r.Cell.Values[key]
}

// Value returns the row's entry in a column of summary.csv: an int64, a
// float64, a string, a bool or nil.
func (r *Row) Value(column string) any {
	switch column {
	case "sampler":
		return r.Sampler
	case "repeats":
		return int64(r.repeats)
	case "failed":
		return int64(r.Failed())
	case "risk.kind":
		returnsMap := r.Method.Fit != nil && !math.IsNaN(r.Mean("variance").Value)
		if r.Parameter(column) != nil && r.Method.AlwaysRealized() && !returnsMap {
			return "realized"
		}
	case "on_bound":
		if !r.Method.IsOracle() {
			return math.NaN()
		}
		return float64(r.onBound) / float64(r.repeats-r.failed)
	case "risk_se":
		return r.Mean("risk").SE
	case "tuned":
		if r.repeats == 0 { // as in a table of limits alone
			return r.Limit.Tuned
		}
	}
	if r.place(column) >= 0 {
		return r.Mean(column).Value
	}
	if value, known := r.inTheory(column); known {
		return value
	}
	return r.Parameter(column)
}

// inTheory returns the row's entry in a column that needs no trials, and whether it is such a column.
func (r *Row) inTheory(column string) (float64, bool) {
	switch column {
	case "kappa":
		return r.Limit.Kappa, true
	case "df1":
		return r.Limit.DF1, true
	case "df2":
		return r.Limit.DF2, true
	case "k_star":
		return r.Limit.KStar, true
	case "effective_rank":
		return r.EffectiveRank, true
	case "effective_rank_squared":
		return r.EffectiveRankSquared, true
	case "minimax_exponent":
		return r.MinimaxExponent, true
	}
	measure, isLimit := LimitColumn(column)
	return r.Limit.Of(measure), isLimit
}

// LimitColumn reports whether a column holds the limit of a measure. If so it returns that
// measure, and otherwise the column.
func LimitColumn(column string) (measure string, isLimit bool) {
	if column == "theory" {
		return "risk", true
	}
	if measure, found := strings.CutPrefix(column, "theory_"); found && model.HasLimit(measure) {
		return measure, true
	}
	return column, false
}

// Formula returns how a setting of the row follows another, or nil if it does not.
func (r *Row) Formula(key string) any { return cmp.Or(r.Method.Formulas[key], r.Cell.Formulas[key]) }

// Columns returns the header of summary.csv.
func (t *Table) Columns() []string { return append(Columns(t.Settings), t.ownMeasures()...) }

// Columns returns that header without the measures of a user's functions, which only their trials tell.
func Columns(s *settings.Settings) []string {
	columns := slices.Concat(s.Columns, []string{
		"estimator", "sampler", "repeats", "failed", "risk", "risk_se", "excess", "bias", "variance",
		"theory", "theory_bias", "theory_variance", "effective_rank", "effective_rank_squared", "k_star",
	})
	if hasModel(s, model.Mixture) {
		columns = append(columns, "proliferation", "minimax_exponent")
	}
	columns = withMeasures(append(columns, "tuned", "on_bound"), s)
	for _, measure := range lists.Distinct(append([]string{"norm", "train_error"}, s.Details...)) {
		if model.HasLimit(measure) {
			columns = append(columns, "theory_"+measure)
		}
	}
	return append(columns, "kappa", "df1", "df2")
}

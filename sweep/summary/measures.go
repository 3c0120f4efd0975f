package summary

import (
	"iter"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A Measure is a number that trials have and rows average.
type Measure struct {
	Name   string
	In     func(*risk.Outcome) *float64
	OfDraw bool // it stands even where the method fails
	Median bool // a row has its median, since one trial may be infinite
}

// Measures lists them all. An entry makes a measure stored, averaged, a column
// of summary.csv and trials.csv, and a choice for the plot.
var Measures = []Measure{
	{Name: "risk", In: func(o *risk.Outcome) *float64 { return &o.Risk }},
	{Name: "excess", In: func(o *risk.Outcome) *float64 { return &o.Excess }},
	{Name: "bias", In: func(o *risk.Outcome) *float64 { return &o.Bias }},
	{Name: "variance", In: func(o *risk.Outcome) *float64 { return &o.Variance }},
	{Name: "tuned", In: func(o *risk.Outcome) *float64 { return &o.Tuned }, Median: true},
	{Name: "risk_se", In: func(o *risk.Outcome) *float64 { return &o.RiskSE }},
	{Name: "proliferation", In: func(o *risk.Outcome) *float64 { return &o.Proliferation }, OfDraw: true},
	{Name: "norm", In: func(o *risk.Outcome) *float64 { return &o.Norm }},
	{Name: "train_error", In: func(o *risk.Outcome) *float64 { return &o.TrainError }},
	{Name: "margin", In: func(o *risk.Outcome) *float64 { return &o.Margin }},
	{Name: "overlap", In: func(o *risk.Outcome) *float64 { return &o.Overlap }},
	{Name: "log_loss", In: func(o *risk.Outcome) *float64 { return &o.LogLoss }},
	{Name: "separable", In: func(o *risk.Outcome) *float64 { return &o.Separable }, OfDraw: true},
	{Name: "nonzeros", In: func(o *risk.Outcome) *float64 { return &o.Nonzeros }},
	{Name: "recovered", In: func(o *risk.Outcome) *float64 { return &o.Recovered }},
	{Name: "loo", In: func(o *risk.Outcome) *float64 { return &o.LOO }},
	{Name: "gcv", In: func(o *risk.Outcome) *float64 { return &o.GCV }},
}

// measureIndex returns the place of a column in Measures, or -1.
func measureIndex(column string) int {
	return slices.IndexFunc(Measures, func(m Measure) bool { return m.Name == column })
}

// measureNamed returns one of Measures, or else the one that a user's function has returned under the name.
func measureNamed(name string) Measure {
	if i := measureIndex(name); i >= 0 {
		return Measures[i]
	}
	return Measure{Name: name, In: func(o *risk.Outcome) *float64 {
		if value, has := o.Own[name]; has {
			return &value
		}
		return new(math.NaN())
	}}
}

// ownMeasures returns the names of those that the table's rows have.
func (t *Table) ownMeasures() (names []string) {
	for i := range t.Rows {
		names = append(names, t.Rows[i].own...)
	}
	return lists.Distinct(names)
}

// ReservedNames returns the names that a measure of a user's function cannot have.
func ReservedNames(s *settings.Settings) []string {
	names := append(Columns(s), "repeat", "error")
	for _, m := range Measures {
		names = append(names, m.Name)
	}
	return names
}

// place returns that of a column among the row's means, or -1.
func (r *Row) place(column string) int {
	if i := slices.Index(r.own, column); i >= 0 {
		return len(Measures) + i
	}
	return measureIndex(column)
}

// withMeasures adds to some columns the sweep's measures that they lack.
func withMeasures(columns []string, s *settings.Settings) []string {
	for _, m := range Measures {
		unasked := slices.Contains(model.Details, m.Name) && !slices.Contains(s.Details, m.Name)
		if !unasked && !slices.Contains(columns, m.Name) && s.HasMeasure(m.Name) {
			columns = append(columns, m.Name)
		}
	}
	return columns
}

func hasModel(s *settings.Settings, name string) bool {
	return slices.ContainsFunc(s.Cells, func(cell settings.Cell) bool { return cell.Model == name })
}

// A Mean is an average over trials, with its standard error.
type Mean struct{ Value, SE float64 }

// Mean returns the average of a measure, such as risk, excess, bias, variance or
// proliferation, over the trials that have it. For tuned it returns the median, without
// a standard error. For another column it is NaN.
func (r *Row) Mean(column string) Mean {
	i := r.place(column)
	if i < 0 || r.means == nil || column == "risk_se" {
		return Mean{math.NaN(), math.NaN()}
	}
	return r.means[i]
}

// Failed counts the trials in which the method had no result.
func (r *Row) Failed() int { return r.failed }

// Repeats counts the trials that have run, failed or not.
func (r *Row) Repeats() int { return r.repeats }

// Average sets the row's means and counts. It goes through the trials several times.
func (r *Row) Average(trials iter.Seq[*Trial]) {
	r.repeats, r.failed, r.onBound, r.means, r.own = 0, 0, 0, nil, nil
	testError := math.NaN()
	for trial := range trials {
		r.repeats++
		if trial.Err != nil {
			r.failed++
		}
		for name := range trial.Own {
			if !slices.Contains(r.own, name) {
				r.own = append(r.own, name)
			}
		}
		if trial.Tuned == 0 || math.IsInf(trial.Tuned, 1) {
			r.onBound++
		}
		if !math.IsNaN(trial.Risk) {
			testError = trial.RiskSE
		}
	}
	if r.repeats == 0 {
		return
	}
	slices.Sort(r.own)
	measures := slices.Clip(Measures)
	for _, name := range r.own {
		measures = append(measures, measureNamed(name))
	}
	sums, present := make([]sum, len(measures)), lists.Positions(len(measures))
	for _, pass := range []func(*sum, float64){(*sum).addSize, (*sum).addValue, (*sum).addSquare} {
		for trial := range trials {
			for _, i := range present {
				if value := *measures[i].In(&trial.Outcome); !math.IsNaN(value) {
					pass(&sums[i], value)
				}
			}
		}
		present = lists.Filter(present, func(i int) bool { return sums[i].count > 0 })
	}
	r.means = make([]Mean, len(sums))
	for i, measure := range measures {
		r.means[i] = sums[i].mean()
		if count := int(sums[i].count); measure.Median && count > 0 {
			r.means[i] = Mean{measure.median(trials, count), math.NaN()}
		}
	}
	if risk := measureIndex("risk"); sums[risk].count == 1 {
		r.means[risk].SE = testError // with more trials, their spread includes it
	}
}

// median returns that of the trials that have the measure, given their count.
func (m Measure) median(trials iter.Seq[*Trial], count int) float64 {
	values := make([]float64, 0, count)
	for trial := range trials {
		if value := *m.In(&trial.Outcome); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values[(count-1)/2]/2 + values[count/2]/2
}

// A sum takes values in three passes. It scales them by a power of two, because
// the square of a risk of 1e-300 is 0.
type sum struct {
	count, low, high float64
	exponent         int
	total, squares   float64 // scaled
}

func (s *sum) addSize(value float64) {
	if s.count == 0 {
		s.low, s.high = value, value
	}
	s.count++
	s.low, s.high = min(s.low, value), max(s.high, value)
	_, s.exponent = math.Frexp(max(s.high, -s.low))
}

func (s *sum) addValue(value float64) { s.total += s.scaled(value) }

func (s *sum) addSquare(value float64) {
	gap := s.scaled(value) - s.scaledMean()
	s.squares += gap * gap
}

func (s *sum) scaled(value float64) float64 { return math.Ldexp(value, -s.exponent) }

// scaledMean stays among the values, which keeps a constant exact.
func (s *sum) scaledMean() float64 {
	return min(max(s.total/s.count, s.scaled(s.low)), s.scaled(s.high))
}

func (s *sum) mean() Mean {
	if s.count == 0 {
		return Mean{math.NaN(), math.NaN()}
	}
	return Mean{math.Ldexp(s.scaledMean(), s.exponent), math.Ldexp(math.Sqrt(s.squares/(s.count-1)/s.count), s.exponent)}
}

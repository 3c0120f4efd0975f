package risk

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// filters scores the filters of one spectrum, each by the cheapest path that rounding allows.
type filters struct {
	*Regression
	Geometry
	spectrum        *solve.Spectrum
	fromZero        *path
	fromInterpolant func() *path
	unfitted        func() float64 // the sum of the squared residuals that no filter fits
	queued          *filterBatch   // nil once it has been scored
}

// A filterBatch is filters that are scored together, when the first risk is wanted.
type filterBatch struct {
	filters []filter
	risks   []boundedRisk
}

type geometryKey struct {
	design *solve.Design
	metric covariance.Matrix
}

// filtersOf returns the filters of a stage's geometry.
func (r *Regression) filtersOf(st rule.Stage) (*filters, error) {
	g, err := r.geometry(st)
	if err != nil {
		return nil, err
	}
	return r.spectra.Get(geometryKey{g.Design, g.Metric}, func() (*filters, error) {
		sp, err := g.Spectrum(g.Metric)
		if err != nil {
			return nil, err
		}
		fromInterpolant := sync.OnceValue(func() *path {
			interpolant := Fit{{g, sp.Penalized(0), 0}}
			recovers := r.draw.RecoversTruth(interpolant)
			p := r.scorer.pathFromInterpolant(r.s, g, sp, recovers)
			t := r.s.Temp()
			defer t.Release()
			p.origin = r.scorer.residual(t, interpolant, recovers)
			p.solverError = r.solverError(r.scorer, interpolant)
			return p
		})
		unfitted := sync.OnceValue(func() float64 {
			if sp.Rank() == r.n {
				return 0
			}
			return r.meanSizes(r.scorer, Fit{{g, sp.Penalized(0), 0}}).residuals
		})
		return &filters{Regression: r, unfitted: unfitted, Geometry: g, spectrum: sp, fromZero: r.scorer.pathFromZero(r.s, g, sp), fromInterpolant: fromInterpolant}, nil
	})
}

// OnPath scores a method of one stage, whose penalty may be searched for.
func (r *Regression) OnPath(st rule.Stage) Pending {
	f, err := r.filtersOf(st)
	if err != nil {
		return ready(Failed(err))
	}
	if !st.Filter.IsPenalty() {
		share := shrinkage(st.Filter, f.spectrum, r.n)
		return f.scoreFilter(share, Stage{f.Geometry, f.spectrum.Filtered(share), math.NaN()})
	}
	mu := r.mu(st)
	if st.Filter.Validates() {
		mu, err = tuning{choice: st.Filter.Choice, key: r.Key, design: f.Design, first: f.spectrum}.onOne(r.s, r.realized().Targets)
	} else if st.Filter.By == rule.Oracle {
		mu, err = f.oracle(st.Filter.Choice)
	}
	if err != nil {
		return ready(Failed(err))
	}
	if err := cmp.Or(checkPenalty(f.spectrum, mu, r.n), r.draw.CheckRank(st.Metric, f.Geometry, mu)); err != nil {
		return ready(Failed(err))
	}
	outcome := f.scoreFilter(ridgeFilter(mu), Stage{f.Geometry, f.spectrum.Penalized(mu), mu})
	if st.Filter.Searches() {
		return outcome.tunedTo(r.setting(st, mu))
	}
	return outcome
}

// scoreFilter returns the outcome of a filter, given also as a stage.
func (f *filters) scoreFilter(share filter, st Stage) Pending {
	queued := f.queue(share)
	return func() Outcome {
		e := queued()
		if !e.accurate() && f.s.Err() == nil {
			e = f.carefulRisk(f.scorer, Fit{st})
		}
		return f.withFilterDetails(f.outcomeOrFailure(e), share, st)
	}
}

// queue returns a function that gives a filter's risk. The first to be called scores all that were queued.
func (f *filters) queue(share filter) func() boundedRisk {
	if f.queued == nil {
		f.queued = new(filterBatch)
	}
	batch, k := f.queued, len(f.queued.filters)
	batch.filters = append(batch.filters, share)
	return func() boundedRisk {
		if batch.risks == nil {
			batch.risks, f.queued = f.at(batch.filters), nil
		}
		return batch.risks[k]
	}
}

// at returns the risk of each filter: from zero, or from the interpolant where that is needed and better.
func (f *filters) at(shares []filter) []boundedRisk {
	risks := f.fromZero.at(f.s, shares)
	var inDoubt []int
	for k, quick := range risks {
		if !quick.biasAccurate() {
			inDoubt = append(inDoubt, k)
		}
	}
	if inDoubt == nil || f.s.Err() != nil {
		return risks
	}
	for j, careful := range f.fromInterpolant().at(f.s, lists.Pick(shares, inDoubt)) {
		if k := inDoubt[j]; !(risks[k].error() < careful.error()) {
			risks[k] = careful
		}
	}
	return risks
}

// oracle returns the penalty of least risk. It searches along the quick path, and
// again with care if a penalty whose risk is in doubt there might be the best.
func (f *filters) oracle(choice rule.Choice) (float64, error) {
	mu, sure := f.search(choice, func(shares []filter) []boundedRisk { return f.fromZero.at(f.s, shares) })
	if !sure {
		mu, sure = f.search(choice, f.at)
	}
	if !sure {
		return 0, ErrRounding
	}
	return mu, nil
}

// search returns the best penalty, and whether rounding cannot have hidden a better one.
func (f *filters) search(choice rule.Choice, at func([]filter) []boundedRisk) (mu float64, sure bool) {
	least, doubted := math.Inf(1), math.Inf(1)
	risks := func(mus []float64) (totals []float64) {
		shares := make([]filter, len(mus))
		for k, mu := range mus {
			shares[k] = ridgeFilter(mu)
		}
		for _, e := range at(shares) {
			least = min(least, e.Total())
			if !e.accurate() {
				doubted = min(doubted, e.Total()-e.error())
			}
			totals = append(totals, e.Total())
		}
		return totals
	}
	mu = orBelowZero(choice, f.spectrum, leastRisk(f.spectrum, risks), risks)
	exact := mu == 0 && f.Noise == 0 && f.draw.RecoversTruth(Fit{{f.Geometry, f.spectrum.Penalized(0), 0}})
	return mu, exact || doubted > least-Tolerance*math.Abs(least)
}

// leastRisk returns the point from 0 to ∞ at which a risk is least. With very
// little noise or signal that lies beyond the spectrum's grid.
func leastRisk(sp *solve.Spectrum, risks theory.Risks) theory.Point {
	const perDecade, decades = 4, 12
	grid := sp.Grid()
	best := theory.Minimize(append(slices.Clone(grid), math.Inf(1)), risks)
	if len(grid) == 1 || (grid[1] < best.Penalty && best.Penalty < grid[len(grid)-1]) {
		return best
	}
	end, ratio := grid[len(grid)-1], math.Pow(10, 1.0/perDecade)
	if best.Penalty <= grid[1] {
		end, ratio = grid[1], 1/ratio
	}
	beyond := make([]float64, perDecade*decades)
	for k := range beyond {
		beyond[k] = end * math.Pow(ratio, float64(k))
	}
	if further := theory.Minimize(beyond, risks); further.Risk < best.Risk-Tolerance*math.Abs(best.Risk) {
		return further
	}
	return best
}

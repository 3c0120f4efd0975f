package model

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
	*regression
	geometry
	spectrum        *solve.Spectrum
	fromZero        *path
	fromInterpolant func() *path
	queued          *filterBatch // nil once it has been scored
}

// A filterBatch is filters that are scored together, when the first risk is wanted.
type filterBatch struct {
	filters []filter
	risks   []reckoning
}

type geometryKey struct {
	design *solve.Design
	metric covariance.Matrix
}

// filtersOf returns those of a stage's geometry.
func (r *regression) filtersOf(st rule.Stage) (*filters, error) {
	g, err := r.geometry(st)
	if err != nil {
		return nil, err
	}
	return r.spectra.get(geometryKey{g.Design, g.metric}, func() (*filters, error) {
		sp, err := g.Spectrum(g.metric)
		if err != nil {
			return nil, err
		}
		fromInterpolant := sync.OnceValue(func() *path {
			interpolant := chain{{g, sp.Penalized(0), 0}}
			recovers := r.recovers(interpolant)
			p := r.judge.pathBack(r.s, g, sp, recovers)
			t := r.s.Temp()
			defer t.Release()
			p.origin, p.slip = r.judge.residual(t, interpolant, recovers), r.slip(r.judge, interpolant)
			return p
		})
		return &filters{regression: r, geometry: g, spectrum: sp, fromZero: r.judge.path(r.s, g, sp), fromInterpolant: fromInterpolant}, nil
	})
}

// alongPath scores a method of one stage, whose penalty may be searched for.
func (r *regression) alongPath(st rule.Stage) pending {
	f, err := r.filtersOf(st)
	if err != nil {
		return ready(failed(err))
	}
	if !st.Filter.IsPenalty() {
		share := shrinkage(st.Filter, f.spectrum, r.n)
		return f.judged(share, stage{f.geometry, f.spectrum.Filtered(share), math.NaN()})
	}
	var mu float64
	switch {
	case st.Filter.Validates():
		mus, err := tuning{st.Filter.Choice, r.key, f.Design, f.spectrum, nil}.on(r.s, r.realized().targets)
		if err != nil {
			return ready(failed(err))
		}
		mu = mus[0]
	case st.Filter.By == rule.Oracle:
		if mu, err = f.oracle(st.Filter.Choice); err != nil {
			return ready(failed(err))
		}
	default:
		mu = r.mu(st)
	}
	if err := cmp.Or(checkPenalty(f.spectrum, mu, r.n), r.resolves(st.Metric, f.geometry, mu)); err != nil {
		return ready(failed(err))
	}
	outcome := f.judged(ridgeFilter(mu), stage{f.geometry, f.spectrum.Penalized(mu), mu})
	if st.Filter.Searches() {
		tuned := st.Filter.Setting(mu, r.n, r.divisor(st.Metric))
		return func() Outcome { return outcome().tunedTo(tuned) }
	}
	return outcome
}

// judged returns the outcome of a filter, given also as a stage.
func (f *filters) judged(share filter, st stage) pending {
	risk := f.queue(share)
	return func() Outcome {
		e := risk()
		if !e.sound() && f.s.Err() == nil {
			e = f.reckon(f.judge, chain{st})
		}
		return f.withDetails(f.verdict(e), f.judge, chain{st})
	}
}

// queue returns a function that gives a filter's risk. The first to be called scores all that were queued.
func (f *filters) queue(share filter) func() reckoning {
	if f.queued == nil {
		f.queued = new(filterBatch)
	}
	batch, k := f.queued, len(f.queued.filters)
	batch.filters = append(batch.filters, share)
	return func() reckoning {
		if batch.risks == nil {
			batch.risks, f.queued = f.at(batch.filters), nil
		}
		return batch.risks[k]
	}
}

// at returns the risk of each filter: from zero, or from the interpolant where that is needed and better.
func (f *filters) at(shares []filter) []reckoning {
	risks := f.fromZero.at(f.s, shares)
	var inDoubt []int
	for k, quick := range risks {
		if !quick.sharp() {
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
	mu, sure := f.search(choice, func(shares []filter) []reckoning { return f.fromZero.at(f.s, shares) })
	if !sure {
		mu, sure = f.search(choice, f.at)
	}
	if !sure {
		return 0, errRounding
	}
	return mu, nil
}

// search returns the best penalty, and whether rounding cannot have hidden a better one.
func (f *filters) search(choice rule.Choice, at func([]filter) []reckoning) (mu float64, sure bool) {
	least, doubted := math.Inf(1), math.Inf(1)
	risks := func(mus []float64) (totals []float64) {
		for _, e := range at(ridgeFilters(mus)) {
			least = min(least, e.Total())
			if !e.sound() {
				doubted = min(doubted, e.Total()-e.error())
			}
			totals = append(totals, e.Total())
		}
		return totals
	}
	mu = orBelowZero(choice, f.spectrum, leastRisk(f.spectrum, risks), risks)
	exact := mu == 0 && f.Noise == 0 && f.recovers(chain{{f.geometry, f.spectrum.Penalized(0), 0}})
	return mu, exact || doubted > least-tolerance*math.Abs(least)
}

// leastRisk returns the point from 0 to ∞ at which a risk is least. With very
// little noise or signal that lies beyond the spectrum's grid.
func leastRisk(sp *solve.Spectrum, risks theory.Risks) theory.Point {
	const perDecade, decades = 4, 12
	grid := sp.Grid()
	best := theory.Minimize(append(slices.Clone(grid), math.Inf(1)), risks)
	if len(grid) == 1 || grid[1] < best.Penalty && best.Penalty < grid[len(grid)-1] {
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
	if further := theory.Minimize(beyond, risks); further.Risk < best.Risk-tolerance*math.Abs(best.Risk) {
		return further
	}
	return best
}

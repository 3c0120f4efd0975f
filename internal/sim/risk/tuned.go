package risk

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/sim/population"
)

// SeveralTargets is how many y on one X stand for them all, where an estimator is tuned on y.
const SeveralTargets = 32

// drawSeveral returns the truth of several y, all so scaled that their errors add up to
// their mean. Scale changes no choice of a penalty.
func (r *Regression) drawSeveral() Truth {
	if r.Risk == Realized {
		return r.realized()
	}
	factor := 1 / math.Sqrt(SeveralTargets)
	xi := population.Random(r.s, backend.Gaussian, r.Key.Derive("several noises"), r.n, SeveralTargets)
	r.s.Scale(xi, factor*math.Sqrt(r.Noise))
	return r.draw.SampleWeights(SeveralTargets, factor).with(r.s, xi)
}

// Tuned scores a penalised fit, and perhaps the interpolation of its residual, with
// the penalty tuned on each y alone. It reports the median of the choices.
func (r *Regression) Tuned(stages []rule.Stage) Pending {
	if last, found := r.leastSquares(stages); found {
		return r.Solve([]rule.Stage{last})
	}
	var geometries [2]Geometry
	var spectra [2]*solve.Spectrum
	for k, st := range stages {
		g, err := r.geometry(st)
		if err != nil {
			return ready(Failed(err))
		}
		geometries[k] = g
		if spectra[k], err = g.Spectrum(g.Metric); err != nil {
			return ready(Failed(err))
		}
	}
	truth := r.several()
	mus, err := tuning{stages[0].Filter.Choice, r.Key, geometries[0].Design, spectra[0], spectra[1]}.on(r.s, truth.Targets)
	if err == nil {
		err = r.draw.CheckRank(stages[0].Metric, geometries[0], slices.Min(mus))
	}
	if err == nil && len(stages) == 2 {
		err = r.draw.CheckRank(stages[1].Metric, geometries[1], 0)
	}
	if err != nil {
		return ready(Failed(err))
	}
	fit := Fit{{geometries[0], spectra[0].Penalized(mus...), floats.Norm(mus, math.Inf(1))}}
	if len(stages) == 2 {
		fit = append(fit, Stage{geometries[1], spectra[1].Penalized(0), 0})
	}
	var outcome Pending
	if sameMetric := spectra[0] == spectra[1]; sameMetric { // then any penalty ends at the interpolant
		outcome = r.score(r.FitOf(stages[1:]))
	} else {
		outcome = r.scoreBy(truth, fit)
	}
	median := slices.Sorted(slices.Values(mus))[len(mus)/2]
	return ready(outcome().withoutParts().tunedTo(r.setting(stages[0], median)))
}

// setting returns the λ or δ that gives a stage the penalty μ.
func (r *Regression) setting(st rule.Stage, mu float64) float64 {
	return st.Filter.Setting(mu, r.n, r.draw.Divisor(st.Metric))
}

// Folds returns the rows that a chooser holds out, or nil for each row alone.
func Folds(by rule.Chooser, key backend.Key, n int) [][]int {
	if by != rule.Holdout {
		return nil
	}
	const count = 10
	folds := make([][]int, count)
	for k := range folds {
		folds[k] = population.Shuffled(key.Derive(fmt.Sprint("holdout ", k)), n)[:int(math.Ceil(float64(n)/10))]
	}
	return folds
}

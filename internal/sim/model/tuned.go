package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
)

// severalTargets is how many y on one X stand for them all, where an estimator is tuned on y.
const severalTargets = 32

// averages reports whether a method's risk is the mean over several y. It is not linear
// in y, so no formula gives that mean.
func (r response) averages(m Method) bool { return m.first().Filter.Validates() && r.Risk != realized }

// drawSeveral returns the truth of several y, all so scaled that their errors add up to
// their mean. Scale changes no choice of a penalty.
func (r *regression) drawSeveral() truth {
	if r.Risk == realized {
		return r.realized()
	}
	factor := 1 / math.Sqrt(severalTargets)
	xi := drawMatrix(r.s, backend.Gaussian, r.key.Derive("several noises"), r.n, severalTargets)
	r.s.Scale(xi, factor*math.Sqrt(r.Noise))
	return r.drawWeights(severalTargets, factor).with(r.s, xi)
}

// tuned scores a penalised fit, and perhaps the interpolation of its residual, with
// the penalty tuned on each y alone. It reports the median of the choices.
func (r *regression) tuned(stages []rule.Stage) Outcome {
	var geometries [2]geometry
	var spectra [2]*solve.Spectrum
	for k, st := range stages {
		g, err := r.geometry(st)
		if err != nil {
			return failed(err)
		}
		geometries[k] = g
		if spectra[k], err = g.Spectrum(g.metric); err != nil {
			return failed(err)
		}
	}
	filter, truth := stages[0].Filter, r.several()
	mus, err := tuning{filter.Choice, r.key, geometries[0].Design, spectra[0], spectra[1]}.on(r.s, truth.targets)
	if err == nil {
		err = r.resolves(stages[0].Metric, geometries[0], slices.Min(mus))
	}
	if err == nil && len(stages) == 2 {
		err = r.resolves(stages[1].Metric, geometries[1], 0)
	}
	if err != nil {
		return failed(err)
	}
	fit := chain{{geometries[0], spectra[0].Penalized(mus...), floats.Norm(mus, math.Inf(1))}}
	if len(stages) == 2 {
		fit = append(fit, stage{geometries[1], spectra[1].Penalized(0), 0})
	}
	var outcome pending
	if sameMetric := spectra[0] == spectra[1]; sameMetric { // then any penalty ends at the interpolant
		outcome = r.score(r.chain(stages[1:]))
	} else {
		outcome = r.scoreBy(truth, fit)
	}
	median := slices.Sorted(slices.Values(mus))[len(mus)/2]
	return outcome().withoutParts().tunedTo(filter.Setting(median, r.n, r.divisor(stages[0].Metric)))
}

// foldsOf returns the rows that a chooser holds out, or nil for each row alone.
func foldsOf(by rule.Chooser, key backend.Key, n int) [][]int {
	if by != rule.Holdout {
		return nil
	}
	const count = 10
	folds := make([][]int, count)
	for k := range folds {
		folds[k] = shuffled(key.Derive(fmt.Sprint("holdout ", k)), n)[:int(math.Ceil(float64(n)/10))]
	}
	return folds
}

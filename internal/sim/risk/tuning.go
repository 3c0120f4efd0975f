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
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// edgeOf returns the penalty at which a ridge fit ends: minus the least eigenvalue that is not 0.
func edgeOf(sp *solve.Spectrum) float64 {
	if sp.Rank() == 0 {
		return math.Inf(-1)
	}
	return -sp.Values[sp.Rank()-1]
}

// checkPenalty refuses a μ = n·λ at which the penalised loss has no minimum.
func checkPenalty(sp *solve.Spectrum, mu float64, n int) error {
	if mu > edgeOf(sp) {
		return nil
	}
	return fmt.Errorf("λ = %v is past the least eigenvalue of XXᵀ/n: on this draw it must lie above about %.2g", float32(mu/float64(n)), edgeOf(sp)/float64(n))
}

// orBelowZero returns the best penalty, or a negative one of less risk if the choice allows it.
func orBelowZero(choice rule.Choice, sp *solve.Spectrum, best theory.Point, risks theory.Risks) float64 {
	if choice.Negative && sp.Rank() > 0 {
		best = theory.OrBelowZero(best, edgeOf(sp), risks)
	}
	return best.Penalty
}

// NegativeReach is how far towards the edge cross-validation goes. Nearer to it, the estimate
// comes to rest on a single eigenvector.
const NegativeReach = 0.9

// A tuning is a search for the penalty of the first spectrum. A second one, or else an
// inverse, may interpolate what that leaves.
type tuning struct {
	choice        rule.Choice
	key           backend.Key
	design        *solve.Design
	first, second *solve.Spectrum
	inverse       *solve.Inverse
}

// on returns, for each column of y, the penalty with the least error by cross-validation.
func (tu tuning) on(s *backend.Scope, y backend.Matrix) (mus []float64, err error) {
	t := s.Temp()
	defer t.Release()
	const negativeSteps = 18
	grid := tu.first.Grid()
	for k := 1; tu.choice.Negative && tu.first.Rank() > 0 && k <= negativeSteps; k++ {
		grid = append(grid, edgeOf(tu.first)*NegativeReach*float64(k)/negativeSteps)
	}
	if tu.choice.By == rule.Generalized {
		return tu.generalized(t, y, grid), t.Err()
	}
	validation, err := tu.first.Validate(t, y, Folds(tu.choice.By, tu.key, y.Rows), tu.second)
	if err != nil {
		return nil, err
	}
	if tu.inverse != nil {
		validation.ThenInterpolate(t, tu.inverse)
	}
	return lists.Pick(grid, validation.Best(t, grid)), nil
}

// thenInterpolate adds a second stage, and returns its solver. An inverse costs a fifth of a spectrum.
func (tu *tuning) thenInterpolate(g Geometry) (solve.Solver, error) {
	solver, err := g.Solver(g.Metric, 0)
	if err != nil {
		return nil, err
	}
	if inverse, inverts := solver.(*solve.Inverse); inverts && inverse.FitsAnyTarget() {
		tu.inverse = inverse
		return inverse, nil
	}
	tu.second, err = g.Spectrum(g.Metric)
	return solver, err
}

// onOne returns the penalty for a single column y.
func (tu tuning) onOne(s *backend.Scope, y backend.Matrix) (float64, error) {
	mus, err := tu.on(s, y)
	if err != nil {
		return 0, err
	}
	return mus[0], nil
}

// generalized returns the penalties that generalised cross-validation picks.
func (tu tuning) generalized(s *backend.Scope, y backend.Matrix, grid []float64) (mus []float64) {
	criterion := tu.generalizedError(s, y)
	for target := range y.Cols {
		best, least := grid[0], math.Inf(1)
		for _, mu := range grid {
			value := criterion(target, mu)
			// A gain within rounding must not decide, or backends would disagree.
			if value < least*(1-1e-10) {
				best, least = mu, value
			}
		}
		mus = append(mus, best)
	}
	return mus
}

// SeveralTargets is how many y on one X stand for them all, where an estimator is tuned on y.
const SeveralTargets = 32

// drawSeveral returns the truth of several y, all so scaled that their errors add up to
// their mean. Scale changes no choice of a penalty.
func (r *Regression) drawSeveral() Truth {
	if r.Risk == Realized {
		return r.realized()
	}
	factor := 1 / math.Sqrt(SeveralTargets)
	xi := r.DrawNoise(r.s, r.Key.Derive("several noises"), r.n, SeveralTargets, factor)
	return r.draw.SampleWeights(SeveralTargets, factor).with(r.s, xi)
}

// Tuned scores a penalised fit, and perhaps the interpolation of its residual, with
// the penalty tuned on each y alone. It reports the median of the choices.
func (r *Regression) Tuned(stages []rule.Stage) Pending {
	if last, found := r.leastSquares(stages); found {
		return r.Solve([]rule.Stage{last})
	}
	fit := make(Fit, len(stages))
	for k, st := range stages {
		g, err := r.geometry(st)
		if err != nil {
			return ready(Failed(err))
		}
		fit[k].Geometry = g
	}
	mus, err := r.tune(fit, stages[0].Filter.Choice)
	if err != nil {
		return ready(Failed(err))
	}
	for k, least := range []float64{slices.Min(mus), 0}[:len(stages)] {
		if err := r.draw.CheckRank(stages[k].Metric, fit[k].Geometry, least); err != nil {
			return ready(Failed(err))
		}
	}
	var outcome Pending
	if len(fit) > 1 && fit[0].Design == fit[1].Design && fit[0].Metric == fit[1].Metric { // then any penalty ends at the interpolant
		outcome = r.score(r.FitOf(stages[1:]))
	} else {
		outcome = r.scoreBy(r.several(), fit)
	}
	median := slices.Sorted(slices.Values(mus))[len(mus)/2]
	return ready(outcome().withoutParts().tunedTo(r.setting(stages[0], median)))
}

// tune gives solvers to a fit that has its geometries, and returns the penalty for each of several y.
func (r *Regression) tune(fit Fit, choice rule.Choice) (mus []float64, err error) {
	tu := tuning{choice: choice, key: r.Key, design: fit[0].Design}
	if tu.first, err = fit[0].Spectrum(fit[0].Metric); err != nil {
		return nil, err
	}
	if len(fit) > 1 {
		if fit[1].solver, err = tu.thenInterpolate(fit[1].Geometry); err != nil {
			return nil, err
		}
	}
	if mus, err = tu.on(r.s, r.several().Targets); err != nil {
		return nil, err
	}
	fit[0].solver, fit[0].Mu = tu.first.Penalized(mus...), floats.Norm(mus, math.Inf(1))
	return mus, nil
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

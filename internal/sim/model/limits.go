package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

var unknown = theory.Excess{Bias: math.NaN(), Variance: math.NaN()}

// describe returns the theory of a cell, given each method's limit and the λ at which it holds.
func (c Cell) describe(sigma covariance.Matrix, methods []plan.Method, limit func(plan.Method) (Limit, float64)) Theory {
	tails := theory.NewTails(sigma, c.D)
	t := Theory{Limits: make([]Limit, len(methods)), MinimaxExponent: math.NaN()}
	t.EffectiveRank, t.EffectiveRankSquared = theory.EffectiveRanks(tails.Spectrum)
	for k, m := range methods {
		var lambda float64
		t.Limits[k], lambda = limit(m)
		t.Limits[k].KStar = float64(tails.KStar(c.N, lambda))
	}
	return t
}

func (l *linear) Theory(s *backend.Scope, methods []plan.Method) (Theory, error) {
	limitOf, err := l.methodLimits(s)
	if err != nil {
		return Theory{}, err
	}
	return l.cell.describe(l.pair.Sigma, methods, func(m plan.Method) (Limit, float64) {
		limit, lambda := limitOf(m)
		if l.lengthDistortsPrior() {
			limit = NoLimit()
		}
		return limit, lambda
	}), s.Err()
}

// methodLimits returns the function that gives a method's limit, and the λ at which it holds.
func (l *linear) methodLimits(s *backend.Scope) (func(plan.Method) (Limit, float64), error) {
	limits, err := l.limits(s)
	if err != nil {
		return nil, err
	}
	standard := l.seesAll() && !l.HeavyTailed() && !l.Shifted()
	if !standard || limits.Sigma == nil {
		unlike, err := l.limitsUnlike(s, limits)
		return func(m plan.Method) (Limit, float64) { return unlike.of(m, l.Noise) }, err
	}
	goal := l.objective(limits, limits.Ridge)
	if l.pair.Phi == covariance.Identity && l.Weights == nil {
		goal.best = func(bool) float64 { return l.mu(s, risk.PosteriorMean) / float64(l.cell.N) }
	}
	return func(m plan.Method) (Limit, float64) {
		if m.Limits.Regression != nil {
			return l.solverLimit(limits, m), 0
		}
		if m.IsRidge() || m.FitsNothing() {
			return searchable(goal, limits.RidgeEstimate, l.Risk).of(m, l.Noise)
		}
		return limitOf(l.excessLimit(s, limits, m), l.Noise, l.estimateLimit(s, limits, m)), 0
	}, nil
}

// solverLimit returns the limit of a method that is not linear in y, and so has no bias and variance.
func (l *linear) solverLimit(limits theory.Linear, m plan.Method) Limit {
	w, lambda := m.Limits.Regression(rule.Regression{
		Sparse:     theory.Sparse{Linear: limits, Fraction: l.density(l.cell.D), Fixed: l.Weights != nil},
		NoiseTails: l.NoiseTails,
		Diagonal:   l.pair.Sigma.IsDiagonal() && l.pair.Phi.IsDiagonal(),
	}, m.Settings, m.Choice())
	limit := limitOf(unknown, l.Noise, w.Estimate)
	limit.Risk, limit.Excess, limit.Nonzeros, limit.Recovered = l.Noise+w.Excess, w.Excess, w.Nonzeros, w.Recovered
	if m.Choice().Searches() && !math.IsNaN(w.Excess) {
		limit.Tuned = lambda
	}
	return limit
}

// estimateLimit returns what is known beside the risk, for any method but ridge.
func (l *linear) estimateLimit(s *backend.Scope, limits theory.Linear, m plan.Method) theory.Estimate {
	w, first := theory.NoEstimate(), m.First()
	switch {
	case m.Has(plan.Penalized(rule.OfPrior)) && !first.Filter.Searches() && !l.mistaken(first.Metric):
		limits.Sigma = limits.Product // it is ridge on the features X·Φ^½
		w = limits.RidgeEstimate(l.mu(s, first) / float64(l.cell.N))
		if l.pair.Phi != covariance.Identity {
			w.Norm = math.NaN()
		}
	case m.Interpolates():
		w.TrainError = limits.RidgeEstimate(0).TrainError
	}
	return w
}

// limits returns the teacher's model. It has no spectra where those are out of reach.
func (l *linear) limits(s *backend.Scope) (limits theory.Linear, err error) {
	limits = theory.Linear{N: l.cell.N, D: l.cell.D, Scale: l.scale(s), Noise: l.Noise}
	if l.Weights != nil {
		limits.Scale = 1
	}
	limits.Sigma, limits.Product, err = l.spectra(s, l.pair)
	return limits, err
}

// excessLimit returns the closed form that belongs to the shape of a method's stages, for any but ridge.
func (l *linear) excessLimit(s *backend.Scope, limits theory.Linear, m plan.Method) theory.Excess {
	first := m.First()
	whitens := len(m.Stages) == 1 && first.Metric == rule.Precision && m.Interpolates()
	recurs := len(m.Stages) == 1 && first.Metric == rule.Identity && first.Filter.Recurrence != nil
	switch {
	case m.FromTruth && whitens:
		return limits.BestPossible()
	case m.Has(plan.Interpolated(rule.OfPrecision)):
		return limits.MinVariance()
	case recurs && l.Distribution == backend.Gaussian:
		return first.Filter.Recurrence.Mean(limits, l.rowTrace(s))
	case first.Filter.Searches():
		return unknown
	}
	lambda, rightPrior := l.mu(s, first)/float64(l.cell.N), !l.mistaken(first.Metric)
	optimalHolds := (rightPrior && l.Weights == nil) || l.cell.D <= l.cell.N
	switch {
	case m.Has(plan.Penalized(rule.OfIdentity)):
		return limits.Ridge(lambda)
	case m.Has(plan.Penalized(rule.OfPrior)) && rightPrior:
		return limits.Bayes(lambda)
	case m.Has(plan.Penalized(rule.OfPrior), plan.Interpolated(rule.OfPrecision)) && optimalHolds:
		return limits.Optimal(lambda)
	}
	return unknown
}

func (m *randomFeatures) Theory(_ *backend.Scope, methods []plan.Method) (Theory, error) {
	c, sigma := m.cell, m.activation()
	constant, linear := sigma.Degrees[0], sigma.Degrees[1]
	parts := theory.Activation{Constant: constant, Linear: linear, Rest: max(sigma.Energy-constant-linear, 0), Degrees: sigma.Degrees[2:]}
	equivalent := theory.RandomFeatures(c.N, c.D, m.Width, parts, m.Signal, m.Noise)
	goal := newObjective(equivalent.Sigma, c.N, equivalent.Ridge)
	goal.rank = m.Width
	goal.biasTerm = func(lambda float64) float64 {
		return typicalTerm(equivalent.Sigma, missedBy(equivalent.EffectivePenalty(lambda)), m.Noise == 0)
	}
	limits := searchable(goal, equivalent.RidgeEstimate, m.Risk)
	return c.describe(covariance.Identity, methods, func(method plan.Method) (Limit, float64) {
		limit, lambda := limits.of(method, m.Noise)
		if method.IsRidge() && !equivalent.Holds(lambda) {
			limit = NoLimit()
		}
		return limit, 0
	}), nil
}

package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

var unknown = theory.Excess{Bias: math.NaN(), Variance: math.NaN()}

// describe returns the theory of a cell, given each method's limit and the λ at which it holds.
func (c Cell) describe(sigma covariance.Matrix, methods []Method, limit func(Method) (Limit, float64)) Theory {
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

func (r response) limit(excess theory.Excess) Limit {
	return Limit{Risk: r.Noise + excess.Total(), Bias: excess.Bias, Variance: excess.Variance}
}

// isRidge reports whether a method is ridge at some λ, which may be 0 or be searched for.
func (m Method) isRidge() bool {
	return m.has(penalized(rule.OfIdentity)) && m.first().Filter.Kind != rule.Bayes
}

func (l *linear) Theory(s *backend.Scope, methods []Method) (Theory, error) {
	limit, err := l.excessLimits(s)
	if err != nil {
		return Theory{}, err
	}
	return l.cell.describe(l.pair.Sigma, methods, func(m Method) (Limit, float64) {
		excess, lambda := limit(m)
		if l.lengthDistortsPrior() {
			excess = unknown
		}
		return l.limit(excess), lambda
	}), s.Err()
}

// excessLimits returns the function that gives a method's limit, and the λ at which it holds.
func (l *linear) excessLimits(s *backend.Scope) (func(Method) (theory.Excess, float64), error) {
	limits, err := l.limits(s)
	if err != nil {
		return nil, err
	}
	if l.Design == studentT || l.shifted() || !l.seesAll() || limits.Sigma == nil {
		unlike, err := l.limitsUnlike(s, limits)
		return unlike.of, err
	}
	goal := l.objective(limits, limits.Ridge)
	if l.pair.Phi == covariance.Identity && l.Weights == nil {
		goal.best = func(bool) float64 { return l.mu(s, bayesStage) / float64(l.cell.N) }
	}
	return func(m Method) (theory.Excess, float64) {
		if m.isRidge() {
			return l.searchable(goal).of(m)
		}
		return l.excessLimit(s, limits, m), 0
	}, nil
}

// limits returns the teacher's model. It has no spectra where those are out of reach.
func (l *linear) limits(s *backend.Scope) (limits theory.Linear, err error) {
	limits = theory.Linear{N: l.cell.N, D: l.cell.D, Scale: l.scale(s), Noise: l.Noise}
	if l.Weights == nil {
		limits.Sigma, limits.Product, err = l.pair.Spectra(s)
		return limits, err
	}
	along := l.pair.Sigma.Along(s, l.Weights)
	limits.Scale, limits.Sigma, limits.Product = 1, along, along // the estimators take Φ = I
	return limits, s.Err()
}

// excessLimit returns the closed form that belongs to the shape of a method's stages, for any but ridge.
func (l *linear) excessLimit(s *backend.Scope, limits theory.Linear, m Method) theory.Excess {
	first := m.first()
	switch {
	case m.has():
		return limits.Zero()
	case m.fromTruth && len(m.stages) == 1 && first.Metric == rule.Precision && m.Interpolates():
		return limits.BestPossible()
	case m.has(interpolated(rule.OfPrecision)):
		return limits.MinVariance()
	case len(m.stages) == 1 && first.Filter.Recurrence != nil && first.Metric == rule.Identity && l.design == backend.Gaussian:
		return first.Filter.Recurrence.Mean(limits, l.rowTrace(s))
	case first.Filter.Searches():
		return unknown
	}
	lambda, rightPrior := l.mu(s, first)/float64(l.cell.N), !l.mistaken(first.Metric)
	switch {
	case m.has(penalized(rule.OfIdentity)):
		return limits.Ridge(lambda)
	case m.has(penalized(rule.OfPrior)) && rightPrior:
		return limits.Bayes(lambda)
	case m.has(penalized(rule.OfPrior), interpolated(rule.OfPrecision)) && (rightPrior && l.Weights == nil || l.cell.D <= l.cell.N):
		return limits.Optimal(lambda)
	}
	return unknown
}

func (m *randomFeatures) Theory(_ *backend.Scope, methods []Method) (Theory, error) {
	c, sigma := m.cell, m.activation()
	constant, linear := sigma.degrees[0], sigma.degrees[1]
	parts := theory.Activation{Constant: constant, Linear: linear, Rest: max(sigma.energy-constant-linear, 0), Degrees: sigma.degrees[2:]}
	equivalent := theory.RandomFeatures(c.N, c.D, m.Width, parts, m.Signal, m.Noise)
	goal := newObjective(equivalent.Sigma, c.N, equivalent.Ridge)
	goal.rank = m.Width
	goal.biasTerm = func(lambda float64) float64 {
		return typicalTerm(equivalent.Sigma, missedBy(equivalent.EffectivePenalty(lambda)), m.Noise == 0)
	}
	limits := m.searchable(goal)
	return c.describe(covariance.Identity, methods, func(method Method) (Limit, float64) {
		excess, lambda := limits.of(method)
		if method.isRidge() && !equivalent.Holds(lambda) {
			excess = unknown
		}
		return m.limit(excess), 0
	}), nil
}

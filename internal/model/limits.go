package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance"
	"github.com/ridgeless/ridgeless/internal/catalog"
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

// lambda returns the λ of a method that is ridge, and otherwise 0. In the limit, a
// search finds the best.
func (m Method) lambda(best func(negative bool) float64) float64 {
	switch filter := m.first().Filter; {
	case !m.has(penalized(catalog.OfIdentity)) || filter.Kind != catalog.Ridge:
		return 0
	case filter.Searches():
		return best(filter.Negative)
	default:
		return filter.Value
	}
}

func (l *linear) Theory(s *backend.Scope, methods []Method) (Theory, error) {
	c := l.cell
	limits, err := l.limits(s)
	if err != nil {
		return Theory{}, err
	}
	if l.Design == studentT || l.shifted() || !l.seesAll() || limits.Sigma == nil {
		unlike, err := l.limitsUnlike(s, limits)
		return c.describe(l.pair.Sigma, methods, func(m Method) (Limit, float64) {
			excess, lambda := unlike.of(m)
			return l.limit(excess), lambda
		}), cmp.Or(err, s.Err())
	}
	best := searchable(limits.Sigma, c.N, limits.Ridge).best
	if l.pair.Phi == covariance.Identity && l.Weights == nil {
		best = func(bool) float64 { return l.mu(s, bayesStage) / float64(c.N) }
	}
	return c.describe(l.pair.Sigma, methods, func(m Method) (Limit, float64) {
		lambda := m.lambda(best)
		return l.limit(l.excessLimit(s, limits, m, lambda)), lambda
	}), s.Err()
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

// excessLimit returns the closed form that belongs to the shape of a method's stages.
func (l *linear) excessLimit(s *backend.Scope, limits theory.Linear, m Method, lambda float64) theory.Excess {
	first := m.first()
	switch {
	case m.has():
		return limits.Zero()
	case m.fromTruth && len(m.stages) == 1 && first.Metric == catalog.Precision && m.Interpolates():
		return limits.BestPossible()
	case m.has(penalized(catalog.OfIdentity)) && first.Filter.Kind != catalog.Bayes:
		return limits.Ridge(lambda)
	case m.has(interpolated(catalog.OfPrecision)):
		return limits.MinVariance()
	case len(m.stages) == 1 && first.Filter.Recurrence != nil && first.Metric == catalog.Identity && l.design == backend.Gaussian:
		return first.Filter.Recurrence.Mean(limits, l.rowTrace(s))
	case first.Filter.Searches():
		return unknown
	}
	lambda, rightPrior := l.mu(s, first)/float64(l.cell.N), !l.mistaken(first.Metric)
	switch {
	case m.has(penalized(catalog.OfIdentity)):
		return limits.Ridge(lambda)
	case m.has(penalized(catalog.OfPrior)) && rightPrior:
		return limits.Bayes(lambda)
	case m.has(penalized(catalog.OfPrior), interpolated(catalog.OfPrecision)) && (rightPrior && l.Weights == nil || l.cell.D <= l.cell.N):
		return limits.Optimal(lambda)
	}
	return unknown
}

func (m *randomFeatures) Theory(_ *backend.Scope, methods []Method) (Theory, error) {
	c, sigma := m.cell, m.activation()
	linear := float64(c.D) * sigma.slope * sigma.slope
	parts := theory.Activation{Constant: sigma.constant, Linear: linear, Rest: max(sigma.energy-sigma.constant-linear, 0)}
	equivalent := theory.RandomFeatures(c.N, c.D, m.Width, parts, m.Signal, m.Noise)
	limits := searchable(equivalent.Sigma, c.N, equivalent.Ridge)
	return c.describe(covariance.Identity, methods, func(method Method) (Limit, float64) {
		if method.has() {
			return m.limit(theory.Excess{Bias: m.Signal}), 0
		}
		excess, _ := limits.of(method)
		return m.limit(excess), 0
	}), nil
}

func (m *mixture) Theory(s *backend.Scope, methods []Method) (Theory, error) {
	limits := theory.Mixture{N: m.n, D: m.cell.D, Sigma: m.pair.Sigma, Center: m.centerSpectrum(s), Flip: m.Flip}
	best := bestPenalty(limits.Center, m.n, func(lambda float64) float64 { return -limits.Ridge(lambda) })
	t := m.cell.describe(m.pair.Sigma, methods, func(method Method) (Limit, float64) {
		margin, lambda := math.NaN(), method.lambda(func(bool) float64 { return 0 })
		switch {
		case limits.Center == nil, m.Design == studentT, m.shifted():
		case method.first().Filter.Validates(): // which minimises the squared error, not the risk
		case method.has(penalized(catalog.OfIdentity)):
			lambda = method.lambda(best)
			margin = limits.Ridge(lambda)
		case method.classifier != nil && method.classifier.Margin != nil:
			margin = method.classifier.Margin(limits)
		}
		return Limit{Risk: theory.NormalTail(margin), Bias: math.NaN(), Variance: math.NaN()}, lambda
	})
	t.MinimaxExponent = theory.MinimaxExponent(m.pair.Sigma.Spectrum(m.cell.D), m.cell.N, m.Center.Norm)
	return t, s.Err()
}

// centerSpectrum returns the spectrum of Σ with the signal of θθᵀ, or nil if that is out of reach.
func (m *mixture) centerSpectrum(s *backend.Scope) covariance.Spectrum {
	if m.theta != nil {
		return m.pair.Sigma.Along(s, m.theta)
	}
	sp, length := m.pair.Sigma.Spectrum(m.cell.D), math.Pow(m.Center.Norm, 2)
	if m.Center.Direction == "random" {
		for k := range sp {
			sp[k].Signal *= length / float64(m.cell.D)
		}
		return sp
	}
	for k := range sp {
		sp[k].Signal = 0
	}
	value, _ := m.pair.Sigma.Eigenpair(m.cell.D, m.rank)
	place := slices.IndexFunc(append(sp, covariance.Line{}), func(line covariance.Line) bool { return line.Value <= value })
	return slices.Insert(sp, place, covariance.Line{Value: value, Signal: length})
}

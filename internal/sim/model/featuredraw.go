package model

import (
	"math"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// featureDraw implements [risk.Draw] for random features, whose weights are scored on the whitened features.
type featureDraw struct {
	*randomFeatures
	dataset
	s      *backend.Scope
	inputs backend.Matrix // X
	best   backend.Matrix // row j holds the best whitened weights for the target x_j

	plain         risk.Geometry        // of the features Z
	white, linear func() risk.Geometry // of the whitened features, and of X
}

// regression takes the factor l of E[z·zᵀ].
func (m *randomFeatures) regression(s *backend.Scope, data dataset, theta, l backend.Matrix) *risk.Regression {
	sigma := m.activation()
	d := featureDraw{randomFeatures: m, dataset: data, s: s, inputs: gram.Whole(s, data.x)}
	z := share(s, data.shared, "Z", func(s *backend.Scope) backend.Matrix {
		z := s.Mul(d.inputs, theta.T())
		s.Apply(z, sigma.Op, 1/math.Sqrt(float64(m.cell.D)), z)
		return z
	})
	d.best = share(s, data.shared, "best", func(s *backend.Scope) backend.Matrix {
		best := s.Scaled(sigma.Slope, theta)
		s.Trsm(backend.Lower, l, best)
		return best.T()
	})
	designOf := func(name string, features backend.Matrix) *solve.Design {
		return shareOrFork(s, data.shared, name, func(s *backend.Scope) *solve.Design { return solve.New(s, gram.Resident(features), false) })
	}

	whiten := func(t *backend.Scope, weights gram.Source) gram.Source {
		white := gram.Collect(t, weights)
		t.Trmm(backend.Upper, l.T(), white.T())
		return gram.Resident(white)
	}
	unwhiten := func(t *backend.Scope, white gram.Source) gram.Source {
		weights := gram.Collect(t, white)
		t.Trsm(backend.Upper, l.T(), weights.T())
		return gram.Resident(weights)
	}
	whitened := sync.OnceValue(func() backend.Matrix {
		return share(s, data.shared, "whitened Z", func(s *backend.Scope) backend.Matrix {
			white := s.Clone(z)
			s.Trsm(backend.Lower, l, white.T())
			return white
		})
	})
	fitted := sync.OnceValue(func() backend.Matrix { return s.Mul(whitened(), d.best.T()) })

	d.plain = risk.Geometry{Design: designOf("plain", z), ToScored: whiten}
	d.white = sync.OnceValue(func() risk.Geometry {
		return risk.Geometry{Design: designOf("white", whitened()), ToOwn: unwhiten}
	})
	d.linear = sync.OnceValue(func() risk.Geometry {
		project := func(linear solve.Solver) solve.Solver { return projected{linear, d.best, fitted()} }
		return risk.Geometry{Design: solve.New(s, data.x, false), Project: project, ToOwn: unwhiten}
	})
	given := risk.Data{Response: m.Response, Key: data.key, Features: gram.Resident(z), Xi: data.xi, Power: m.Signal, Detailed: m.cell.Detailed}
	given.Estimates = shareOrFork(s, data.shared, "estimates", risk.NewEstimates)
	return risk.NewRegression(s, d, given)
}

func (d featureDraw) Geometry(metric rule.Metric) risk.Geometry {
	switch metric.Role {
	case rule.OfPrior: // which is that of the weights of x
		return d.linear().In(d.assumed(metric, covariance.Identity))
	case rule.OfPrecision:
		return d.white()
	}
	return d.plain
}

func (d featureDraw) Divisor(rule.Metric) float64 { return float64(d.cell.D) }
func (d featureDraw) RowTrace() float64           { return float64(d.Width) * d.activation().Energy }
func (d featureDraw) Truth() risk.Truth           { return d.truthOf(gram.Whole(d.s, d.weights())) }
func (featureDraw) RecoversTruth(risk.Fit) bool   { return false }

// CheckRank leaves features that nearly repeat to Trial.
func (featureDraw) CheckRank(rule.Metric, risk.Geometry, float64) error { return nil }

// MeanOverWeights sums over a basis of the weights.
func (d featureDraw) MeanOverWeights() risk.Scorer {
	basis := d.s.Identity(d.cell.D)
	d.s.Scale(basis, math.Sqrt(d.Signal/float64(d.cell.D)))
	return d.truthOf(basis)
}

func (d featureDraw) SampleWeights(count int, factor float64) risk.Truth {
	if d.Risk == risk.Conditional {
		return d.truthOf(d.s.Scaled(factor, gram.Whole(d.s, d.weights()).Broadcast(count, d.cell.D)))
	}
	white := population.Random(d.s, backend.Gaussian, d.key.Derive("several w"), count, d.cell.D)
	return d.truthOf(d.s.Scaled(factor*math.Sqrt(d.Signal/float64(d.cell.D)), white))
}

// truthOf takes weights on x. What the features cannot express of them is the floor of the bias.
func (d featureDraw) truthOf(weights backend.Matrix) risk.Truth {
	nearest, power := d.s.Mul(weights, d.best), d.s.Dot(weights, weights)
	return risk.Truth{
		Weights: gram.Resident(nearest), Floor: power - d.s.Dot(nearest, nearest), FloorError: 4 * risk.TermRounding * power,
		Targets: d.s.Mul(d.inputs, weights.T()), Noise: d.Noise,
	}
}

// projected fits a linear function of x, and takes the weights whose predictions
// lie nearest to it.
type projected struct {
	linear solve.Solver
	best   backend.Matrix // the weights for each coordinate of x
	fitted backend.Matrix // their predictions
}

func (p projected) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return gram.Left(gram.Whole(s, p.linear.Weights(s, y)), gram.Resident(p.best))
}

func (p projected) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	residual := s.Clone(y)
	s.Gemm(-1, p.fitted, gram.Whole(s, p.linear.Weights(s, y)).T(), 1, residual)
	return residual
}

package model

import (
	"math"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// regression returns a draw with its geometries and its judge. It takes the factor l of E[z·zᵀ].
func (m *randomFeatures) regression(s *backend.Scope, data dataset, theta, l backend.Matrix) *regression {
	c, sigma, x := m.cell, m.activation(), gram.Whole(s, data.x)
	z := s.Mul(x, theta.T())
	s.Apply(z, sigma.op, 1/math.Sqrt(float64(c.D)), z)
	// Row j holds the best whitened weights for the target x_j.
	best := s.Scaled(sigma.slope, theta).T()
	s.Trsm(backend.Lower, l, best.T())
	whitened := sync.OnceValue(func() backend.Matrix {
		white := s.Clone(z)
		s.Trsm(backend.Lower, l, white.T())
		return white
	})

	r := &regression{response: m.response, s: s, n: c.N, key: data.key, features: gram.Resident(z), detailed: c.Detailed}
	r.rowTrace = func() float64 { return float64(m.Width) * sigma.energy }
	r.plain = geometry{Design: solve.New(s, r.features, false), express: func(t *backend.Scope, weights gram.Source) gram.Source {
		white := gram.Collect(t, weights)
		t.Trmm(backend.Upper, l.T(), white.T())
		return gram.Resident(white)
	}}
	unwhiten := func(t *backend.Scope, white gram.Source) gram.Source {
		weights := gram.Collect(t, white)
		t.Trsm(backend.Upper, l.T(), weights.T())
		return gram.Resident(weights)
	}
	white := sync.OnceValue(func() geometry {
		return geometry{Design: solve.New(s, gram.Resident(whitened()), false), native: unwhiten}
	})
	fitted := sync.OnceValue(func() backend.Matrix { return s.Mul(whitened(), best.T()) })
	inputs := sync.OnceValue(func() geometry {
		project := func(linear solve.Solver) solve.Solver { return projected{linear, best, fitted()} }
		return geometry{Design: solve.New(s, data.x, false), project: project, native: unwhiten}
	})
	r.known = func(metric rule.Metric) geometry {
		switch metric.Role {
		case rule.OfPrior: // which is that of the weights of x
			return inputs().in(m.assumed(metric, covariance.Identity))
		case rule.OfPrecision:
			return white()
		}
		return r.plain
	}
	r.divisor = func(rule.Metric) float64 { return float64(c.D) }

	truthOf := func(weights backend.Matrix) truth {
		nearest := s.Mul(weights, best)
		var floor reckoning
		power := s.Dot(weights, weights)
		floor.Bias, floor.cancelled = power-s.Dot(nearest, nearest), 4*termRounding*power
		return truth{weights: gram.Resident(nearest), targets: s.Mul(x, weights.T()), floor: floor, noise: m.Noise}
	}
	r.realized = sync.OnceValue(func() truth { return truthOf(gram.Whole(s, data.weights)).with(s, data.xi) })
	r.drawWeights = func(count int, factor float64) truth {
		if m.Risk == conditional {
			return truthOf(s.Scaled(factor, gram.Whole(s, data.weights).Broadcast(count, c.D)))
		}
		white := drawMatrix(s, backend.Gaussian, data.key.Derive("several w"), count, c.D)
		return truthOf(s.Scaled(factor*math.Sqrt(m.Signal/float64(c.D)), white))
	}
	r.power = m.Signal
	r.recovers = func(chain) bool { return false }
	r.resolves = func(rule.Metric, geometry, float64) error { return nil } // Trial checks features that nearly repeat
	switch m.Risk {
	case expected: // the mean over w* is the sum over a basis
		basis := s.Identity(c.D)
		s.Scale(basis, math.Sqrt(m.Signal/float64(c.D)))
		r.judge = truthOf(basis)
	case conditional:
		r.judge = truthOf(gram.Whole(s, data.weights))
	case realized:
		r.judge = r.realized()
	}
	return r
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

package risk

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A Scorer gives the exact excess risk of fits to one draw. The argument recovers says
// that a fit is known to find w*, but for what the noise adds.
type Scorer interface {
	// score returns a function that gives the risk by the quickest formula, and may
	// have to wait for the readings.
	score(s *backend.Scope, readings *solve.Readings, fit Fit) func() boundedRisk
	// residual returns the risk with no difference of terms far larger than itself.
	residual(s *backend.Scope, fit Fit, recovers bool) boundedRisk
	// pathFromZero prepares to score every filter of a spectrum. The result lasts until s is released.
	pathFromZero(s *backend.Scope, g Geometry, sp *solve.Spectrum) *path
	// pathFromInterpolant does so too, but leaves the risk of its origin for the caller to fill in.
	pathFromInterpolant(s *backend.Scope, g Geometry, sp *solve.Spectrum, recovers bool) *path
	// observed returns targets whose outer products add up to those that the risk averages
	// over, but for a white noise of the variance that it returns too. They last until s is released.
	observed(s *backend.Scope) (targets backend.Matrix, noise float64)
}

func known(e boundedRisk) func() boundedRisk { return func() boundedRisk { return e } }

// Truth is the scorer that knows some true weights, a row for each, and the
// targets that they gave. Their errors add up to the bias.
type Truth struct {
	Sigma   covariance.Matrix
	Weights gram.Source
	Targets backend.Matrix
	Noise   float64 // the variance of what is still to be added to the targets

	// Floor is the bias that no weights remove, and FloorError bounds its rounding.
	Floor, FloorError float64

	xi backend.Matrix // the noise in the targets, if any
}

// with returns the truth whose targets hold the noise xi, with a column for each of its columns.
func (t Truth) with(s *backend.Scope, xi backend.Matrix) Truth {
	if !xi.Empty() {
		t.Targets, t.xi, t.Noise = s.Add(xi, t.Targets), xi, 0
	}
	return t
}

func (t Truth) observed(*backend.Scope) (backend.Matrix, float64) { return t.Targets, t.Noise }

func (t Truth) score(s *backend.Scope, readings *solve.Readings, fit Fit) func() boundedRisk {
	f, closed := fit.scoredByInverses(t.Sigma)
	if !closed || t.Noise == 0 {
		return known(t.residual(s, fit, false))
	}
	spreads, missed := f.spreads(readings, t.Sigma), SquaredLengths(s, t.Sigma, t.missed(s, fit, false))[0]
	return func() boundedRisk { return t.excess(missed, spreads().total()) }
}

func (t Truth) residual(s *backend.Scope, fit Fit, recovers bool) boundedRisk {
	switch {
	case len(fit) == 0:
		return t.excess(SquaredLengths(s, t.Sigma, t.Weights)[0], 0)
	case t.Noise == 0:
		return t.excess(SquaredLengths(s, t.Sigma, t.missed(s, fit, recovers))[0], 0)
	}
	lengths := SquaredLengths(s, t.Sigma, t.missed(s, fit, recovers), fit.response(s, t.Targets.Rows))
	return t.excess(lengths[0], lengths[1])
}

// missed returns the fitted weights less the true ones.
func (t Truth) missed(s *backend.Scope, fit Fit, recovers bool) gram.Source {
	switch {
	case !recovers:
		return gram.Sub(fit.Weights(s, t.Targets), t.Weights)
	case t.xi.Empty():
		return gram.Scale(0, t.Weights)
	}
	return fit.Weights(s, t.xi)
}

// excess takes the squared length of what a fit misses, and its tr QᵀΣQ.
func (t Truth) excess(missed, spread float64) boundedRisk {
	return boundedRisk{Excess: theory.Excess{Bias: t.Floor + missed, Variance: t.Noise * spread}, cancellation: t.FloorError}
}

// errors returns the excess risk of each of some fitted weights.
func (t Truth) errors(s *backend.Scope, fitted ...gram.Source) (list []boundedRisk) {
	missed := make([]gram.Source, len(fitted))
	for k, w := range fitted {
		missed[k] = gram.Sub(w, t.Weights)
	}
	for _, length := range SquaredLengths(s, t.Sigma, missed...) {
		list = append(list, t.excess(length, 0))
	}
	return list
}

func (t Truth) pathFromZero(s *backend.Scope, g Geometry, sp *solve.Spectrum) *path {
	u := s.Temp()
	defer u.Release()
	second, cross := g.moments(u, sp, t.Sigma, t.Weights)
	along := u.Mul(sp.Frame(), g.Reduce(u, t.Targets))
	return g.pathFromZero(s, sp, t.residual(u, nil, false), rowDots(u, along, cross), second, u.Gram(along), t.Noise)
}

func (t Truth) pathFromInterpolant(s *backend.Scope, g Geometry, sp *solve.Spectrum, recovers bool) *path {
	u := s.Temp()
	defer u.Release()
	interpolants, missed := g.interpolants(u, sp), t.missed(u, Fit{{g, sp.Penalized(0), 0}}, recovers)
	second := covariance.Grams(u, interpolants, covariance.Product(t.Sigma))[0]
	cross := gram.Product(u, interpolants, t.Sigma.Times(u, missed))
	along := u.Mul(sp.U.T(), g.Reduce(u, t.Targets))
	return pathFromInterpolant(s, sp, rowDots(u, along, cross), second, u.Gram(along), t.Noise)
}

func rowDots(s *backend.Scope, a, b backend.Matrix) backend.Matrix {
	return s.Columns(backend.Dot, a.T(), b.T()).T()
}

// SquaredLengths returns tr(W·Σ·Wᵀ) for each W, from one pass.
func SquaredLengths(s *backend.Scope, sigma covariance.Matrix, sources ...gram.Source) []float64 {
	t := s.Temp()
	defer t.Release()
	pairs := make([]gram.Pair, len(sources))
	for k, w := range sources {
		root := sigma.Root(t, w)
		pairs[k] = gram.Pair{A: root, B: root}
	}
	sums := make([]float64, len(sources))
	for k, dots := range gram.RowDots(t, pairs...) {
		sums[k] = floats.Sum(dots)
	}
	return sums
}

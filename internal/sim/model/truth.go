package model

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A judge gives the exact excess risk of fits to one draw. Where a fit recovers the
// signal, it is known to find w* but for what the noise adds.
type judge interface {
	// score returns a function that gives the risk by the quickest formula, and may
	// have to wait for the device.
	score(s *backend.Scope, r chain) func() reckoning
	// residual returns the risk with no difference of terms far larger than itself.
	residual(s *backend.Scope, r chain, recovers bool) reckoning
	// path prepares to score every filter of a spectrum. The result lasts until s is released.
	path(s *backend.Scope, g geometry, sp *solve.Spectrum) *path
	// pathBack is path from the interpolant, whose own risk the caller fills in.
	pathBack(s *backend.Scope, g geometry, sp *solve.Spectrum, recovers bool) *path
	// observed returns targets whose outer products add up to those that the risk averages
	// over, but for a white noise of the variance that it returns too.
	observed() (targets backend.Matrix, noise float64)
}

func known(e reckoning) func() reckoning { return func() reckoning { return e } }

// truth is the judge that knows some true weights, a row for each, and the
// targets that they gave. Their errors add up to the bias.
type truth struct {
	sigma   covariance.Matrix
	weights gram.Source
	targets backend.Matrix
	floor   reckoning      // the error that no weights remove
	xi      backend.Matrix // the noise in the targets, if any
	noise   float64        // the variance of what is still to be added to them
}

// with returns the truth whose targets hold the noise xi, with a column for each of its columns.
func (t truth) with(s *backend.Scope, xi backend.Matrix) truth {
	t.targets, t.xi, t.noise = s.Add(xi, t.targets), xi, 0
	return t
}

func (t truth) observed() (backend.Matrix, float64) { return t.targets, t.noise }

func (t truth) score(s *backend.Scope, r chain) func() reckoning {
	return known(t.residual(s, r, false))
}

func (t truth) residual(s *backend.Scope, r chain, recovers bool) reckoning {
	switch {
	case len(r) == 0:
		return t.excess(squaredLengths(s, t.sigma, t.weights)[0], 0)
	case t.noise == 0:
		return t.excess(squaredLengths(s, t.sigma, t.missed(s, r, recovers))[0], 0)
	}
	lengths := squaredLengths(s, t.sigma, t.missed(s, r, recovers), r.response(s, t.targets.Rows))
	return t.excess(lengths[0], lengths[1])
}

// missed returns the fitted weights less the true ones.
func (t truth) missed(s *backend.Scope, r chain, recovers bool) gram.Source {
	switch {
	case !recovers:
		return gram.Sub(r.solver().Weights(s, t.targets), t.weights)
	case t.xi.Empty():
		return gram.Scale(0, t.weights)
	}
	return r.solver().Weights(s, t.xi)
}

// excess takes the squared length of what a rule misses, and its tr QᵀΣQ.
func (t truth) excess(missed, spread float64) reckoning {
	e := t.floor
	e.Excess = theory.Excess{Bias: e.Bias + missed, Variance: t.noise * spread}
	return e
}

// errors returns the excess risk of each of some fitted weights.
func (t truth) errors(s *backend.Scope, fitted ...gram.Source) (list []reckoning) {
	missed := make([]gram.Source, len(fitted))
	for k, w := range fitted {
		missed[k] = gram.Sub(w, t.weights)
	}
	for _, length := range squaredLengths(s, t.sigma, missed...) {
		list = append(list, t.excess(length, 0))
	}
	return list
}

func (t truth) path(s *backend.Scope, g geometry, sp *solve.Spectrum) *path {
	u := s.Temp()
	defer u.Release()
	second, cross := g.moments(u, sp, t.sigma, t.weights)
	along := u.Mul(sp.Frame(), g.Reduce(u, t.targets))
	return g.pathFromZero(s, sp, t.residual(u, nil, false), rowDots(u, along, cross), second, u.Gram(along), t.noise)
}

func (t truth) pathBack(s *backend.Scope, g geometry, sp *solve.Spectrum, recovers bool) *path {
	u := s.Temp()
	defer u.Release()
	interpolants, missed := g.interpolants(u, sp), t.missed(u, chain{{g, sp.Penalized(0), 0}}, recovers)
	second := covariance.Grams(u, interpolants, covariance.Product(t.sigma))[0]
	cross := gram.Product(u, interpolants, t.sigma.Times(u, missed))
	along := u.Mul(sp.U.T(), g.Reduce(u, t.targets))
	return pathFromInterpolant(s, sp, rowDots(u, along, cross), second, u.Gram(along), t.noise)
}

func rowDots(s *backend.Scope, a, b backend.Matrix) backend.Matrix {
	return s.Columns(backend.Dot, a.T(), b.T()).T()
}

// squaredLengths returns tr(W·Σ·Wᵀ) for each W, from one pass.
func squaredLengths(s *backend.Scope, sigma covariance.Matrix, sources ...gram.Source) []float64 {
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

package risk

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
)

// residual takes the bias as scale·‖Σ^½·(I − Q·X)·Φ^½‖², whose matrix is d × d. It forms
// the n rows that hold most of the signal, and takes the others as a difference. No
// map of rank n gains more than those n rows hold, so that difference cancels little.
func (p *Prior) residual(s *backend.Scope, fit Fit, recovers bool) boundedRisk {
	if len(fit) == 0 {
		return p.excess(0, 0, 0)
	}
	if recovers {
		return p.excess(p.Trace, SquaredLengths(s, p.Sigma, fit.response(s, 0))[0], 0)
	}
	// Q is taken in a basis of targets that falls with the signal: X·Φ·Xᵀ = U·R·Rᵀ·Uᵀ. In
	// any other, its errors along weak targets would meet the strong ones.
	u, rows := s.Clone(gram.Triangle(s, p.Phi.Root(s, p.Design.X()))), p.Design.Rows()
	factor := s.New(rows, rows)
	s.QR(u, factor, true)
	q := gram.Cached(s, fit.Weights(s, p.Design.Lift(s, u)))
	x := gram.Cached(s, gram.Left(u.T(), p.Design.X()))

	spread := SquaredLengths(s, p.Sigma, q)[0]
	if p.readsBeyondSpan(fit) {
		spread = p.wholeSpread(s, fit)
	}
	e := p.excess(p.Trace, spread, 0)
	head, others := p.split()
	for coordinates := range slices.Chunk(head, max(rows, 64)) {
		e.Bias += p.Scale * p.missedAlong(s, q, x, coordinates)
	}
	var gain, square float64
	if len(head) < p.D {
		rest := gram.Cached(s, covariance.Without(p.D, head).Times(s, q))
		gain = 2 * floats.Sum(gram.RowDots(s, gram.Pair{A: p.Phi.Times(s, x), B: p.Sigma.Times(s, rest)})[0])
		square = SquaredLengths(s, p.Sigma, gram.Left(factor.T(), rest))[0]
	}
	e.Bias += p.Scale * (others - gain + square)
	e.cancellation = p.Scale * TermRounding * (others + math.Abs(gain) + square)
	return e
}

// split returns the rows to form, and the part of tr ΣΦ that the others hold. Where
// the large rows are unknown it takes all, or if they are too many, none.
func (p *Prior) split() (head []int, others float64) {
	const mostFormed = 8192
	head, others, found := p.Head(p.Design.Rows())
	switch {
	case found:
		return head, others + p.Undrawn
	case p.D > mostFormed:
		return nil, p.Trace
	}
	for j := range p.D {
		head = append(head, j)
	}
	return head, 0
}

// missedAlong returns the sum of squares of some rows of Σ^½·(I − Q·X)·Φ^½.
func (p *Prior) missedAlong(s *backend.Scope, q, x gram.Source, coordinates []int) float64 {
	t := s.Temp()
	defer t.Release()
	rows := p.Sigma.Sample(t, population.Axes(p.D, coordinates...))
	return SquaredLengths(t, p.Phi, gram.Sub(rows, gram.Left(gram.Product(t, rows, q), x)))[0]
}

func (p *Prior) pathFromInterpolant(s *backend.Scope, g Geometry, sp *solve.Spectrum, recovers bool) *path {
	t := s.Temp()
	defer t.Release()
	interpolants, turned := g.interpolants(t, sp), p.combined(t, g, sp.U.T())
	second := covariance.Grams(t, interpolants, covariance.Product(p.Sigma))[0]
	targets := t.Scaled(p.Scale, covariance.Grams(t, turned, covariance.Product(p.Phi))[0])
	gains := t.Zeros(sp.Rank(), 1)
	if !recovers {
		missed := gram.Sub(gram.Left(second, turned), p.Sigma.Times(t, interpolants))
		t.CopyScaled(gains, p.Scale, gram.StackedRowDots(t, gram.Pair{A: p.Phi.Times(t, turned), B: missed}))
	}
	return pathFromInterpolant(s, sp, gains, second, targets, p.Noise)
}

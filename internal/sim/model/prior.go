package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// prior is the judge of the linear model that averages over w* and ξ. For
// weights w = Q·y,
//
//	bias     = scale·[tr ΣΦ − 2·tr(X·Φ·Σ·Q) + tr(QᵀΣQ·X·Φ·Xᵀ)]
//	variance = noise·tr QᵀΣQ
type prior struct {
	covariance.Pair // in the coordinates drawn
	design          *solve.Design
	readings        *solve.Readings
	scale, noise    float64
	trace           float64 // tr ΣΦ
	unseen          float64 // the part of it that lies in no coordinate drawn
	// signals returns columns on the samples whose outer products add up to the covariance of X·w*.
	signals func() backend.Matrix
}

func (p prior) observed() (backend.Matrix, float64) { return p.signals(), p.noise }

// readsBeyondSpan reports whether a rule's weights depend on targets outside the span of X's columns.
func (p prior) readsBeyondSpan(r chain) bool {
	return r[0].Design == nil && p.design.Rows() < p.design.Freedom()
}

// wholeSpread returns such a rule's tr QᵀΣQ.
func (p prior) wholeSpread(s *backend.Scope, r chain) float64 {
	return squaredLengths(s, p.Sigma, r.response(s, p.design.Freedom()))[0]
}

// combined returns the rows of X that m combines, where m acts on the working rows of a geometry.
func (p prior) combined(s *backend.Scope, g geometry, m backend.Matrix) gram.Source {
	if g.Design != p.design {
		m = s.Mul(m, g.Reduce(s, p.design.Lift(s, s.Identity(p.design.Rows()))))
	}
	return gram.Cached(s, gram.Left(m, p.design.X()))
}

func (p prior) score(s *backend.Scope, r chain) func() reckoning {
	if closed := p.closedForm(r); closed != nil {
		return closed
	}
	if len(r) == 0 {
		return known(p.excess(0, 0, 0))
	}
	if r[0].Design == p.design && r[0].determined() {
		return known(p.excess(p.trace, squaredLengths(s, p.Sigma, r.response(s, 0))[0], 0))
	}
	// In general the rows of Qᵀ are formed a panel at a time, which keeps the digits
	// that a Gram matrix of badly conditioned data has lost.
	q := gram.Cached(s, r.solver().Weights(s, p.design.Lift(s, s.Identity(p.design.Rows()))))
	weighted := gram.Cached(s, p.Sigma.Times(s, q))
	aim := gram.Combine(2, p.Phi.Times(s, p.design.X()), -1, gram.Left(p.design.Gram(p.Phi), q))
	dots := gram.StackedRowDots(s, gram.Pair{A: aim, B: weighted}, gram.Pair{A: q, B: weighted})
	rows := dots.Rows / 2
	gain, spread := p.readings.Sum(dots.RowRange(0, rows)), p.readings.Sum(dots.RowRange(rows, dots.Rows))
	if p.readsBeyondSpan(r) {
		whole := p.wholeSpread(s, r)
		spread = func() float64 { return whole }
	}
	return func() reckoning {
		return p.excess(gain(), spread(), termRounding*(math.Abs(gain())+p.trace*(1+spread())))
	}
}

// excess takes what a rule gains on tr ΣΦ, its tr QᵀΣQ, and the error of that gain.
func (p prior) excess(gain, spread, cancelled float64) reckoning {
	return reckoning{Excess: theory.Excess{Bias: p.scale * (p.trace - gain), Variance: p.noise * spread}, cancelled: p.scale * cancelled}
}

// closedForm covers the rules whose risk needs no more than inverses of Gram
// matrices: a fit in the metric Φ, an interpolation in Σ⁻¹, or one after the other.
// For any other it returns nil.
func (p prior) closedForm(r chain) func() reckoning {
	if len(r) == 0 || len(r) > 2 || r[0].Design != p.design {
		return nil
	}
	cancelled := gramRounding * p.trace
	h, whitens := r[len(r)-1].whitening(p.Sigma)
	if len(r) == 1 && whitens {
		gain, spread := p.readings.Dot(h.B, p.design.Gram(p.Phi)), p.readings.Trace(h.B)
		return func() reckoning { return p.excess(gain(), spread(), cancelled) }
	}
	b, inverts := r[0].solver.(*solve.Inverse)
	if !inverts || r[0].metric != p.Phi || len(r) == 2 && !whitens {
		return nil
	}
	mu, inner := r[0].mu, p.design.Gram(p.Phi, p.Sigma, p.Phi)
	spread, reach := p.readings.Dot(b.Square(), inner), p.readings.Dot(b.B, inner)
	gain := func() float64 { return reach() + mu*spread() }
	if len(r) == 1 {
		return func() reckoning { return p.excess(gain(), spread(), cancelled) }
	}
	hb, hbb := p.readings.Dot(h.B, b.B), p.readings.Dot(h.B, b.Square())
	return func() reckoning {
		once, twice := mu*hb(), mu*(mu*hbb()) // tr HG and tr HG²
		return p.excess(gain()+mu*(once-twice), spread()+2*once-twice, cancelled+4*termRounding*mu*once)
	}
}

func (p prior) path(s *backend.Scope, g geometry, sp *solve.Spectrum) *path {
	if g.Design != p.design {
		return p.pathOfStudent(s, g, sp)
	}
	t := s.Temp()
	defer t.Release()
	second, _ := g.moments(t, sp, p.Sigma, nil)
	var gains backend.Matrix
	switch word := covariance.Product(p.Phi, p.Sigma, g.metric); {
	case g.metric == p.Phi:
		gains = second.Diagonal()
	case word.Symmetric():
		gains = sp.Project(t, word[:]...).Diagonal()
	default:
		directions := gram.Cached(t, sp.Directions())
		gains = gram.StackedRowDots(t, gram.Pair{A: word.Times(t, directions), B: directions})
	}
	targets := t.Identity(second.Rows)
	if g.metric != p.Phi {
		targets = sp.Project(t, p.Phi)
	}
	t.Scale(targets, p.scale)
	return g.pathFromZero(s, sp, p.excess(0, 0, 0), t.Scaled(p.scale, gains), second, targets, p.noise)
}

// pathOfStudent is path for a spectrum of other features than X's own.
func (p prior) pathOfStudent(s *backend.Scope, g geometry, sp *solve.Spectrum) *path {
	t := s.Temp()
	defer t.Release()
	directions, rows := gram.Cached(t, g.expressed(t, g.metric.Times(t, sp.Directions()))), p.combined(t, g, sp.Frame())
	second := covariance.Grams(t, directions, covariance.Product(p.Sigma))[0]
	targets := t.Scaled(p.scale, covariance.Grams(t, rows, covariance.Product(p.Phi))[0])
	gains := gram.StackedRowDots(t, gram.Pair{A: p.Phi.Times(t, rows), B: p.Sigma.Times(t, directions)})
	return g.pathFromZero(s, sp, p.excess(0, 0, 0), t.Scaled(p.scale, gains), second, targets, p.noise)
}

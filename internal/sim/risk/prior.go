package risk

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Prior is the scorer of the linear model that averages over w* and ξ. For
// weights w = Q·y,
//
//	bias     = Scale·[tr ΣΦ − 2·tr(X·Φ·Σ·Q) + tr(QᵀΣQ·X·Φ·Xᵀ)]
//	variance = Noise·tr QᵀΣQ
type Prior struct {
	covariance.Pair // the test's Σ, and Φ, in the coordinates drawn
	Design          *solve.Design
	Scale, Noise    float64
	Trace           float64 // tr ΣΦ
	Undrawn         float64 // the part of it that lies in no coordinate drawn
	SquaredNorm     float64 // E‖w*‖², which only a trial that is Detailed needs

	signals backend.Matrix // columns on the samples whose outer products add up to the covariance of X·w*
}

func (p *Prior) observed(s *backend.Scope) (backend.Matrix, float64) {
	if p.signals.Empty() {
		triangle := gram.Triangle(s, p.Phi.Root(s, p.Design.X()))
		p.signals = p.Design.Lift(s, s.Scaled(math.Sqrt(p.Scale), triangle))
	}
	return p.signals, p.Noise
}

// readsBeyondSpan reports whether a fit's weights depend on targets outside the span of X's columns.
func (p *Prior) readsBeyondSpan(fit Fit) bool {
	return fit[0].Design == nil && p.Design.Rows() < p.Design.Freedom()
}

// wholeSpread returns such a fit's tr QᵀΣQ.
func (p *Prior) wholeSpread(s *backend.Scope, fit Fit) float64 {
	return SquaredLengths(s, p.Sigma, fit.response(s, p.Design.Freedom()))[0]
}

// combined returns the rows of X that m combines, where m acts on the working rows of a geometry.
func (p *Prior) combined(s *backend.Scope, g Geometry, m backend.Matrix) gram.Source {
	if g.Design != p.Design {
		m = s.Mul(m, g.Reduce(s, p.Design.Lift(s, s.Identity(p.Design.Rows()))))
	}
	return gram.Cached(s, gram.Left(m, p.Design.X()))
}

func (p *Prior) score(s *backend.Scope, readings *solve.Readings, fit Fit) func() boundedRisk {
	if closed := p.closedForm(readings, fit); closed != nil {
		return closed
	}
	if len(fit) == 0 {
		return known(p.excess(0, 0, 0))
	}
	if fit[0].Design == p.Design && fit[0].IsLeastSquares() {
		return known(p.excess(p.Trace, SquaredLengths(s, p.Sigma, fit.response(s, 0))[0], 0))
	}
	// In general the rows of Qᵀ are formed a panel at a time, which keeps the digits
	// that a Gram matrix of badly conditioned data has lost.
	q, targets := gram.Cached(s, p.weightsOfRows(s, fit)), p.Design.Gram(p.Phi)
	weighted, signal, rows := p.Sigma.Times(s, q), p.Phi.Times(s, p.Design.X()), p.Design.Rows()
	moments, reaches := s.Zeros(rows, rows), s.Zeros(1, rows) // QᵀΣQ, and the diagonal of X·Φ·Σ·Q

	_ = gram.Walk(s, q, func(t *backend.Scope, first int, panel backend.Matrix) { // the failure sticks
		partner := weighted.Columns(t, first, first+panel.Cols)
		t.Syrk(1, panel, partner, 1, moments)
		t.AddScaled(reaches, 1, t.Columns(backend.Dot, signal.Columns(t, first, first+panel.Cols).T(), partner.T()))
	})
	s.Mirror(moments)
	reach, ofSignal, spread := readings.Sum(reaches.T()), readings.Dot(moments, targets), readings.Trace(moments)
	if p.readsBeyondSpan(fit) {
		whole := p.wholeSpread(s, fit)
		spread = func() float64 { return whole }
	}
	return func() boundedRisk {
		gain := 2*reach() - ofSignal()
		return p.excess(gain, spread(), TermRounding*(math.Abs(gain)+p.Trace*(1+spread())))
	}
}

// weightsOfRows returns Qᵀ: the weights for each working row of X, as a target.
func (p *Prior) weightsOfRows(s *backend.Scope, fit Fit) gram.Source {
	if f, ok := fit.byInverses(); ok && f.h == nil && f.Design == p.Design { // its coefficients are B itself
		return f.scored(s, f.Metric.Times(s, f.Combine(s, f.b.B)))
	}
	return fit.Weights(s, p.Design.Lift(s, s.Identity(p.Design.Rows())))
}

// excess takes what a fit gains on tr ΣΦ, its tr QᵀΣQ, and the error of that gain.
func (p *Prior) excess(gain, spread, cancellation float64) boundedRisk {
	return boundedRisk{Excess: theory.Excess{Bias: p.Scale * (p.Trace - gain), Variance: p.Noise * spread}, cancellation: p.Scale * cancellation}
}

func (p *Prior) pathFromZero(s *backend.Scope, g Geometry, sp *solve.Spectrum) *path {
	if g.Design != p.Design {
		return p.pathOfStudent(s, g, sp)
	}
	t := s.Temp()
	defer t.Release()
	second, _ := g.moments(t, sp, p.Sigma, nil)
	var gains backend.Matrix
	switch chain := covariance.Product(p.Phi, p.Sigma, g.Metric); {
	case g.Metric == p.Phi:
		gains = second.Diagonal()
	case chain.Symmetric():
		gains = sp.Project(chain[:]...).Diagonal()
	default:
		directions := gram.Cached(t, sp.Directions())
		gains = gram.StackedRowDots(t, gram.Pair{A: chain.Times(t, directions), B: directions})
	}
	targets := t.Identity(second.Rows)
	if g.Metric != p.Phi {
		targets = sp.Project(p.Phi)
	}
	return g.pathFromZero(s, sp, p.excess(0, 0, 0), t.Scaled(p.Scale, gains), second, t.Scaled(p.Scale, targets), p.Noise)
}

// pathOfStudent returns the path from zero where the fit sees other features than X's own.
func (p *Prior) pathOfStudent(s *backend.Scope, g Geometry, sp *solve.Spectrum) *path {
	t := s.Temp()
	defer t.Release()
	directions, rows := gram.Cached(t, g.scored(t, g.Metric.Times(t, sp.Directions()))), p.combined(t, g, sp.Frame())
	second := covariance.Grams(t, directions, covariance.Product(p.Sigma))[0]
	targets := t.Scaled(p.Scale, covariance.Grams(t, rows, covariance.Product(p.Phi))[0])
	gains := gram.StackedRowDots(t, gram.Pair{A: p.Phi.Times(t, rows), B: p.Sigma.Times(t, directions)})
	return g.pathFromZero(s, sp, p.excess(0, 0, 0), t.Scaled(p.Scale, gains), second, targets, p.Noise)
}

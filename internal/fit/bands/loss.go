package bands

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// A system is what all targets share at some strengths of the bands, log(size_b/μ_b).
type system struct {
	strengths []float64
	a         backend.Matrix // A = W·(I + K)⁻¹; NaN where rounding leaves none
}

func (p *Problem) systemAt(s *backend.Scope, strengths []float64) system {
	inverse := s.Scaled(math.Exp(strengths[0]), p.grams[0])
	for b := 1; b < len(p.grams); b++ {
		s.AddScaled(inverse, math.Exp(strengths[b]), p.grams[b])
	}
	s.AddConstant(inverse.Diagonal(), 1)
	s.CholeskyOrNaN(inverse)
	s.CholeskyInverse(inverse)
	return system{strengths, p.design.Lift(s, inverse)}
}

// A loss is the log of the sum of squared held-out residuals of some targets. Its
// variables are the bands' strengths.
type loss struct {
	*Problem
	s       *backend.Scope
	y       backend.Matrix // less its part along the free columns
	reduced backend.Matrix // Wᵀ·y
	beyond  backend.Matrix // P·y
}

func (p *Problem) newLoss(s *backend.Scope, y mat.Matrix) *loss {
	targets := p.design.LessFree(s, s.FromGonum(y))
	l := &loss{Problem: p, s: s, y: targets, reduced: p.design.Reduce(s, targets), beyond: s.Zeros(targets.Rows, targets.Cols)}
	if p.design.Rows() < p.design.Freedom() {
		l.beyond = s.Sub(targets, p.design.Lift(s, l.reduced))
	}
	return l
}

// at returns the loss, which is infinite where rounding leaves none, and sets gradient
// unless that is nil.
func (l *loss) at(strengths, gradient []float64) float64 {
	t := l.s.Temp()
	defer t.Release()
	return l.of(l.systemAt(t, strengths), gradient)
}

// of returns the loss of a system.
//
// With held-out residuals e_g, and v_g = R_gg⁻¹·e_g for the scored part of those, the sum of
// squares has the derivative −2·⟨K_b/μ_b, M⟩ in the strength of band b, where
// M = Σ_g A_gᵀ·v_g·(Aᵀ·y − A_gᵀ·e_g)ᵀ.
func (l *loss) of(at system, gradient []float64) float64 {
	t := l.s.Temp()
	defer t.Release()
	residuals := t.Add(t.Mul(at.a, l.reduced), l.beyond)
	sum, matrixOfGradient := l.folds.holdOut(t, at.a, residuals)
	if !(sum > 0) {
		return math.Inf(1)
	}
	if gradient != nil {
		m := matrixOfGradient(t.Mul(at.a.T(), l.y))
		for b, k := range l.grams {
			gradient[b] = -2 * math.Exp(at.strengths[b]) * t.Dot(k, m) / sum
		}
	}
	return math.Log(sum)
}

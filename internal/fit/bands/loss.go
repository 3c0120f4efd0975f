package bands

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A loss is the log of the sum of squared held-out residuals of some targets. Its
// variables are the bands' strengths, log(size_b/μ_b).
type loss struct {
	*Problem
	s       *backend.Scope
	reduced backend.Matrix // Wᵀ·y
	beyond  backend.Matrix // P·y

	// A row for each fold and target, of the two factors of the gradient.
	left, right *mat.Dense
}

func (p *Problem) newLoss(s *backend.Scope, y mat.Matrix) *loss {
	targets := p.design.LessFree(s, s.FromGonum(y))
	l := &loss{Problem: p, s: s, reduced: p.design.Reduce(s, targets), beyond: s.Zeros(targets.Rows, targets.Cols)}
	if p.design.Rows() < p.design.Freedom() {
		l.beyond = s.Sub(targets, p.design.Lift(s, l.reduced))
	}
	l.left = mat.NewDense(len(p.folds)*targets.Cols, p.design.Rows(), nil)
	l.right = mat.DenseCopyOf(l.left)
	return l
}

// at returns the loss, which is infinite where rounding leaves none, and sets gradient
// unless that is nil.
//
// With A = W·(I + K)⁻¹, held-out residuals e_g, and v_g = R_gg⁻¹·e_g for the scored part
// of those, the sum of squares has the derivative −2·⟨K_b/μ_b, M⟩ in the strength of
// band b, where M = Σ_g A_gᵀ·v_g·(Aᵀ·y − A_gᵀ·e_g)ᵀ.
func (l *loss) at(strengths, gradient []float64) float64 {
	t := l.s.Temp()
	defer t.Release()
	inverse := t.Identity(l.design.Rows())
	for b, k := range l.grams {
		t.AddScaled(inverse, math.Exp(strengths[b]), k)
	}
	if t.Cholesky(inverse) != nil {
		return math.Inf(1)
	}
	t.CholeskyInverse(inverse)
	dual := t.Mul(inverse, l.reduced) // Aᵀ·y
	a, residuals := t.ToGonum(l.design.Lift(t, inverse)), t.ToGonum(t.Add(l.design.Lift(t, dual), l.beyond))

	sum, duals, targets := 0.0, t.ToGonum(dual.T()), dual.Cols
	for g, f := range l.folds {
		own := dense.PickRows(a, f.Out)
		e, v, squares := f.holdOut(own, dense.PickRows(residuals, f.Out))
		if e == nil {
			return math.Inf(1)
		}
		sum += squares
		if gradient != nil {
			rowsOf := func(m *mat.Dense) *mat.Dense { return m.Slice(g*targets, (g+1)*targets, 0, dual.Rows).(*mat.Dense) }
			rowsOf(l.left).Mul(v.T(), own)
			right := rowsOf(l.right)
			right.Mul(e.T(), own)
			right.Sub(duals, right)
		}
	}
	if !(sum > 0) {
		return math.Inf(1)
	}
	if gradient != nil {
		m := t.Mul(t.FromGonum(l.left).T(), t.FromGonum(l.right))
		for b, k := range l.grams {
			gradient[b] = -2 * math.Exp(strengths[b]) * t.Dot(k, m) / sum
		}
	}
	return math.Log(sum)
}

// holdOut returns e_g, v_g and the sum of the scored squares, given A_g and (R·y)_g. The
// first two are nil if R_gg is singular.
func (f fold) holdOut(a, residuals *mat.Dense) (e, v *mat.Dense, squares float64) {
	var block mat.Dense
	block.Mul(a, f.basis.T())
	if f.outside != nil {
		block.Add(&block, f.outside)
	}
	var system mat.Cholesky
	e, v = new(mat.Dense), new(mat.Dense)
	if !system.Factorize(mat.NewSymDense(len(f.Out), block.RawMatrix().Data)) || system.SolveTo(e, residuals) != nil {
		return nil, nil, 0
	}
	scored := mat.DenseCopyOf(e)
	for k, row := range f.Out {
		if _, counts := slices.BinarySearch(f.Scored, row); !counts {
			clear(scored.RawRowView(k))
		}
	}
	_ = system.SolveTo(v, scored) // it has just solved another
	return e, v, math.Pow(scored.Norm(2), 2)
}

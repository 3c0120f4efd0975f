package solve

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A complement is an orthonormal basis N of all that is orthogonal to c orthonormal
// columns Q. With Q turned so that its first c rows Q₁ are symmetric and not negative,
//
//	Nᵀ·x = x₂ − Q₂·(x₁ + (I + Q₁)⁻¹·Q₂ᵀ·x₂),
//
// which is a reflection, and costs c products for each entry.
type complement struct {
	lower  backend.Matrix // Q₂
	damped backend.Matrix // Q₂·(I + Q₁)⁻¹
}

func newComplement(s *backend.Scope, q backend.Matrix) *complement {
	t, c := s.Temp(), q.Cols
	defer t.Release()
	top := t.ToGonum(q.RowRange(0, c))
	var svd mat.SVD
	if t.Err() != nil || !svd.Factorize(top, mat.SVDFull) {
		unknown := s.New(q.Rows-c, c) // only a failed stream gives entries that are not finite
		return &complement{unknown, unknown}
	}
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	onePlus := svd.Values(nil)
	for k := range onePlus {
		onePlus[k]++
	}
	turned, back := t.Mul(q.RowRange(c, q.Rows), t.FromGonum(&right)), t.FromGonum(&left).T()
	return &complement{s.Mul(turned, back), s.Mul(t.Div(turned, t.FromVector(onePlus).T()), back)}
}

// reduce returns Nᵀ·x.
func (n *complement) reduce(s *backend.Scope, x backend.Matrix) backend.Matrix {
	c := n.lower.Cols
	along, out := s.Clone(x.RowRange(0, c)), s.Clone(x.RowRange(c, x.Rows))
	s.Gemm(1, n.damped.T(), out, 1, along)
	s.Gemm(-1, n.lower, along, 1, out)
	return out
}

// lift returns N·v.
func (n *complement) lift(s *backend.Scope, v backend.Matrix) backend.Matrix {
	c := n.lower.Cols
	out := s.New(c+v.Rows, v.Cols)
	first, rest := out.RowRange(0, c), out.RowRange(c, out.Rows)
	s.Gemm(-1, n.lower.T(), v, 0, first)
	s.Copy(rest, v)
	s.Gemm(1, n.damped, first, 1, rest)
	return out
}

// of returns Nᵀ·x, in which a column that Q explains but for rounding is 0.
func (n *complement) of(x gram.Source, tolerance float64) gram.Source {
	reduce := func(s *backend.Scope, panel backend.Matrix) backend.Matrix {
		rest := n.reduce(s, panel)
		clearRounding(s, rest, s.Columns(backend.AbsMax, panel, panel), tolerance)
		return rest
	}
	return gram.MapRows(x, gram.RowMap{Rows: n.lower.Rows, Apply: reduce, Transposed: n.lift})
}

// clearRounding zeroes each column of a that is only the rounding of one of the given size.
func clearRounding(s *backend.Scope, a, sizes backend.Matrix, tolerance float64) {
	excess := s.Combine(backend.Linear, 1, s.Columns(backend.AbsMax, a, a), -roundingLevel(tolerance), sizes)
	s.MultiplyBy(a, s.Combine(backend.Step, 1, excess, 0, excess))
}

// roundingLevel is the tolerance with a margin, which small matrices need.
func roundingLevel(tolerance float64) float64 { return max(tolerance, 128*epsilon) }

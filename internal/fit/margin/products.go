package margin

import (
	"cmp"
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// Products is the matrix K of the samples' inner products, held whole or as its factor.
//
// Under a free bias a constant is added to K. That changes nothing, since the
// coefficients sum to 0, and it makes centred data definite.
type Products struct {
	whole, factor backend.Matrix // one is empty
	bias          bool
	scale         float64 // the largest entry
}

// WholeProducts returns the products that k holds.
func WholeProducts(s *backend.Scope, k backend.Matrix, bias bool) Products {
	p := Products{whole: s.Clone(k), bias: bias, scale: cmp.Or(s.AbsMax(k.Diagonal()), 1)}
	if bias {
		s.AddConstant(p.whole, p.scale/float64(k.Rows))
	}
	return p
}

// ProductsOfRows returns the products of the rows of x without forming them, which suits tall data.
func ProductsOfRows(s *backend.Scope, x backend.Matrix, bias bool) Products {
	p := Products{factor: s.Zeros(x.Rows, x.Cols+1), bias: bias, scale: cmp.Or(s.AbsMax(s.ColumnSquares(x.T())), 1)}
	s.Copy(p.factor.ColRange(0, x.Cols), x)
	if bias {
		s.Fill(p.factor.Col(x.Cols), math.Sqrt(p.scale/float64(x.Cols)))
	}
	return p
}

// times returns K·v.
func (p Products) times(s *backend.Scope, v []float64) []float64 {
	t := s.Temp()
	defer t.Release()
	if p.factor.Empty() {
		return t.Values(t.Mul(p.whole, t.FromVector(v)))
	}
	return t.Values(t.Mul(p.factor, t.Mul(p.factor.T(), t.FromVector(v))))
}

// solver returns the function v ↦ (K + diag(diagonal))⁻¹·v, or nil if rounding leaves none. It
// keeps the diagonal above rounding, which shortens a step but does not move its goal.
func (p Products) solver(s *backend.Scope, diagonal []float64) func([]float64) []float64 {
	const floor = 1e-12
	d := s.Clone(s.FromVector(diagonal))
	s.AddConstant(d, floor*p.scale)
	var system, divided backend.Matrix
	if p.factor.Empty() {
		system = s.Clone(p.whole)
		s.AddScaled(system.Diagonal(), 1, d)
	} else {
		system, divided = s.Identity(p.factor.Cols), s.Div(p.factor, d)
		s.Syrk(1, divided.T(), p.factor.T(), 1, system)
	}
	if s.Cholesky(system) != nil {
		return nil
	}
	return func(values []float64) []float64 {
		v := s.Clone(s.FromVector(values))
		if p.factor.Empty() {
			s.CholeskySolve(system, v)
			return s.Values(v)
		}
		weights := s.Mul(divided.T(), v) // Woodbury's identity
		s.CholeskySolve(system, weights)
		s.Gemm(-1, p.factor, weights, 1, v)
		return s.Values(s.Div(v, d))
	}
}

package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// A frame is a matrix T that makes the rows of T·X, the directions, orthonormal in a metric.
//
// Where X is badly conditioned they are so only to a few digits. The frame then
// corrects for their true Gram matrix I + E, which leaves a residual as small as an
// orthogonal Q would.
type frame struct {
	design *Design
	metric covariance.Matrix
	t      backend.Matrix

	projections memo.Map[covariance.Chain, backend.Matrix]

	// The rest is set only where the Gram matrix is not used.
	directions gram.Source
	excess     backend.Matrix // E

	// The product T·X is accurate but in the head's columns, which are kept here.
	parts *split
	head  backend.Matrix

	// The weights of large columns cancel, and are restored from their known
	// coordinates along the directions of another frame.
	anchor   *frame
	onAnchor backend.Matrix
}

func (f *frame) measureExcess(products backend.Matrix) {
	f.design.s.AddConstant(products.Diagonal(), -1)
	f.excess = products
}

// Frame returns T = Λ^−½·Uᵀ.
func (f *frame) Frame() backend.Matrix { return f.t }

// Directions returns V = T·X, whose rows are orthonormal in the metric.
func (f *frame) Directions() gram.Source {
	if f.directions == nil {
		return gram.MapRows(f.design.x, gram.RowMap{
			Rows:       f.t.Rows,
			Apply:      func(s *backend.Scope, m backend.Matrix) backend.Matrix { return s.Mul(f.t, m) },
			Transposed: func(s *backend.Scope, m backend.Matrix) backend.Matrix { return s.Mul(f.t.T(), m) },
		})
	}
	return f.directions
}

// combine returns cᵀ·V, if it can without forming V.
func (f *frame) combine(s *backend.Scope, c backend.Matrix) gram.Source {
	switch {
	case f.directions == nil:
		return f.design.Combine(s, s.Mul(f.t.T(), c))
	case f.parts != nil:
		return f.parts.replace(gram.Left(s.Mul(c.T(), f.t), f.design.x), s.Mul(c.T(), f.head))
	}
	return gram.Left(c.T(), f.directions)
}

// Along returns V·vᵀ.
func (f *frame) Along(s *backend.Scope, v gram.Source) backend.Matrix {
	switch {
	case f.directions == nil:
		return s.Mul(f.t, gram.Product(s, f.design.x, v))
	case f.parts != nil:
		along := s.Mul(f.t, gram.Product(s, f.parts.tail, v))
		s.Gemm(1, f.head, f.parts.pick(s, v).T(), 1, along)
		return along
	}
	return gram.Product(s, f.directions, v)
}

// Project returns V·w·Vᵀ for the symmetric product w of the factors, for reading only.
func (f *frame) Project(factors ...covariance.Matrix) backend.Matrix {
	w := covariance.Product(factors...)
	projected, _ := f.projections.Get(w, func() (backend.Matrix, error) { return f.project(f.design.s, w), nil })
	return projected
}

func (f *frame) project(s *backend.Scope, w covariance.Chain) backend.Matrix {
	switch {
	case f.directions == nil:
		return f.sandwich(s, f.design.Gram(w[:]...))
	case f.parts != nil && isDiagonal(w):
		projected := f.sandwich(s, f.parts.tailGram(w))
		f.parts.addHead(s, projected, f.head, w)
		return projected
	default:
		return covariance.Grams(s, f.directions, w)[0]
	}
}

// sandwich returns T·k·Tᵀ.
func (f *frame) sandwich(s *backend.Scope, k backend.Matrix) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	out := s.New(f.t.Rows, f.t.Rows)
	s.Syrk(1, t.Mul(f.t, k), f.t, 0, out)
	s.Mirror(out)
	return out
}

// weights fits the given share of y along each direction.
func (f *frame) weights(s *backend.Scope, y, shares backend.Matrix) gram.Source {
	const corrections = 4 // each gains the digits that the frame has
	t := s.Temp()
	defer t.Release()
	target := t.Mul(f.t, y)
	along := s.Hadamard(target, shares)
	if f.directions != nil {
		for range corrections {
			t.Copy(along, t.Hadamard(t.Sub(target, t.Mul(f.excess, along)), shares))
		}
	}
	weights := f.metric.Times(s, f.combine(s, along))
	if f.anchor != nil {
		for range corrections {
			weights = gram.Cached(s, weights)
			missed := s.Sub(s.Mul(f.onAnchor, along), f.anchor.Along(s, weights))
			weights = gram.Add(weights, f.anchor.combine(s, missed))
		}
	}
	return weights
}

// overRoots returns the rows of m, each over the root of its value.
func overRoots(s *backend.Scope, m backend.Matrix, values []float64) backend.Matrix {
	return s.Div(m.T(), s.Sqrt(s.FromVector(values)).T()).T()
}

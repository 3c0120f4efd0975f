package solve

import (
	"math"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
)

// A stage is one spectrum, seen from the samples. Its basis B has the free columns
// and then the eigenvectors, and P = I − B·Bᵀ keeps what no weights can fit.
type stage struct {
	*Spectrum
	basis    basis
	y        backend.Matrix
	along    backend.Matrix        // Bᵀ·y
	outside  func() backend.Matrix // P·y
	exact    bool                  // P is 0, since the data can fit any target
	rounding float64               // the ‖P·z‖² that rounding may give a unit z with P·z = 0

	doubtful   []bool             // for each batch of folds: see findDoubtful
	eigenbases map[int]eigenbasis // of the small doubtful batches, by their index
}

func newStage(s *backend.Scope, sp *Spectrum, y backend.Matrix) *stage {
	const mostRounding = 1e-9
	d := sp.design
	st := &stage{Spectrum: sp, basis: sp.basis(s), y: y, exact: d.free.count()+sp.Rank() == d.samples}
	st.along = st.basis.coordinates(s, y)
	st.outside = sync.OnceValue(func() backend.Matrix { return st.project(s, y) })
	condition := 1.0
	if d.Determined(sp.metric) {
		condition = d.tall.condition
	} else if sp.Rank() > 0 {
		condition = math.Sqrt(sp.Values[0] / sp.Values[sp.Rank()-1])
	}
	st.rounding = min(math.Pow(16*roundingLevel(d.tolerance)*condition, 2), mostRounding)
	return st
}

// project returns P·z.
func (st *stage) project(s *backend.Scope, z backend.Matrix) backend.Matrix {
	return s.Sub(z, st.basis.combination(s, st.basis.coordinates(s, z)))
}

// outsideOf returns some rows of P·y, given those rows of the basis.
func (st *stage) outsideOf(s *backend.Scope, rows rowSet, basis backend.Matrix) backend.Matrix {
	if st.exact {
		return s.Zeros(rows.count(), st.y.Cols)
	}
	return s.Sub(rows.of(s, st.y), s.Mul(basis, st.along))
}

// left returns μ/(λ + μ), the share of y that the fit leaves along each vector of the
// basis, in a column for each penalty. A penalty far below rounding stands for the
// limit μ → 0, in which R_gg is singular but R_gg⁻¹·R is not.
func (st *stage) left(s *backend.Scope, mus ...float64) backend.Matrix {
	shares := make([]float64, 0, st.along.Rows*len(mus))
	for _, mu := range mus {
		shares = append(shares, make([]float64, st.design.free.count())...)
		for _, value := range st.Values {
			size := max(math.Abs(mu), epsilon*epsilon*st.Values[st.Rank()-1])
			shares = append(shares, 1/(1+value/math.Copysign(size, mu)))
		}
	}
	return s.FromValues(st.along.Rows, len(mus), shares)
}

package solve

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// A peeled matrix X has Uᵀ·X = G, where the rows of G are orthogonal and its null
// space is left out. That is its SVD, in a form that is accurate for each column,
// whatever their sizes.
type peeled struct {
	u, g   backend.Matrix
	values []float64 // the squared lengths of the rows of G, descending
}

// peel finds the singular values a level at a time, as block Jacobi would. The
// eigenvectors of a Gram matrix settle those near the top. The other rows are made
// orthogonal to them, and give the next Gram matrix. Only rows are ever combined,
// so each column keeps its own digits.
//
// sizes has the length by which the rounding in each column is measured.
func peel(s *backend.Scope, x backend.Matrix, sizes []float64, tolerance float64) (peeled, error) {
	n, m := x.Rows, x.Cols
	p := &peeling{work: s.Zeros(n, m+n), columns: m, sizes: sizes, rounding: roundingLevel(tolerance)}
	s.Copy(p.work.ColRange(0, m), x)
	s.Fill(p.work.ColRange(m, m+n).Diagonal(), 1)
	for more := n > 0; more; {
		t := s.Temp()
		settled, err := p.settleLevel(t)
		t.Release()
		more = err == nil && settled > 0 && len(p.values) < n && p.clean(t)
		t.Release()
		if err != nil {
			return peeled{}, err
		}
	}
	done := p.work.RowRange(0, len(p.values))
	return peeled{u: done.ColRange(m, m+n).T(), g: done.ColRange(0, m), values: p.values}, s.Err()
}

type peeling struct {
	work     backend.Matrix // [Uᵀ·X, Uᵀ], the settled rows first
	columns  int            // of X
	values   []float64      // of the settled rows
	sizes    []float64
	rounding float64
}

// rest returns the rows that are not settled, and their part in X.
func (p *peeling) rest() (all, data backend.Matrix) {
	all = p.work.RowRange(len(p.values), p.work.Rows)
	return all, all.ColRange(0, p.columns)
}

// settleLevel turns the other rows to the eigenvectors of their Gram matrix, and
// settles those that it gives accurately. It returns their number.
func (p *peeling) settleLevel(s *backend.Scope) (int, error) {
	const level = 1e-5 // the least share of the top eigenvalue that keeps eleven digits
	rest, data := p.rest()
	vectors, values, err := eigh(s, s.Gram(data))
	if err != nil {
		return 0, err
	}
	for _, part := range []backend.Matrix{data, rest.ColRange(p.columns, rest.Cols)} {
		t := s.Temp()
		t.Copy(part, t.Mul(vectors.T(), part))
		t.Release()
	}
	count := countAbove(values, level*values[0])
	relative := s.Div(data.RowRange(0, count), s.FromVector(p.sizes).T()).T()
	for k, largest := range s.Values(s.Columns(backend.AbsMax, relative, relative).T()) {
		if !(largest > p.rounding) {
			count = min(count, k)
		}
	}
	p.values = append(p.values, values[:count]...)
	return count, nil
}

// clean readies the other rows for the next level, and reports whether they hold
// more than rounding. The rounding of a large column could pass there for data. So it
// is cleared, and orthogonality then restores the tiny entries that belong in its place.
func (p *peeling) clean(s *backend.Scope) bool {
	const harmless = 16 // times a column that still holds data, at most
	rest, data := p.rest()
	t := s.Temp()
	t.AddScaled(rest, -1, p.alongSettled(t))
	t.Release()
	largestLive := 0.0
	for j, square := range s.Values(s.ColumnSquares(data).T()) {
		if math.Sqrt(square) > p.rounding*p.sizes[j] {
			largestLive = max(largestLive, p.sizes[j])
		}
	}
	keep, cleared := make([]float64, p.columns), make([]float64, p.columns)
	for j, size := range p.sizes {
		if size <= harmless*largestLive {
			keep[j] = 1
		} else {
			cleared[j] = 1
		}
	}
	if largestLive > 0 && slices.Contains(cleared, 1) {
		s.MultiplyBy(data, s.FromVector(keep).T())
		along := p.alongSettled(s).ColRange(0, p.columns)
		s.MultiplyBy(along, s.FromVector(cleared).T())
		s.AddScaled(data, -1, along)
	}
	return largestLive > 0
}

// alongSettled returns the part of the other rows that lies along the settled ones.
func (p *peeling) alongSettled(s *backend.Scope) backend.Matrix {
	settled := p.work.RowRange(0, len(p.values))
	_, data := p.rest()
	overlaps := s.Mul(data, settled.ColRange(0, p.columns).T())
	s.DivideBy(overlaps, s.FromVector(slices.Clone(p.values)).T())
	return s.Mul(overlaps, settled)
}

// eigh overwrites the symmetric k, and returns its eigenvectors and its eigenvalues, descending.
func eigh(s *backend.Scope, k backend.Matrix) (vectors backend.Matrix, values []float64, err error) {
	ascending := s.New(k.Rows, 1)
	if err := s.Eigh(k, ascending); err != nil {
		return vectors, nil, err
	}
	values = s.Values(ascending)
	slices.Reverse(values)
	return s.Clone(k.Reversed()), values, s.Err()
}

// columnLengths returns the length of each column.
func columnLengths(s *backend.Scope, x backend.Matrix) []float64 {
	t := s.Temp()
	defer t.Release()
	return t.Values(t.Sqrt(t.ColumnSquares(x)).T())
}

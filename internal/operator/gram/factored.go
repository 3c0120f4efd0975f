package gram

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// A RowMap is a matrix P, given by its products.
type RowMap struct {
	Rows int
	// Apply returns P·m, and Transposed Pᵀ·m. Neither changes m.
	Apply, Transposed func(s *backend.Scope, m backend.Matrix) backend.Matrix
}

// MapRows returns P·x. If x is sparse, products take its entries first and P after them.
func MapRows(x Source, p RowMap) Source {
	mapped := Derive(x, p.Rows, func(s *backend.Scope, j0, j1 int) backend.Matrix { return p.Apply(s, x.Columns(s, j0, j1)) }).(*source)
	if f := factorsOf(x); f != nil {
		mapped.factors = &factors{f.entries, append(slices.Clip(f.maps), p)}
	}
	return mapped
}

// IsSparse reports whether the products of x cost by its entries.
func IsSparse(x Source) bool { return factorsOf(x) != nil }

// factors say that a source is a sparse matrix with some maps applied to it in turn.
type factors struct {
	entries *Sparse
	maps    []RowMap
}

// factorsOf returns nil for a dense source.
func factorsOf(x Source) *factors {
	switch x := x.(type) {
	case *source:
		return x.factors
	case Compressible:
		if entries := x.Compressed(); entries != nil {
			return &factors{entries: entries}
		}
	}
	return nil
}

func (f *factors) apply(s *backend.Scope, m backend.Matrix) backend.Matrix {
	for _, p := range f.maps {
		m = p.Apply(s, m)
	}
	return m
}

func (f *factors) transposed(s *backend.Scope, m backend.Matrix) backend.Matrix {
	for _, p := range slices.Backward(f.maps) {
		m = p.Transposed(s, m)
	}
	return m
}

// left returns the columns of m·x.
func (f *factors) left(m backend.Matrix) ColumnsFunc {
	var coefficients []float64 // of each row of the entries
	return func(s *backend.Scope, j0, j1 int) backend.Matrix {
		if coefficients == nil {
			coefficients = s.Values(f.transposed(s, m.T()).T())
		}
		height := m.Rows
		panel := make([]float64, height*(j1-j0))
		for j := j0; j < j1; j++ {
			rows, values := f.entries.Column(j)
			for k, i := range rows {
				floats.AddScaled(panel[(j-j0)*height:][:height], values[k], coefficients[int(i)*height:][:height])
			}
		}
		return s.FromValues(height, j1-j0, panel)
	}
}

// product returns x·bᵀ, which may be a transposed view, for reading only.
func (f *factors) product(s *backend.Scope, b Source) backend.Matrix {
	height, _ := b.Dims()
	sums := make([]float64, height*f.entries.N)
	eachPanel(s, []Source{b}, func(t *backend.Scope, j0, j1 int) {
		panel := t.Values(b.Columns(t, j0, j1))
		for j := j0; j < j1; j++ {
			rows, values := f.entries.Column(j)
			for k, i := range rows {
				floats.AddScaled(sums[int(i)*height:][:height], values[k], panel[(j-j0)*height:][:height])
			}
		}
	})
	return f.apply(s, s.FromValues(height, f.entries.N, sums).T())
}

// mostShrinkage is the most by which the maps may shrink a sum of squares that is taken
// before them. It costs a few bits.
const mostShrinkage = 16

// gram returns x·diag(w)·xᵀ, unless the maps would cancel its digits.
func (f *factors) gram(s *backend.Scope, w Weights) (k backend.Matrix, accurate bool) {
	t := s.Temp()
	defer t.Release()
	unmapped := f.entries.gram(t, w)
	mapped := f.apply(t, f.apply(t, unmapped).T())
	if t.Trace(unmapped) > mostShrinkage*t.Trace(mapped) {
		return k, false
	}
	k = s.Clone(mapped)
	s.Mirror(k)
	return k, true
}

// gram returns m·diag(w)·mᵀ. The host sums the pairs of entries in each column, and
// the device the crowded columns.
func (m *Sparse) gram(s *backend.Scope, w Weights) backend.Matrix {
	n, d := m.Dims()
	sums, crowded := make([]float64, n*n), NewSparse(n, 0)
	for j, weight := range w.of(0, d) {
		rows, values := m.Column(j)
		if m.crowded(j) {
			for k, i := range rows {
				crowded.Append(int(i), math.Sqrt(weight)*values[k])
			}
			crowded.EndColumn()
			continue
		}
		for a, i := range rows {
			column, factor := sums[int(i)*n:][:n], weight*values[a]
			for b, other := range rows {
				column[other] += factor * values[b]
			}
		}
		if j%Width(n) == 0 && s.Err() != nil {
			break
		}
	}
	k := s.FromValues(n, n, sums)
	if len(crowded.Values) == 0 {
		return k
	}
	k = s.Clone(k)
	_ = Walk(s, crowded, func(t *backend.Scope, _ int, panel backend.Matrix) { t.Syrk(1, panel, panel, 1, k) }) // the failure sticks
	s.Mirror(k)
	return k
}

// columnSquares returns the squared length of each column of x.
func (f *factors) columnSquares(s *backend.Scope) []float64 {
	n, d := f.entries.Dims()
	metric := s.Values(f.transposed(s, f.apply(s, s.Identity(n))))
	squares, t := make([]float64, d), s.Temp()
	for j := range squares {
		rows, values := f.entries.Column(j)
		if !f.entries.crowded(j) {
			for a, i := range rows {
				for b, other := range rows {
					squares[j] += values[a] * metric[int(i)*n+int(other)] * values[b]
				}
			}
		}
		if floats.Dot(values, values) > mostShrinkage*squares[j] {
			column := f.apply(t, f.entries.Columns(t, j, j+1))
			squares[j] = t.Dot(column, column)
			t.Release()
		}
	}
	return squares
}

// weighed returns the factors of x with each column multiplied by its weight.
func (f *factors) weighed(w Weights) *factors { return &factors{f.entries.weighed(w), f.maps} }

package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Factor is features Φ of the samples, with Φ·Φᵀ = K up to terms that an intercept takes.
type Factor struct {
	Features gram.Source

	table *Table
	dual  func(s *backend.Scope, w backend.Matrix) backend.Matrix
	means backend.Matrix // of the columns of K, if it was centred
}

// Factor factors the kernel matrix: by Cholesky where that is plainly of full rank,
// and else by the eigenvalues that stand above rounding.
func (table *Table) Factor(s *backend.Scope, k Kernel, intercept bool) (*Factor, error) {
	const leastPivot = 1e-8
	matrix, largest, err := table.ofDistinct(s, k)
	if err != nil {
		return nil, err
	}
	f, root := &Factor{table: table}, s.Clone(matrix)
	if s.Cholesky(root) == nil && slices.Min(s.Values(root.Diagonal())) > math.Sqrt(leastPivot*largest) {
		s.ClearUpper(root)
		f.Features = gram.InRuns(gram.Resident(root), []gram.Run{{End: root.Cols, Triangular: true}})
		f.dual = func(t *backend.Scope, w backend.Matrix) backend.Matrix {
			coefficients := t.Clone(w)
			t.Trsm(backend.Upper, root.T(), coefficients)
			return coefficients
		}
	} else if err := f.bySpectrum(s, matrix, largest, intercept); err != nil {
		return nil, err
	}
	if table.HasCopies() {
		f.Features = gram.Rows(f.Features, table.position)
	}
	return f, nil
}

// bySpectrum leaves the constant to an intercept. Among the features it would be known
// only to rounding, and an interpolator would fit the difference.
func (f *Factor) bySpectrum(s *backend.Scope, matrix backend.Matrix, largest float64, intercept bool) error {
	const epsilon = 0x1p-52
	s.Mirror(matrix)
	n, vectors := matrix.Rows, matrix
	if intercept {
		f.means = s.Scaled(1/float64(n), s.ColumnSums(matrix))
		vectors = gram.ContrastGram(s, vectors)
	}
	ascending := s.New(vectors.Rows, 1)
	if err := s.Eigh(vectors, ascending); err != nil {
		return err
	}
	first, _ := slices.BinarySearch(s.Values(ascending), 16*epsilon*float64(n)*largest)
	if first == vectors.Cols {
		return badinput.Errorf("the kernel tells no two samples apart: give a larger gamma, or none")
	}
	kept, roots := vectors.ColRange(first, vectors.Cols), s.Sqrt(ascending.RowRange(first, vectors.Cols))
	if intercept {
		kept = gram.FromContrasts(s, kept)
	}
	f.Features = gram.Resident(s.Hadamard(kept, roots.T()))
	f.dual = func(t *backend.Scope, w backend.Matrix) backend.Matrix { return t.Mul(kept, t.Div(w, roots)) }
	return nil
}

// Coefficients returns the α and the offsets for which K·α + offsets = Φ·w.
func (f *Factor) Coefficients(s *backend.Scope, w mat.Matrix) (coefficients *mat.Dense, offsets []float64) {
	t := s.Temp()
	defer t.Release()
	dual := f.dual(t, t.FromGonum(w))
	offsets = make([]float64, dual.Cols)
	if !f.means.Empty() {
		offsets = t.Values(t.Scaled(-1, t.Mul(f.means, dual)))
	}
	ofDistinct := t.ToGonum(dual)
	coefficients = mat.NewDense(len(f.table.position), dual.Cols, nil)
	for k, row := range f.table.distinct {
		coefficients.SetRow(row, ofDistinct.RawRowView(k))
	}
	return coefficients, offsets
}

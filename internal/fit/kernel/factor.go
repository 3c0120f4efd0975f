package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Table holds the arguments between all samples, which every γ shares. Copies of a
// sample are held once, so that they get the very same features.
type Table struct {
	kind      string
	arguments *mat.Dense // between the distinct samples
	distinct  []int      // the first row of each
	position  []int      // of each row among them
}

// NewTable returns the table of the rows of samples.
func NewTable(s *backend.Scope, kind string, samples *mat.Dense) *Table {
	table := &Table{kind: kind}
	for i := range samples.RawMatrix().Rows {
		at := slices.IndexFunc(table.distinct, func(j int) bool { return slices.Equal(samples.RawRowView(i), samples.RawRowView(j)) })
		if at < 0 {
			at, table.distinct = len(table.distinct), append(table.distinct, i)
		}
		table.position = append(table.position, at)
	}
	all, count := Arguments(s, kind, samples, samples), len(table.distinct)
	table.arguments = mat.NewDense(count, count, nil)
	table.arguments.Apply(func(i, j int, _ float64) float64 { return all.At(table.distinct[i], table.distinct[j]) }, table.arguments)
	return table
}

// UsualGamma returns the γ at which a typical argument counts for 1.
func (table *Table) UsualGamma() float64 {
	count := float64(len(table.distinct))
	typical := mat.Sum(table.arguments) / (count * count)
	if table.kind == Polynomial {
		typical = mat.Trace(table.arguments) / count
	}
	if !(typical > 0) {
		return 1
	}
	return 1 / typical
}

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
	var values mat.Dense
	values.Apply(func(_, _ int, argument float64) float64 { return Value(k, argument) }, table.arguments)
	matrix := s.FromGonum(&values)
	largest := s.AbsMax(matrix.Diagonal())
	if !gram.InRange(largest) {
		return nil, badinput.Errorf("the kernel %v overflows on this data: give a smaller gamma, or none", k)
	}
	f, root := &Factor{table: table}, s.Clone(matrix)
	if s.Cholesky(root) == nil && slices.Min(s.Values(root.Diagonal())) > math.Sqrt(leastPivot*largest) {
		s.ClearUpper(root)
		f.Features = gram.Resident(root)
		f.dual = func(t *backend.Scope, w backend.Matrix) backend.Matrix {
			coefficients := t.Clone(w)
			t.Trsm(backend.Upper, root.T(), coefficients)
			return coefficients
		}
	} else if err := f.bySpectrum(s, matrix, largest, intercept); err != nil {
		return nil, err
	}
	f.Features = gram.Rows(f.Features, table.position)
	return f, nil
}

// bySpectrum leaves the constant to an intercept. Among the features it would be known
// only to rounding, and an interpolator would fit the difference.
func (f *Factor) bySpectrum(s *backend.Scope, matrix backend.Matrix, largest float64, intercept bool) error {
	const epsilon = 0x1p-52
	n, vectors := matrix.Rows, s.Clone(matrix)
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

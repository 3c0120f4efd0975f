package solve

import (
	"math"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// tall is the QR factorisation of the free columns and of X, which together have at
// least as many rows as columns. With full rank it is the solver of ordinary least squares.
type tall struct {
	q basis
	r backend.Matrix // of what the free columns leave of X
	// These are found with the columns at unit norm, so that their units do not matter.
	rank      int
	condition float64 // from above
}

// mildCondition is the largest of the columns' Gram matrix, at a unit diagonal, that is solved as it is. It costs four digits.
const mildCondition = 1e4

// triesGram reports whether tall data is large enough for its d × d Gram matrix to pay.
func triesGram(n, d int) bool { return n >= 4*d && n*d >= 1<<18 }

func newTall(s *backend.Scope, x gram.Source, free Free, tolerance float64) *tall {
	n, d := x.Dims()
	kept := s.Temp()
	s.Defer(kept.Release)
	whole := sync.OnceValue(func() backend.Matrix { return gram.Whole(kept, x) })
	var q basis
	var r backend.Matrix
	accurate := false
	switch entries := gram.Compressed(x); {
	case !triesGram(n, d):
	case entries != nil:
		q, r, accurate = sparseQR(s, entries, free)
	default:
		q, r, accurate = choleskyQR(s, whole(), free)
	}
	if !accurate {
		q, r = householderQR(s, whole(), free)
		kept.Release()
	}
	count := free.count()
	f := &tall{q: q, r: s.Clone(r.Slice(count, count+d, count, count+d)), rank: d}
	f.setRank(s, r.Slice(count-free.Covariates.Cols, count+d, count, count+d), tolerance)
	return f
}

// setRank sets the rank and the condition, given the columns with their parts along the covariates.
func (f *tall) setRank(s *backend.Scope, columns backend.Matrix, tolerance float64) {
	t, d := s.Temp(), f.r.Cols
	defer t.Release()
	if columns.Rows > d {
		clearRounding(t, f.r, t.Columns(backend.AbsMax, columns, columns), tolerance)
	}
	all := t.New(columns.Rows, d)
	t.NormalizeColumns(all, columns, 1)
	unit := all.RowRange(all.Rows-d, all.Rows)
	inverse := t.Identity(d)
	t.Trsm(backend.Upper, unit, inverse)
	// This bound proves a full rank without an SVD, unless the matrix is very nearly singular.
	f.condition = math.Sqrt(float64(d) * t.Dot(inverse, inverse))
	if f.condition*roundingLevel(tolerance) < 1 {
		return
	}
	if values := t.New(d, 1); t.SVD(unit, values) == nil {
		descending := t.Values(values)
		f.rank = countAbove(descending, roundingLevel(tolerance)*max(1, descending[0]))
	}
}

// beside returns Z = [free columns, x − shift], where shift is a row that the intercept
// absorbs. Without an intercept it is not taken away.
func beside(x, shift backend.Matrix, free Free) basis {
	count := free.count()
	return basis{n: x.Rows, width: count + x.Cols, z: func(s *backend.Scope, rows rowSet) backend.Matrix {
		own := rows.of(s, x)
		if count == 0 {
			return own
		}
		z := s.New(own.Rows, count+own.Cols)
		if !own.IsColumnMajor() {
			z = backend.ColumnMajor(z.Buffer, z.Cols, z.Rows).T() // spare a transposition
		}
		free.put(s, z.ColRange(0, count), rows, x.Rows)
		if free.Intercept {
			s.Map(backend.Linear, 1, own, -1, shift.Broadcast(own.Rows, own.Cols), z.ColRange(count, z.Cols))
		} else {
			s.Copy(z.ColRange(count, z.Cols), own)
		}
		return z
	}}
}

// choleskyQR takes R from the Gram matrix of the columns, and leaves Q as Z·R⁻¹. That
// takes a quarter of the work and no copy of the data, but squares the condition.
func choleskyQR(s *backend.Scope, x backend.Matrix, free Free) (q basis, r backend.Matrix, accurate bool) {
	var means backend.Matrix
	if free.Intercept {
		means = s.Scaled(1/float64(x.Rows), s.ColumnSums(x))
	}
	z := beside(x, means, free)
	products := s.Zeros(z.width, z.width)
	z.eachBlock(s, func(t *backend.Scope, _ rowSet, block backend.Matrix) { t.Syrk(1, block.T(), block.T(), 1, products) })
	s.Mirror(products)
	return fromProducts(s, z, products)
}

// fromProducts factors the columns z, given their Gram matrix, which it overwrites.
func fromProducts(s *backend.Scope, z basis, products backend.Matrix) (q basis, r backend.Matrix, accurate bool) {
	t := s.Temp()
	defer t.Release()
	lengths := t.Sqrt(t.Clone(products.Diagonal()))
	unit := t.Div(t.Div(products, lengths), lengths.T())
	if t.Cholesky(products) != nil {
		return q, r, false
	}
	s.ClearUpper(products)
	r, inverse := products.T(), s.Identity(z.width)
	s.Trsm(backend.Upper, r, inverse)
	unitInverse := t.Gram(t.Hadamard(inverse, lengths))
	return z.times(s, inverse), r, norm(t, unit)*norm(t, unitInverse) <= mildCondition
}

func householderQR(s *backend.Scope, x backend.Matrix, free Free) (basis, backend.Matrix) {
	// Taking the first row away removes a large offset without rounding, and turns a
	// constant column into exact zeros.
	z := beside(x, x.Row(0), free)
	q, r := s.New(z.n, z.width), s.New(z.width, z.width)
	z.eachBlock(s, func(t *backend.Scope, rows rowSet, block backend.Matrix) { t.Copy(rows.of(t, q), block) })
	s.QR(q, r, true)
	return explicitBasis(q), r
}

func (f *tall) fullRank() bool { return f.rank == f.r.Cols }

func (f *tall) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	w := s.Clone(y)
	s.Trsm(backend.Upper, f.r, w)
	return gram.Resident(w.T())
}

func (f *tall) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return s.Zeros(y.Rows, y.Cols)
}

// countAbove returns how many of the descending values exceed a floor.
func countAbove(values []float64, floor float64) (count int) {
	for count < len(values) && values[count] > floor {
		count++
	}
	return count
}

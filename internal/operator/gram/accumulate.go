package gram

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// InRange reports whether data whose largest magnitude is size can be squared, and
// its squares inverted, well within the range of float64.
func InRange(size float64) bool { return size == 0 || 1e-100 <= size && size <= 1e100 }

// Accumulate returns, from one pass over x, the matrix x·diag(w)·xᵀ for each of
// the weights and then x·pᵀ for each of the partners, which must come out
// symmetric, as when p = x·A with a symmetric A.
func Accumulate(s *backend.Scope, x Source, weights []Weights, partners []Source) []backend.Matrix {
	if f := factorsOf(x); f != nil {
		return accumulateSparse(s, x, f, weights, partners)
	}
	return accumulateDense(s, x, weights, partners)
}

func accumulateSparse(s *backend.Scope, x Source, f *factors, weights []Weights, partners []Source) (grams []backend.Matrix) {
	for _, w := range weights {
		k, accurate := f.gram(s, w)
		if !accurate {
			k = accumulateDense(s, x, []Weights{w}, nil)[0]
		}
		grams = append(grams, k)
	}
	for _, partner := range partners {
		k := Product(s, x, partner)
		s.Mirror(k)
		grams = append(grams, k)
	}
	return grams
}

func accumulateDense(s *backend.Scope, x Source, weights []Weights, partners []Source) []backend.Matrix {
	integers := newIntegerSearch(x)
	return sumPanels(s, x, len(weights)+len(partners), func(t *backend.Scope, j0, j1 int, grams []backend.Matrix) {
		var read memo.Value[backend.Matrix]
		panel := func() backend.Matrix { return read.Get(func() backend.Matrix { return x.Columns(t, j0, j1) }) }
		others, theirGrams := integers.add(t, panel, j0, j1, weights, grams[:len(weights)])
		if len(others) > 0 {
			addWeighted(t, drawOf(x), panel, j0, j1, others, theirGrams)
		}
		for k, partner := range partners {
			u := t.Temp()
			u.Syrk(1, panel(), partner.Columns(u, j0, j1), 1, grams[len(weights)+k])
			u.Release()
		}
	})
}

// sumPanels returns so many symmetric matrices, to whose lower triangles add adds each panel of x.
func sumPanels(s *backend.Scope, x Source, count int, add func(t *backend.Scope, j0, j1 int, grams []backend.Matrix)) []backend.Matrix {
	n, _ := x.Dims()
	grams := make([]backend.Matrix, count)
	for k := range grams {
		grams[k] = s.Zeros(n, n)
	}
	eachPanel(s, []Source{x}, func(t *backend.Scope, j0, j1 int) { add(t, j0, j1, grams) })
	for _, k := range grams {
		s.Mirror(k)
	}
	return grams
}

// Product returns a·bᵀ.
func Product(s *backend.Scope, a, b Source) backend.Matrix {
	scratch := s.Temp()
	defer scratch.Release()
	if f := factorsOf(a); f != nil {
		return s.Clone(f.product(scratch, b))
	}
	if f := factorsOf(b); f != nil {
		return s.Clone(f.product(scratch, a).T())
	}
	rows, _ := a.Dims()
	cols, _ := b.Dims()
	product := s.Zeros(rows, cols)
	eachPanel(s, []Source{a, b}, func(t *backend.Scope, j0, j1 int) {
		t.Gemm(1, a.Columns(t, j0, j1), b.Columns(t, j0, j1).T(), 1, product)
	})
	return product
}

// ColumnSquares returns the squared length of each column of x. It waits for the stream.
func ColumnSquares(s *backend.Scope, x Source) []float64 {
	t := s.Temp()
	defer t.Release()
	if f := factorsOf(x); f != nil && f.entries.N <= len(f.entries.Starts) {
		return f.columnSquares(t)
	}
	return t.Values(Collect(t, Derive(x, 1, func(u *backend.Scope, j0, j1 int) backend.Matrix { return u.ColumnSquares(x.Columns(u, j0, j1)) })))
}

// A Pair is two sources of one shape, but that B may be a single row, repeated.
type Pair struct{ A, B Source }

// RowDots returns, from one pass, the inner product of each row of A with the
// same row of B, for each pair. It waits for the stream.
func RowDots(s *backend.Scope, pairs ...Pair) [][]float64 {
	t := s.Temp()
	defer t.Release()
	values := t.Values(StackedRowDots(t, pairs...))
	dots := make([][]float64, len(pairs))
	for k, pair := range pairs {
		rows, _ := pair.A.Dims()
		dots[k], values = values[:rows], values[rows:]
	}
	return dots
}

// StackedRowDots leaves the products of [RowDots] on the device, in one column, and does not wait.
func StackedRowDots(s *backend.Scope, pairs ...Pair) backend.Matrix {
	var sources []Source
	offsets := []int{0}
	for k, pair := range pairs {
		rows, _ := pair.A.Dims()
		sources = append(sources, pair.A, pair.B)
		offsets = append(offsets, offsets[k]+rows)
	}
	sums := s.Zeros(offsets[len(pairs)], 1)
	eachPanel(s, sources, func(u *backend.Scope, j0, j1 int) {
		for k, pair := range pairs {
			a := pair.A.Columns(u, j0, j1)
			b := a
			if pair.B != pair.A {
				b = pair.B.Columns(u, j0, j1).Broadcast(a.Rows, a.Cols)
			}
			u.AddScaled(sums.RowRange(offsets[k], offsets[k+1]), 1, u.Columns(backend.Dot, a.T(), b.T()).T())
			u.Release()
		}
	})
	return sums
}

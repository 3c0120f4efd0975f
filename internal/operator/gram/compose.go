package gram

import "github.com/ridgeless/ridgeless/backend"

// Left returns m·src.
func Left(m backend.Matrix, src Source) Source {
	if f := factorsOf(src); f != nil {
		return Derive(src, m.Rows, f.left(m))
	}
	return Derive(src, m.Rows, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		return s.Mul(m, src.Columns(s, j0, j1))
	})
}

// Scale returns alpha·src.
func Scale(alpha float64, src Source) Source { return Combine(alpha, src, 0, src) }

// Combine returns alpha·a + beta·b. A single row of b is repeated.
func Combine(alpha float64, a Source, beta float64, b Source) Source {
	n, d := a.Dims()
	return &source{n: n, d: d, widths: narrower(widthsOf(a), widthsOf(b)), columns: func(s *backend.Scope, j0, j1 int) backend.Matrix {
		left := a.Columns(s, j0, j1)
		right := left
		if beta != 0 {
			right = b.Columns(s, j0, j1)
		}
		return s.Combine(backend.Linear, alpha, left, beta, right)
	}}
}

// ScaleColumns returns src with each column multiplied by its entry of the single row factors.
func ScaleColumns(src, factors Source) Source {
	if isFresh(src) {
		return Edited(src, func(s *backend.Scope, first int, panel backend.Matrix) {
			s.MultiplyBy(panel, factors.Columns(s, first, first+panel.Cols))
		})
	}
	n, _ := src.Dims()
	return Derive(src, n, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		return s.Hadamard(src.Columns(s, j0, j1), factors.Columns(s, j0, j1))
	})
}

// Rows returns the given rows of src.
func Rows(src Source, rows []int) Source {
	return Derive(src, len(rows), func(s *backend.Scope, j0, j1 int) backend.Matrix {
		return s.PickRows(src.Columns(s, j0, j1), rows)
	})
}

// Banded returns src·A, for an A whose entries are negligible beyond reach of
// its diagonal. multiply gets a window of src and the index of its first column,
// and returns a matrix of that shape, which need not be right within reach of an
// edge that src does not have.
func Banded(s *backend.Scope, src Source, reach int, multiply func(t *backend.Scope, window backend.Matrix, first int) backend.Matrix) Source {
	n, d := src.Dims()
	reach = min(reach, d)
	product := Derive(src, n, func(t *backend.Scope, j0, j1 int) backend.Matrix {
		first := max(j0-reach, 0)
		return multiply(t, src.Columns(t, first, min(j1+reach, d)), first).ColRange(j0-first, j1-first)
	})
	if width := widthOn(s, src); reach > width {
		// Wider blocks keep the halo from outweighing the columns that it serves.
		return newCache(s, product, (reach+width-1)/width*width)
	}
	return product
}

// Add returns a + b. A single row of b is repeated.
func Add(a, b Source) Source { return Combine(1, a, 1, b) }

// Sub returns a − b. A single row of b is repeated.
func Sub(a, b Source) Source { return Combine(1, a, -1, b) }

// Beside returns the columns of a and then those of b.
func Beside(a, b Source) Source {
	n, split := a.Dims()
	_, more := b.Dims()
	return New(n, split+more, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		panel, middle := s.New(n, j1-j0), min(max(split, j0), j1)
		if j0 < middle {
			s.Copy(panel.ColRange(0, middle-j0), a.Columns(s, j0, middle))
		}
		if middle < j1 {
			s.Copy(panel.ColRange(middle-j0, j1-j0), b.Columns(s, middle-split, j1-split))
		}
		return panel
	})
}

package dense

import "github.com/ridgeless/ridgeless/backend"

// fewVectors is how many columns are quicker to multiply one by one than to pack a matrix for.
const fewVectors = 4

// gemv sets y = alpha·a·x + beta·y for a few columns, in one pass over the regular a.
func (t *Team) gemv(alpha float64, a, x Matrix, beta float64, y Matrix) {
	if x.RowStride != 1 {
		copied := t.Scratch(x.Rows, x.Cols)
		defer t.Release(copied)
		t.Copy(copied, x)
		x = copied
	}
	multiply, width := addColumns, 4096
	if a.ColStride == 1 && (a.RowStride != 1 || a.Rows == 1) {
		multiply, width = dotRows, max(16, 4*tileSize/a.Cols)
	}
	if a.Rows*a.Cols <= 4*tileSize && y.Rows*y.Cols <= tileSize { // too little to share out
		sums := t.solo.buffer(mapSlots, y.Rows, y.Cols)
		clear(sums.flat().Column(0))
		multiply(a, x, sums)
		t.Map(backend.Linear, alpha, sums, beta, y, y)
		return
	}
	t.gemvShared(alpha, a, x, beta, y, multiply, width)
}

// gemvShared gives each task at most so many rows of a to multiply.
func (t *Team) gemvShared(alpha float64, a, x Matrix, beta float64, y Matrix, multiply func(a, x, y Matrix), rows int) {
	partial := t.accumulate(newPartition(a.Rows, a.Cols, rows), x.Cols, func(sums Matrix, w window, _ *Team) {
		multiply(w.of(a), x.RowRange(w.j0, w.j1), sums)
	})
	defer t.Release(partial)
	t.Map(backend.Linear, alpha, total(partial, x.Cols), beta, y, y)
}

// addColumns adds a·x to y, for an a whose columns are contiguous.
func addColumns(a, x, y Matrix) {
	whole := roundDown(a.Cols, 4)
	for j := 0; j < whole; j += 4 {
		for v := range x.Cols {
			kernels.Axpy4(a.Rows, a.pointer(0, j), a.ColStride, x.pointer(j, v), y.pointer(0, v))
		}
	}
	for j := whole; j < a.Cols; j++ {
		for v := range x.Cols {
			Axpy(*x.pointer(j, v), a.column(j), y.column(v))
		}
	}
}

// dotRows sets y = a·x, for an a whose rows are contiguous.
func dotRows(a, x, y Matrix) {
	whole := roundDown(a.Rows, 4)
	for i := 0; i < whole; i += 4 {
		for v := range x.Cols {
			kernels.Dot4(a.Cols, a.pointer(i, 0), a.RowStride, x.pointer(0, v), y.pointer(i, v))
		}
	}
	for i := whole; i < a.Rows; i++ {
		for v := range x.Cols {
			*y.pointer(i, v) = kernels.Dot(a.Cols, a.pointer(i, 0), x.pointer(0, v))
		}
	}
}

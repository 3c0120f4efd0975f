package dense

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// Cholesky overwrites the lower triangle of a with L, where a = L·Lᵀ.
func (t *Team) Cholesky(a Matrix) error {
	if pivots := t.cholesky(a); pivots < a.Rows {
		return &backend.NotPositiveDefiniteError{Pivot: pivots}
	}
	return nil
}

// cholesky returns how many pivots were positive. It goes panel by panel, and one
// thread factors the next diagonal block while the others update the rest.
func (t *Team) cholesky(a Matrix) int {
	n, width := a.Rows, 240
	switch {
	case n <= cacheOrder:
		var pivots int
		t.solo.inTiles(a, func(l Matrix) { pivots = choleskyPadded(l, n) })
		return pivots
	case n <= 1200:
		width = 120
	}
	pivots := t.cholesky(a.Slice(0, width, 0, width))
	for j := width; pivots == j && j < n && !t.Cancelled(); j += width {
		next := min(j+width, n)
		panel := a.Slice(j, n, j-width, j)
		t.Trsm(backend.Lower, a.Slice(j-width, j, j-width, j), panel.T())
		top, block := panel.RowRange(0, next-j), a.Slice(j, next, j, next)
		t.multiply(product{
			alpha: -1, a: panel.RowRange(next-j, n-j), b: panel, beta: 1, c: a.Slice(next, n, j, n), band: lower.from(next, j),
			aside: func(solo *Team) {
				solo.Syrk(-1, top, top, 1, block)
				pivots += solo.cholesky(block)
			},
		})
	}
	return pivots
}

// choleskyPadded is cholesky for a small matrix of order n, in a square of whole tiles.
func choleskyPadded(l Matrix, n int) int {
	height, width, stride := kernels.TileRows, kernels.TileCols, l.ColStride
	for j := 0; j < n; j += width {
		for i := j; i < l.Rows && j > 0; i += height {
			tileOf(l.Rows-i)(j, -1, l.pointer(i, 0), stride, l.pointer(j, 0), stride, 1, 1, l.pointer(i, j), stride)
		}
		order := min(width, n-j)
		if pivots := choleskyEntries(l.Data[l.Index(j, j):], stride, order); pivots < order {
			return j + pivots
		}
		for i := j + width; i < l.Rows; i += height {
			solveTileOf(l.Rows-i)(l.pointer(j, j), stride, l.pointer(i, j), stride)
		}
	}
	return n
}

// choleskyEntries is cholesky for a tiny column-major matrix of order n.
func choleskyEntries(a []float64, stride, n int) int {
	for j := range n {
		column := a[j*stride:][:n]
		if !(column[j] > 0) {
			return j
		}
		root := math.Sqrt(column[j])
		column[j] = root
		for i := j + 1; i < n; i++ {
			column[i] /= root
		}
		for later := j + 1; later < n; later++ {
			target, factor := a[later*stride:][:n], column[later]
			for i := later; i < n; i++ {
				target[i] -= factor * column[i]
			}
		}
	}
	return n
}

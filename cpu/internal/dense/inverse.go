package dense

import "github.com/ridgeless/ridgeless/backend"

// CholeskyInverse overwrites the lower factor L with all of (L·Lᵀ)⁻¹.
func (t *Team) CholeskyInverse(l Matrix) {
	if l.Rows <= cacheOrder {
		t.solo.inTiles(l, func(l Matrix) {
			inverse := t.solo.square(1, l.Rows)
			invertPadded(l, inverse)
			squarePadded(inverse, l)
		})
		return
	}
	t.invertLower(l)
	t.squareLower(l)
	t.Mirror(l)
}

// inverseOrder is the order up to which a part of a larger triangle is left to one thread.
const inverseOrder = 128

// invertLower overwrites the lower triangle l with its inverse.
func (t *Team) invertLower(l Matrix) {
	n := l.Rows
	if n <= inverseOrder {
		padded := t.solo.padded(0, l)
		inverse := t.solo.square(1, padded.Cols)
		clear(inverse.Data[:inverse.ColStride*inverse.Cols])
		invertPadded(padded, inverse)
		copyBlock(l, inverse.Slice(0, n, 0, n).T())
		return
	}
	h := halve(n)
	blocks, link := [2]Matrix{l.Slice(0, h, 0, h), l.Slice(h, n, h, n)}, l.Slice(h, n, 0, h)
	t.Map(backend.Linear, -1, link, 0, link, link)
	t.Trsm(backend.Upper, blocks[0].T(), link.T())
	t.Trsm(backend.Lower, blocks[1], link)
	if h <= triangleOrder { // too small to share any other way
		t.For(2, func(half int, solo *Team) { solo.invertLower(blocks[half]) })
		return
	}
	t.invertLower(blocks[0])
	t.invertLower(blocks[1])
}

// squareLower overwrites the lower triangle l, as invertLower has left it, with that of lᵀ·l.
func (t *Team) squareLower(l Matrix) {
	n := l.Rows
	if n <= inverseOrder {
		upper := t.solo.padded(1, l.T())
		product := t.solo.square(0, upper.Cols)
		squarePadded(upper, product)
		copyBlock(l, product.Slice(0, n, 0, n))
		return
	}
	h := halve(n)
	first, link, second := l.Slice(0, h, 0, h), l.Slice(h, n, 0, h), l.Slice(h, n, h, n)
	t.squareLower(first)
	t.Syrk(1, link.T(), link.T(), 1, first)
	t.Trmm(backend.Upper, second.T(), link)
	t.squareLower(second)
}

// invertPadded sets w to the upper triangle l⁻ᵀ, by solving w·lᵀ = I a column of tiles at a time.
// Below the diagonal it sets only the zeros that a tile can reach.
func invertPadded(l, w Matrix) {
	height, width := kernels.TileRows, kernels.TileCols
	for j := 0; j < l.Cols; j += width {
		for k := j; k < j+width; k++ {
			clear(w.column(k)[j:min(j+height, w.Rows)])
			*w.pointer(k, k) = 1
		}
		for i := 0; i <= j; i += height {
			if i < j {
				tileOf(j-i)(j-i, -1, w.pointer(i, i), w.ColStride, l.pointer(j, i), l.ColStride, 1, 0, w.pointer(i, j), w.ColStride)
			}
			solveTileOf(j+width-i)(l.pointer(j, j), l.ColStride, w.pointer(i, j), w.ColStride)
		}
	}
}

// squarePadded sets out to all of w·wᵀ, for an upper triangle w with those zeros.
func squarePadded(w, out Matrix) {
	order, height, width := w.Cols, kernels.TileRows, kernels.TileCols
	for j := 0; j < order; j += width {
		for i := j; i < order; i += height {
			tileOf(order-i)(order-i, 1, w.pointer(i, i), w.ColStride, w.pointer(j, i), w.ColStride, 1, 0, out.pointer(i, j), out.ColStride)
		}
		if next := j + width; next < order {
			kernels.Transpose(order-next, width, out.pointer(next, j), out.ColStride, out.pointer(j, next), out.ColStride)
		}
	}
}

package dense

import (
	"math/bits"

	"github.com/ridgeless/ridgeless/cpu/internal/simd"
)

// cacheOrder is the largest order at which a thread runs the tile kernels straight on padded
// squares in its workspace, and packs nothing.
const cacheOrder = 256

// square returns one of a thread's two places for a square whose order is a multiple of the tiles' width.
func (t *Team) square(slot, order int) Matrix {
	stride := spreadStride(order)
	return ColumnMajor(t.workspace()[slot*stride*order:], stride, order).RowRange(0, order)
}

// spreadStride makes a multiple of the tiles' width an odd one, which spreads the columns over the cache's sets.
func spreadStride(rows int) int { return rows | kernels.TileCols }

// fitsTiles reports whether a has whole tiles of rows and such a stride, and so needs no copy.
func fitsTiles(a Matrix) bool {
	width := kernels.TileCols
	return a.RowStride == 1 && a.Rows%width == 0 && a.ColStride%(2*width) == width
}

// padded returns a copy of a in such a square, with the identity's entries around it.
func (t *Team) padded(slot int, a Matrix) Matrix {
	n := a.Rows
	m := t.square(slot, roundUp(n, kernels.TileCols))
	copyPadded(m.ColRange(0, n), a)
	for j := n; j < m.Cols; j++ {
		clear(m.column(j))
		*m.pointer(j, j) = 1
	}
	return m
}

// copyPadded copies a into m, whose rows fill their last tile, and sets the rest of that to 0.
func copyPadded(m, a Matrix) {
	if width := kernels.TileCols; a.Rows < m.Rows {
		kernels.ScaleColumns(width, m.Cols, &zeros[0], 0, &ones[0], m.pointer(m.Rows-width, 0), m.ColStride)
	}
	copyBlock(m.RowRange(0, a.Rows), a)
}

// zeros is for reading only.
var zeros = make([]float64, kernels.TileCols)

// inTiles lets work change a through a square of whole tiles: a itself, or else a padded copy.
func (t *Team) inTiles(a Matrix, work func(Matrix)) {
	if fitsTiles(a) {
		work(a)
		return
	}
	padded := t.padded(0, a)
	work(padded)
	copyBlock(a, padded.Slice(0, a.Rows, 0, a.Rows))
}

// tileOf returns the lowest tile that covers so many rows, or else the tallest.
func tileOf(rows int) simd.Tile { return kernels.Tiles[tileIndex(rows)] }

func solveTileOf(rows int) simd.SolveTile { return kernels.SolveTiles[tileIndex(rows)] }

func tileIndex(rows int) int {
	return (min(rows, kernels.TileRows) - 1) >> bits.TrailingZeros(uint(kernels.Lanes))
}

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
	stride := order | kernels.TileCols // an odd multiple of that width spreads the columns over the cache's sets
	return ColumnMajor(t.workspace()[slot*stride*order:], stride, order).RowRange(0, order)
}

// fitsTiles reports whether the square a can stand for such a one, and so needs no copy.
func fitsTiles(a Matrix) bool {
	return a.RowStride == 1 && a.Rows%kernels.TileCols == 0 && a.ColStride == a.Rows|kernels.TileCols
}

// padded returns a copy of a in such a square, with the identity's entries around it.
func (t *Team) padded(slot int, a Matrix) Matrix {
	n := a.Rows
	m := t.square(slot, roundUp(n, kernels.TileCols))
	if n < m.Rows {
		clear(m.Data[:m.ColStride*m.Cols])
	}
	copyBlock(m.Slice(0, n, 0, n), a)
	for j := n; j < m.Cols; j++ {
		*m.pointer(j, j) = 1
	}
	return m
}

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

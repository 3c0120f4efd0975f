package dense

import (
	"math/bits"

	"github.com/ridgeless/ridgeless/cpu/internal/simd"
)

// cacheOrder is the largest order at which a thread runs the tile kernels straight on padded
// squares in its workspace, and packs nothing.
const cacheOrder = 256

// square returns one of a thread's two places for a square whose order is a multiple of the tiles'
// width. It has spare rows at the bottom, so that a tile of full height may start in any row.
func (t *Team) square(slot, order int) Matrix {
	rows := order + kernels.TileRows
	return ColumnMajor(t.workspace()[tileSize+slot*rows*order:], rows, order)
}

// padded returns a copy of a in such a square, with the identity's entries around it.
func (t *Team) padded(slot int, a Matrix) Matrix {
	n := a.Rows
	m := t.square(slot, roundUp(n, kernels.TileCols))
	clear(m.Data[:m.Rows*m.Cols])
	copyBlock(m.Slice(0, n, 0, n), a)
	for j := n; j < m.Cols; j++ {
		*m.pointer(j, j) = 1
	}
	return m
}

// corner returns a thread's place for the triangle that SolveTile takes.
func (t *Team) corner() Matrix { return t.buffer(0, kernels.TileCols, kernels.TileCols) }

// copyCorner copies the block on the diagonal of l that starts in column j.
func copyCorner(corner, l *Matrix, j int) {
	kernels.ScaleColumns(corner.Rows, corner.Cols, l.pointer(j, j), l.Rows, &ones[0], &corner.Data[0], corner.Rows)
}

// tileOf returns the lowest tile that covers so many rows, or else the tallest.
func tileOf(rows int) simd.Tile {
	return kernels.Tiles[(min(rows, kernels.TileRows)-1)>>bits.TrailingZeros(uint(kernels.Lanes))]
}

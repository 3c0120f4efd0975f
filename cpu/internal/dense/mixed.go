package dense

import (
	"math/bits"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
)

// A vector holds twice as many float32, and so a tile has twice the rows.
var mixedLanes, mixedRows = 2 * kernels.Lanes, 2 * kernels.TileRows

// AddGramsMixed adds the symmetric a·diag(column k of weights)·bᵀ to the lower
// triangle of grams[k], and leaves the upper undefined.
func (t *Team) AddGramsMixed(a, b, weights Matrix, grams []Matrix) {
	t.addMixed(a, b, weights, grams, lower)
}

// GemmMixed sets c = alpha·a·b.
func (t *Team) GemmMixed(alpha float64, a, b, c Matrix) {
	t.Fill(c, 0)
	if a.Cols > 0 {
		t.addMixed(a, b.T(), Matrix{Data: []float64{alpha}, Rows: a.Cols, Cols: 1}, []Matrix{c}, everywhere)
	}
}

// addMixed adds a·diag(column k of weights)·bᵀ to the whole of outputs[k], or to the tiles of its
// lower triangle. It multiplies runs of columns in float32, and adds their products in float64.
func (t *Team) addMixed(a, b, weights Matrix, outputs []Matrix, part band) {
	terms, length := a.Cols, evenly(a.Cols, backend.MixedRun, 8)
	roots := t.Scratch(terms, len(outputs))
	defer t.Release(roots)
	t.Map(backend.Sqrt, 1, weights, 0, weights, roots)

	left := t.newNarrowed(a.Rows, length)
	defer t.Release(left.room)
	right, distinct := left, a.Rows != b.Rows || !sameView(a, b)
	if distinct {
		right = t.newNarrowed(b.Rows, length)
		defer t.Release(right.room)
	}
	team := t.worth(a.Rows * b.Rows * length)
	for k, output := range outputs {
		t.InColumnMajor(output, func(c Matrix) {
			for from := 0; from < terms && !t.Cancelled(); from += length {
				to := min(from+length, terms)
				left.pack(team, a.ColRange(from, to), roots.column(k)[from:to])
				if distinct {
					right.pack(team, b.ColRange(from, to), roots.column(k)[from:to])
				}
				team.addRun(left, right, &c, part)
			}
		})
	}
}

// A narrowed matrix is packed in float32, as package simd lays it out.
type narrowed struct {
	room   Matrix
	values []float32
	cols   int
	pitch  int // columns that a panel has room for
}

func (t *Team) newNarrowed(rows, mostCols int) *narrowed {
	const skew = 12 // keeps the panels of a tile out of each other's sets in the cache
	room := t.Scratch(roundUp(rows, mixedRows)/2, mostCols+skew)
	values := unsafe.Slice((*float32)(unsafe.Pointer(&room.Data[0])), 2*len(room.Data))
	return &narrowed{room: room, values: values, pitch: room.Cols}
}

// stride leads from one panel to the next.
func (m *narrowed) stride() int { return mixedLanes * m.pitch }

func (m *narrowed) pointer(i, j int) *float32 {
	inPanel := i & (mixedLanes - 1)
	return &m.values[(i-inPanel)*m.pitch+j*mixedLanes+inPanel]
}

// pack sets m to src·diag(scales).
func (m *narrowed) pack(t *Team, src Matrix, scales []float64) {
	m.cols = src.Cols
	t.Split(src.Rows, evenly(src.Rows, min(packChunk, src.Rows/t.threads+1), mixedRows), func(from, to int, solo *Team) {
		rest := from
		if src.RowStride == 1 {
			const streams = 8 // columns at a time, which the processor can prefetch
			rest += roundDown(to-from, mixedRows)
			for j := 0; j < m.cols; j += streams {
				for i := from; i < rest; i += mixedRows {
					kernels.Narrow(min(streams, m.cols-j), src.pointer(i, j), src.ColStride, &scales[j], m.pointer(i, j), m.stride())
				}
			}
		}
		strip := ColumnMajor(solo.workspace()[:mixedRows*m.cols], mixedRows, m.cols)
		for i := rest; i < to; i += mixedRows {
			rows := min(mixedRows, to-i)
			if rows < mixedRows {
				clear(strip.Data)
			}
			copyBlock(strip.RowRange(0, rows), src.RowRange(i, i+rows))
			kernels.Narrow(m.cols, &strip.Data[0], mixedRows, &scales[0], m.pointer(i, 0), m.stride())
		}
	})
}

// addRun adds a·bᵀ to that part of c. The longest rows go first, so that all threads finish together.
func (t *Team) addRun(a, b *narrowed, c *Matrix, part band) {
	height, width := evenly(c.Rows, blocking.rows, mixedRows), roundUp(ceilDiv(c.Cols, t.threads), kernels.TileCols)
	down, across := ceilDiv(c.Rows, height), ceilDiv(c.Cols, width)
	t.For(down*across, func(task int, solo *Team) {
		top, first := (down-1-task/across)*height, task%across*width
		bottom := min(top+height, c.Rows)
		for j := first; j < min(first+width, c.Cols, bottom-part.least); j += kernels.TileCols {
			solo.addTiles(a, b, c, window{max(top, (j+part.least)&-mixedLanes), bottom, j, min(j+kernels.TileCols, c.Cols)})
		}
	})
}

// addTiles adds one column of tiles. A tile that reaches outside c goes by way of the workspace.
func (t *Team) addTiles(a, b *narrowed, c *Matrix, w window) {
	right := b.pointer(w.j0, 0)
	for i, rows := w.i0, 0; i < w.i1; i += rows {
		rows = min(mixedRows, w.i1-i)
		if w.i1-i == mixedRows+mixedLanes { // a last tile of one vector would run at half the rate
			rows -= mixedLanes
		}
		tile := kernels.MixedTiles[(rows-1)>>bits.TrailingZeros(uint(mixedLanes))]
		if rows&(mixedLanes-1) == 0 && w.j1-w.j0 == kernels.TileCols {
			tile(a.cols, a.pointer(i, 0), a.stride(), right, c.pointer(i, w.j0), c.ColStride)
			continue
		}
		edge := ColumnMajor(t.workspace()[:mixedRows*kernels.TileCols], mixedRows, kernels.TileCols)
		clear(edge.Data)
		tile(a.cols, a.pointer(i, 0), a.stride(), right, &edge.Data[0], mixedRows)
		merge(edge, 1, c.Slice(i, i+rows, w.j0, w.j1), everywhere)
	}
}

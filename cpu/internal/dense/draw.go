package dense

import (
	"math"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu/internal/simd"
)

// drawSize is the number of values drawn at once. Their buffers fit the first cache.
const drawSize = 1024

// Draw sets entry (i, j) of out to backend.Sample(dist, key, row+i, column+j).
func (t *Team) Draw(dist backend.Distribution, key backend.Key, row, column int, out Matrix) {
	if size := out.Rows * out.Cols; size > tileSize {
		t.drawShared(dist, key, row, column, out)
	} else if size > 0 {
		t.solo.drawTile(dist, key, row, column, out)
	}
}

func (t *Team) drawShared(dist backend.Distribution, key backend.Key, row, column int, out Matrix) {
	t.worth(out.Rows*out.Cols*10*moveCost).eachTile(out.Rows, out.Cols, tileHeight(out), tileSize, func(w window, solo *Team) {
		solo.drawTile(dist, key, row+w.i0, column+w.j0, w.of(out))
	})
}

func (t *Team) drawTile(dist backend.Distribution, key backend.Key, row, column int, out Matrix) {
	t.roundKeys = simd.RoundKeys(uint64(key))
	height := min(out.Rows, drawSize, max(tileHeight(out), drawSize/out.Cols))
	for j, width := 0, drawSize/height; j < out.Cols; j += width {
		for i := 0; i < out.Rows; i += height {
			t.drawBlock(dist, row+i, column+j, out.Slice(i, min(i+height, out.Rows), j, min(j+width, out.Cols)))
		}
	}
}

// drawBlock runs the kernels once over the counters of all columns, so that
// short columns waste no lanes.
func (t *Team) drawBlock(dist backend.Distribution, row, column int, out Matrix) {
	const room = drawSize + simd.DrawBatch
	first, pairs := row/2, (row+out.Rows+1)/2-row/2
	n, memory := roundUp(pairs*out.Cols, simd.DrawBatch), t.workspace()
	u, v, values := memory[:n], memory[room:][:n], memory[2*room:][:2*n]
	counters := unsafe.Slice((*uint64)(unsafe.Pointer(&values[0])), 2*n)
	for j := range out.Cols {
		setCounters(counters[j*pairs:][:pairs], counters[n+j*pairs:], uint64(first), uint64(column+j))
	}
	kernels.Philox(n, &t.roundKeys[0], &counters[0], &counters[n], &u[0], &v[0])
	switch dist {
	case backend.Gaussian:
		kernels.BoxMuller(n, &u[0], &v[0], &values[0])
	case backend.Rademacher:
		for i := range u {
			values[2*i], values[2*i+1] = math.Copysign(1, u[i]-0.5), math.Copysign(1, v[i]-0.5)
		}
	case backend.Uniform:
		width := math.Sqrt(12)
		for i := range u {
			values[2*i], values[2*i+1] = (u[i]-0.5)*width, (v[i]-0.5)*width
		}
	}
	copyBlock(out, ColumnMajor(values, 2*pairs, out.Cols).RowRange(row%2, row%2+out.Rows))
}

// setCounters numbers the pairs of one column from first on. Inlined, its loop would not stay in registers.
//
//go:noinline
func setCounters(pairs, columns []uint64, first, column uint64) {
	columns = columns[:len(pairs)]
	for i := range pairs {
		pairs[i], columns[i] = first+uint64(i), column
	}
}

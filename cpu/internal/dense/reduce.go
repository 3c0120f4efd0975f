package dense

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Reduce sets the row vector out to the reduction of each column of a and b.
func (t *Team) Reduce(op backend.Reduction, a, b, out Matrix) {
	if out.Empty() {
		return
	}
	if op != backend.Dot {
		b = a
	}
	if op == backend.Dot && a.RowStride == 1 && b.RowStride == 1 && a.Rows > 0 && a.Rows*a.Cols <= 8*tileSize {
		for j := range a.Cols {
			*out.pointer(0, j) = Dot(a.column(j), b.column(j))
		}
		return
	}
	t.reduceTiles(op, a, b, out)
}

func (t *Team) reduceTiles(op backend.Reduction, a, b, out Matrix) {
	// A tile's columns are contiguous. They hold one sum each, or one term of many.
	across, width := a.runsAcross(), 32
	if across {
		width = 1024
	}
	if a.Rows < tileSize/width {
		width = max(width, tileSize/max(a.Rows, 1))
	}
	partial := t.accumulate(newPartition(a.Cols, a.Rows, width), 1, func(column Matrix, w window, solo *Team) {
		sums, x, y := column.Column(0), w.of(a.T()), w.of(b.T())
		if !across {
			x, y = x.T(), y.T()
		}
		solo.eachTile(x.Rows, x.Cols, tileHeight(y), tileSize, func(w window, _ *Team) {
			x, y := solo.contiguous(0, w.of(x)), solo.contiguous(1, w.of(y))
			spare := solo.workspace()[2*tileSize:][:x.Rows]
			for j := range x.Cols {
				if across {
					addTerms(op, x.column(j), y.column(j), spare, sums[w.i0:w.i1])
				} else {
					sums[w.j0+j] = addColumn(op, x.column(j), y.column(j), spare, sums[w.j0+j])
				}
			}
		})
	})
	defer t.Release(partial)
	if op != backend.AbsMax {
		t.Copy(out.T(), total(partial, 1))
		return
	}
	for part := 1; part < partial.Cols; part++ {
		addTerms(op, partial.Column(part), nil, nil, partial.Column(0))
	}
	t.Copy(out.T(), partial.ColRange(0, 1))
}

// addColumn returns sum with all the terms of a and b.
func addColumn(op backend.Reduction, a, b, spare []float64, sum float64) float64 {
	switch op {
	case backend.Dot:
		return sum + Dot(a, b)
	case backend.Sum:
		return sum + Dot(a, ones[:])
	}
	if len(a) > 64 { // fold it onto itself, which the kernel can do
		clear(spare[:32])
		for part := range slices.Chunk(a, 32) {
			kernels.AbsMax(len(part), &part[0], &spare[0])
		}
		a = spare[:32]
	}
	largest := magnitude(sum)
	for _, x := range a {
		largest = max(largest, magnitude(x))
	}
	return math.Float64frombits(largest)
}

// addTerms adds one term to each of the sums.
func addTerms(op backend.Reduction, a, b, spare, sums []float64) {
	switch op {
	case backend.Dot:
		kernels.Product(len(a), 1, &a[0], 0, &b[0], &spare[0])
		Axpy(1, spare, sums)
	case backend.Sum:
		Axpy(1, a, sums)
	default:
		kernels.AbsMax(len(a), &a[0], &sums[0])
	}
}

// magnitude returns the bits of |x|, which order numbers by size and put NaN on top.
func magnitude(x float64) uint64 { return math.Float64bits(x) &^ (1 << 63) }

package dense

// Copy sets dst = src.
func (t *Team) Copy(dst, src Matrix) {
	if dst.runsAcross() {
		dst, src = dst.T(), src.T()
	}
	if dst.Rows*dst.Cols <= tileSize {
		copyBlock(dst, src)
	} else {
		t.copyShared(dst, src)
	}
}

func (t *Team) copyShared(dst, src Matrix) {
	t.worth(dst.Rows*dst.Cols*moveCost).eachTile(dst.Rows, dst.Cols, tileHeight(src), tileSize, func(w window, _ *Team) {
		copyBlock(w.of(dst), w.of(src))
	})
}

// copyBlock is Copy for a block that fits in the cache.
func copyBlock(dst, src Matrix) {
	if dst.runsAcross() {
		dst, src = dst.T(), src.T()
	}
	switch {
	case dst.Empty():
	case dst.RowStride != 1:
		copyEntries(dst, src)
	case src.RowStride == 1 && src.packed() && dst.packed():
		copy(dst.flat().Column(0), src.flat().Column(0))
	case src.RowStride == 1 && dst.Rows <= cacheOrder && dst.Cols <= len(ones):
		kernels.ScaleColumns(dst.Rows, dst.Cols, src.pointer(0, 0), src.ColStride, &ones[0], dst.pointer(0, 0), dst.ColStride)
	case src.RowStride == 1:
		for j := range dst.Cols {
			copy(dst.column(j), src.column(j))
		}
	case src.RowStride == 0:
		for j := range dst.Cols {
			fill(dst.column(j), *src.pointer(0, j))
		}
	case src.ColStride == 1 && min(dst.Rows, dst.Cols) >= kernels.Lanes:
		transpose(&dst, &src)
	default:
		copyEntries(dst, src)
	}
}

// transpose is copyBlock from contiguous rows to contiguous columns. Where the shape is no
// multiple of the lanes, the last squares overlap those before them.
func transpose(dst, src *Matrix) {
	lanes := kernels.Lanes
	block := func(i, j, rows, cols int) {
		kernels.Transpose(cols, rows, src.pointer(i, j), src.RowStride, dst.pointer(i, j), dst.ColStride)
	}
	rows, cols := dst.Rows&-lanes, dst.Cols&-lanes
	block(0, 0, rows, cols)
	if rows < dst.Rows {
		block(dst.Rows-lanes, 0, lanes, cols)
	}
	if cols < dst.Cols {
		block(0, dst.Cols-lanes, rows, lanes)
		block(dst.Rows-lanes, dst.Cols-lanes, lanes, lanes)
	}
}

func copyEntries(dst, src Matrix) {
	if dst.Rows < min(dst.Cols, 8) {
		dst, src = dst.T(), src.T()
	}
	values, target, down, next := src.Data, dst.Data, src.RowStride, dst.RowStride
	for j := range dst.Cols {
		to, from := dst.Offset+j*dst.ColStride, src.Offset+j*src.ColStride
		for range dst.Rows {
			target[to] = values[from]
			to, from = to+next, from+down
		}
	}
}

// InColumnMajor lets work change a through a view whose columns are contiguous.
func (t *Team) InColumnMajor(a Matrix, work func(Matrix)) {
	if a.RowStride == 1 && a.ColStride >= a.Rows {
		work(a)
		return
	}
	copied := t.Scratch(a.Rows, a.Cols)
	defer t.Release(copied)
	t.Copy(copied, a)
	work(copied)
	t.Copy(a, copied)
}

// Gather sets column j of out to column columns[j] of a.
func (t *Team) Gather(a Matrix, columns []int, out Matrix) {
	t = t.worth(out.Rows * out.Cols * moveCost)
	if !out.runsAcross() {
		t.eachTile(out.Rows, out.Cols, tileSize, tileSize, func(w window, _ *Team) {
			for j := w.j0; j < w.j1; j++ {
				copyBlock(out.Slice(w.i0, w.i1, j, j+1), a.Slice(w.i0, w.i1, columns[j], columns[j]+1))
			}
		})
		return
	}
	t.eachTile(out.Cols, out.Rows, tileSize, tileSize, func(w window, _ *Team) {
		picked, values, target, across, next := columns[w.i0:w.i1], a.Data, out.Data, a.ColStride, out.ColStride
		for i := w.j0; i < w.j1; i++ {
			to, start := out.Index(i, w.i0), a.Index(i, 0)
			for _, j := range picked {
				target[to] = values[start+j*across]
				to += next
			}
		}
	})
}

// Mirror copies the lower triangle of the square a to its upper triangle.
func (t *Team) Mirror(a Matrix) {
	if a.Rows <= mirrorWidth {
		mirrorColumns(&a, 0, a.Rows)
	} else {
		t.mirrorShared(a)
	}
}

// mirrorWidth is the columns in a task of Mirror.
const mirrorWidth = 64

func (t *Team) mirrorShared(a Matrix) {
	t.worth(a.Rows*a.Rows*moveCost/2).Split(a.Rows, mirrorWidth, func(from, to int, _ *Team) { mirrorColumns(&a, from, to) })
}

func mirrorColumns(a *Matrix, from, to int) {
	const corner = 8
	values, down, across := a.Data, a.RowStride, a.ColStride
	for j := from; j < to; j += corner {
		next := min(j+corner, to)
		for i := j + 1; i < next; i++ {
			below, above := a.Offset+i*down+j*across, a.Offset+j*down+i*across
			for range i - j {
				values[above] = values[below]
				below, above = below+across, above+down
			}
		}
		copyBlock(a.Slice(j, next, next, to), a.Slice(next, to, j, next).T())
	}
	for i := to; i < a.Rows; i += mirrorWidth {
		next := min(i+mirrorWidth, a.Rows)
		copyBlock(a.Slice(from, to, i, next), a.Slice(i, next, from, to).T())
	}
}

// ClearUpper zeroes the entries of a above its diagonal.
func (t *Team) ClearUpper(a Matrix) {
	t = t.worth(a.Rows * a.Cols * moveCost / 2)
	if a.runsAcross() {
		t.Split(min(a.Rows, a.Cols), 32, func(from, to int, _ *Team) {
			for i := from; i < to; i++ {
				clearBlock(a.Slice(i, i+1, i+1, a.Cols).T())
			}
		})
		return
	}
	t.Split(a.Cols, 32, func(from, to int, _ *Team) {
		for j := from; j < to; j++ {
			clearBlock(a.Slice(0, min(j, a.Rows), j, j+1))
		}
	})
}

var zero = []float64{0}

func clearBlock(a Matrix) { copyBlock(a, Matrix{Data: zero, Rows: a.Rows, Cols: a.Cols}) }

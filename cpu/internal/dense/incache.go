package dense

// fitsCache reports whether the step is a lower triangle whose factors stay in a core's cache
// as they are, so that packing them would take longer than it saves.
func (s *step) fitsCache() bool {
	n := s.c.Rows
	return s.band == lower && s.c.Cols == n && n <= cacheOrder && (n+2*kernels.TileCols)*s.a.Cols <= blocking.entries
}

// runInCache runs the tiles straight on the columns of the factors. Each entry gets the same
// sum, in the same order, as from packed blocks.
func (s *step) runInCache(solo *Team) {
	const weightedSlot = 2
	left := solo.inWholeTiles(0, s.a)
	right := left
	if !sameView(s.a, s.b) {
		right = solo.inWholeTiles(1, s.b)
	}
	for index := range s.outputs() {
		weighted := left
		if s.weights.Cols > 0 {
			weighted = solo.factor(weightedSlot, left.Rows, left.Cols)
			kernels.ScaleColumns(left.Rows, left.Cols, left.pointer(0, 0), left.ColStride, s.weights.pointer(0, index), &weighted.Data[0], weighted.ColStride)
		}
		s.multiplyLower(&weighted, &right, s.output(index), solo)
	}
}

// multiplyLower goes down each column of tiles from the diagonal. It goes by way of a strip
// of whole tiles, which takes all of a column if c has a part of a tile.
func (s *step) multiplyLower(left, right *Matrix, c Matrix, solo *Team) {
	const stripSlot = 3
	n, order, height, width := c.Rows, left.Rows, kernels.TileRows, kernels.TileCols
	strip := solo.factor(stripSlot, order, width)
	for j := 0; j < n; j += width {
		block, stripEnd := c.ColRange(j, min(j+width, n)), order
		if c.RowStride == 1 && n == order {
			stripEnd = min(j+height, order)
		}
		for i := j; i < order; i += height {
			target, beta := &block, s.beta
			if i < stripEnd {
				target, beta = &strip, 0
			}
			tileOf(order-i)(left.Cols, s.alpha, left.pointer(i, 0), left.ColStride, right.pointer(j, 0), right.ColStride, 1, beta, target.pointer(i, 0), target.ColStride)
		}
		merge(strip, s.beta, block.RowRange(0, min(stripEnd, n)), lower.from(0, j))
	}
}

// factor returns one of a thread's four places for a factor of such a step.
func (t *Team) factor(slot, rows, cols int) Matrix {
	return ColumnMajor(t.workspace()[slot*workspaceSize/4:], spreadStride(rows), cols).RowRange(0, rows)
}

// inWholeTiles returns a, or else a copy of it with rows of zeros that fill its last tile.
func (t *Team) inWholeTiles(slot int, a Matrix) Matrix {
	if fitsTiles(a) {
		return a
	}
	m := t.factor(slot, roundUp(a.Rows, kernels.TileCols), a.Cols)
	copyPadded(m, a)
	return m
}

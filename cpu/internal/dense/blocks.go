package dense

// blocking bounds the packed blocks of a product. One of the left factor has so many entries, which
// stay in a core's second cache. One of the right has cols × depth, which stay in the shared cache.
var blocking = func() (b struct{ rows, depth, entries, cols int }) {
	b.rows, b.depth, b.entries, b.cols = 96, 512, 96*256, 4096
	if kernels.Lanes == 8 {
		b.rows, b.depth, b.entries = 144, 400, 144*400
	}
	return b
}()

// multiplyBlocks is the product of Goto and van de Geijn, in BLIS's loops. All
// threads pack a block of b, and then each packs and multiplies blocks of a.
func (t *Team) multiplyBlocks(p *product) {
	m, n, k := p.c.Rows, p.c.Cols, p.a.Cols
	// Deep blocks spare passes over c, and tall ones passes over b.
	deepest := blocking.depth
	if m <= flatHeight {
		deepest = blocking.entries / blocking.rows
	}
	depth, width := evenly(k, deepest, 8), evenly(n, blocking.cols, kernels.TileCols)
	// Packing b does not pay if few tiles read it, and its rows are streams already.
	inPlace := m <= blocking.rows && p.b.ColStride == 1
	packedRows := width
	if inPlace {
		packedRows = kernels.TileCols
	}
	var packed []float64
	if size, spare := packedRows*min(depth, k), workspaceSize/2; t.threads == 1 && size <= spare {
		packed = t.solo.workspace()[spare:]
	} else {
		packed = t.Borrow(size)
		defer t.pool.Put(packed)
	}
	for j := 0; j < n; j += width {
		for from := 0; from < k && !t.Cancelled(); from += depth {
			s := step{product: p.terms(from, min(from+depth, k)), packed: packed, firstCol: j, endCol: min(j+width, n)}
			s.firstPacked = j
			if inPlace {
				s.firstPacked += roundDown(s.endCol-j, kernels.TileCols)
			}
			if from > 0 {
				s.beta = 1
			}
			if from > 0 || j > 0 {
				s.aside = nil
			}
			if t.threads == 1 {
				s.runAlone(t.solo)
			} else {
				s.share(t)
			}
		}
	}
}

// A step is the part of a product that one block of b takes part in.
type step struct {
	product
	firstCol, endCol int
	firstPacked      int // the rows of b before this one are read in place
	packed           []float64
}

// tallest returns how many rows of a are packed at once.
func (s *step) tallest() int {
	return min(roundDown(blocking.entries/s.a.Cols, kernels.TileRows), blocking.rows)
}

func (s *step) packRight(from, to int) {
	pack(s.packed[(from-s.firstPacked)*s.b.Cols:], s.b.RowRange(from, to), kernels.TileCols, nil)
}

// packLeft packs rows [from, to) of a. Where they are rows of b too, it takes them
// from the packed b, so that a Gram matrix reads and transposes its factor once.
func (s *step) packLeft(dst []float64, from, to int, weights []float64) {
	k, height, width := s.a.Cols, kernels.TileRows, kernels.TileCols
	same := s.a.pointer(from, 0) == s.b.pointer(min(from, s.b.Rows-1), 0) && s.a.RowStride == s.b.RowStride && s.a.ColStride == s.b.ColStride
	if !same || from < s.firstPacked || to > s.endCol {
		pack(dst, s.a.RowRange(from, to), height, weights)
		return
	}
	if weights == nil {
		weights = ones[:]
	}
	for i := 0; i < to-from; i += width {
		kernels.ScaleColumns(width, k, &s.packed[(from+i-s.firstPacked)*k], width, &weights[0], &dst[roundDown(i, height)*k+i%height], height)
	}
}

// packChunk is how many rows of b are packed together.
const packChunk = 256

func (s *step) runAlone(solo *Team) {
	if s.aside != nil {
		s.aside(solo)
	}
	if s.fitsCache() {
		s.runInCache(solo)
		return
	}
	for j := s.firstPacked; j < s.endCol; j += packChunk {
		s.packRight(j, min(j+packChunk, s.endCol))
	}
	height := evenly(s.c.Rows, s.tallest(), kernels.TileRows)
	for i := 0; i < s.c.Rows && !solo.Cancelled(); i += height {
		s.multiply(window{i, min(i+height, s.c.Rows), s.firstCol, s.endCol}, solo)
	}
}

func (s step) share(t *Team) {
	rows := s.endCol - s.firstPacked
	t.Split(rows, evenly(rows, min(packChunk, max(rows/t.threads+1, 32)), kernels.TileCols), func(from, to int, _ *Team) {
		s.packRight(s.firstPacked+from, s.firstPacked+to)
	})
	tasks := s.tasks(t)
	t.For(1+len(tasks), func(task int, solo *Team) {
		if task > 0 {
			s.multiply(tasks[task-1], solo)
		} else if s.aside != nil {
			s.aside(solo)
		}
	})
}

// tasks covers the output with windows of whole tiles. They start with the
// longest rows and shrink, so that all threads finish together.
func (s *step) tasks(t *Team) []window {
	tile, cols := kernels.TileRows, s.endCol-s.firstCol
	tiles, tallest := ceilDiv(s.c.Rows, tile), s.tallest()/tile
	across := ceilDiv(t.threads*min(tallest, 2), tiles)
	width := roundUp(ceilDiv(cols, across), kernels.TileCols)
	tasks := t.windows[:0]
	for left := tiles; left > 0; {
		count := min(max(left*across/(t.threads+t.threads/2), 1), tallest, left)
		first := left - count
		if s.band.most < s.c.Rows { // an upper triangle
			first = tiles - left
		}
		for j := s.firstCol; j < s.endCol; j += width {
			tasks = append(tasks, window{first * tile, min((first+count)*tile, s.c.Rows), j, min(j+width, s.endCol)})
		}
		left -= count
	}
	t.windows = tasks
	return tasks
}

// multiply computes a window of every output.
func (s *step) multiply(w window, solo *Team) {
	w.j0 = max(w.j0, s.firstCol+roundDown(max(w.i0-s.band.most-s.firstCol, 0), kernels.TileCols))
	w.j1 = min(w.j1, w.i1-s.band.least)
	if w.j0 >= w.j1 {
		return
	}
	k, memory := s.a.Cols, solo.workspace()
	edge, left := memory, memory[kernels.TileRows*kernels.TileCols:]
	for index := range s.outputs() {
		var weights []float64
		if s.weights.Cols > 0 {
			weights = s.weights.Column(index)
		}
		s.packLeft(left, w.i0, w.i1, weights)
		c := s.output(index)
		for j := w.j0; j < w.j1; j += kernels.TileCols {
			right := panel{&s.packed[max(j-s.firstPacked, 0)*k], kernels.TileCols, 1}
			if j < s.firstPacked {
				right = panel{s.b.pointer(j, 0), s.b.ColStride, s.b.RowStride}
			}
			s.multiplyPanel(left, right, &c, window{w.i0, w.i1, j, min(j+kernels.TileCols, c.Cols)}, edge)
		}
	}
}

// A panel is one tile's width of the right factor, with the strides of a simd.Tile.
type panel struct {
	first        *float64
	step, stride int
}

// multiplyPanel computes one column of tiles. A tile that reaches outside c or
// the band goes by way of edge.
func (s *step) multiplyPanel(left []float64, right panel, c *Matrix, w window, edge []float64) {
	k, height, lanes, b := s.a.Cols, kernels.TileRows, kernels.Lanes, s.band
	first, end := max(w.j0+b.least, w.i0)&-lanes, min(w.i1, w.j1+b.most)
	direct := c.RowStride == 1 && w.j1-w.j0 == kernels.TileCols
	for top := w.i0; top < end; top += height {
		i0, i1 := max(top, first), min(top+height, end)
		if i0 >= i1 {
			continue
		}
		tile, a := tileOf(i1-i0), &left[(top-w.i0)*k+i0-top]
		if direct && i1&(lanes-1) == 0 && i0-(w.j1-1) >= b.least && i1-1-w.j0 <= b.most {
			tile(k, s.alpha, a, height, right.first, right.step, right.stride, s.beta, c.pointer(i0, w.j0), c.ColStride)
			continue
		}
		tile(k, s.alpha, a, height, right.first, right.step, right.stride, 0, &edge[0], height)
		merge(ColumnMajor(edge, height, kernels.TileCols), s.beta, c.Slice(i0, i1, w.j0, w.j1), b.from(i0, w.j0))
	}
}

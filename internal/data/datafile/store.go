package datafile

import "iter"

// A store gives a sheet's numbers, a range of columns at a time.
type store interface {
	// shape returns the number of rows, and the order that copyTo needs.
	shape() (rows int, byRows bool)
	// copyTo fills dst with the part whose corner is (i0, j0).
	copyTo(dst panel, i0, j0 int) error
}

// A panel is a matrix whose rows, or else columns, are each contiguous.
type panel struct {
	rows, cols int
	byRows     bool
	stride     int // from one of those to the next
	values     []float64
}

// spares holds the memory of panels that are done with. Fresh pages cost several
// times as much as reading a cached file into them. A nil value holds none.
type spares chan []float64

// panel returns one whose values are undefined.
func (s spares) panel(rows, cols int, byRows bool) panel {
	p := panel{rows: rows, cols: cols, byRows: byRows, stride: rows}
	if byRows {
		p.stride = cols
	}
	select {
	case p.values = <-s:
	default:
	}
	if cap(p.values) < rows*cols {
		p.values = make([]float64, rows*cols)
	}
	p.values = p.values[:rows*cols]
	return p
}

func (s spares) keep(p panel) {
	select {
	case s <- p.values:
	default:
	}
}

// newPanel returns zeros.
func newPanel(rows, cols int, byRows bool) panel { return spares(nil).panel(rows, cols, byRows) }

// columns returns a view of columns [j0, j1).
func (p panel) columns(j0, j1 int) panel {
	p.cols = j1 - j0
	if p.byRows {
		p.values = p.values[j0:]
	} else {
		p.values = p.values[j0*p.stride : j1*p.stride]
	}
	return p
}

// row returns row i of a panel that lies by rows.
func (p panel) row(i int) []float64 { return p.values[i*p.stride:][:p.cols] }

// runs yields the rows of a panel that lies by rows, and else its columns.
func (p panel) runs() iter.Seq2[int, []float64] {
	count, length := p.cols, p.rows
	if p.byRows {
		count, length = p.rows, p.cols
	}
	return func(yield func(int, []float64) bool) {
		for k := range count {
			if !yield(k, p.values[k*p.stride:][:length]) {
				return
			}
		}
	}
}

// position returns the row and column of values[at].
func (p panel) position(at int) (i, j int) {
	if p.byRows {
		return at / p.stride, at % p.stride
	}
	return at % p.stride, at / p.stride
}

// pickRows fills a panel with some rows of another in the same order, whose own begin at first.
func (p panel) pickRows(from panel, rows []int, first int) {
	if p.byRows {
		for k, i := range rows {
			copy(p.row(k), from.row(i-first))
		}
		return
	}
	for j := range p.cols {
		for k, i := range rows {
			p.values[j*p.stride+k] = from.values[j*from.stride+i-first]
		}
	}
}

// An array is a store whose values follow one another, in memory or in a file.
type array struct {
	rows, cols int
	byRows     bool
	read       func(dst []float64, at int) error // from value number at on
	values     []float64                         // all of them, if they are in memory
	callCost   int                               // of read, in values that could be read instead
	narrow     *narrowValues                     // nil unless a GPU can widen them
}

func resident(rows, cols int, byRows bool, values []float64) array {
	return array{rows: rows, cols: cols, byRows: byRows, values: values, read: func(dst []float64, at int) error {
		copy(dst, values[at:])
		return nil
	}}
}

func (a array) transposed() array {
	a.rows, a.cols, a.byRows = a.cols, a.rows, !a.byRows
	return a
}

func (a array) shape() (int, bool) { return a.rows, a.byRows }

// batch is the values in one read, where there is a choice.
const batch = 1 << 16

// readRun is read on all the cores.
func (a array) readRun(dst []float64, at int) error {
	return inParallel((len(dst)+batch-1)/batch, func(k int) error { return a.read(dst[k*batch:min((k+1)*batch, len(dst))], at+k*batch) })
}

func (a array) copyTo(dst panel, i0, j0 int) error {
	switch {
	case !a.byRows && dst.rows < a.rows:
		return inParallel(dst.cols, func(j int) error { return a.read(dst.values[j*dst.stride:][:dst.rows], (j0+j)*a.rows+i0) })
	case !a.byRows:
		return a.readRun(dst.values, j0*a.rows)
	case dst.cols == a.cols && dst.stride == a.cols:
		return a.readRun(dst.values[:dst.rows*a.cols], i0*a.cols)
	case a.cols-dst.cols >= a.callCost:
		return inParallel(dst.rows, func(i int) error { return a.read(dst.row(i), (i0+i)*a.cols+j0) })
	}
	step := min(max(batch/a.cols, 1), dst.rows)
	whole := newPanel(step, a.cols, true)
	for first := 0; first < dst.rows; first += step {
		count := min(step, dst.rows-first)
		if err := a.read(whole.values[:count*a.cols], (i0+first)*a.cols); err != nil {
			return err
		}
		for i := range count {
			copy(dst.row(first+i), whole.row(i)[j0:])
		}
	}
	return nil
}

// someRows is a part of a store. The rows ascend, and may repeat.
type someRows struct {
	whole store
	rows  []int
}

func (s someRows) shape() (int, bool) {
	_, byRows := s.whole.shape()
	return len(s.rows), byRows
}

func (s someRows) copyTo(dst panel, i0, j0 int) error {
	rows := s.rows[i0 : i0+dst.rows]
	first, last := rows[0], rows[len(rows)-1]
	if last-first+1 == len(rows) && !repeats(rows) {
		return s.whole.copyTo(dst, first, j0)
	}
	span := newPanel(last-first+1, dst.cols, dst.byRows)
	err := s.whole.copyTo(span, first, j0)
	dst.pickRows(span, rows, first)
	return err
}

package table

import (
	"iter"

	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// A Store gives a table's numbers, a range of columns at a time.
type Store interface {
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

// panelOver returns a panel over values that lie without gaps.
func panelOver(rows, cols int, byRows bool, values []float64) panel {
	if byRows {
		return panel{rows, cols, byRows, cols, values}
	}
	return panel{rows, cols, byRows, rows, values}
}

// panelPool holds the memory of panels that are done with. Fresh pages cost several
// times as much as reading a cached file into them. A nil value holds none.
type panelPool chan []float64

// panel returns a panel whose values are undefined.
func (s panelPool) panel(rows, cols int, byRows bool) panel {
	var values []float64
	select {
	case values = <-s:
	default:
	}
	if cap(values) < rows*cols {
		values = make([]float64, rows*cols)
	}
	return panelOver(rows, cols, byRows, values[:rows*cols])
}

func (s panelPool) put(p panel) {
	select {
	case s <- p.values:
	default:
	}
}

// newPanel returns zeros.
func newPanel(rows, cols int, byRows bool) panel { return panelPool(nil).panel(rows, cols, byRows) }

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

// index returns where the value of row i and column j lies.
func (p panel) index(i, j int) int {
	if p.byRows {
		return i*p.stride + j
	}
	return j*p.stride + i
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

// An Array is a store whose values follow one another, in memory or in a file.
type Array struct {
	Rows, Cols int
	ByRows     bool
	Read       func(dst []float64, at int) error // from value number at on
	values     []float64                         // all of them, if they are in memory
	CallCost   int                               // of read, in values that could be read instead
	Narrow     *NarrowValues                     // nil unless a GPU can widen them
}

func (a Array) transposed() Array {
	a.Rows, a.Cols, a.ByRows = a.Cols, a.Rows, !a.ByRows
	return a
}

func (a Array) shape() (int, bool) { return a.Rows, a.ByRows }

// batch is the values in one read, where there is a choice.
const batch = 1 << 16

// readRun reads consecutive values on all the cores.
func (a Array) readRun(dst []float64, at int) error {
	return parallel.For((len(dst)+batch-1)/batch, func(k int) error { return a.Read(dst[k*batch:min((k+1)*batch, len(dst))], at+k*batch) })
}

func (a Array) copyTo(dst panel, i0, j0 int) error {
	switch {
	case !a.ByRows && dst.rows < a.Rows:
		return parallel.For(dst.cols, func(j int) error { return a.Read(dst.values[j*dst.stride:][:dst.rows], (j0+j)*a.Rows+i0) })
	case !a.ByRows:
		return a.readRun(dst.values, j0*a.Rows)
	case dst.cols == a.Cols && dst.stride == a.Cols:
		return a.readRun(dst.values[:dst.rows*a.Cols], i0*a.Cols)
	case a.Cols-dst.cols >= a.CallCost:
		return parallel.For(dst.rows, func(i int) error { return a.Read(dst.row(i), (i0+i)*a.Cols+j0) })
	}
	step := min(max(batch/a.Cols, 1), dst.rows)
	whole := newPanel(step, a.Cols, true)
	for first := 0; first < dst.rows; first += step {
		count := min(step, dst.rows-first)
		if err := a.Read(whole.values[:count*a.Cols], (i0+first)*a.Cols); err != nil {
			return err
		}
		for i := range count {
			copy(dst.row(first+i), whole.row(i)[j0:])
		}
	}
	return nil
}

// rowSubset is a part of a store. The rows ascend, and may repeat.
type rowSubset struct {
	whole Store
	rows  []int
}

func (s rowSubset) shape() (int, bool) {
	_, byRows := s.whole.shape()
	return len(s.rows), byRows
}

func (s rowSubset) copyTo(dst panel, i0, j0 int) error {
	rows := s.rows[i0 : i0+dst.rows]
	first, last := rows[0], rows[len(rows)-1]
	if last-first+1 == len(rows) && !lists.Repeats(rows) {
		return s.whole.copyTo(dst, first, j0)
	}
	span := newPanel(last-first+1, dst.cols, dst.byRows)
	err := s.whole.copyTo(span, first, j0)
	dst.pickRows(span, rows, first)
	return err
}

// InMemory returns an array over values in memory, which it converts as they are read.
func InMemory[T storedNumber](rows, cols int, byRows bool, values []T) Array {
	a := Array{Rows: rows, Cols: cols, ByRows: byRows}
	if same, ok := any(values).([]float64); ok {
		a.values = same
		a.Read = func(dst []float64, at int) error {
			copy(dst, same[at:])
			return nil
		}
		return a
	}
	a.Read = func(dst []float64, at int) error {
		for k, value := range values[at:][:len(dst)] {
			dst[k] = float64(value)
		}
		return nil
	}
	a.Narrow = &NarrowValues{float32Encoding, func(dst []byte, offset int) error {
		copy(dst, reinterpreted[byte](values)[offset:])
		return nil
	}}
	if _, ok := any(values).([]int8); ok {
		a.Narrow.Encoding = int8Encoding
	}
	return a
}

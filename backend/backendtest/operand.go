package backendtest

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// A layout is the set of views that an operation takes.
type layout int

const (
	regular layout = iota
	anyView
)

// sentinel surrounds outputs. It is small, so that adding to it shows.
const sentinel = -777.25

// An operand is a view in the middle of a buffer of its own.
type operand struct {
	backend.Matrix
	before   []float64 // the whole buffer
	writable bool
}

// input places values that an operation must only read, among NaN.
func (s *session) input(l layout, values table) backend.Matrix {
	return s.place(l, s.flip(), values, math.NaN(), false).Matrix
}

// output places values that an operation may change, among sentinels.
func (s *session) output(l layout, values table) *operand {
	return s.place(l, s.flip(), values, sentinel, true)
}

func (s *session) flip() bool { return pick(s, false, true) }

func (s *session) place(l layout, transposed bool, values table, padding float64, writable bool) *operand {
	step, margin := 1, pick(s, 8, 11, 33)
	if l == anyView {
		step = pick(s, 1, 1, 1, 3)
	}
	m := backend.Matrix{Offset: margin, Rows: values.Rows, Cols: values.Cols}
	if transposed {
		m = m.T()
	}
	m.RowStride, m.ColStride = step, max(step*m.Rows, 1)+pick(s, 0, 0, 1, 5)
	o := &operand{before: slices.Repeat([]float64{padding}, 2*margin+m.Cols*m.ColStride), writable: writable}
	if transposed {
		m = m.T()
	}
	if l == anyView && pick(s, false, false, false, true) && !m.Empty() {
		m = m.Reversed()
	}
	o.Matrix = m
	o.each(func(i, j, index int) { o.before[index] = values.at(i, j) })

	whole := s.FromVector(o.before)
	if writable || pick(s, false, true) {
		whole = s.Clone(whole)
	}
	o.Buffer = whole.Buffer
	s.operands = append(s.operands, o)
	return o
}

func (o *operand) each(visit func(i, j, index int)) {
	for i := range o.Rows {
		for j := range o.Cols {
			visit(i, j, o.Offset+i*o.RowStride+j*o.ColStride)
		}
	}
}

func (s *session) download(o *operand) []float64 {
	return s.Values(backend.ColumnMajor(o.Buffer, len(o.before), 1))
}

// read returns the entries of an operand, with no help from the operations under test.
func (s *session) read(o *operand) table {
	whole, values := s.download(o), unset(o.Rows, o.Cols)
	o.each(func(i, j, index int) { values.set(i, j, whole[index]) })
	return values
}

// inspect requires that nothing but a writable view has changed in its buffer.
func (s *session) inspect(o *operand) {
	whole := s.download(o)
	if o.writable {
		o.each(func(_, _, index int) { whole[index] = o.before[index] })
	}
	for index, value := range whole {
		if !same(value, o.before[index]) {
			s.faultf("value %d in the buffer of a %v operand at offset %d was overwritten with %v", index, o.Matrix, o.Offset, value)
			return
		}
	}
}

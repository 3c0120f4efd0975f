package table

import (
	"math"
	"slices"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// This file sends a GPU the numbers of an array as they are stored, to be widened there.
// To widen them on the host takes far longer than the card needs to multiply them.

// NarrowValues are those of an array that stores a number in fewer than 64 bits. They lie
// in lines, which are its rows or else its columns, and each line starts at a whole byte.
type NarrowValues struct {
	backend.Encoding
	Read func(dst []byte, offset int) error
}

var (
	int8Encoding    = backend.Encoding{Kind: backend.Signed, Bits: 8}
	float32Encoding = backend.Encoding{Kind: backend.Float, Bits: 32}
)

// reinterpreted returns the memory of values as another type.
func reinterpreted[To, From any](values []From) []To {
	size := len(values) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), size)
}

// An indexRange is the positions [first, end) of a list, or those numbers themselves if there is no list.
type indexRange struct {
	first, end int
	listed     []int
}

func (s indexRange) count() int { return s.end - s.first }

func (s indexRange) at(k int) int {
	if s.listed == nil {
		return s.first + k
	}
	return s.listed[s.first+k]
}

// span returns the least range that holds all that is selected.
func (s indexRange) span() (first, end int) {
	if s.listed == nil {
		return s.first, s.end
	}
	return slices.Min(s.listed[s.first:s.end]), slices.Max(s.listed[s.first:s.end]) + 1
}

// narrowSource returns the array under m, which of its rows are m's (nil for all), and
// the codes that are missing in it. The array has no narrow values if m has none.
func (m *Matrix) narrowSource() (a Array, rows []int, codes []float64) {
	rows = m.rows
	for from := m.store; ; {
		switch wrapper := from.(type) {
		case masked:
			from, codes = wrapper.Store, append(codes, wrapper.codes...)
		case rowSubset:
			from = wrapper.whole
			if rows == nil {
				rows = wrapper.rows
			} else {
				rows = lists.Pick(wrapper.rows, rows)
			}
		default:
			a, _ = from.(Array)
			return a, rows, codes
		}
	}
}

// widened returns rows [i0, i1) and columns [j0, j1) of m, if they are narrow and s is on a GPU.
func (m *Matrix) widened(s *backend.Scope, i0, i1, j0, j1 int) (out backend.Matrix, ok bool) {
	if !s.Device().GPU || j0 == j1 {
		return out, false
	}
	a, rows, codes := m.narrowSource()
	if a.Narrow == nil {
		return out, false
	}
	lines, items := indexRange{j0, j1, m.columns}, indexRange{i0, i1, rows}
	if a.ByRows {
		lines, items = items, lines
	}
	size := lines.count() * a.Narrow.Size(items.count())
	room := m.pool.panel((size+7)/8, 1, false)
	defer m.pool.put(room)
	packed := backend.Packed{Encoding: a.Narrow.Encoding, Rows: items.count(), Cols: lines.count(), Bytes: reinterpreted[byte](room.values)[:size]}
	if err := a.pack(packed, lines, items); err != nil {
		err = InFile(m.path, err)
		m.failure.CompareAndSwap(nil, &err)
		return s.Zeros(i1-i0, j1-j0), true
	}
	if m.rows == nil && codes == nil {
		m.searchPacked(packed, i0, i1, j0, j1)
	}

	out = s.New(packed.Rows, packed.Cols)
	s.Widen(packed, out)
	if a.ByRows {
		out = out.T()
	}
	m.fillOnDevice(s, out, j0, codes)
	return out, true
}

// searchPacked shows the search for codes a block of a type that it knows. It reads any other by itself.
func (m *Matrix) searchPacked(p backend.Packed, i0, i1, j0, j1 int) {
	switch p.Encoding {
	case int8Encoding:
		searchBlock(m, reinterpreted[int8](p.Bytes), i0, i1, j0, j1)
	case float32Encoding:
		searchBlock(m, reinterpreted[float32](p.Bytes), i0, i1, j0, j1)
	}
}

// fillOnDevice makes the codes missing in a panel that starts at column j0, and fills its gaps.
func (m *Matrix) fillOnDevice(s *backend.Scope, values backend.Matrix, j0 int, codes []float64) {
	t := s.Temp()
	defer t.Release()
	for _, code := range codes {
		marks := t.Sub(values, t.Full(1, 1, code))
		t.Map(backend.Product, -1, marks, 0, marks, marks) // negative, except at the code
		t.Map(backend.Step, math.NaN(), marks, 0, marks, marks)
		t.AddScaled(values, 1, marks)
		t.Release()
	}
	if m.fill != nil && m.gaps.Count > 0 {
		fill := t.FromVector(m.fill[j0 : j0+values.Cols]).T()
		t.Map(backend.OrElse, 0, values, 0, fill.Broadcast(values.Rows, values.Cols), values)
	}
}

// pack fills each column of dst with some items of one of the array's lines, on all the cores.
func (a Array) pack(dst backend.Packed, lines, items indexRange) error {
	length := a.Rows
	if a.ByRows {
		length = a.Cols
	}
	first, end := items.span()
	from, to := first*dst.Bits/8, dst.Size(end) // the bytes that are needed of each line
	stride, packedStride := dst.Size(length), dst.Size(dst.Rows)
	readsAcross := stride-(to-from) <= 8*a.CallCost // to skip the rest of a line would cost more than to read it
	step := max(batch/(to-from), 1)
	if readsAcross {
		step = max(batch/stride, 1)
	}
	return parallel.For((dst.Cols+step-1)/step, func(task int) error {
		var raw []byte
		for k, last := task*step, min((task+1)*step, dst.Cols); k < last; {
			run := 1
			for readsAcross && k+run < last && lines.at(k+run) == lines.at(k)+run {
				run++
			}
			size := (run-1)*stride + to - from
			raw = slices.Grow(raw[:0], size)[:size]
			if err := a.Narrow.Read(raw, lines.at(k)*stride+from); err != nil {
				return err
			}
			for line := range run {
				pickItems(dst.Bytes[(k+line)*packedStride:][:packedStride], raw[line*stride:], 8*from, dst.Bits, items)
			}
			k += run
		}
		return nil
	})
}

// pickItems fills dst with some items of a line, of which raw starts at the given bit.
func pickItems(dst, raw []byte, start, bits int, items indexRange) {
	switch {
	case items.listed == nil && items.first*bits == start:
		copy(dst, raw)
	case bits < 8:
		clear(dst)
		for k := range items.count() {
			from, to := items.at(k)*bits-start, k*bits
			item := raw[from/8] >> (from % 8) & (1<<bits - 1)
			dst[to/8] |= item << (to % 8)
		}
	default:
		size := bits / 8
		for k := range items.count() {
			copy(dst[k*size:][:size], raw[items.at(k)*size-start/8:])
		}
	}
}

package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// MaxIndex is above the width of the public data sets, and keeps a stray index from asking for gigabytes of weights.
const MaxIndex = 100_000_000

// EntryBytes is the size of an [Entry].
const EntryBytes = 16

// An Entry is a cell of a sparse table.
type Entry struct {
	Row, Index int32
	Value      float64
}

// A Sparse store holds the entries that are written, ordered by index.
type Sparse struct {
	Rows    int
	Base    int // the index of column 0
	Entries []Entry
}

func (s Sparse) shape() (int, bool) { return s.Rows, false }

// from returns the entries of an index and of those after it.
func (s Sparse) from(index int) []Entry {
	at, _ := slices.BinarySearchFunc(s.Entries, index, func(e Entry, index int) int { return cmp.Compare(int(e.Index), index) })
	return s.Entries[at:]
}

func (s Sparse) copyTo(dst panel, i0, j0 int) error {
	clear(dst.values)
	first := j0 + s.Base
	for _, e := range s.from(first) {
		j := int(e.Index) - first
		if j >= dst.cols {
			break
		}
		if i := int(e.Row) - i0; 0 <= i && i < dst.rows {
			dst.values[j*dst.stride+i] = e.Value
		}
	}
	return nil
}

func (s Sparse) compress(d int, column func(j int) int) *gram.Sparse {
	out := gram.NewSparse(s.Rows, len(s.Entries))
	var rest []Entry
	for j := range d {
		index := column(j) + s.Base
		if j == 0 || column(j) != column(j-1)+1 {
			rest = s.from(index)
		}
		for ; len(rest) > 0 && int(rest[0].Index) == index; rest = rest[1:] {
			out.Append(int(rest[0].Row), rest[0].Value)
		}
		out.EndColumn()
	}
	return out
}

// compressedColumns is a store in SciPy's CSC form.
type compressedColumns gram.Sparse

func (c compressedColumns) shape() (int, bool) { return c.N, false }

func (c compressedColumns) copyTo(dst panel, i0, j0 int) error {
	for j, column := range dst.runs() {
		clear(column)
		for k := c.Starts[j0+j]; k < c.Starts[j0+j+1]; k++ {
			if i := int(c.Indices[k]) - i0; 0 <= i && i < len(column) {
				column[i] = c.Values[k]
			}
		}
	}
	return nil
}

// Occurring returns the columns that have an entry.
func (s Sparse) Occurring() (columns []int) {
	for k, e := range s.Entries {
		if k == 0 || e.Index != s.Entries[k-1].Index {
			columns = append(columns, int(e.Index)-s.Base)
		}
	}
	return columns
}

// Compressed returns the entries of a matrix that is stored by them, or nil if it is
// not, or is so full that panels are as quick.
func (m *Matrix) Compressed() *gram.Sparse {
	entries := m.compress(m.store)
	if entries == nil {
		return nil
	}
	if m.rows != nil {
		entries = entries.PickRows(m.rows)
	}
	if m.fill != nil && m.gaps.Count > 0 {
		for j, fill := range m.fill {
			_, values := entries.Column(j)
			replace(values, math.IsNaN, fill)
		}
	}
	return entries
}

// compress returns a copy of the entries that a store has in the columns of m.
func (m *Matrix) compress(from Store) *gram.Sparse {
	const fullest = 1.0 / 8
	switch from := from.(type) {
	case Sparse:
		if float64(len(from.Entries)) <= fullest*float64(from.Rows)*float64(m.d) {
			return from.compress(m.d, m.column)
		}
	case compressedColumns:
		if m.columns == nil && float64(len(from.Values)) <= fullest*float64(from.N)*float64(m.d) {
			return &gram.Sparse{N: from.N, Starts: from.Starts, Indices: from.Indices, Values: slices.Clone(from.Values)}
		}
	case rowSubset:
		if whole := m.compress(from.whole); whole != nil {
			return whole.PickRows(from.rows)
		}
	case masked:
		if whole := m.compress(from.Store); whole != nil && !slices.Contains(from.codes, 0) {
			replace(whole.Values, func(value float64) bool { return slices.Contains(from.codes, value) }, math.NaN())
			return whole
		}
	}
	return nil
}

func replace(values []float64, matches func(float64) bool, by float64) {
	for k, value := range values {
		if matches(value) {
			values[k] = by
		}
	}
}

package gram

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Sparse is a [Source] in compressed columns. Its Gram matrices and its products cost by
// its entries, also once it is centred, weighed, cached or given to [MapRows].
type Sparse struct {
	N       int     // rows
	Starts  []int   // column j has the entries from Starts[j] up to Starts[j+1]
	Indices []int32 // the row of each entry; a column names a row once at most
	Values  []float64
}

// A Compressible source may hold only its entries.
type Compressible interface {
	Source
	// Compressed returns them, for reading only, or nil if the source is dense.
	Compressed() *Sparse
}

// Compressed returns the entries of x, or nil unless it is a [Compressible] that has them,
// perhaps with its columns weighed.
func Compressed(x Source) *Sparse {
	if f := factorsOf(x); f != nil && f.maps == nil {
		return f.entries
	}
	return nil
}

// Compressed returns m.
func (m *Sparse) Compressed() *Sparse { return m }

// Dims implements [Source].
func (m *Sparse) Dims() (n, d int) { return m.N, len(m.Starts) - 1 }

// Column returns the entries of column j.
func (m *Sparse) Column(j int) (rows []int32, values []float64) {
	return m.Indices[m.Starts[j]:m.Starts[j+1]], m.Values[m.Starts[j]:m.Starts[j+1]]
}

// Columns implements [Source], with the zeros written out.
func (m *Sparse) Columns(s *backend.Scope, j0, j1 int) backend.Matrix {
	panel := make([]float64, m.N*(j1-j0))
	for j := j0; j < j1; j++ {
		m.scatter(j, panel[(j-j0)*m.N:])
	}
	return s.FromValues(m.N, j1-j0, panel)
}

// scatter writes the entries of column j among zeros.
func (m *Sparse) scatter(j int, column []float64) {
	rows, values := m.Column(j)
	for k, i := range rows {
		column[i] = values[k]
	}
}

// NewSparse returns a matrix of n rows and no columns yet, with room for so many entries.
func NewSparse(n, entries int) *Sparse {
	return &Sparse{N: n, Starts: []int{0}, Indices: make([]int32, 0, entries), Values: make([]float64, 0, entries)}
}

// Append adds an entry to the column that the next call of EndColumn completes.
func (m *Sparse) Append(row int, value float64) {
	m.Indices, m.Values = append(m.Indices, int32(row)), append(m.Values, value)
}

// EndColumn completes a column, which may be empty.
func (m *Sparse) EndColumn() { m.Starts = append(m.Starts, len(m.Values)) }

// PickRows returns the given rows.
func (m *Sparse) PickRows(picked []int) *Sparse {
	places := make([][]int, m.N)
	for place, i := range picked {
		places[i] = append(places[i], place)
	}
	out := NewSparse(len(picked), 0)
	for j := range len(m.Starts) - 1 {
		rows, values := m.Column(j)
		for k, i := range rows {
			for _, place := range places[i] {
				out.Append(place, values[k])
			}
		}
		out.EndColumn()
	}
	return out
}

// Transposed returns mᵀ.
func (m *Sparse) Transposed() *Sparse {
	n, d := m.Dims()
	out := &Sparse{N: d, Starts: make([]int, n+1), Indices: make([]int32, len(m.Values)), Values: make([]float64, len(m.Values))}
	for _, i := range m.Indices {
		out.Starts[i+1]++
	}
	for i := range n {
		out.Starts[i+1] += out.Starts[i]
	}
	next := slices.Clone(out.Starts)
	for j := range d {
		rows, values := m.Column(j)
		for k, i := range rows {
			out.Indices[next[i]], out.Values[next[i]] = int32(j), values[k]
			next[i]++
		}
	}
	return out
}

// weighed returns m with each column multiplied by its factor.
func (m *Sparse) weighed(factors Weights) *Sparse {
	out := *m
	out.Values = slices.Clone(m.Values)
	for j, factor := range factors.of(0, len(m.Starts)-1) {
		_, values := out.Column(j)
		for k := range values {
			values[k] *= factor
		}
	}
	return &out
}

// LessMedians takes from each column its median, which is 0 unless the column is more
// than half full. Centring can then wait until after a product, at the cost of one bit.
func (m *Sparse) LessMedians() *Sparse {
	out, column := NewSparse(m.N, len(m.Values)), make([]float64, m.N)
	for j := range len(m.Starts) - 1 {
		rows, values := m.Column(j)
		if 2*len(rows) <= m.N {
			out.Indices, out.Values = append(out.Indices, rows...), append(out.Values, values...)
		} else {
			clear(column)
			m.scatter(j, column)
			median := slices.Sorted(slices.Values(column))[m.N/2]
			for i, value := range column {
				if value != median {
					out.Append(i, value-median)
				}
			}
		}
		out.EndColumn()
	}
	return out
}

// crowded reports whether a column has so many entries that their pairs cost more
// than a dense product does.
func (m *Sparse) crowded(j int) bool { return m.Starts[j+1]-m.Starts[j] > max(m.N/12, 8) }

package backend

import "fmt"

// A Buffer is memory on a device. Only the stream that made it knows its type.
type Buffer any

// A Matrix is a view of a buffer: entry (i, j) is value number
// Offset + i·RowStride + j·ColStride. Slices, transposes, diagonals and
// broadcasts are all views, and cost nothing. New matrices are column-major.
type Matrix struct {
	Buffer               Buffer
	Offset               int
	Rows, Cols           int
	RowStride, ColStride int
}

// ColumnMajor views the start of a buffer as a matrix with packed columns.
func ColumnMajor(buffer Buffer, rows, cols int) Matrix {
	return Matrix{Buffer: buffer, Rows: rows, Cols: cols, RowStride: 1, ColStride: max(rows, 1)}
}

// T returns the transpose.
func (m Matrix) T() Matrix {
	m.Rows, m.Cols = m.Cols, m.Rows
	m.RowStride, m.ColStride = m.ColStride, m.RowStride
	return m
}

// Slice returns rows [i0, i1) of columns [j0, j1).
func (m Matrix) Slice(i0, i1, j0, j1 int) Matrix {
	if i0 < 0 || i1 < i0 || i1 > m.Rows || j0 < 0 || j1 < j0 || j1 > m.Cols {
		panic(fmt.Sprintf("backend: slice [%d:%d, %d:%d] of a %v matrix", i0, i1, j0, j1, m))
	}
	m.Offset += i0*m.RowStride + j0*m.ColStride
	m.Rows, m.Cols = i1-i0, j1-j0
	return m
}

// RowRange returns rows [i0, i1).
func (m Matrix) RowRange(i0, i1 int) Matrix { return m.Slice(i0, i1, 0, m.Cols) }

// ColRange returns columns [j0, j1).
func (m Matrix) ColRange(j0, j1 int) Matrix { return m.Slice(0, m.Rows, j0, j1) }

// Row returns row i.
func (m Matrix) Row(i int) Matrix { return m.RowRange(i, i+1) }

// Col returns column j.
func (m Matrix) Col(j int) Matrix { return m.ColRange(j, j+1) }

// Diagonal returns the diagonal as a column vector. It is not regular.
func (m Matrix) Diagonal() Matrix {
	m.Rows, m.Cols = min(m.Rows, m.Cols), 1
	m.RowStride, m.ColStride = m.RowStride+m.ColStride, 0
	return m
}

// Reversed returns the columns in the opposite order. It is not regular.
func (m Matrix) Reversed() Matrix {
	m.Offset += max(m.Cols-1, 0) * m.ColStride
	m.ColStride = -m.ColStride
	return m
}

// Broadcast repeats a single row, column or entry to fill the given shape. The
// result is for reading only, and is not regular.
func (m Matrix) Broadcast(rows, cols int) Matrix {
	if m.Rows == 1 && rows != 1 {
		m.Rows, m.RowStride = rows, 0
	}
	if m.Cols == 1 && cols != 1 {
		m.Cols, m.ColStride = cols, 0
	}
	MustShape("Broadcast", m, rows, cols)
	return m
}

// IsColumnMajor reports whether each column is contiguous, and lies after the last.
func (m Matrix) IsColumnMajor() bool { return m.RowStride == 1 && m.ColStride >= m.Rows }

// IsPacked reports whether the columns follow each other without a gap.
func (m Matrix) IsPacked() bool { return m.RowStride == 1 && (m.Cols == 1 || m.ColStride == m.Rows) }

// Flat returns the entries of a packed matrix as one column.
func (m Matrix) Flat() Matrix {
	flat := ColumnMajor(m.Buffer, m.Rows*m.Cols, 1)
	flat.Offset = m.Offset
	return flat
}

// Regular reports whether m or its transpose is column-major, as BLAS needs.
func (m Matrix) Regular() bool { return m.IsColumnMajor() || m.T().IsColumnMajor() }

// Empty reports whether m has no entries.
func (m Matrix) Empty() bool { return m.Rows == 0 || m.Cols == 0 }

// String returns the shape.
func (m Matrix) String() string { return fmt.Sprintf("%d × %d", m.Rows, m.Cols) }

// MustShape panics unless m, an argument of the named operation, has the given shape.
func MustShape(operation string, m Matrix, rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic(fmt.Sprintf("backend: %s got a %v matrix, want %d × %d", operation, m, rows, cols))
	}
}

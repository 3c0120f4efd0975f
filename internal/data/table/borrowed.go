package table

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Borrow returns a matrix over another program's n × d values, which it converts a
// panel at a time and never copies whole. They must not change while it is in use.
func Borrow[T float64 | float32 | int8](n, d int, byRows bool, values []T) *Matrix {
	m := borrowed(n, d, InMemory(n, d, byRows, values))
	if _, ok := any(values).([]int8); ok {
		m.bound = -math.MinInt8
	}
	return m
}

// BorrowColumns returns a matrix over compressed columns: entries starts[j] to starts[j+1]
// of rows and values are those of column j. A column names a row once at most.
func BorrowColumns(n int, starts []int, rows []int32, values []float64) *Matrix {
	return borrowed(n, len(starts)-1, compressedColumns{N: n, Starts: starts, Indices: rows, Values: values})
}

func borrowed(n, d int, values Store) *Matrix {
	t := New(n, d, values)
	t.Path = "X"
	return NewMatrix(t, nil)
}

// Wrap returns x as a Matrix, which it may be already.
func Wrap(x mat.Matrix) *Matrix {
	if m, ok := x.(*Matrix); ok {
		return m
	}
	n, d := x.Dims()
	dense, ok := x.(*mat.Dense)
	if !ok || dense.RawMatrix().Stride != d {
		dense = mat.DenseCopyOf(x)
	}
	return Borrow(n, d, true, dense.RawMatrix().Data)
}

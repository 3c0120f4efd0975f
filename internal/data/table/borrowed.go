package table

import (
	"math"
	"slices"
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

// BorrowColumns is [Borrow] for compressed columns: entries starts[j] to starts[j+1]
// of rows and values are those of column j. A column names a row once at most.
func BorrowColumns(n int, starts []int, rows []int32, values []float64) *Matrix {
	return borrowed(n, len(starts)-1, compressedColumns{n, starts, rows, values})
}

func borrowed(n, d int, values Store) *Matrix {
	t := New(n, d, values)
	t.Path = "X"
	return NewMatrix(t, nil)
}

// WithCodes returns a borrowed matrix as a file is read under Options.Missing, and the codes for a
// model to keep. The model is nil unless the samples are new ones; its own codes then apply too.
func (m *Matrix) WithCodes(missing []string, model *Layout) (*Matrix, []string) {
	if model != nil {
		missing = slices.Concat(model.Missing, missing)
	}
	codes := NewMissingCodes(missing, '.')
	m.unchecked.Bound, m.unchecked.fromZero = m.bound, true
	return codes.Matrix(m.unchecked, nil, model), codes.Remembered()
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

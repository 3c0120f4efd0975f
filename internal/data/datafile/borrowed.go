package datafile

import (
	"math"
	"slices"
)

// Borrow returns a matrix over another program's n × d values, which it converts a
// panel at a time and never copies whole. They must not change while it is in use.
func Borrow[T float64 | float32 | int8](n, d int, byRows bool, values []T) *Matrix {
	if same, ok := any(values).([]float64); ok {
		return borrowed(n, d, resident(n, d, byRows, same))
	}
	_, isInt8 := any(values).([]int8)
	narrow := &narrowValues{float32Encoding, func(dst []byte, offset int) error {
		copy(dst, reinterpreted[byte](values)[offset:])
		return nil
	}}
	if isInt8 {
		narrow.Encoding = int8Encoding
	}
	m := borrowed(n, d, array{rows: n, cols: d, byRows: byRows, narrow: narrow, read: func(dst []float64, at int) error {
		for k, value := range values[at:][:len(dst)] {
			dst[k] = float64(value)
		}
		return nil
	}})
	if isInt8 {
		m.bound = -math.MinInt8
	}
	return m
}

// BorrowColumns is [Borrow] for compressed columns: entries starts[j] to starts[j+1]
// of rows and values are those of column j. A column names a row once at most.
func BorrowColumns(n int, starts []int, rows []int32, values []float64) *Matrix {
	return borrowed(n, len(starts)-1, compressedColumns{n, starts, rows, values})
}

func borrowed(n, d int, values store) *Matrix {
	s := newSheet(n, d, values)
	s.path = "X"
	return newMatrix(s, nil)
}

// WithCodes returns a borrowed matrix as a file is read under Options.Missing, and the codes for a
// model to keep. The model is nil unless the samples are new ones; its own codes then apply too.
func (m *Matrix) WithCodes(missing []string, model *Layout) (*Matrix, []string) {
	if model != nil {
		missing = slices.Concat(model.Missing, missing)
	}
	codes := newMissingCodes(missing, '.')
	m.unchecked.bound, m.unchecked.fromZero = m.bound, true
	return codes.features(m.unchecked, nil, model), codes.remembered()
}

type compressedColumns struct {
	n      int
	starts []int
	rows   []int32
	values []float64
}

func (c compressedColumns) shape() (int, bool) { return c.n, false }

func (c compressedColumns) copyTo(dst panel, i0, j0 int) error {
	for j, column := range dst.runs() {
		clear(column)
		for k := c.starts[j0+j]; k < c.starts[j0+j+1]; k++ {
			if i := int(c.rows[k]) - i0; 0 <= i && i < len(column) {
				column[i] = c.values[k]
			}
		}
	}
	return nil
}

// Package dense picks from and joins gonum matrices. A nil matrix has no columns.
package dense

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// PickRows returns some rows of m, which may be nil.
func PickRows(m *mat.Dense, rows []int) *mat.Dense {
	if m == nil {
		return nil
	}
	picked := mat.NewDense(len(rows), m.RawMatrix().Cols, nil)
	for k, row := range rows {
		picked.SetRow(k, m.RawRowView(row))
	}
	return picked
}

// PickColumns returns some columns of m.
func PickColumns(m mat.Matrix, columns []int) *mat.Dense {
	rows, _ := m.Dims()
	picked := mat.NewDense(rows, len(columns), nil)
	picked.Apply(func(i, k int, _ float64) float64 { return m.At(i, columns[k]) }, picked)
	return picked
}

// ScaleRows multiplies the first rows of m, each by its factor.
func ScaleRows(m *mat.Dense, factors []float64) {
	for i, factor := range factors {
		floats.Scale(factor, m.RawRowView(i))
	}
}

// SideBySide returns [a b]. Either may be nil.
func SideBySide(a, b *mat.Dense) *mat.Dense {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	var both mat.Dense
	both.Augment(a, b)
	return &both
}

// Constant returns a column of n equal values.
func Constant(n int, value float64) *mat.Dense {
	return mat.NewDense(n, 1, slices.Repeat([]float64{value}, n))
}

// Columns returns a copy of each column of m.
func Columns(m *mat.Dense) (columns [][]float64) {
	for j := 0; m != nil && j < m.RawMatrix().Cols; j++ {
		columns = append(columns, mat.Col(nil, j, m))
	}
	return columns
}

// Package gram describes a matrix that comes in panels of columns, so that an
// estimator can fit data that is sparse, or larger than memory.
package gram

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Source is an n × d matrix that gives any range of its columns on demand:
//
//	Dims() (n, d int)
//	Columns(s *backend.Scope, j0, j1 int) backend.Matrix
//
// Columns returns columns [j0, j1) for reading only, valid until s is released.
// Sources are compared with ==, so an implementation should be a pointer.
type Source = gram.Source

// A *Sparse is a [Source] in compressed columns, whose products cost by its entries:
//
//	N       int     // rows
//	Starts  []int   // column j has the entries from Starts[j] up to Starts[j+1]
//	Indices []int32 // the row of each entry; a column names a row once at most
//	Values  []float64
type Sparse = gram.Sparse

// A Compressible is a [Source] that can give its entries, or nil if it is dense:
//
//	Compressed() *Sparse
type Compressible = gram.Compressible

// A Transposable is a [Source] whose rows are cheaper to read than its columns.
// It gives them as the columns of another source, or nil if it cannot:
//
//	Transposed() Source
type Transposable = gram.Transposable

// An Integral is a [Source] that bounds the magnitude of its entries if they are
// all integers, and otherwise gives 0. Small integers multiply exactly in float32.
//
//	IntegerBound() int
type Integral = gram.Integral

// Weights fills dst with the entries of a diagonal matrix, from entry first on:
//
//	func(dst []float64, first int)
type Weights = gram.Weights

// TryIntegers returns x, marked so that each of its panels is tested for small
// integers, whose Gram matrix is exact in float32.
func TryIntegers(x Source) Source { return gram.TryIntegers(x) }

// AccumulateMixed returns X·diag(w)·Xᵀ for each of the weights, and then X·Pᵀ for
// each partner P, with the products in float32. It estimates the error of each.
func AccumulateMixed(s *backend.Scope, x Source, weights []Weights, partners []Source) (grams []backend.Matrix, errs []float64) {
	return gram.AccumulateMixed(s, x, weights, partners)
}

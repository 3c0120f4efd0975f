package covariance

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A File is a matrix or a vector that a user supplied. Specs share one, so that
// it is decomposed only once.
type File struct {
	Name   string // for messages
	Values mat.Matrix

	mutex      sync.Mutex
	decomposed *Matrix
	hash       string
}

// Given returns the spec of a d × d matrix, or of a single row or column that is
// its diagonal. The matrix must not change afterwards.
func Given(values mat.Matrix) Spec {
	return Spec{Kind: "file", File: &File{Name: "the matrix", Values: values}}
}

func (f *File) digest() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.hash == "" {
		rows, _ := f.Values.Dims()
		hash := sha256.New()
		for i := range rows {
			_ = binary.Write(hash, binary.LittleEndian, mat.Row(nil, i, f.Values)) // a hash takes every write
		}
		f.hash = fmt.Sprintf("%x", hash.Sum(nil)[:16])
	}
	return f.hash
}

// vector returns the entries of a single row or column, and nil for any other shape.
func (f *File) vector() ([]float64, error) {
	if finite.Not(mat.Sum(f.Values)) {
		return nil, fmt.Errorf("%s holds a value that is not finite", f.Name)
	}
	switch rows, cols := f.Values.Dims(); {
	case rows == 1:
		return mat.Row(nil, 0, f.Values), nil
	case cols == 1:
		return mat.Col(nil, 0, f.Values), nil
	}
	return nil, nil
}

func (f *File) matrix(s *backend.Scope, d int) (Matrix, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	rows, cols := f.Values.Dims()
	squareOrVector := rows == cols || min(rows, cols) == 1
	if !squareOrVector || max(rows, cols) != d {
		return Identity, fmt.Errorf("%s is %d × %d, but d = %d calls for a square matrix of that order or its diagonal", f.Name, rows, cols, d)
	}
	if f.decomposed == nil {
		entries, err := f.vector()
		if err != nil {
			return Identity, err
		}
		a := Identity
		if entries != nil {
			a = Diagonal(entries)
		} else if a, err = f.decompose(s, d); err != nil {
			return Identity, err
		}
		f.decomposed = &a
	}
	return *f.decomposed, nil
}

func (f *File) decompose(s *backend.Scope, d int) (Matrix, error) {
	const imprecision = 1e-6 // allows for a matrix computed in single precision
	t := s.Temp()
	defer t.Release()
	a := t.FromGonum(f.Values)
	if t.AbsMax(t.Combine(backend.Linear, 1, a, -1, a.T())) > imprecision*t.AbsMax(a) {
		return Identity, fmt.Errorf("%s is not symmetric", f.Name)
	}
	vectors, ascending := t.Combine(backend.Linear, 0.5, a, 0.5, a.T()), t.New(d, 1)
	if err := t.Eigh(vectors, ascending); err != nil {
		return Identity, err
	}
	values := t.Values(ascending)
	slices.Reverse(values)
	zero := float64(d) * epsilon * values[0]
	if lowest := values[d-1]; -lowest <= imprecision*values[0] {
		zero = max(zero, -2*lowest) // a singular matrix saved with few digits shows its rounding so
	}
	for k, value := range values {
		if math.Abs(value) <= zero {
			values[k] = 0
		}
	}
	rows := gram.Host(d, d, t.Values(vectors.Reversed().T()))
	return Matrix{dense{newLowRank(rows, values, 0)}, 1}, t.Err()
}

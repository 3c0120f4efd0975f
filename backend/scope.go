package backend

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Scope is a stream together with the matrices made through it, which one
// deferred Release frees.
type Scope struct {
	Stream
	owned    []Buffer
	deferred []func()
	first    [2]Buffer // where owned starts, as most scopes need no more
}

// NewScope returns an empty scope on a stream.
func NewScope(stream Stream) *Scope {
	s := &Scope{Stream: stream}
	s.owned = s.first[:0]
	return s
}

// Run calls work with a scope on a new stream, and closes the stream. A failure
// of the stream outranks the error that work returns, which it may have caused.
func Run(ctx context.Context, b Backend, threads int, work func(*Scope) error) (err error) {
	s := NewScope(b.Start(ctx, threads))
	defer func() {
		s.Release()
		if failure := s.Close(); failure != nil {
			err = failure
		}
	}()
	return work(s)
}

// Temp returns an empty scope on the same stream, for matrices with a shorter life.
func (s *Scope) Temp() *Scope { return NewScope(s.Stream) }

// Defer has the next Release call cleanup. The last one deferred runs first.
func (s *Scope) Defer(cleanup func()) { s.deferred = append(s.deferred, cleanup) }

// Release frees the scope's matrices. The scope can be used again.
func (s *Scope) Release() {
	for _, cleanup := range slices.Backward(s.deferred) {
		cleanup()
	}
	s.deferred = nil
	for _, buffer := range s.owned {
		s.Free(buffer)
	}
	clear(s.owned)
	s.owned = s.owned[:0]
}

// New returns a matrix whose content is undefined.
func (s *Scope) New(rows, cols int) Matrix {
	return ColumnMajor(s.own(s.Alloc(rows*cols)), rows, cols)
}

// FromValues returns a read-only matrix of column-major values, which must not
// change while the scope holds it.
func (s *Scope) FromValues(rows, cols int, values []float64) Matrix {
	return ColumnMajor(s.own(s.Upload(values[:rows*cols])), rows, cols)
}

// FromVector is FromValues for a single column.
func (s *Scope) FromVector(values []float64) Matrix { return s.FromValues(len(values), 1, values) }

// FromGonum is FromValues for a gonum matrix.
func (s *Scope) FromGonum(m mat.Matrix) Matrix {
	if transposed, ok := m.(mat.Transpose); ok {
		return s.FromGonum(transposed.Matrix).T()
	}
	dense, ok := m.(mat.RawMatrixer)
	if !ok {
		dense = mat.DenseCopyOf(m)
	}
	raw := dense.RawMatrix()
	buffer := s.own(s.Upload(raw.Data[:max((raw.Rows-1)*raw.Stride+raw.Cols, 0)]))
	return Matrix{Buffer: buffer, Rows: raw.Rows, Cols: raw.Cols, RowStride: max(raw.Stride, 1), ColStride: 1}
}

// Values returns the entries of m, column by column. They are NaN if the stream
// has failed.
func (s *Scope) Values(m Matrix) []float64 {
	values := make([]float64, m.Rows*m.Cols)
	if m.Empty() {
		return values
	}
	if !m.IsPacked() {
		t := s.Temp()
		defer t.Release()
		m = t.Clone(m)
	}
	_ = s.Download(values, m.Buffer, m.Offset) // the failure sticks
	return values
}

// ToGonum is Values as a gonum matrix, which cannot be empty.
func (s *Scope) ToGonum(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, s.Values(m.T())) }

func (s *Scope) own(buffer Buffer) Buffer {
	s.owned = append(s.owned, buffer)
	return buffer
}

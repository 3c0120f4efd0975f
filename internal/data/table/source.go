package table

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// This file makes a Matrix a source for the estimators.

// Columns returns columns [j0, j1). If the file can no longer be read they are
// zero, and [Matrix.Err] says why.
func (m *Matrix) Columns(s *backend.Scope, j0, j1 int) backend.Matrix {
	if whole, ok := m.resident(); ok && !s.Device().GPU {
		return whole.on(s).ColRange(j0, j1)
	}
	if widened, ok := m.widened(s, 0, m.n, j0, j1); ok {
		return widened
	}
	all, byRows := m.store.shape()
	switch tallAndLarge := all > j1-j0 && all*(j1-j0) > 16*blockValues; {
	case tallAndLarge && byRows && slices.IsSorted(m.rows):
		return m.inBlocks(s, j0, j1)
	case tallAndLarge && !byRows && m.rows != nil && j1-j0 > 1: // picking rows takes two copies on the host, so they stay small
		some := gram.New(m.n, j1-j0, func(t *backend.Scope, k0, k1 int) backend.Matrix { return m.Columns(t, j0+k0, j0+k1) })
		return gram.Collect(s, gram.Narrow(some, max(blockValues/all, 1)))
	}
	p := m.mustPanel(j0, j1)
	m.meter.add(j0, p)
	s.Defer(func() { m.pool.put(p) })
	return p.on(s)
}

// on returns a panel without gaps between its runs as a matrix of the backend.
func (p panel) on(s *backend.Scope) backend.Matrix {
	if p.byRows {
		return s.FromValues(p.cols, p.rows, p.values).T()
	}
	return s.FromValues(p.rows, p.cols, p.values)
}

// wholeArray returns the store if it is an array that m shows as it is, and else the zero array.
func (m *Matrix) wholeArray() (a Array) {
	if m.rows == nil && m.columns == nil && m.gaps.Count == 0 {
		a, _ = m.store.(Array)
	}
	return a
}

// resident returns all of m without a copy, if it lies in memory as it is.
func (m *Matrix) resident() (panel, bool) {
	a := m.wholeArray()
	return panelOver(a.Rows, a.Cols, a.ByRows, a.values), a.values != nil
}

// blockValues is the size of a block of rows that stays in the cache.
const blockValues = 1 << 19

// inBlocks returns some columns of tall data that lies by rows. It fills the backend's own memory,
// which is quicker to get than the heap's, and spares a GPU a copy on the host.
func (m *Matrix) inBlocks(s *backend.Scope, j0, j1 int) backend.Matrix {
	transposed, t := s.New(j1-j0, m.n), s.Temp()
	all, _ := m.store.shape()
	step := max(blockValues/(j1-j0)*m.n/all, 1) // a view's block is picked from a larger one
	for first := 0; first < m.n && s.Err() == nil; first += step {
		p, err := m.block(first, min(first+step, m.n), j0, j1)
		if err != nil {
			m.failure.CompareAndSwap(nil, &err)
			s.Fill(transposed, 0)
			break
		}
		t.Copy(transposed.ColRange(first, first+p.rows), p.on(t).T())
		t.Release()
		m.pool.put(p)
	}
	return transposed.T()
}

// Transposed makes m a gram.Transposable source. Whole rows come from a file in a few
// calls, and in blocks that stay in the cache, where a panel takes a call for each row.
func (m *Matrix) Transposed() gram.Source {
	const leastRows = 4
	a := m.wholeArray()
	if !a.ByRows || a.CallCost == 0 {
		return nil
	}
	rows := gram.New(m.d, m.n, func(s *backend.Scope, i0, i1 int) backend.Matrix {
		if widened, ok := m.widened(s, i0, i1, 0, m.d); ok {
			return widened.T()
		}
		p, err := m.stored(i0, i1, 0, m.d)
		if err != nil {
			m.failure.CompareAndSwap(nil, &err)
			return s.Zeros(m.d, i1-i0)
		}
		s.Defer(func() { m.pool.put(p) })
		return p.on(s).T()
	})
	return gram.Narrow(rows, max(blockValues/m.d, leastRows))
}

// IntegerBound makes m a gram.Integral source. What fills a gap may be a fraction.
func (m *Matrix) IntegerBound() int {
	if m.gaps.Count > 0 {
		return 0
	}
	return m.bound
}

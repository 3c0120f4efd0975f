package table

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Matrix is the features of a file, one sample a row. It is a source of column
// panels for the estimators, and holds no more of a .npy file than one of them.
// It is a gonum matrix too, though a slow one.
type Matrix struct {
	*content
	n     int
	rows  []int        // of the store; nil for all
	fill  []float64    // for each column, what stands in for a missing value
	meter *ExcessMeter // is shown the panels that Columns reads; may be nil
}

// content is what the views of a matrix share.
type content struct {
	path    string
	store   Store
	d       int
	columns []int // of the store; nil for all
	bound   int   // see IntegerBound
	pool    panelPool
	watches Watches

	unchecked *Table      // explains a bad cell; the check lets go of it, and so of the file's text
	search    *codeSearch // nil if every number is meant as one
	gaps      Gaps
	failure   atomic.Pointer[error]
}

// NewMatrix returns some columns of a table, or all for nil.
func NewMatrix(t *Table, columns []int) *Matrix {
	c := &content{path: t.Path, store: t.Store, d: t.Cols, columns: columns, bound: t.Bound, pool: make(panelPool, 2), watches: t.Watches, unchecked: t}
	if columns != nil {
		c.d = len(columns)
	}
	return &Matrix{content: c, n: t.Rows}
}

// Dims returns the numbers of samples and features.
func (m *Matrix) Dims() (n, d int) { return m.n, m.d }

// At returns one entry, at the cost of its whole column.
func (m *Matrix) At(i, j int) float64 { return m.mustPanel(j, j+1).values[i] }

// T returns the transpose.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// Rows returns a view of some samples of a checked matrix. There must be at least one.
func (m *Matrix) Rows(rows []int) *Matrix {
	view := *m
	view.n, view.rows, view.meter = len(rows), rows, nil
	if m.rows != nil {
		view.rows = lists.Pick(m.rows, rows)
	}
	return &view
}

// Slice returns the samples [first, end) of a matrix that is not checked yet, as one with a check of its own.
func (m *Matrix) Slice(first, end int) *Matrix {
	part := *m.unchecked
	if end-first < m.n {
		part.KeepRows(lists.Range(first, end))
	}
	x := NewMatrix(&part, m.columns)
	if m.search != nil {
		x.search = newCodeSearch(m.search.wanted, m.search.predicting)
	}
	return x
}

// Filled returns a view of a checked matrix in which values[j] stands for what is missing in column j.
func (m *Matrix) Filled(values []float64) *Matrix {
	view := *m
	view.fill = values
	return &view
}

// Err reports that the file, or that of its targets, has changed since it was opened,
// or else the first failure of Columns or At, on this matrix or any view of it.
func (m *Matrix) Err() error {
	if err := m.failure.Load(); err != nil {
		return m.watches.Explain(*err)
	}
	return m.watches.Check()
}

// Dense returns the whole matrix.
func (m *Matrix) Dense() (*mat.Dense, error) {
	p, err := m.panel(0, m.d)
	switch {
	case err != nil:
		return nil, err
	case p.byRows:
		return mat.NewDense(m.n, m.d, p.values), nil
	}
	return mat.DenseCopyOf(mat.NewDense(m.d, m.n, p.values).T()), nil
}

// Gaps are the missing values among a file's features.
type Gaps struct {
	Count int
	First error // says where one is; nil if there is none
}

// Check refuses a value that is neither a finite number nor missing, or that looks like
// a code for a missing value. It reads the file only once.
func (m *Matrix) Check(ctx context.Context) (Gaps, error) {
	t := m.unchecked
	if t == nil {
		return m.gaps, nil
	}
	gaps, err := m.findGaps(ctx, t)
	if err == nil {
		err = m.CheckCodes(ctx)
	}
	if err = m.watches.Explain(err); err == nil {
		m.unchecked, m.gaps = nil, gaps
	}
	return m.gaps, err
}

func (m *Matrix) findGaps(ctx context.Context, t *Table) (gaps Gaps, err error) {
	if t.scanned && t.specials&notFinite == 0 {
		return gaps, nil
	}
	err = m.walkSuspects(ctx, func(first int, p panel) error {
		if finite.Is(floats.Sum(p.values)) {
			return nil
		}
		for at, value := range p.values {
			if finite.Is(value) {
				continue
			}
			i, j := p.position(at)
			if !math.IsNaN(value) {
				return t.BadCell(i, m.column(first+j), value)
			}
			if gaps.First == nil {
				gaps.First = t.BadCell(i, m.column(first+j), value)
			}
			if k := first + j; k == 0 || t.origin(m.column(k)) != t.origin(m.column(k-1)) { // indicators share their cell
				gaps.Count++
			}
		}
		return nil
	})
	return gaps, err
}

// CheckComplete refuses all that [Matrix.Check] does, and a missing value too.
func (m *Matrix) CheckComplete(ctx context.Context) error {
	gaps, err := m.Check(ctx)
	return cmp.Or(err, gaps.First)
}

// Corner returns the values at the start of the file, for a guess at the rest. They are for reading only, and nil after a failure.
func (m *Matrix) Corner() []float64 {
	const side = 256
	if whole, ok := m.resident(); ok {
		return whole.values[:min(whole.rows*whole.cols, side*side)]
	}
	rows, _ := m.store.shape()
	p, err := m.stored(0, min(rows, side), 0, min(m.d, side))
	if err != nil {
		return nil
	}
	return p.values
}

func (m *Matrix) column(j int) int {
	if m.columns == nil {
		return j
	}
	return m.columns[j]
}

// mustPanel returns a copy of columns [j0, j1), or zeros after a failure, which [Matrix.Err] then reports.
func (m *Matrix) mustPanel(j0, j1 int) panel {
	p, err := m.panel(j0, j1)
	if err != nil {
		m.failure.CompareAndSwap(nil, &err)
		return newPanel(m.n, j1-j0, false)
	}
	return p
}

// stored returns a copy of columns [j0, j1) in the store's rows [i0, i1). Neighbours in the store come from one read.
func (m *Matrix) stored(i0, i1, j0, j1 int) (panel, error) {
	_, byRows := m.store.shape()
	p := m.pool.panel(i1-i0, j1-j0, byRows)
	for start, end := j0, j0; start < j1; start = end {
		end = m.endOfRun(start, j1)
		if err := m.store.copyTo(p.columns(start-j0, end-j0), i0, m.column(start)); err != nil {
			return p, InFile(m.path, err)
		}
	}
	searchBlock(m, p.values, i0, i1, j0, j1)
	return p, nil
}

// endOfRun returns where the columns from start on cease to be neighbours in the store, or the limit.
func (m *Matrix) endOfRun(start, limit int) int {
	if m.columns == nil {
		return limit
	}
	end := start + 1
	for end < limit && m.columns[end] == m.columns[end-1]+1 {
		end++
	}
	return end
}

// panel returns a copy of columns [j0, j1).
func (m *Matrix) panel(j0, j1 int) (panel, error) {
	return m.block(0, m.n, j0, j1)
}

// block returns a copy of columns [j0, j1) in rows [i0, i1) of the view.
func (m *Matrix) block(i0, i1, j0, j1 int) (panel, error) {
	first, end := i0, i1
	switch all, byRows := m.store.shape(); {
	case m.rows != nil && byRows:
		first, end = slices.Min(m.rows[i0:i1]), slices.Max(m.rows[i0:i1])+1
	case m.rows != nil: // a store by columns reads them whole
		first, end = 0, all
	}
	p, err := m.stored(first, end, j0, j1)
	if err != nil {
		return p, err
	}
	if m.rows != nil {
		whole := p
		p = m.pool.panel(i1-i0, j1-j0, whole.byRows)
		p.pickRows(whole, m.rows[i0:i1], first)
		m.pool.put(whole)
	}
	if m.fill != nil && m.gaps.Count > 0 {
		for at, value := range p.values {
			if math.IsNaN(value) {
				_, j := p.position(at)
				p.values[at] = m.fill[j0+j]
			}
		}
	}
	return p, nil
}

// LooksSymmetric reports whether a checked square matrix mirrors itself.
// It compares a few rows with their columns.
func (m *Matrix) LooksSymmetric() (bool, error) {
	const compared, rounding = 16, 1e-3
	if m.n < 2 {
		return false, nil
	}
	count := min(compared, m.n)
	top, err := m.Rows(lists.Positions(count)).Dense()
	if err != nil {
		return false, err
	}
	left, err := m.panel(0, count)
	if err != nil {
		return false, err
	}
	width := mat.Max(top) - mat.Min(top)
	for at, value := range left.values {
		i, j := left.position(at)
		mirrored := top.At(j, i)
		size := min(width, max(math.Abs(value), math.Abs(mirrored)))
		if math.Abs(value-mirrored) > rounding*size+1e-12*width {
			return false, nil
		}
	}
	mayBeChance := m.n == 2 && (top.At(0, 0) <= 0 || top.At(1, 1) <= 0) // one pair agrees, and it is no covariance
	return width > 0 && !mayBeChance, nil
}

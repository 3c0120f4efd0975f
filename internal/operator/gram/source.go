// Package gram turns a matrix that comes in panels of columns, whether drawn,
// resident or read from a file, into the n × n products X·A·Xᵀ that estimators
// need. It holds a few panels at a time, so that memory does not grow with d.
//
// Sources compose: X·A, T·X and a sum of sources are sources too, and compute
// only the columns asked for. Weights are sources as well, with a row for each
// weight vector.
package gram

import "github.com/ridgeless/ridgeless/backend"

// A Source is an n × d matrix that gives any range of its columns on demand.
// Sources are told apart with ==, so an implementation should be a pointer.
type Source interface {
	Dims() (n, d int)
	// Columns returns columns [j0, j1) as a regular view, for reading only. It
	// lasts until s is released.
	Columns(s *backend.Scope, j0, j1 int) backend.Matrix
}

// ColumnsFunc is the Columns method of a [Source].
type ColumnsFunc func(s *backend.Scope, j0, j1 int) backend.Matrix

type source struct {
	n, d        int
	widths      widths
	columns     ColumnsFunc
	draw        *scaledDraw // nil unless the source is one
	factors     *factors    // nil unless the source is sparse
	bound       int         // see Integral
	transposed  Source      // see Transposable
	runs        []Run       // see InRuns
	tryIntegers bool
	fresh       bool // each panel is a new matrix, which its reader may change
}

func (src *source) Dims() (n, d int) { return src.n, src.d }

func (src *source) Columns(s *backend.Scope, j0, j1 int) backend.Matrix {
	return src.columns(s, j0, j1)
}

func (src *source) Transposed() Source { return src.transposed }

func (src *source) IntegerBound() int { return src.bound }

// inheriting gives src, which has the same values as x, all that is known about x.
func (src *source) inheriting(x Source) *source {
	src.draw = drawOf(x)
	src.factors = factorsOf(x)
	src.bound = IntegerBound(x)
	src.transposed = transposeOf(x)
	src.runs = RunsOf(x)
	return src
}

// New returns the n × d source whose columns a function gives.
func New(n, d int, columns ColumnsFunc) Source {
	return &source{n: n, d: d, widths: widthsFor(n), columns: columns}
}

// Derive returns a source of so many rows whose columns are computed from those of
// parent. It is walked in panels that suit parent.
func Derive(parent Source, rows int, columns ColumnsFunc) Source {
	_, d := parent.Dims()
	return &source{n: rows, d: d, widths: widthsOf(parent), columns: columns}
}

// Edited returns src with a change to each panel, whose first column has the given index.
// It copies the panel, unless that is new anyway.
func Edited(src Source, edit func(s *backend.Scope, first int, panel backend.Matrix)) Source {
	n, _ := src.Dims()
	edited := Derive(src, n, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		panel := src.Columns(s, j0, j1)
		if !isFresh(src) {
			panel = s.Clone(panel)
		}
		edit(s, j0, panel)
		return panel
	}).(*source)
	edited.fresh = true
	return edited
}

func isFresh(src Source) bool {
	derived, ok := src.(*source)
	return ok && derived.fresh
}

// Narrow returns src, to be walked in panels of the given width on any device.
func Narrow(src Source, width int) Source {
	n, d := src.Dims()
	return &source{n: n, d: d, widths: widths{width, width}, columns: src.Columns, factors: factorsOf(src)}
}

// Watch returns src, and shows visit each panel or block of rows that is asked of it, with
// the index of its first column.
func Watch(src Source, visit func(s *backend.Scope, first int, panel backend.Matrix)) Source {
	n, _ := src.Dims()
	watched := Derive(src, n, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		panel := src.Columns(s, j0, j1)
		visit(s, j0, panel)
		return panel
	}).(*source)
	watched.bound = IntegerBound(src)
	if rows := transposeOf(src); rows != nil {
		watched.transposed = Watch(rows, func(s *backend.Scope, _ int, panel backend.Matrix) { visit(s, 0, panel.T()) })
	}
	return watched
}

// Resident returns the source of a regular matrix.
func Resident(m backend.Matrix) Source { return &resident{m} }

type resident struct{ m backend.Matrix }

func (r *resident) Dims() (n, d int) { return r.m.Rows, r.m.Cols }

func (r *resident) Columns(_ *backend.Scope, j0, j1 int) backend.Matrix { return r.m.ColRange(j0, j1) }

// Host returns the source of n × d column-major values. It uploads a panel when
// asked for it, and so serves any number of streams.
func Host(n, d int, values []float64) Source {
	return New(n, d, func(s *backend.Scope, j0, j1 int) backend.Matrix { return s.FromValues(n, j1-j0, values[n*j0:]) })
}

// Drawn returns the n × d random matrix that key names.
func Drawn(dist backend.Distribution, key backend.Key, n, d int) Source {
	drawn := &source{n: n, d: d, widths: widthsFor(n), fresh: true}
	drawn.draw = &scaledDraw{white: drawn}
	drawn.columns = func(s *backend.Scope, j0, j1 int) backend.Matrix {
		panel := s.New(n, j1-j0)
		s.Draw(dist, key, 0, j0, panel)
		return panel
	}
	return drawn
}

// DrawnRow returns the Gaussian vector of length d that key names, as one row.
func DrawnRow(key backend.Key, d int) Source {
	return New(1, d, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		piece := s.New(j1-j0, 1) // drawing runs down columns
		s.Draw(backend.Gaussian, key, j0, 0, piece)
		return piece.T()
	})
}

// Entries returns the source whose entries the host computes.
func Entries(n, d int, entry func(i, j int) float64) Source {
	return New(n, d, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		values := make([]float64, 0, n*(j1-j0))
		for j := j0; j < j1; j++ {
			for i := range n {
				values = append(values, entry(i, j))
			}
		}
		return s.FromValues(n, j1-j0, values)
	})
}

// Walk calls visit with each panel of src in turn, and the index of its first
// column. It stops at a failure of the stream, and returns it.
func Walk(s *backend.Scope, src Source, visit func(t *backend.Scope, first int, panel backend.Matrix)) error {
	eachPanel(s, []Source{src}, func(t *backend.Scope, j0, j1 int) { visit(t, j0, src.Columns(t, j0, j1)) })
	return s.Err()
}

// Collect returns all of src as a new matrix.
func Collect(s *backend.Scope, src Source) backend.Matrix {
	whole := s.New(src.Dims())
	eachPanel(s, []Source{src}, func(t *backend.Scope, j0, j1 int) { t.Copy(whole.ColRange(j0, j1), src.Columns(t, j0, j1)) })
	return whole
}

// Whole returns all of src, for reading only. It does not copy a resident matrix.
func Whole(s *backend.Scope, src Source) backend.Matrix {
	if r, ok := src.(*resident); ok {
		return r.m
	}
	return Collect(s, src)
}

// eachPanel visits the ranges of columns that suit all the sources, each with a
// scope of its own, until the stream fails.
func eachPanel(s *backend.Scope, sources []Source, visit func(t *backend.Scope, j0, j1 int)) {
	if len(sources) == 0 {
		return
	}
	_, d := sources[0].Dims()
	width := d
	for _, src := range sources {
		width = min(width, widthOn(s, src))
	}
	t := s.Temp()
	defer t.Release()
	for j := 0; j < d && s.Err() == nil; j += width {
		visit(t, j, min(j+width, d))
		t.Release()
	}
}

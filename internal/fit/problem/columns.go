package problem

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A ColumnError names a column of X that cannot be fitted. It counts as bad input.
type ColumnError = glasso.ColumnError

// Spreads describe the values of each column of X.
type Spreads struct {
	Means, Deviations []float64
	Reaches           []float64 // the largest distance from the mean
}

// columns holds the statistics of each column of X.
type columns struct {
	Spreads           // ordinary columns have only their means, unless the rest was asked for
	sizes   []float64 // the largest magnitude, or a bound of at most three times that
	careful bool      // the deviations hold for entries of any size and offset
}

// A survey measures ordinary columns as their panels go by. It takes the mean and the size
// of each, which is all that a fit needs, and its spread if that is wanted.
type survey struct {
	seen    backend.Matrix // a row for each column: its mean, its size or reach, and its sum of squares about the mean
	spreads bool
}

func (data *Data) newSurvey(s *backend.Scope) survey {
	_, d := data.X().Dims()
	return survey{s.Full(d, 3, math.NaN()), data.wantsSpreads}
}

func (v survey) add(s *backend.Scope, first int, panel backend.Matrix) {
	out := v.seen.RowRange(first, first+panel.Cols).T()
	if !v.spreads {
		s.Reduce(backend.Sum, panel, panel, out.Row(0))
		s.Scale(out.Row(0), 1/float64(panel.Rows))
		s.Reduce(backend.AbsMax, panel, panel, out.Row(1))
		return
	}
	blockValues := 1 << 16 // which stay in the cache
	if s.Device().GPU {    // which pays for each launch
		blockValues = 1 << 22
	}
	width := max(blockValues/panel.Rows, 8)
	if !panel.IsColumnMajor() { // a short piece of each row would waste most of what is fetched
		width = max(width, 1024)
	}
	for j := 0; j < panel.Cols; j += width {
		end := min(j+width, panel.Cols)
		measureSpreads(s, panel.ColRange(j, end), max(blockValues/(end-j), 1), out.ColRange(j, end))
	}
}

// measureSpreads sets the rows of out to each column's mean, its reach, and its sum of squares
// about the mean. It centres so many rows at a time.
func measureSpreads(s *backend.Scope, columns backend.Matrix, height int, out backend.Matrix) {
	t, n, means := s.Temp(), columns.Rows, out.Row(0)
	defer t.Release()
	t.Gemm(1/float64(n), columns.T(), t.Full(n, 1, 1), 0, means.T()) // which fetches several rows at once
	blocks := (n + height - 1) / height
	squares, reaches := t.New(columns.Cols, blocks).T(), t.New(columns.Cols, blocks).T()
	room := t.New(min(height, n), columns.Cols)
	if !columns.IsColumnMajor() { // a copy in another order would cost more than all the rest
		room = backend.ColumnMajor(room.Buffer, room.Cols, room.Rows).T()
	}
	for k := range blocks {
		block := columns.RowRange(k*height, min((k+1)*height, n))
		centered := room.RowRange(0, block.Rows)
		t.Map(backend.Linear, 1, block, -1, means.Broadcast(block.Rows, block.Cols), centered)
		t.Reduce(backend.Dot, centered, centered, squares.Row(k))
		t.Reduce(backend.AbsMax, centered, centered, reaches.Row(k))
	}
	t.Reduce(backend.AbsMax, reaches, reaches, out.Row(1))
	t.Reduce(backend.Sum, squares, squares, out.Row(2))
}

// ifOrdinary returns the statistics of columns of n rows, or nil if they must be measured with more care.
func (v survey) ifOrdinary(s *backend.Scope, n int) *columns {
	values, d := s.Values(v.seen), v.seen.Rows
	c := &columns{Spreads: Spreads{Means: values[:d]}, sizes: values[d : 2*d]}
	if v.spreads {
		c.Reaches, c.Deviations = slices.Clone(c.sizes), values[2*d:]
		for j, squares := range c.Deviations {
			c.Deviations[j] = math.Sqrt(squares / float64(n))
			c.sizes[j] += math.Abs(c.Means[j])
		}
	}
	if !c.ordinary() {
		return nil
	}
	return c
}

// measure reads x once. It squares nothing until it is scaled.
func measure(s *backend.Scope, x gram.Source) (*columns, error) {
	if entries := gram.Compressed(x); entries != nil {
		c := measureEntries(entries)
		return c, c.checkFinite()
	}
	n, d := x.Dims()
	t := s.Temp()
	defer t.Release()
	values := t.Values(gram.Collect(t, gram.Derive(x, 4, func(u *backend.Scope, j0, j1 int) backend.Matrix {
		panel, out := x.Columns(u, j0, j1), u.New(j1-j0, 4).T()
		centered := gram.Centered(gram.Resident(panel)).Columns(u, 0, j1-j0)
		u.Copy(out.Row(0), u.Sub(panel.Row(0), centered.Row(0)))
		spread := u.Columns(backend.AbsMax, centered, centered)
		u.DivideBy(centered, spread)
		squares := u.ColumnSquares(centered)
		u.Apply(out.Row(1), backend.Sqrt, 1/math.Sqrt(float64(n)), squares)
		u.MultiplyBy(out.Row(1), spread)
		u.Reduce(backend.AbsMax, panel, panel, out.Row(2))
		u.Copy(out.Row(3), spread)
		return out
	})).T())
	c := &columns{Spreads{values[:d], values[d : 2*d], values[3*d:]}, values[2*d : 3*d], true}
	if err := t.Err(); err != nil {
		return nil, err
	}
	return c, c.checkFinite()
}

// measureEntries takes the statistics of sparse data, on the host.
func measureEntries(x *gram.Sparse) *columns {
	n, d := x.Dims()
	c := &columns{Spreads{make([]float64, d), make([]float64, d), make([]float64, d)}, make([]float64, d), true}
	var centered []float64
	for j := range d {
		_, values := x.Column(j)
		zeros, shift := float64(n-len(values)), 0.0
		if zeros == 0 { // taking an entry away removes a large offset without rounding
			shift = values[0]
		}
		centered = append(centered[:0], values...)
		floats.AddConst(-shift, centered)
		mean := floats.Sum(centered) / float64(n)
		floats.AddConst(-mean, centered)
		c.Means[j], c.sizes[j] = shift+mean, floats.Norm(values, math.Inf(1))
		c.Deviations[j] = math.Hypot(floats.Norm(centered, 2), math.Sqrt(zeros)*mean) / math.Sqrt(float64(n))
		c.Reaches[j] = max(floats.Norm(centered, math.Inf(1)), min(zeros, 1)*math.Abs(mean))
	}
	return c
}

// WantSpreads has the first fit measure the spreads while it reads X, which spares them a pass.
func (data *Data) WantSpreads() { data.wantsSpreads = true }

// Spreads returns what a fit has measured after [Data.WantSpreads].
func (data *Data) Spreads() Spreads { return data.columns.Spreads }

func (c *columns) checkFinite() error {
	for j, size := range c.sizes {
		if !finite.Is(size) || !finite.Is(c.Deviations[j]) {
			return &ColumnError{Column: j, Fault: "holds a value that is not finite, or too large to add"}
		}
	}
	return nil
}

// ordinary reports whether the sizes alone show that the data is in range, centred or not.
func (c *columns) ordinary() bool {
	inRange := func(size float64) bool { return size == 0 || 1e-70 < size && size < 1e70 } // a deviation is 0, or within 1e30 of the size
	return !floats.HasNaN(c.Means) && floats.Count(inRange, c.sizes) == len(c.sizes)
}

// scales returns what standardising multiplies each column by: 0 for one that
// is constant but for rounding.
func (c *columns) scales() ([]float64, error) {
	scales := make([]float64, len(c.sizes))
	for j, deviation := range c.Deviations {
		if deviation > 0x1p-51*c.sizes[j] {
			scales[j] = 1 / deviation
		}
		if !finite.Is(scales[j]) {
			return nil, c.outOfRange(j, "")
		}
	}
	return scales, nil
}

// checkRange refuses data whose Gram matrix would overflow or vanish.
func (c *columns) checkRange(intercept bool) error {
	sizes, largest := c.sizes, 0
	if intercept && c.careful {
		sizes = c.Deviations
	}
	for j, size := range sizes {
		if size > sizes[largest] {
			largest = j
		}
	}
	if !gram.InRange(sizes[largest]) {
		return c.outOfRange(largest, ", or standardize it")
	}
	return nil
}

func (c *columns) outOfRange(j int, remedy string) error {
	return &ColumnError{Column: j, Fault: fmt.Sprintf("has entries near %.0e, too far from 1 to square: rescale the data%s", c.sizes[j], remedy)}
}

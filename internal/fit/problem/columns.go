package problem

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A ColumnError names a column of X that cannot be fitted. It counts as bad input.
type ColumnError = glasso.ColumnError

// columns holds the statistics of each column of X.
type columns struct {
	means      []float64
	deviations []float64 // nil for ordinary columns, until they are standardised
	sizes      []float64 // the largest magnitude
	spreads    []float64 // the largest distance from the mean; nil unless it came with the deviations
}

// totals holds the sum and the largest magnitude of each column, which is all that ordinary data needs.
type totals struct {
	n    int
	seen backend.Matrix // a row for each column
}

func newTotals(s *backend.Scope, x gram.Source) totals {
	n, d := x.Dims()
	return totals{n, s.Full(d, 2, math.NaN())}
}

func (t totals) add(s *backend.Scope, first int, panel backend.Matrix) {
	out := t.seen.RowRange(first, first+panel.Cols).T()
	s.Reduce(backend.Sum, panel, panel, out.Row(0))
	s.Reduce(backend.AbsMax, panel, panel, out.Row(1))
}

// ifOrdinary returns the statistics, or nil if the columns must be measured with more care.
func (t totals) ifOrdinary(s *backend.Scope) *columns {
	s.Scale(t.seen.Col(0), 1/float64(t.n))
	values, d := s.Values(t.seen), t.seen.Rows
	if c := (&columns{means: values[:d], sizes: values[d:]}); c.ordinary() {
		return c
	}
	return nil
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
	c := &columns{values[:d], values[d : 2*d], values[2*d : 3*d], values[3*d:]}
	if err := t.Err(); err != nil {
		return nil, err
	}
	return c, c.checkFinite()
}

// measureEntries takes the statistics of sparse data, on the host.
func measureEntries(x *gram.Sparse) *columns {
	n, d := x.Dims()
	c := &columns{means: make([]float64, d), deviations: make([]float64, d), sizes: make([]float64, d)}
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
		c.means[j], c.sizes[j] = shift+mean, floats.Norm(values, math.Inf(1))
		c.deviations[j] = math.Hypot(floats.Norm(centered, 2), math.Sqrt(zeros)*mean) / math.Sqrt(float64(n))
	}
	return c
}

// LargestScore returns the most standard deviations that an entry is from its column's mean. It
// is +Inf unless a fit has had to measure that, as one that standardises dense data has.
func (data *Data) LargestScore() (largest float64) {
	if data.columns == nil || data.columns.spreads == nil {
		return math.Inf(1)
	}
	for j, deviation := range data.columns.deviations {
		if deviation > 0 {
			largest = max(largest, data.columns.spreads[j]/deviation)
		}
	}
	return largest
}

func (c *columns) checkFinite() error {
	for j, size := range c.sizes {
		if !finite.Is(size) || !finite.Is(c.deviations[j]) {
			return &ColumnError{Column: j, Fault: "holds a value that is not finite, or too large to add"}
		}
	}
	return nil
}

// ordinary reports whether the sizes alone show that the data is in range, centred or not.
func (c *columns) ordinary() bool {
	inRange := func(size float64) bool { return size == 0 || 1e-70 < size && size < 1e70 } // a deviation is 0, or within 1e30 of the size
	return !floats.HasNaN(c.means) && floats.Count(inRange, c.sizes) == len(c.sizes)
}

// scales returns what standardising multiplies each column by: 0 for one that
// is constant but for rounding.
func (c *columns) scales() ([]float64, error) {
	scales := make([]float64, len(c.sizes))
	for j, deviation := range c.deviations {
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
	if intercept && c.deviations != nil {
		sizes = c.deviations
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

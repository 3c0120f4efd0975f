package datafile

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// overFeatures returns the rows that belong to the features, in their order, or nil
// if the file is not a square matrix.
func (d *Data) overFeatures() *Matrix {
	l := d.Layout
	if rows := l.among(d.RowNames); rows != nil {
		return d.X.Rows(rows)
	}
	switch d.X.n {
	case l.Count:
		return d.X
	case l.Width:
		return d.X.Rows(l.Columns)
	}
	return nil
}

// Symmetric returns the file as a symmetric matrix over its features. Entries that
// differ by rounding are averaged.
func (d *Data) Symmetric(ctx context.Context) (*mat.SymDense, error) {
	const rounding = 1e-5 // single precision, or six printed digits
	if err := d.X.CheckComplete(ctx); err != nil {
		return nil, err
	}
	square := d.overFeatures()
	if square == nil {
		return nil, badinput.Errorf("%s is %d × %d, and a covariance is square", d.X.path, d.X.n, d.X.d)
	}
	m, err := square.Dense()
	if err != nil {
		return nil, err
	}
	for i := range square.n {
		for j := i + 1; j < square.n; j++ {
			upper, lower := m.At(i, j), m.At(j, i)
			scale := math.Sqrt(math.Abs(m.At(i, i))) * math.Sqrt(math.Abs(m.At(j, j)))
			if math.Abs(upper-lower) > rounding*scale {
				return nil, badinput.Errorf("%s is not symmetric: it has %v and %v for %s and %s", d.X.path, upper, lower, Printable(d.Layout.Name(i)), Printable(d.Layout.Name(j)))
			}
			m.Set(i, j, upper+(lower-upper)/2)
		}
	}
	return mat.NewSymDense(square.n, m.RawMatrix().Data), nil
}

// LooksSymmetric reports whether checked data mirrors itself, as samples all but never do.
// It compares a few rows with their columns.
func (d *Data) LooksSymmetric() (bool, error) {
	const compared, rounding = 16, 1e-3
	square := d.overFeatures()
	if square == nil || square.n < 2 {
		return false, nil
	}
	count := min(compared, square.n)
	top, err := square.Rows(lists.Positions(count)).Dense()
	if err != nil {
		return false, err
	}
	left, err := square.panel(0, count)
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
	mayBeChance := square.n == 2 && (top.At(0, 0) <= 0 || top.At(1, 1) <= 0) // one pair agrees, and it is no covariance
	return width > 0 && !mayBeChance, nil
}

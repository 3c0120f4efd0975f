package roles

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// overFeatures returns the rows that belong to the features, in their order, or nil
// if the file is not a square matrix.
func (d *Data) overFeatures() *table.Matrix {
	l := d.Layout
	if rows := l.Positions(d.RowNames); rows != nil {
		return d.X.Rows(rows)
	}
	switch n, _ := d.X.Dims(); n {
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
		n, _ := d.X.Dims()
		return nil, badinput.Errorf("%s is %d × %d, and a covariance is square", d.path, n, d.Layout.Count)
	}
	m, err := square.Dense()
	if err != nil {
		return nil, err
	}
	for i := range d.Layout.Count {
		for j := i + 1; j < d.Layout.Count; j++ {
			upper, lower := m.At(i, j), m.At(j, i)
			scale := math.Sqrt(math.Abs(m.At(i, i))) * math.Sqrt(math.Abs(m.At(j, j)))
			if math.Abs(upper-lower) > rounding*scale {
				return nil, badinput.Errorf("%s is not symmetric: it has %v and %v for %s and %s", d.path, upper, lower, phrase.Printable(d.Layout.Name(i)), phrase.Printable(d.Layout.Name(j)))
			}
			m.Set(i, j, upper+(lower-upper)/2)
		}
	}
	return mat.NewSymDense(d.Layout.Count, m.RawMatrix().Data), nil
}

// LooksSymmetric reports whether checked data mirrors itself, as samples all but never do.
func (d *Data) LooksSymmetric() (bool, error) {
	square := d.overFeatures()
	if square == nil {
		return false, nil
	}
	return square.LooksSymmetric()
}

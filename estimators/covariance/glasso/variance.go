package glasso

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A ColumnError reports a column that the graphical lasso cannot take. One is a
// column of zeros, which is what centring makes of a constant one.
type ColumnError struct {
	Column int    // from 0
	Fault  string // what follows the column's name in a sentence
}

func (e *ColumnError) Error() string { return fmt.Sprintf("column %d %s", e.Column+1, e.Fault) }

// Unwrap marks the error as bad input.
func (e *ColumnError) Unwrap() error { return badinput.Errorf("%s", e.Error()) }

// variances returns the diagonal of S.
func variances(s *backend.Scope, x backend.Matrix) ([]float64, error) {
	if x.Rows == 0 {
		return nil, badinput.Errorf("the graphical lasso needs at least one sample")
	}
	t := s.Temp()
	defer t.Release()
	variance := t.Values(t.Columns(backend.Dot, x, x).T())
	largest := t.Values(t.Columns(backend.AbsMax, x, x).T())
	if err := s.Err(); err != nil {
		return nil, err
	}
	for j, size := range largest {
		switch {
		case size == 0:
			fault := "is constant, so its precision would be infinite"
			if count := floats.Count(func(size float64) bool { return size == 0 }, largest); count > 1 {
				fault += fmt.Sprintf(" (it is the first of %d such columns)", count)
			}
			return nil, &ColumnError{j, fault}
		case finite.Not(size):
			return nil, &ColumnError{j, "holds a value that is not finite, or too large to centre"}
		case size < 1e-70 || size > 1e70: // a product of two variances must not overflow
			return nil, &ColumnError{j, fmt.Sprintf("has entries near %.0e, beyond the graphical lasso's range of 1e-70 to 1e70: rescale it", size)}
		}
		variance[j] /= float64(x.Rows)
	}
	return variance, nil
}

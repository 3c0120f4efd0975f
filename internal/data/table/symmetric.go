package table

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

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

package table

import (
	"errors"
	"math"

	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// A Screen clears ordinary rows of all checks in one pass. It measures each value from a centre between
// its column's ends, which bounds the sum of an [ExcessMeter] from above. Such a pass waits
// for memory, and in float32 the screen reads a third of what the meter does beside the rows.
type Screen struct{ centers, factors []float32 }

// NewScreen takes the ends and the factors of [NewExcessMeter].
func NewScreen(low, high, factors []float64) Screen {
	const upwards = 1 + 1e-6 // beyond the rounding
	s := Screen{make([]float32, len(low)), make([]float32, len(low))}
	for j := range low {
		center, factor := float32((low[j]+high[j])/2), float32(upwards*factors[j])
		if isBound := low[j] <= float64(center) && float64(center) <= high[j] && float64(factor) >= factors[j]; !isBound {
			factor = float32(math.Inf(1)) // which clears no row
		}
		s.centers[j], s.factors[j] = center, factor
	}
	return s
}

var errInDoubt = errors.New("a row is in doubt")

// Clears reports whether every value of m is sure to be finite and no code for a missing value, and every
// row's sum to be at most a limit. It looks only at rows that lie in memory, and have all its columns.
func (s Screen) Clears(m *Matrix, limit float64) bool {
	whole, ok := m.resident()
	if !ok || !whole.byRows || whole.cols != len(s.centers) {
		return false
	}
	step := max(batch/whole.cols, 1)
	return nil == parallel.For((whole.rows+step-1)/step, func(share int) error {
		var values Range
		for i := share * step; i < min((share+1)*step, whole.rows); i++ {
			sum, ofRow := squaredDistance(whole.row(i), s.centers, s.factors)
			if !(sum <= limit) {
				return errInDoubt
			}
			values = values.with(ofRow)
		}
		if m.search != nil && m.search.wanted&values.codesWithin() != 0 {
			return errInDoubt
		}
		return nil
	})
}

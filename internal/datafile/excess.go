package datafile

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

// SquaredExcess returns, for each row, the sum over the columns of (factor × excess)², where the
// excess is how far the value lies below low or above high. A missing value has none.
func (m *Matrix) SquaredExcess(ctx context.Context, low, high, factors []float64) ([]float64, error) {
	squared := func(j int, value float64) float64 {
		if !(value < low[j] || value > high[j]) {
			return 0
		}
		excess := factors[j] * max(low[j]-value, value-high[j])
		return excess * excess
	}
	sums := make([]float64, m.n)
	if entries := m.Compressed(); entries != nil {
		ofZeros := 0.0
		for j := range m.d {
			ofZero := squared(j, 0)
			ofZeros += ofZero
			rows, values := entries.Column(j)
			for at, row := range rows {
				sums[row] += squared(j, values[at]) - ofZero
			}
		}
		floats.AddConst(ofZeros, sums)
		return sums, ctx.Err()
	}
	return sums, m.walk(ctx, func(first int, p panel) error {
		for k, run := range p.runs() {
			if p.byRows {
				for j, value := range run {
					sums[k] += squared(first+j, value)
				}
				continue
			}
			for i, value := range run {
				sums[i] += squared(first+k, value)
			}
		}
		return nil
	})
}

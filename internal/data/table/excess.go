package table

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

// SquaredExcess returns, for each row, the sum over the columns of (factor × excess)², where the
// excess is how far the value lies below low or above high. A missing value has none.
func (m *Matrix) SquaredExcess(ctx context.Context, low, high, factors []float64) ([]float64, error) {
	sums := make([]float64, m.n)
	if entries := m.Compressed(); entries != nil {
		ofZeros := 0.0
		for j := range m.d {
			ofZero := squaredExcess(0, low[j], high[j], factors[j])
			ofZeros += ofZero
			rows, values := entries.Column(j)
			for at, row := range rows {
				sums[row] += squaredExcess(values[at], low[j], high[j], factors[j]) - ofZero
			}
		}
		floats.AddConst(ofZeros, sums)
		return sums, ctx.Err()
	}
	return sums, m.walk(ctx, func(first int, p panel) error {
		for k, run := range p.runs() {
			if p.byRows {
				sums[k] += excessOfRow(run, low[first:], high[first:], factors[first:])
			} else {
				addExcessOfColumn(sums, run, low[first+k], high[first+k], factors[first+k])
			}
		}
		return nil
	})
}

func excessOfRow(values, low, high, factors []float64) (sum float64) {
	low, high, factors = low[:len(values)], high[:len(values)], factors[:len(values)]
	for j, value := range values {
		if value < low[j] || value > high[j] {
			sum += squaredExcess(value, low[j], high[j], factors[j])
		}
	}
	return sum
}

func addExcessOfColumn(sums, values []float64, low, high, factor float64) {
	for i, value := range values {
		if value < low || value > high {
			sums[i] += squaredExcess(value, low, high, factor)
		}
	}
}

func squaredExcess(value, low, high, factor float64) float64 {
	if excess := factor * max(low-value, value-high); excess > 0 {
		return excess * excess
	}
	return 0
}

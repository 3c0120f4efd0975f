package table

import (
	"context"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// An ExcessMeter sums, for each row of a matrix, (factor × excess)² over the columns. The excess is
// how far a value lies below low or above high, and a missing value has none. The meter sees the
// panels that a product reads, which spares it a pass of its own.
type ExcessMeter struct {
	// X is the matrix, for the product to read.
	X *Matrix

	low, high, factors []float64
	sums               []float64
	done               int // the columns seen so far
	sawNotFinite       atomic.Bool
}

// NewExcessMeter takes a low end, a high end and a factor for each column of m, which need not be checked.
func NewExcessMeter(m *Matrix, low, high, factors []float64) *ExcessMeter {
	view := *m
	view.meter = &ExcessMeter{X: &view, low: low, high: high, factors: factors, sums: make([]float64, m.n)}
	return view.meter
}

// Finish reads what the meter has not seen, and returns the sums. If it reports all values finite, they need no check for that.
func (e *ExcessMeter) Finish(ctx context.Context) (sums []float64, allFinite bool, err error) {
	m := e.X
	if entries := m.Compressed(); entries != nil {
		e.addSparse(entries)
		return e.sums, false, ctx.Err()
	}
	if whole, ok := m.resident(); ok {
		e.add(0, whole)
	}
	err = m.walk(ctx, e.done, func(first int, p panel) error {
		e.add(first, p)
		return nil
	})
	return e.sums, !e.sawNotFinite.Load(), err
}

func (e *ExcessMeter) addSparse(entries *gram.Sparse) {
	ofZeros := 0.0
	for j := range e.X.d {
		ofZero := e.square(j, 0)
		ofZeros += ofZero
		rows, values := entries.Column(j)
		for at, row := range rows {
			e.sums[row] += e.square(j, values[at]) - ofZero
		}
	}
	floats.AddConst(ofZeros, e.sums)
}

// add takes the panel that starts at a column, if those are the next. A nil meter takes none.
func (e *ExcessMeter) add(first int, p panel) {
	if e == nil || first != e.done {
		return
	}
	e.done += p.cols
	step := max(batch/p.cols, 1)
	if !p.byRows {
		step = max(step, 512) // a share of each column that is worth a loop
	}
	_ = parallel.For((p.rows+step-1)/step, func(share int) error {
		from, to := share*step, min((share+1)*step, p.rows)
		if p.byRows {
			for i := from; i < to; i++ {
				e.addRow(i, first, p.row(i))
			}
			return nil
		}
		for j, column := range p.runs() {
			e.addColumn(from, first+j, column[from:to])
		}
		return nil
	})
}

// addRow takes the values of row i from column j on.
func (e *ExcessMeter) addRow(i, j int, values []float64) {
	low, high := e.low[j:][:len(values)], e.high[j:][:len(values)]
	for k, value := range values {
		if !(low[k] <= value && value <= high[k]) {
			e.sums[i] += e.square(j+k, value)
		}
	}
}

// addColumn takes the values of column j from row i on.
func (e *ExcessMeter) addColumn(i, j int, values []float64) {
	low, high := e.low[j], e.high[j]
	for k, value := range values {
		if !(low <= value && value <= high) {
			e.sums[i+k] += e.square(j, value)
		}
	}
}

func (e *ExcessMeter) square(j int, value float64) float64 {
	if finite.Not(value) {
		e.sawNotFinite.Store(true)
		return 0
	}
	excess := e.factors[j] * max(e.low[j]-value, value-e.high[j], 0)
	return excess * excess
}

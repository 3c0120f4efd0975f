package table

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// Compressed returns the entries of a matrix that is stored by them, or nil if it is
// not, or is so full that panels are as quick.
func (m *Matrix) Compressed() *gram.Sparse {
	entries := m.compress(m.store)
	if entries == nil {
		return nil
	}
	if m.rows != nil {
		entries = entries.PickRows(m.rows)
	}
	if m.fill != nil && m.gaps.Count > 0 {
		for j, fill := range m.fill {
			_, values := entries.Column(j)
			replace(values, math.IsNaN, fill)
		}
	}
	return entries
}

// compress returns a copy of the entries that a store has in the columns of m.
func (m *Matrix) compress(from Store) *gram.Sparse {
	const fullest = 1.0 / 8
	switch from := from.(type) {
	case Sparse:
		if float64(len(from.Entries)) <= fullest*float64(from.Rows)*float64(m.d) {
			return from.compress(m.d, m.column)
		}
	case compressedColumns:
		if m.columns == nil && float64(len(from.values)) <= fullest*float64(from.n)*float64(m.d) {
			return &gram.Sparse{N: from.n, Starts: from.starts, Indices: from.rows, Values: slices.Clone(from.values)}
		}
	case rowSubset:
		if whole := m.compress(from.whole); whole != nil {
			return whole.PickRows(from.rows)
		}
	case masked:
		if whole := m.compress(from.Store); whole != nil && !slices.Contains(from.codes, 0) {
			replace(whole.Values, func(value float64) bool { return slices.Contains(from.codes, value) }, math.NaN())
			return whole
		}
	}
	return nil
}

func replace(values []float64, matches func(float64) bool, by float64) {
	for k, value := range values {
		if matches(value) {
			values[k] = by
		}
	}
}

// walkSuspects is walk, but may skip columns that hold only finite numbers.
func (m *Matrix) walkSuspects(ctx context.Context, visit func(first int, p panel) error) error {
	entries := m.Compressed()
	if entries == nil {
		return m.walk(ctx, visit)
	}
	for j := range m.d {
		if _, values := entries.Column(j); finite.Is(floats.Sum(values)) {
			continue
		}
		p, err := m.panel(j, j+1)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := visit(j, p); err != nil {
			return err
		}
		m.pool.put(p)
	}
	return ctx.Err()
}

// sparseMeans is [Matrix.Means] from the entries.
func sparseMeans(entries *gram.Sparse) []float64 {
	n, d := entries.Dims()
	means := make([]float64, d)
	for j := range means {
		_, values := entries.Column(j)
		count, zeros := 0.0, float64(n-len(values))
		for _, value := range values {
			if !math.IsNaN(value) {
				count++
				means[j] += (value - means[j]) / count
			}
		}
		means[j] *= count / max(count+zeros, 1)
	}
	return means
}

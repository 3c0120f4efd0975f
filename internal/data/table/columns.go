package table

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file has the walks over a whole matrix.

// walk visits the panels from a column on.
func (m *Matrix) walk(ctx context.Context, start int, visit func(first int, p panel) error) error {
	const panelValues = 1 << 21
	width := max(panelValues/m.n, 16)
	for first := start; first < m.d && ctx.Err() == nil; first += width {
		p, err := m.panel(first, min(first+width, m.d))
		if err == nil {
			err = visit(first, p)
		}
		if err != nil {
			return err
		}
		m.pool.put(p)
	}
	return ctx.Err()
}

// Means returns each column's mean over the values that are there, or 0 if it has none.
func (m *Matrix) Means(ctx context.Context) ([]float64, error) {
	if entries := m.Compressed(); entries != nil {
		return sparseMeans(entries), ctx.Err()
	}
	means := make([]float64, m.d)
	return means, m.walk(ctx, 0, func(first int, p panel) error {
		counts := make([]float64, p.cols)
		for at, value := range p.values {
			_, j := p.position(at)
			if !math.IsNaN(value) {
				counts[j]++
				means[first+j] += (value - means[first+j]) / counts[j] // keeps a constant column constant
			}
		}
		return nil
	})
}

// sparseMeans returns each column's mean over its zeros and its entries that are not missing.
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

// walkSuspects visits the panels in turn, but may skip columns that hold only finite numbers.
func (m *Matrix) walkSuspects(ctx context.Context, visit func(first int, p panel) error) error {
	entries := m.Compressed()
	if entries == nil {
		return m.walk(ctx, 0, visit)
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

// EachColumn shows visit the columns in turn, each as some rows and their values, which
// visit may overwrite. Any other rows hold 0, and are most of the column.
func (m *Matrix) EachColumn(ctx context.Context, visit func(rows []int32, values []float64)) error {
	all := lists.Generate(m.n, func(i int) int32 { return int32(i) })
	column := make([]float64, m.n)
	if entries := m.Compressed(); entries != nil {
		for j := range m.d {
			rows, values := entries.Column(j)
			if 2*len(rows) < m.n {
				visit(rows, slices.Clone(values))
				continue
			}
			clear(column)
			for k, row := range rows {
				column[row] = values[k]
			}
			visit(all, column)
		}
		return ctx.Err()
	}
	return m.walk(ctx, 0, func(_ int, p panel) error {
		if !p.byRows {
			for _, run := range p.runs() {
				visit(all, run)
			}
			return nil
		}
		for j := range p.cols {
			for i := range column {
				column[i] = p.values[i*p.stride+j]
			}
			visit(all, column)
		}
		return nil
	})
}

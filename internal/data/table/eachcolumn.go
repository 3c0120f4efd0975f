package table

import (
	"context"
	"slices"
)

// EachColumn shows visit the columns in turn, each as some rows and their values, which
// visit may overwrite. Any other rows hold 0, and are most of the column.
func (m *Matrix) EachColumn(ctx context.Context, visit func(rows []int32, values []float64)) error {
	all, column := make([]int32, m.n), make([]float64, m.n)
	for i := range all {
		all[i] = int32(i)
	}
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
	return m.walk(ctx, func(_ int, p panel) error {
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

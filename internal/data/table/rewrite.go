package table

import "github.com/ridgeless/ridgeless/internal/util/finite"

// Rewrite reads some columns again, with each cell as spell writes it. The table must have its text.
func (t *Table) Rewrite(columns []int, spell func(cell string) string) {
	changed, text := make(map[int][]float64, len(columns)), t.Text
	for _, j := range columns {
		changed[j] = make([]float64, t.Rows)
	}
	t.EachCell(columns, func(i, j int) {
		changed[j][i] = ParseCell(spell(text(i, j)), t.Decimal)
		if finite.Not(changed[j][i]) {
			t.specials |= notFinite
		}
	})
	t.Text = func(i, j int) string {
		if changed[j] != nil {
			return spell(text(i, j))
		}
		return text(i, j)
	}
	t.Store, t.numberless = rewritten{t.Store, changed}, nil
	t.Held += 8 * int64(t.Rows) * int64(len(columns))
}

// EachCell visits the cells of some columns along the lines of the file, as its text is quickest to read.
func (t *Table) EachCell(columns []int, visit func(i, j int)) {
	for at := range t.Rows * len(columns) {
		if t.Transposed {
			visit(at%t.Rows, columns[at/t.Rows])
		} else {
			visit(at/len(columns), columns[at%len(columns)])
		}
	}
}

// rewritten is a store in which some columns have other values.
type rewritten struct {
	Store
	columns map[int][]float64
}

func (r rewritten) copyTo(dst panel, i0, j0 int) error {
	err := r.Store.copyTo(dst, i0, j0)
	for j := range dst.cols {
		if values := r.columns[j0+j]; values != nil {
			for i, value := range values[i0:][:dst.rows] {
				dst.values[dst.index(i, j)] = value
			}
		}
	}
	return err
}

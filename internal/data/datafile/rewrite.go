package datafile

import "math"

// rewrite reads some columns again, with each cell as spell writes it. The sheet must have its text.
func (s *sheet) rewrite(columns []int, spell func(cell string) string) {
	changed, text := make(map[int][]float64, len(columns)), s.text
	for _, j := range columns {
		changed[j] = make([]float64, s.rows)
	}
	s.eachCell(columns, func(i, j int) {
		value := parseCell(spell(text(i, j)), s.decimal)
		changed[j][i] = value
		if math.IsNaN(value) || math.IsInf(value, 0) {
			s.oddities |= notFinite
		}
	})
	s.text = func(i, j int) string {
		if changed[j] != nil {
			return spell(text(i, j))
		}
		return text(i, j)
	}
	s.store, s.numberless = rewritten{s.store, changed}, nil
	s.held += 8 * int64(s.rows) * int64(len(columns))
}

// eachCell visits the cells of some columns along the lines of the file, as its text is quickest to read.
func (s *sheet) eachCell(columns []int, visit func(i, j int)) {
	for at := range s.rows * len(columns) {
		if s.transposed {
			visit(at%s.rows, columns[at/s.rows])
		} else {
			visit(at/len(columns), columns[at%len(columns)])
		}
	}
}

// rewritten is a store in which some columns have other values.
type rewritten struct {
	store
	columns map[int][]float64
}

func (r rewritten) copyTo(dst panel, i0, j0 int) error {
	err := r.store.copyTo(dst, i0, j0)
	for j := range dst.cols {
		values := r.columns[j0+j]
		if values == nil {
			continue
		}
		for i, value := range values[i0:][:dst.rows] {
			if dst.byRows {
				dst.row(i)[j] = value
			} else {
				dst.values[j*dst.stride+i] = value
			}
		}
	}
	return err
}

package gram

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Gather sets out to some columns of x, which must ascend. It reads only the panels that hold them.
func Gather(s *backend.Scope, x Source, columns []int, out backend.Matrix) {
	if f := factorsOf(x); f != nil {
		picked := NewSparse(f.entries.N, 0)
		for _, j := range columns {
			rows, values := f.entries.Column(j)
			picked.Indices, picked.Values = append(picked.Indices, rows...), append(picked.Values, values...)
			picked.EndColumn()
		}
		eachPanel(s, []Source{picked}, func(t *backend.Scope, j0, j1 int) {
			t.Copy(out.ColRange(j0, j1), f.apply(t, picked.Columns(t, j0, j1)))
		})
		return
	}
	eachPanel(s, []Source{x}, func(t *backend.Scope, j0, j1 int) {
		first, _ := slices.BinarySearch(columns, j0)
		end, _ := slices.BinarySearch(columns, j1)
		if first == end {
			return
		}
		inPanel := make([]int, end-first)
		for k := range inPanel {
			inPanel[k] = columns[first+k] - j0
		}
		t.Gather(x.Columns(t, j0, j1), inPanel, out.ColRange(first, end))
	})
}

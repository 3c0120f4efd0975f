package holdout

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Ranks returns, for each row, how many rows come before it in lexicographic order: by
// the columns of x, and then by further columns, which may be nil. Only equal rows share
// a rank, and NaN comes first. Whatever is chosen by rank is thus the same in any order
// of the rows, and in any units.
//
// It reads no more of x than it takes to tell the rows apart.
func Ranks(s *backend.Scope, x gram.Source, further ...[]float64) []int {
	const panelValues = 1 << 18
	n, d := x.Dims()
	r := ranking{ranks: make([]int, n), ties: [][]int{lists.Positions(n)}}
	if entries := gram.Compressed(x); entries != nil {
		rows := entries.Transposed()
		r.breakTies(func(a, b int) int { return compareSparse(rows, a, b) })
	} else {
		t, width := s.Temp(), max(panelValues/n, 4)
		for first := 0; first < d && r.ties != nil && s.Err() == nil; first += width {
			for column := range slices.Chunk(t.Values(x.Columns(t, first, min(first+width, d))), n) {
				r.breakTiesBy(column)
			}
			t.Release()
		}
	}
	for _, column := range further {
		if column != nil {
			r.breakTiesBy(column)
		}
	}
	return r.ranks
}

// A ranking is the order of the rows, as far as the columns seen so far decide it.
type ranking struct {
	ranks []int
	ties  [][]int // the sets of rows that still share a rank
}

func (r *ranking) breakTiesBy(column []float64) {
	r.breakTies(func(a, b int) int { return cmp.Compare(column[a], column[b]) })
}

func (r *ranking) breakTies(compare func(a, b int) int) {
	var ties [][]int
	for _, rows := range r.ties {
		slices.SortFunc(rows, compare)
		for first, end := 0, 0; first < len(rows); first = end {
			for end < len(rows) && compare(rows[first], rows[end]) == 0 {
				r.ranks[rows[end]] += first
				end++
			}
			if end-first > 1 {
				ties = append(ties, rows[first:end])
			}
		}
	}
	r.ties = ties
}

// compareSparse compares two columns of m as if their zeros were written out.
// The entries of a column must ascend.
func compareSparse(m *gram.Sparse, a, b int) int {
	placesA, valuesA := m.Column(a)
	placesB, valuesB := m.Column(b)
	for len(placesA) > 0 || len(placesB) > 0 {
		aIsNext := len(placesB) == 0 || len(placesA) > 0 && placesA[0] <= placesB[0]
		bIsNext := len(placesA) == 0 || len(placesB) > 0 && placesB[0] <= placesA[0]
		var ofA, ofB float64
		if aIsNext {
			ofA, placesA, valuesA = valuesA[0], placesA[1:], valuesA[1:]
		}
		if bIsNext {
			ofB, placesB, valuesB = valuesB[0], placesB[1:], valuesB[1:]
		}
		if order := cmp.Compare(ofA, ofB); order != 0 {
			return order
		}
	}
	return 0
}

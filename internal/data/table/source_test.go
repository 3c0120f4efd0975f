package table

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestSomeRowsOfLargeTallData(t *testing.T) {
	const n, d = 100_000, 100
	values := make([]float64, n*d)
	for at := range values {
		values[at] = float64(at)
	}
	var rows []int
	for row := 1; row < n; row++ {
		if row%10 != 3 {
			rows = append(rows, row)
		}
	}
	for _, byRows := range []bool{true, false} {
		s, m := check.Scope(t), NewMatrix(New(n, d, InMemory(n, d, byRows, values)), nil).Rows(rows)
		for at, got := range s.Values(m.Columns(s, 2, d)) {
			i, j := rows[at%len(rows)], 2+at/len(rows)
			want := j*n + i
			if byRows {
				want = i*d + j
			}
			if got != float64(want) {
				t.Fatalf("entry (%d, %d) is %v, want %d", i, j, got, want)
			}
		}
	}
}

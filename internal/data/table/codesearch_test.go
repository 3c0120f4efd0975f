package table

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// The search takes the blocks as a fit reads them, and then reads nothing but a column in doubt.
func TestTheSearchForCodesNeedsNoPassOfItsOwn(t *testing.T) {
	const n, d = 40, 600
	values := slices.Repeat([]float64{98, 99, 100, 3, 9, 0, 1}, n*d)[:n*d]
	for i := range 3 {
		values[i*d+592] = -999
	}
	for name, readAll := range map[string]func(m *Matrix){
		"panels": func(m *Matrix) { m.mustPanel(0, 250); m.mustPanel(250, d) },
		"rows":   func(m *Matrix) { m.stored(0, 25, 0, d); m.stored(25, n, 0, d) },
	} {
		var taken atomic.Int64
		s := New(n, d, Array{Rows: n, Cols: d, ByRows: true, Read: func(dst []float64, at int) error {
			taken.Add(int64(copy(dst, values[at:])))
			return nil
		}})
		m := MissingCodes{}.Matrix(s, nil, nil)
		m.Corner()
		readAll(m)
		taken.Store(0)
		if err := m.CheckCodes(t.Context()); err == nil || !strings.Contains(err.Error(), "column 593: -999") || taken.Load() > int64(n*d/10) {
			t.Errorf("%s: read %d of %d values again, and got %v", name, taken.Load(), n*d, err)
		}
	}
}

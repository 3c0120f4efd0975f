package table

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestCompressedHasTheEntriesOfTheView(t *testing.T) {
	entries := []Entry{{0, 1, 2}, {3, 1, 4}, {1, 5, math.NaN()}, {2, 5, 6}, {3, 20, -9}, {0, 20, 3}}
	s := New(4, 20, Sparse{4, 1, entries})
	s.mask(MissingCodes{Values: []float64{-9}})
	s.KeepRows([]int{0, 1, 3})
	x := NewMatrix(s, slices.Concat([]int{19, 0}, lists.Positions(19)[2:]))
	gaps, err := x.Check(context.Background())
	if err != nil || gaps.Count != 2 {
		t.Fatalf("got %d gaps and the error %v", gaps.Count, err)
	}
	means, err := x.Means(context.Background())
	if err != nil || !floats.EqualApprox(means[:5], []float64{1.5, 2, 0, 0, 0}, 1e-15) {
		t.Fatalf("got the means %v and the error %v", means, err)
	}
	view := x.Rows([]int{2, 0, 2, 1}).Filled(means)
	compressed := view.Compressed()
	for j := range x.d {
		got := make([]float64, 4)
		rows, values := compressed.Column(j)
		for k, i := range rows {
			got[i] = values[k]
		}
		if want := view.mustPanel(j, j+1).values; !slices.Equal(got, want) {
			t.Errorf("column %d is %v, want %v", j, got, want)
		}
	}
}

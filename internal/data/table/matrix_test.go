package table

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestMeansFillWhatIsMissing(t *testing.T) {
	gap := math.NaN()
	x := Wrap(mat.NewDense(3, 4, []float64{1, gap, 0.1, gap, 2, 4, 0.1, gap, 9, 8, gap, gap}))
	if gaps, err := x.Check(t.Context()); err != nil || gaps.Count != 5 || !strings.Contains(gaps.First.Error(), "row 1, column 2") {
		t.Fatalf("got %v, %v", gaps, err)
	}
	means, err := x.Rows([]int{1, 2}).Means(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if want := mat.NewDense(3, 4, []float64{1, 6, 0.1, 0, 2, 4, 0.1, 0, 9, 8, 0.1, 0}); !mat.Equal(x.Filled(means), want) {
		t.Errorf("got %v", mat.Formatted(x.Filled(means)))
	}
}

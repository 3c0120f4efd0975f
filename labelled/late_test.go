package labelled_test

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/labelled"
)

func TestAGapFarIntoTheDataIsNamed(t *testing.T) {
	for _, shape := range [][2]int{{20, 4000}, {4000, 20}} {
		n, d := shape[0], shape[1]
		x := check.Gaussian(1, n, d)
		x.Set(n-1, d-1, math.NaN())
		data := labelled.Data{X: x, Targets: []labelled.Target{{Name: "y", Values: mat.Col(nil, 0, check.Gaussian(2, n, 1))}}}
		for _, e := range []estimators.Estimator{{}, {Standardize: true}} {
			_, _, err := labelled.Fit(context.Background(), check.Backend(t), data, e, labelled.Options{})
			check.Refused(t, err, "Options.Impute fills such cells")
		}
	}
}

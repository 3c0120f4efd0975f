package estimators_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestARowOfWeight0DoesNotReachAKernel(t *testing.T) {
	const n, d = 30, 4
	x := check.Gaussian(1, n, d)
	y := check.Add(check.Mul(x, check.Gaussian(2, d, 1)), 1, check.Gaussian(3, n, 1))
	x.SetRow(0, slices.Repeat([]float64{1e4}, d))
	weights, rest := check.Entries(n, 1, func(i, _ int) float64 { return math.Sqrt(float64(i)) }), check.Others(n, []int{0})
	e := estimators.Estimator{Kernel: estimators.Kernel{Kind: "rbf"}, Standardize: true, SampleWeights: weights}
	got := fit(t, e, x, y)
	e.SampleWeights = check.Pick(weights, rest)
	want, fresh := fit(t, e, check.Pick(x, rest), check.Pick(y, rest)), check.Gaussian(4, 5, d)
	check.Near(t, "the predictions", predict(t, got, fresh), predict(t, want, fresh), 1e-10)
	check.Near(t, "the residuals", mat.NewDense(n-1, 1, got.Targets[0].Residuals[1:]), residualsOf(t, want), 1e-10)
}

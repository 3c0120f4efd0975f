package estimators

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestKernelsInterpolateDespiteCopiesAndLowRank(t *testing.T) {
	const n = 40
	x := check.Gaussian(1, n, 2)
	x.SetRow(1, x.RawRowView(0))
	quadratic := func(x mat.Matrix) *mat.Dense {
		rows, _ := x.Dims()
		return check.Entries(rows, 1, func(i, _ int) float64 { return 3 + x.At(i, 0)*x.At(i, 1) })
	}
	e := Estimator{Name: "min-norm", Kernel: Kernel{Kind: "polynomial", Degree: 2, Gamma: 1}}
	model, err := e.Fit(t.Context(), check.Backend(t), x, quadratic(x))
	check.OK(t, err)
	fresh := check.Gaussian(2, 5, 2)
	predictions, err := model.Predict(fresh)
	check.OK(t, err)
	check.Near(t, "a quadratic", predictions, quadratic(fresh), 1e-9)
	if model.Weights() != nil {
		t.Error("a kernel model has weights")
	}

	y := check.Gaussian(3, n, 1)
	e.Kernel = Kernel{Kind: "laplace", Gamma: 1}
	model, err = e.Fit(t.Context(), check.Backend(t), x, y)
	check.OK(t, err)
	s := check.Scope(t)
	predictions, err = model.PredictSource(s, gram.Resident(s.FromGonum(x)))
	check.OK(t, err)
	between := (y.At(0, 0) + y.At(1, 0)) / 2
	y.Set(0, 0, between)
	y.Set(1, 0, between)
	check.Near(t, "the interpolant", predictions, y, 1e-9)
}

func TestATunedWidthFollowsEachTarget(t *testing.T) {
	x, noise := check.Gaussian(1, 120, 2), check.Gaussian(2, 120, 2)
	y := check.Entries(120, 2, func(i, k int) float64 { return math.Sin(float64(1+3*k)*x.At(i, 0)) + 0.05*noise.At(i, k) })
	model, err := Estimator{Kernel: Kernel{Kind: "rbf"}}.Fit(t.Context(), check.Backend(t), x, y)
	check.OK(t, err)
	if slow, fast := model.Targets[0], model.Targets[1]; slow.Gamma >= fast.Gamma || slow.RMSE() > 0.08 || fast.RMSE() > 0.35 || slow.Curve[0].Value != 0 {
		t.Errorf("got γ = %v and %v, with the errors %v and %v, and first the candidate %v", slow.Gamma, fast.Gamma, slow.RMSE(), fast.RMSE(), slow.Curve[0])
	}
}

func TestAKernelLeavesCopiesInTallDataOutTogether(t *testing.T) {
	const n = 160
	twice := func(m *mat.Dense) *mat.Dense {
		return check.Entries(n, m.RawMatrix().Cols, func(i, j int) float64 { return m.At(i%(n/2), j) })
	}
	model, err := Estimator{Kernel: Kernel{Kind: "rbf"}}.Fit(t.Context(), check.Backend(t), twice(check.Gaussian(1, n, 3)), twice(check.Gaussian(2, n, 1)))
	check.OK(t, err)
	if rmse := model.Targets[0].RMSE(); rmse < 0.8 {
		t.Errorf("pure noise has the error %v", rmse)
	}
}

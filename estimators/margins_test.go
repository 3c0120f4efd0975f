package estimators_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// sides labels each row by the sign of its score under random weights.
func sides(x *mat.Dense) *mat.Dense {
	n, d := x.Dims()
	scores := check.Mul(x, check.Gaussian(2, d, 1))
	return check.Entries(n, 1, func(i, _ int) float64 { return math.Copysign(1, scores.At(i, 0)) })
}

func TestATallHardMarginHoldsNoGramMatrix(t *testing.T) {
	const n, d = 20_000, 20
	x, b := check.Gaussian(1, n, d), check.Backend(t)
	y, e := sides(x), estimators.Estimator{Name: "svm", Quick: true}
	model, err := e.Fit(t.Context(), b, x, y)
	check.OK(t, err)
	if held, promised := 8*b.Peak.Load(), e.Cost(n, d, 1).Memory; held > promised || promised > 92<<20 {
		t.Errorf("it held %d bytes, and its cost is %d", held, promised)
	}
	var margins mat.Dense
	margins.MulElem(predict(t, model, x), y)
	check.Number(t, "the least margin", mat.Min(&margins), 1, 1e-9)

	y.Set(7, 0, -y.At(7, 0))
	_, err = e.Fit(t.Context(), b, x, y)
	check.Refused(t, err, "not separable")
}

// The reference solves the dual with all inner products at once.
func TestAWorkingSetFindsTheWidestMargin(t *testing.T) {
	const n, d = 1050, 6
	x := check.Gaussian(1, n, d)
	y, s := sides(x), check.Scope(t)
	for _, intercept := range []bool{false, true} {
		want, err := margin.SVM(s, s.Gram(s.FromGonum(x)), y.RawMatrix().Data, intercept)
		check.OK(t, err)
		model := fit(t, estimators.Estimator{Name: "svm", NoIntercept: !intercept, Quick: true}, x, y)
		check.Near(t, "the weights", model.Weights(), check.Mul(x.T(), check.Column(want.Coefficients...)), 1e-7)
		check.Close(t, "the bias", []float64{model.Intercepts()[0], 1}, []float64{want.Bias, 1}, 1e-7)
	}
}

func TestBalancedClassesAreBalancedAgainInEachRefit(t *testing.T) {
	const n = 18
	balanced := func(y *mat.Dense) *mat.Dense {
		rows := float64(y.RawMatrix().Rows)
		return check.Entries(int(rows), 1, func(i, _ int) float64 { return rows / (rows + y.At(i, 0)*mat.Sum(y)) })
	}
	y := check.Entries(n, 1, func(i, _ int) float64 { return math.Copysign(1, 4.5-float64(i)) })
	x := check.Add(check.Gaussian(1, n, 4), 1, check.Mul(y, check.Rows([]float64{1, 1, 0, 0})))
	for _, cost := range []float64{1e-3, 1} {
		e := estimators.Estimator{Name: "svm", C: &cost, SampleWeights: balanced(y)}
		check.Near(t, "the residuals", residualsOf(t, fit(t, e, x, y)), heldOut(x, y, nil, func(x, y *mat.Dense) (w, b *mat.Dense) {
			model := fit(t, estimators.Estimator{Name: "svm", C: &cost, SampleWeights: balanced(y), Quick: true}, x, y)
			return model.Weights(), check.Rows(model.Intercepts())
		}), 1e-6)
	}
}

// Refits that kept the tilt of the missing sample would be always wrong, and any that overdid its removal always right.
func TestAVerySoftMarginHoldsOutTheErrorThatItDelivers(t *testing.T) {
	const n, d, fresh, draws = 20, 30, 400, 10
	for _, shift := range []float64{0, 1.5} {
		var printed, delivered float64
		for seed := range draws {
			x, labels := check.Mixture(seed, n+fresh, d, shift)
			model := fit(t, estimators.Estimator{Name: "svm", C: new(1e-4)}, mat.DenseCopyOf(x.Slice(0, n, 0, d)), check.Column(labels[:n]...))
			for i, score := range predict(t, model, x).RawMatrix().Data {
				if i < n && labels[i]*(labels[i]-model.Targets[0].Residuals[i]) < 0 {
					printed += 1.0 / n / draws
				}
				if i >= n && labels[i]*score < 0 {
					delivered += 1.0 / fresh / draws
				}
			}
		}
		t.Logf("at the shift %v, the held-out error is %.3f, and that of new samples %.3f", shift, printed, delivered)
		if math.Abs(printed-delivered) > 0.1 {
			t.Fail()
		}
	}
}

package estimators_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// uneven returns distant classes of 5 and 7 samples, away from the origin.
func uneven(d int) (x, y *mat.Dense) {
	x, labels := check.Mixture(d, 15, d, 4)
	rows := check.Others(15, []int{0, 2, 13})
	return check.Add(check.Pick(x, rows), 0.5, check.Gaussian(1, 1, d)), check.Pick(check.Column(labels...), rows)
}

func TestMeansWithAnIntercept(t *testing.T) {
	const d = 20
	x, y := uneven(d)
	var positive []int
	for i, label := range y.RawMatrix().Data {
		if label > 0 {
			positive = append(positive, i)
		}
	}
	plus, minus := check.Pick(x, positive), check.Pick(x, check.Others(12, positive))
	half, midpoint := check.Scale(0.5, check.Add(check.Means(plus), -1, check.Means(minus))), check.Scale(0.5, check.Add(check.Means(plus), 1, check.Means(minus)))
	var within mat.Dense
	within.Stack(check.Centered(plus), check.Centered(minus))
	scatter, precisions := check.Mul(within.T(), &within), mat.NewDense(d, d, nil)
	for j := range d {
		precisions.Set(j, j, 12/scatter.At(j, j))
	}
	for _, c := range []struct {
		estimators.Estimator
		precision *mat.Dense
	}{
		{estimators.Estimator{Name: "average"}, check.AR1(d, 0)},
		{estimators.Estimator{Name: "cluster"}, check.AR1(d, 0)},
		{estimators.Estimator{Name: "lda", Covariance: ar1(0.5)}, check.Power(check.AR1(d, 0.5), -1)},
		{estimators.Estimator{Name: "lda", Covariance: covariance.Spec{Kind: "diagonal"}}, precisions},
		{estimators.Estimator{Name: "lda"}, check.Power(check.LedoitWolf(&within), -1)},
	} {
		model, w := fit(t, c.Estimator, x, y), check.Mul(c.precision, half.T())
		check.Near(t, c.Name, model.Weights(), w, 1e-12)
		check.Number(t, c.Name+": the intercept", model.Intercepts()[0], -check.Mul(midpoint, w).At(0, 0), 1e-12)
	}
}

func TestSVMHasAFreeBias(t *testing.T) {
	for _, d := range []int{2, 9} {
		x := mat.NewDense(4, d, nil)
		x.SetCol(0, []float64{100, 103, 107, 120})
		model := fit(t, estimators.Estimator{Name: "svm"}, x, check.Column(-1, -1, 1, 1))
		wantRank(t, model, 1)
		check.Number(t, "the weight", model.Weights().At(0, 0), 0.5, 1e-12)
		check.Number(t, "the bias", model.Intercepts()[0], -52.5, 1e-12)
	}
}

func TestClassifiersAgainstRefits(t *testing.T) {
	for _, d := range []int{4, 30} {
		x, y := uneven(d)
		for _, e := range []estimators.Estimator{{Name: "average"}, {Name: "lda"}, {Name: "svm"}, {Name: "cluster"}} {
			for _, groups := range [][]int{nil, {0, 1, 2, 3, 0, 1, 2, 3, 4, 4, 4, 9}} {
				for _, e.NoIntercept = range []bool{false, true} {
					t.Run(fmt.Sprintf("%s/d=%d/groups=%v/noIntercept=%v", e.Name, d, groups != nil, e.NoIntercept), func(t *testing.T) {
						grouped, quick := e, e
						grouped.Groups, quick.Quick = groups, true
						check.Near(t, "the residuals", residualsOf(t, fit(t, grouped, x, y)), heldOut(x, y, groups, func(x, y *mat.Dense) (w, b *mat.Dense) {
							model := fit(t, quick, x, y)
							return model.Weights(), check.Rows(model.Intercepts())
						}), 1e-9)
					})
				}
			}
		}
	}
}

func TestRidgeTendsToAverage(t *testing.T) {
	x, y := uneven(30)
	average := fit(t, estimators.Estimator{Name: "average", NoIntercept: true}, x, y).Weights()
	for _, lambda := range []float64{1e4, 1e8, 1e12} {
		ridge := fit(t, estimators.Estimator{Lambda: &lambda, NoIntercept: true}, x, y).Weights()
		check.Near(t, fmt.Sprint("λ·w at λ = ", lambda), check.Scale(lambda, ridge), average, 100/lambda)
	}
}

func TestSVMOnBadlyScaledColumns(t *testing.T) {
	limits := map[bool]*mat.Dense{}
	for _, scale := range []float64{1e3, 1e5, 1e6, 1e8, 1e10, 1e18} {
		for _, noIntercept := range []bool{false, true} {
			x, labels := check.Mixture(1, 20, 30, 1)
			x.SetCol(5, mat.Col(nil, 5, check.Scale(scale, x)))
			e := estimators.Estimator{Name: "svm", NoIntercept: noIntercept, Quick: true}
			scores := predict(t, fit(t, e, x, check.Column(labels...)), x)
			if scale == 1e5 { // from where the column's weight costs nothing that shows
				limits[noIntercept] = scores
			} else if scale > 1e5 {
				check.Near(t, fmt.Sprint("the scores at the scale ", scale), scores, limits[noIntercept], 1e-8)
			}
			for i, label := range labels {
				if slack := label*scores.At(i, 0) - 1; slack < 1e-2 && math.Abs(slack) > 1e-9 {
					t.Errorf("at the scale %g, sample %d misses the margin by %.1e", scale, i, slack)
					break
				}
			}
		}
	}
}

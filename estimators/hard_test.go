package estimators_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

var (
	minNorm     = estimators.Estimator{Name: "min-norm"}
	throughZero = estimators.Estimator{Name: "min-norm", NoIntercept: true}
)

func wantRank(t *testing.T, model *estimators.Model, rank int) {
	t.Helper()
	if model.Rank != rank {
		t.Errorf("the rank is %d, want %d", model.Rank, rank)
	}
}

func TestLargeOffset(t *testing.T) {
	x, y := check.Gaussian(1, 20, 200), check.Gaussian(2, 20, 1)
	model := fit(t, minNorm, check.Entries(20, 200, func(i, j int) float64 { return x.At(i, j) + 1e6 }), y)
	wantRank(t, model, 19)
	check.Near(t, "the weights", model.Weights(), check.Ridge(check.Centered(x), y, nil, 0), 1e-9)
}

func TestOffsetInLateColumnsOnly(t *testing.T) {
	x, y := check.Gaussian(1, 10, 300), check.Gaussian(2, 10, 1)
	want := check.Ridge(check.Centered(x), y, nil, 0)
	for _, offset := range []float64{0, 20, 1e6} {
		shift := mat.NewDense(1, 300, nil)
		shift.Set(0, 299, offset)
		check.Near(t, fmt.Sprint("the weights at the offset ", offset), fit(t, minNorm, check.Add(x, 1, shift), y).Weights(), want, check.Rounding(300, 1)+check.Rounding(1, offset))
	}
}

func TestRowsThatContradict(t *testing.T) {
	model := fit(t, throughZero, check.Rows([]float64{1, 2, 2}, []float64{1, 2, 2}), check.Column(0, 18))
	wantRank(t, model, 1)
	check.Near(t, "the weights", model.Weights(), check.Column(1, 2, 2), 1e-14)
	wantNotice(t, model, "cannot interpolate")
}

func TestRepeatedRow(t *testing.T) {
	const n = 8
	for seed := range 200 {
		x, y := check.Gaussian(seed, n, 12), check.Gaussian(-seed-1, n, 1)
		x.SetRow(1+seed%(n-1), x.RawRowView(0))
		model := fit(t, throughZero, x, y)
		wantRank(t, model, n-1)
		check.Near(t, "the weights", model.Weights(), check.Ridge(x, y, nil, 0), 1e-12)
	}
}

func TestGramMatrixRoundsToSingular(t *testing.T) {
	model := fit(t, throughZero, check.Rows([]float64{1, 0, 0}, []float64{1, 1e-9, 0}), check.Column(1, 2))
	wantRank(t, model, 2)
	check.Near(t, "the weights", model.Weights(), check.Column(1, 1e9, 0), 1e-14)
	check.Number(t, "the small weight", model.Weights().At(0, 0), 1, 1e-12)
}

func TestStandardizeTellsConstantFromSmall(t *testing.T) {
	for _, d := range []int{4, 30} {
		x, y, e := check.Gaussian(1, 10, d), check.Gaussian(2, 10, 1), estimators.Estimator{Name: "min-norm", Standardize: true}
		x.SetCol(0, []float64{0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1})
		want := fit(t, e, x, y).Weights()
		x.SetCol(1, mat.Col(nil, 1, check.Scale(1e-12, x)))
		model := fit(t, e, x, y)
		got := model.Weights()
		got.Set(1, 0, got.At(1, 0)*1e-12)
		check.Near(t, "the weights", got, want, 1e-12)
		if got.At(0, 0) != 0 || got.At(1, 0) == 0 {
			t.Errorf("the constant column has weight %v, and the small one %v", got.At(0, 0), got.At(1, 0))
		}
		wantNotice(t, model, "constant")
	}
}

func TestExtremeScales(t *testing.T) {
	x, labels := check.Mixture(1, 8, 14, 1)
	y := check.Column(labels...)
	for _, kind := range estimators.Kinds {
		for _, standardize := range []bool{false, true} {
			e := estimators.Estimator{Name: kind.Name, Standardize: standardize}
			want := fit(t, e, x, y).Weights()
			for _, scale := range []float64{1e200, 1e-200, 1e90, 1e-90, 1e60, 1e-60} {
				t.Run(fmt.Sprintf("%s/standardize=%v/%g", kind.Name, standardize, scale), func(t *testing.T) {
					model, err := e.Fit(t.Context(), check.Backend(t), check.Scale(scale, x), y)
					if !standardize && math.Abs(math.Log10(scale)) > 100 {
						check.Refused(t, err, "rescale")
						return
					}
					if !standardize && kind.Estimate == "glasso" && math.Abs(math.Log10(scale)) > 70 {
						check.Refused(t, err, "range")
						return
					}
					check.OK(t, err)
					back := scale
					if !standardize && (kind.Name == "average" || kind.Name == "cluster") {
						back = 1 / scale
					}
					check.Near(t, "the weights", check.Scale(back, model.Weights()), want, 1e-9)
				})
			}
		}
	}
	tiny := check.Scale(1e-200, x)
	tiny.SetCol(0, slices.Repeat([]float64{1}, 8)) // hides the scale of what varies
	_, err := minNorm.Fit(t.Context(), check.Backend(t), tiny, y)
	check.Refused(t, err, "rescale")
	for _, scale := range []float64{1e200, 1e-200} {
		_, err := minNorm.Fit(t.Context(), check.Backend(t), x, check.Scale(scale, y))
		check.Refused(t, err, "rescale")
	}
}

func TestSmallAndNearlySquareShapes(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {1, 9}, {9, 1}, {2, 1}, {2, 2}, {2, 9}, {9, 7}, {9, 8}, {9, 9}, {9, 10}} {
		n, d := shape[0], shape[1]
		x, labels := check.Mixture(n+d, n, d, 3)
		y := check.Column(labels...)
		for _, noIntercept := range []bool{false, true} {
			t.Run(fmt.Sprintf("%dx%d/noIntercept=%v", n, d, noIntercept), func(t *testing.T) {
				w, b := rule{mu: 0}.solve(x, y, !noIntercept)
				model := fit(t, estimators.Estimator{Name: "min-norm", NoIntercept: noIntercept}, x, y)
				check.Near(t, "the weights", model.Weights(), w, 1e-10)
				check.Close(t, "the intercept", model.Intercepts(), b.RawRowView(0), 1e-10)
				for _, kind := range estimators.Kinds {
					model, err := estimators.Estimator{Name: kind.Name, NoIntercept: noIntercept}.Fit(t.Context(), check.Backend(t), x, y)
					if n <= 2 && errors.Is(err, badinput.Err) {
						continue
					}
					if err != nil || math.IsNaN(mat.Sum(model.Weights())) {
						t.Errorf("%s: %v", kind.Name, err)
					}
				}
			})
		}
	}
}

func TestConstantData(t *testing.T) {
	for _, d := range []int{2, 9} {
		for _, value := range []float64{0, 0.1} {
			x, y := check.Entries(4, d, func(int, int) float64 { return value }), check.Column(1, 2, 3, 6)
			for _, name := range []string{"ridge", "min-norm", "optimal", "descent", "zero"} {
				model := fit(t, estimators.Estimator{Name: name}, x, y)
				wantRank(t, model, 0)
				check.Near(t, name, model.Weights(), mat.NewDense(d, 1, nil), 0)
				check.Number(t, "the intercept", model.Intercepts()[0], 3, 1e-15)
				check.Close(t, "the residuals", model.Targets[0].Residuals, []float64{-8.0 / 3, -4.0 / 3, 0, 4}, 1e-14)
			}
		}
	}
}

func TestInterceptIsFree(t *testing.T) {
	model := fit(t, minNorm, check.Rows([]float64{1, 0, 0}, []float64{0, 1, 0}), check.Column(1, 3))
	check.Near(t, "the weights", model.Weights(), check.Column(-1, 1, 0), 1e-14)
	check.Number(t, "the intercept", model.Intercepts()[0], 2, 1e-14)
}

func TestLeaveOneOutAtAndNearZero(t *testing.T) {
	x := check.Rows([]float64{1, 0, 0, 0}, []float64{0, 2, 0, 0}, []float64{0, 0, 3, 0})
	for lambda, want := range map[float64][]float64{
		0:       {-21.0 / 13, 7.0 / 10, 14.0 / 5},
		1e-16:   {-21.0 / 13, 7.0 / 10, 14.0 / 5},
		1.0 / 3: {-5.0 / 3, 1.0 / 2, 19.0 / 7},
	} {
		model := fit(t, estimators.Estimator{Lambda: &lambda}, x, check.Column(1, 2, 4))
		check.Close(t, fmt.Sprint("the residuals at λ = ", lambda), model.Targets[0].Residuals, want, 1e-14)
	}
}

func TestColumnsCentredBeforehand(t *testing.T) {
	x, y := check.Centered(check.Gaussian(1, 12, 40)), check.Centered(check.Gaussian(2, 12, 1))
	for _, name := range []string{"min-norm", "ridge"} {
		model := fit(t, estimators.Estimator{Name: name, NoIntercept: true}, x, y)
		wantRank(t, model, 11)
		wantNotice(t, model, "linear relation")
		free := fit(t, estimators.Estimator{Name: name}, x, y)
		check.Number(t, name+": the error", model.Targets[0].RMSE(), free.Targets[0].RMSE()*11/12, 1e-10)
		check.Near(t, name, model.Weights(), free.Weights(), 1e-10)
	}
}

func TestOnePointUnderBothLabels(t *testing.T) {
	x, labels := check.Mixture(1, 10, 30, 1)
	x.SetRow(1, x.RawRowView(0))
	for _, noIntercept := range []bool{false, true} {
		_, err := estimators.Estimator{Name: "svm", NoIntercept: noIntercept}.Fit(t.Context(), check.Backend(t), x, check.Column(labels...))
		check.Refused(t, err, "two identical samples")
		if check.Refused(t, err, "not separable"); !errors.Is(err, margin.ErrNotSeparable) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAPointBetweenTwoOfTheOtherClass(t *testing.T) {
	x, labels := check.Mixture(1, 10, 30, 1)
	x.SetRow(1, check.Means(check.Pick(x, []int{0, 2})).RawRowView(0))
	labels[0], labels[1], labels[2] = 1, -1, 1
	for _, e := range []estimators.Estimator{{}, {NoIntercept: true}, {Standardize: true}} {
		e.Name = "svm"
		_, err := e.Fit(t.Context(), check.Backend(t), x, check.Column(labels...))
		if err != margin.ErrNotSeparable {
			t.Errorf("got %v", err)
		}
	}
}

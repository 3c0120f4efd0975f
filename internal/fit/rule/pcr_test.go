package rule_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// factorData returns columns with three strong factors behind them, and two targets of those.
func factorData(n, d int) (x, y *mat.Dense) {
	factors := check.Gaussian(1, n, 3)
	x = check.Add(check.Mul(factors, check.Gaussian(2, 3, d)), 0.3, check.Gaussian(3, n, d))
	x.Apply(func(_, j int, value float64) float64 { return value + float64(j) }, x)
	return x, check.Add(check.Mul(factors, check.Gaussian(4, 3, 2)), 0.3, check.Gaussian(5, n, 2))
}

// A pcrStudy is what a dense reference needs. free has the intercept and any covariates, and may be nil.
type pcrStudy struct {
	x, y, free *mat.Dense
	roots      []float64 // of the rows' weights
}

// predict fits so many components to some rows by gonum's SVD, and predicts all rows.
func (st pcrStudy) predict(t *testing.T, rows []int, count int) *mat.Dense {
	training := func(m *mat.Dense) *mat.Dense {
		return check.Entries(len(rows), m.RawMatrix().Cols, func(i, j int) float64 { return st.roots[rows[i]] * m.At(rows[i], j) })
	}
	lessFree := func(m *mat.Dense) *mat.Dense {
		if st.free == nil {
			return m
		}
		var coefficients mat.Dense
		check.OK(t, coefficients.Solve(training(st.free), training(m)))
		return check.Add(m, -1, check.Mul(st.free, &coefficients))
	}
	x, y := lessFree(st.x), lessFree(st.y)
	predictions := check.Add(st.y, -1, y)
	var svd mat.SVD
	svd.Factorize(training(x), mat.SVDThin)
	if count = min(count, svd.Rank(1e-10)); count > 0 {
		var w mat.Dense
		svd.SolveTo(&w, training(y), count)
		predictions.Add(predictions, check.Mul(x, &w))
	}
	return predictions
}

// residuals returns those of a target under real refits, where row i is in the fold i mod folds.
func (st pcrStudy) residuals(t *testing.T, target, folds, count int) []float64 {
	n := len(st.roots)
	residuals := make([]float64, n)
	for fold := range folds {
		others := slices.DeleteFunc(check.Others(n, nil), func(row int) bool { return row%folds == fold })
		predictions := st.predict(t, others, count)
		for row := fold; row < n; row += folds {
			residuals[row] = st.y.At(row, target) - predictions.At(row, target)
		}
	}
	return residuals
}

func TestPCRAgainstRealRefits(t *testing.T) {
	const n, folds = 24, 4
	for _, d := range []int{6, 22, 60} {
		for _, with := range []string{"intercept", "origin", "covariates", "weights"} {
			t.Run(fmt.Sprint(d, "/", with), func(t *testing.T) {
				st := pcrStudy{free: dense.Constant(n, 1), roots: slices.Repeat([]float64{1}, n)}
				st.x, st.y = factorData(n, d)
				e := estimators.Estimator{Name: "pcr", Structure: &estimators.Structure{}}
				for row := range n {
					e.Folds = append(e.Folds, row%folds)
				}
				switch with {
				case "origin":
					e.NoIntercept, st.free = true, nil
				case "covariates":
					e.Covariates = check.Gaussian(6, n, 2)
					st.free = dense.SideBySide(st.free, e.Covariates)
				case "weights":
					floats.Span(st.roots, 0.5, 2)
					e.SampleWeights = check.Column(floats.MulTo(make([]float64, n), st.roots, st.roots)...)
				}
				model, err := e.Fit(t.Context(), check.Backend(t), st.x, st.y)
				check.OK(t, err)
				predictions, err := model.Predict(dense.SideBySide(st.x, e.Covariates))
				check.OK(t, err)
				for k, target := range model.Targets {
					var got, want []float64
					for _, candidate := range target.Curve {
						residuals := st.residuals(t, k, folds, int(candidate.Value))
						floats.Mul(residuals, st.roots)
						got, want = append(got, candidate.RMSE), append(want, floats.Norm(residuals, 2)/floats.Norm(st.roots, 2))
					}
					check.Close(t, "the curve", got, want, 1e-9)
					count := int(target.Tuned)
					check.Number(t, "the error of the count chosen", want[count], slices.Min(want), 1e-9)
					check.Close(t, "the residuals", target.Residuals, st.residuals(t, k, folds, count), 1e-9)
					check.Near(t, "the predictions", predictions.ColView(k), st.predict(t, check.Others(n, nil), count).ColView(k), 1e-10)
				}
			})
		}
	}
}

func TestPCRFindsTheFactorsInAnyOrderOfTheRows(t *testing.T) {
	const n, d = 80, 200
	x, y := factorData(n, d)
	e, backwards := estimators.Estimator{Name: "pcr", Ties: []int{0, 0}}, check.Others(n, nil)
	slices.Reverse(backwards)
	model, err := e.Fit(t.Context(), check.Backend(t), x, y)
	check.OK(t, err)
	if first, second := model.Targets[0].Tuned, model.Targets[1].Tuned; first != second || first < 3 || model.Folds != 10 {
		t.Errorf("tied targets got %v and %v components, on %d folds", first, second, model.Folds)
	}
	check.Number(t, "the error, which is the noise", model.Targets[0].RMSE(), 0.3, 0.25)
	reversed, err := e.Fit(t.Context(), check.Backend(t), check.Pick(x, backwards), check.Pick(y, backwards))
	check.OK(t, err)
	check.Number(t, "the error in reverse", reversed.Targets[0].RMSE(), model.Targets[0].RMSE(), 1e-10)
}

// The targets are pure noise, so an error well below their spread is a leak.
func TestPCRRespectsBatchesThatWereCentred(t *testing.T) {
	const n, batch = 72, 6
	centred := func(m *mat.Dense) *mat.Dense {
		return check.Entries(n, m.RawMatrix().Cols, func(i, j int) float64 {
			return m.At(i, j) - floats.Sum(mat.Col(nil, j, m)[i/batch*batch:][:batch])/batch
		})
	}
	x, y := centred(check.Gaussian(1, n, 200)), centred(check.Gaussian(2, n, 1))
	model, err := estimators.Estimator{Name: "pcr"}.Fit(t.Context(), check.Backend(t), x, y)
	check.OK(t, err)
	if share := model.Targets[0].RMSE() / (y.Norm(2) / math.Sqrt(n)); !(0.85 < share && share < 1.1) {
		t.Errorf("the error is %.3g of the spread", share)
	}
}

func TestPCRInASweep(t *testing.T) {
	const n, d = 30, 70
	for _, components := range []string{"5", "'cv'"} {
		outcome, _, data := simulate(t, fmt.Sprintf("n = %d\nd = %d\nestimators = ['pcr']\nsignal = 9\npcr.components = %s", n, d, components))
		count := 5
		if components != "5" {
			count = int(outcome.Tuned)
		}
		var svd mat.SVD
		var w mat.Dense
		svd.Factorize(data["X"], mat.SVDThin)
		svd.SolveTo(&w, data["y"], count)
		check.Number(t, "the excess risk", outcome.Excess, math.Pow(check.Add(&w, -1, data["w"]).Norm(2), 2), 1e-10)
	}
}

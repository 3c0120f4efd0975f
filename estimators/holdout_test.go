package estimators

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestALevelWithinOneFoldGetsNoHeldOutPrediction(t *testing.T) {
	const n = 24
	st := newStudy(1, n, 40)
	st.Lambda = new(0.5)
	st.Covariates = check.Entries(n, 1, func(i, _ int) float64 { return count(i < 2) })
	for row := range n {
		st.Groups = append(st.Groups, row/4)
	}
	residuals := st.fit(t).Targets[0].Residuals
	if !math.IsNaN(residuals[0]) || !math.IsNaN(residuals[1]) {
		t.Errorf("the level's rows have the residuals %v", residuals[:2])
	}
	st.Covariates = nil
	withoutGroup := st.byHand(t, st.likeness(Target{Lambda: 0.5}), 0, []int{0, 1, 2, 3})
	check.Close(t, "the rest of their group", residuals[2:4], []float64{st.y.At(2, 0) - withoutGroup[2], st.y.At(3, 0) - withoutGroup[3]}, 1e-9)

	e := Estimator{Groups: st.Groups, Covariates: check.Entries(n, n/4, func(i, j int) float64 { return count(i/4 == j) })}
	_, err := e.Fit(t.Context(), check.Backend(t), st.x.Slice(0, n, 0, 40), st.y)
	check.Refused(t, err, "occurs only in rows that are left out together")
}

// The targets are pure noise, so an error well below their spread is a leak.
func TestNoOptionHidesAStructure(t *testing.T) {
	const n, d = 72, 200
	transforms := map[string]func(m *mat.Dense) *mat.Dense{
		"repeats": func(m *mat.Dense) *mat.Dense {
			return check.Entries(n, m.RawMatrix().Cols, func(i, j int) float64 { return m.At(i/2, j) })
		},
		"relations": func(m *mat.Dense) *mat.Dense {
			return check.Entries(n, m.RawMatrix().Cols, func(i, j int) float64 {
				return m.At(i, j) - stat.Mean(mat.Col(nil, j, m)[i/6*6:i/6*6+6], nil)
			})
		},
		"series": func(m *mat.Dense) *mat.Dense { return check.Mul(check.Power(check.AR1(n, 0.85), 0.5), m) },
	}
	options := map[string]func(e *Estimator, y *mat.Dense){
		"weights": func(e *Estimator, _ *mat.Dense) {
			e.SampleWeights = check.Entries(n, 1, func(i, _ int) float64 { return float64(1 + i%3) })
		},
		"gaps": func(_ *Estimator, y *mat.Dense) {
			for row := 0; row < n; row += 7 {
				y.Set(row, 0, math.NaN())
			}
		},
		"covariates": func(e *Estimator, _ *mat.Dense) { e.Covariates = check.Gaussian(9, n, 1) },
		"kernel":     func(e *Estimator, _ *mat.Dense) { e.Kernel.Kind = "rbf" },
		"bands":      func(e *Estimator, _ *mat.Dense) { e.Bands = []Band{{Name: "first", Columns: []int{0, 1, 2}}} },
		"folds": func(e *Estimator, _ *mat.Dense) {
			for row := range n {
				e.Folds = append(e.Folds, (row+3)%n/9)
			}
		},
		"batches as folds": func(e *Estimator, _ *mat.Dense) {
			for row := range n {
				e.Folds = append(e.Folds, row/6)
			}
		},
	}
	for kind, transform := range transforms {
		for name, option := range options {
			t.Run(kind+"/"+name, func(t *testing.T) {
				e := Estimator{Series: kind == "series"}
				x, y := transform(check.Gaussian(1, n, d)), transform(check.Gaussian(2, n, 1))
				spread := stat.StdDev(y.RawMatrix().Data, nil)
				option(&e, y)
				model, err := e.Fit(t.Context(), check.Backend(t), x, y)
				check.OK(t, err)
				if share := model.Targets[0].RMSE() / spread; !(0.8 < share && share < 1.4) {
					t.Errorf("the error is %.3g of the spread; %q", share, model.Notices)
				}
			})
		}
	}
}

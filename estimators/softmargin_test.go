package estimators

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestTheSoftMarginMatchesSVC(t *testing.T) {
	var cases []struct {
		Cost, Gamma             float64
		X                       [][]float64
		Labels, Weights, Scores []float64
	}
	content, err := os.ReadFile("testdata/softmargin.json")
	check.OK(t, err)
	check.OK(t, json.Unmarshal(content, &cases))
	for number, c := range cases {
		e, n := Estimator{Name: "svm", C: &c.Cost, Structure: &Structure{}}, len(c.Labels)
		if c.Gamma > 0 {
			e.Kernel = Kernel{Kind: "rbf", Gamma: c.Gamma}
		}
		if c.Weights != nil {
			e.SampleWeights = check.Column(c.Weights...)
		}
		model, err := e.Fit(t.Context(), check.Backend(t), check.Rows(c.X[:n]...), check.Column(c.Labels...))
		check.OK(t, err)
		scores, err := model.Predict(check.Rows(c.X...))
		check.OK(t, err)
		gap := floats.Distance(scores.RawMatrix().Data, c.Scores, math.Inf(1))
		t.Logf("case %d: the scores differ by %.1e", number, gap)
		if !(gap < 1e-4) {
			t.Fail()
		}

		e.Quick = true
		if c.Weights != nil {
			e.SampleWeights = check.Column(c.Weights[1:]...)
		}
		if c.Cost < 0.01 { // nearly all fall short of the margin, so each class keeps its share of the cost
			e.SampleWeights = check.Entries(n-1, 1, func(i, _ int) float64 {
				isAlike := func(label float64) bool { return label == c.Labels[i+1] }
				return float64(floats.Count(isAlike, c.Labels)*(n-1)) / float64(floats.Count(isAlike, c.Labels[1:])*n)
			})
		}
		refit, err := e.Fit(t.Context(), check.Backend(t), check.Rows(c.X[1:n]...), check.Column(c.Labels[1:]...))
		check.OK(t, err)
		scores, err = refit.Predict(check.Rows(c.X[0]))
		check.OK(t, err)
		check.Close(t, "a held-out score", []float64{c.Labels[0] - model.Targets[0].Residuals[0], 1}, []float64{scores.At(0, 0), 1}, 1e-6)
	}
}

// No small move of the weights lowers the primal objective, whatever the shape, scale and cost.
func TestTheSoftMarginIsOptimal(t *testing.T) {
	b := check.Backend(t)
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(4, 60).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "d")
		x, labels := check.Mixture(n*d, n, d, rapid.Float64Range(0, 2).Draw(t, "shift"))
		x.SetRow(0, x.RawRowView(rapid.IntRange(0, 2).Draw(t, "copied")))
		cost := math.Pow(10, float64(rapid.IntRange(-5, 5).Draw(t, "cost")))
		e := Estimator{Name: "svm", C: &cost, Quick: true, NoIntercept: rapid.Bool().Draw(t, "origin")}
		model, err := e.Fit(t.Context(), b, x, check.Column(labels...))
		check.OK(t, err)
		objective := func(w *mat.Dense) float64 {
			sum := math.Pow(w.Norm(2), 2) / 2
			for i, score := range check.Mul(x, w).RawMatrix().Data {
				sum += cost * max(0, 1-labels[i]*(score+model.Intercepts()[0]))
			}
			return sum
		}
		w := model.Weights()
		for seed := range 10 {
			moved := check.Add(w, 1e-3*w.Norm(2), check.Gaussian(seed, d, 1))
			if objective(moved) < objective(w)*(1-1e-6) {
				t.Fatalf("the objective falls from %v to %v", objective(w), objective(moved))
			}
		}
	})
}

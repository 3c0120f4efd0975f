package labelled

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/estimators"
)

// With one covariate of levels, least squares predicts a row by the weighted mean of its level in the other groups.
func TestErrorOfTheCovariatesAlone(t *testing.T) {
	const n, d = 36, 50
	random := rand.New(rand.NewPCG(1, 2))
	x := mat.NewDense(n, d, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	sites, groups, classes := make([]string, n), make([]string, n), make([]string, n)
	y, weights := make([]float64, n), make([]float64, n)
	for i := range n {
		sites[i], groups[i], weights[i] = fmt.Sprint("site", i%3), fmt.Sprint(i/4), 1+random.Float64()
		y[i], classes[i] = 2*float64(i%3)+x.At(i, 0), "low"
		if (i%3 == 2) != (i%7 == 0) { // the site decides, but for 6 rows
			classes[i] = "high"
		}
	}
	y[5] = math.NaN()
	var squares, total float64
	for i := range n {
		var sum, weight float64
		for other := range n {
			if sites[other] == sites[i] && groups[other] != groups[i] && !math.IsNaN(y[other]) {
				sum, weight = sum+weights[other]*y[other], weight+weights[other]
			}
		}
		if !math.IsNaN(y[i]) {
			squares, total = squares+weights[i]*math.Pow(y[i]-sum/weight, 2), total+weights[i]
		}
	}

	host := cpu.New(cpu.Options{})
	defer host.Close()
	fit := func(data Data, e estimators.Estimator) TargetReport {
		_, report, err := Fit(t.Context(), host, data, e, Options{})
		if err != nil {
			t.Fatal(err)
		}
		return report.Targets[0]
	}
	covariates := []Covariate{{Name: "site", Labels: sites}}
	numbers := Data{X: x, Targets: []Target{{Name: "y", Values: y}}, Covariates: covariates, Groups: groups, SampleWeights: weights}
	for _, e := range []estimators.Estimator{{Name: "ridge"}, {Name: "min-norm", Standardize: true}, {Name: "ridge", Kernel: estimators.Kernel{Kind: "rbf"}}} {
		if got, want := *fit(numbers, e).CovariatesRMSE, math.Sqrt(squares/total); math.Abs(got-want) > 1e-10 {
			t.Errorf("%s: got %v, want %v", Describe(e), got, want)
		}
	}
	labels := Data{X: x, Targets: []Target{{Name: "y", Labels: classes}}, Covariates: covariates}
	for _, name := range []string{"ridge", "svm"} {
		if got := *fit(labels, estimators.Estimator{Name: name}).CovariatesError; math.Abs(got-6.0/n) > 1e-12 {
			t.Errorf("%s: got the error %v, want 6 of %d", name, got, n)
		}
	}
	numbers.Covariates = nil
	if got := fit(numbers, estimators.Estimator{Name: "ridge"}).CovariatesRMSE; got != nil {
		t.Errorf("got %v without covariates", *got)
	}
}

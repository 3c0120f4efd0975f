package labelled

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func mustCandidates(t *testing.T, shared estimators.Estimator, data Data) []estimators.Estimator {
	t.Helper()
	candidates, err := Candidates(nil, shared, data, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return candidates
}

// inOtherUnits returns the data with one column multiplied.
func inOtherUnits(data Data, column int, factor float64) Data {
	x := mat.DenseCopyOf(data.X)
	values := x.ColView(column).(*mat.VecDense)
	values.ScaleVec(factor, values)
	data.X = x
	return data
}

func TestUsualCandidates(t *testing.T) {
	numbers, ar1 := regression(60, 3), covariance.Spec{Kind: "ar1"}
	for _, c := range []struct {
		shared estimators.Estimator
		data   Data
		want   string
	}{
		{data: numbers, want: "ridge; lasso; ridge (rbf)"},
		{data: inOtherUnits(numbers, 1, 0), want: "ridge; lasso; ridge (rbf)"},
		{data: inOtherUnits(numbers, 1, 9), want: "ridge; lasso; ridge (rbf); ridge (standardized); lasso (standardized); ridge (rbf, standardized)"},
		{estimators.Estimator{Standardize: true}, inOtherUnits(numbers, 1, 9), "ridge; lasso; ridge (rbf)"},
		{data: classification(60, 3, 1, "u", "v"), want: "ridge; lasso; logistic; ridge (rbf)"},
		{estimators.Estimator{C: new(2.0)}, classification(60, 3, 1, "u", "v"), "ridge; svm (cost 2); lasso; logistic; ridge (rbf)"},
		{estimators.Estimator{Kernel: estimators.Kernel{Kind: "laplace"}}, numbers, "ridge; ridge (laplace); lasso"},
		{
			estimators.Estimator{Kernel: estimators.Kernel{Kind: "laplace"}, L1Ratio: new(0.5)}, classification(60, 3, 1, "u", "v"),
			"ridge; ridge (laplace); lasso (l1-ratio 0.5); logistic (l1-ratio 0.5)",
		},
		{estimators.Estimator{Covariance: ar1}, numbers, "ridge; min-norm; min-variance (ar1); optimal (ar1); lasso; ridge (rbf)"},
	} {
		if got := strings.Join(namesOf(mustCandidates(t, c.shared, c.data)), "; "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestTheUsualCandidatesLeaveOutWhatIsCostly(t *testing.T) {
	tall, small := regression(20000, 2), regression(600, 2)
	ofRidge, _ := CompareCost(small, []estimators.Estimator{{}, {Name: "lasso"}}, CompareOptions{})
	for _, c := range []struct {
		data   Data
		shared estimators.Estimator
		memory int64
		want   []Failure
	}{
		{data: small},
		{data: tall, want: []Failure{{"ridge (rbf)", tooSlow}}},
		{data: small, memory: ofRidge.Memory, want: []Failure{{"ridge (rbf)", tooLarge}}},
		{data: tall, shared: estimators.Estimator{Kernel: estimators.Kernel{Kind: "rbf"}}}, // which is asked for
	} {
		plan, err := planComparison(c.data, mustCandidates(t, c.shared, c.data), CompareOptions{Memory: c.memory})
		if err != nil || !slices.Equal(plan.leftOut, c.want) {
			t.Errorf("left out %v with the error %v, want %v", plan.leftOut, err, c.want)
		}
	}
}

func TestTheWinnerIsTheEstimatorThatSuitsTheData(t *testing.T) {
	curved := regression(60, 2)
	curved.Targets[0].Values = lists.Map(mat.Col(nil, 0, curved.X), func(x float64) float64 { return math.Cos(2 * x) })
	for want, data := range map[string]Data{
		"lasso (standardized)": inOtherUnits(regression(40, 60), 0, 1e-3), // one column matters, and has small units
		"ridge (rbf)":          curved,
	} {
		c := mustCompare(t, data, CompareOptions{Folds: 4}, mustCandidates(t, estimators.Estimator{}, data)...)
		e, options := c.Winner()
		model, _ := mustFit(t, data, e, options)
		if c.Best != want || model.HasKernel() != strings.Contains(want, "rbf") || e.Standardize != strings.Contains(want, "standardized") {
			t.Errorf("the best is %s, and the winner %+v; want %s", c.Best, e, want)
		}
	}
}

func TestTheWinnerClassifiesIfARivalTookNumbersForLabels(t *testing.T) {
	data := classification(20, 3, 9, "0", "1")
	data.Targets[0] = Target{Name: "kind", Values: lists.Generate(20, func(i int) float64 { return float64(i % 2) })}
	e, options := mustCompare(t, data, CompareOptions{}, estimators.Estimator{}, estimators.Estimator{Name: "average"}).Winner()
	if model, _ := mustFit(t, data, e, options); e.Name != "" || model.Outputs()[0].Classes == nil {
		t.Errorf("%s predicts %+v, want ridge's classes", Describe(e), model.Outputs())
	}
}

package labelled

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestIntervalsCoverNewRows(t *testing.T) {
	const n, fresh = 400, 4000
	for _, c := range []struct {
		d int
		e estimators.Estimator
	}{{500, estimators.Estimator{}}, {5, estimators.Estimator{Lambda: new(1e-3), Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.05}}}} {
		all := regression(n+fresh, c.d)
		x, y := all.X.(*mat.Dense), all.Targets[0].Values
		model, _ := mustFit(t, Data{X: x.Slice(0, n, 0, c.d), Targets: []Target{{Name: "y", Values: y[:n]}}}, c.e, Options{})
		widths, err := model.HalfWidths(0.9)
		check.OK(t, err)
		missed := floats.SubTo(make([]float64, fresh), y[n:], mustPredict(t, model, x.Slice(n, n+fresh, 0, c.d)).Targets[0].Values)
		covered := float64(floats.Count(func(miss float64) bool { return math.Abs(miss) <= widths[0] }, missed)) / fresh
		t.Logf("%s covers %.3f", Describe(c.e), covered)
		if covered < 0.87 || covered > 0.93 {
			t.Fail()
		}
	}
}

func TestAnIntervalIsAnOrderStatistic(t *testing.T) {
	data := regression(19, 3)
	model, report := mustFit(t, data, estimators.Estimator{}, Options{})
	var sizes []float64
	for i, predicted := range report.HeldOut.Targets[0].Values {
		sizes = append(sizes, math.Abs(data.Targets[0].Values[i]-predicted))
	}
	slices.Sort(sizes)
	for level, rank := range map[float64]int{0.9: 18, 0.91: 19, 0.95: 19, 0.55: 11, 0.01: 1} {
		widths, err := model.HalfWidths(level)
		check.OK(t, err)
		wantNear(t, fmt.Sprint("the half-width at ", level), widths[0], sizes[rank-1])
	}
	_, err := model.HalfWidths(0.96)
	wantRefusal(t, err, "19/20 at most")
}

// Unit Gaussians that are a gap apart along their own axes have the log-odds gap·(x₁ − x₀).
func TestProbabilitiesAreNearTheTruth(t *testing.T) {
	const gap = 1.5
	for _, classes := range [][]string{{"a", "b"}, {"a", "b", "c"}} {
		model, _ := mustFit(t, classification(1500, 4, gap, classes...), estimators.Estimator{}, Options{})
		x := gaussian(200, 4, 8)
		probabilities, err := model.Probabilities(mustPredict(t, model, x).Scores)
		check.OK(t, err)
		missed := 0.0
		for i := range 200 {
			truth := floats.ScaleTo(make([]float64, len(classes)), gap, x.RawRowView(i)[:len(classes)])
			wantNear(t, "a sum of probabilities", floats.Sum(probabilities[0].RawRowView(i)), 1)
			missed += math.Abs(probabilities[0].At(i, 1)-math.Exp(truth[1]-floats.LogSumExp(truth))) / 200
		}
		if missed > 0.04 {
			t.Errorf("%d classes: the probabilities miss by %v on average", len(classes), missed)
		}
	}
}

func TestMeasuresFollowTheirDefinitions(t *testing.T) {
	const n = 40
	data := classification(n, 6, 1, "a", "b")
	y := regression(n, 6).Targets[0].Values
	y[5] = math.NaN()
	data.Targets = append(data.Targets, Target{Name: "y", Values: y})
	for i := range n {
		data.SampleWeights = append(data.SampleWeights, float64(1+i%3))
	}
	verify := func(heldOut *Predictions, auc, r2, correlation *float64) {
		var inOrder, pairs float64
		for i := 0; i < n; i += 2 {
			for j := 1; j < n; j += 2 {
				weight := data.SampleWeights[i] * data.SampleWeights[j]
				pairs += weight
				if heldOut.Scores.At(j, 0) > heldOut.Scores.At(i, 0) {
					inOrder += weight
				}
			}
		}
		wantNear(t, "AUC", *auc, inOrder/pairs)
		rows := check.Others(n, []int{5})
		predicted, truth, weights := lists.Pick(heldOut.Targets[1].Values, rows), lists.Pick(y, rows), lists.Pick(data.SampleWeights, rows)
		wantNear(t, "R²", *r2, stat.RSquaredFrom(predicted, truth, weights))
		wantNear(t, "the correlation", *correlation, stat.Correlation(predicted, truth, weights))
	}
	_, report := mustFit(t, data, estimators.Estimator{}, Options{})
	verify(report.HeldOut, report.Targets[0].AUC, report.Targets[1].R2, report.Targets[1].Correlation)
	if report.Targets[0].N != n || report.Targets[1].N != n-1 {
		t.Errorf("the targets count %d and %d samples", report.Targets[0].N, report.Targets[1].N)
	}

	c, err := Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{{}}, CompareOptions{})
	check.OK(t, err)
	ofClasses, ofNumbers := entryOf(c.Targets[0], "ridge"), entryOf(c.Targets[1], "ridge")
	verify(c.HeldOut("ridge"), ofClasses.AUC, ofNumbers.R2, ofNumbers.Correlation)
}

// trial returns data with a gap, weights, covariates and folds.
func trial(n, d int) Data {
	data := regression(n, d)
	data.Covariates = []Covariate{{Name: "site"}, {Name: "age"}}
	for i := range n {
		data.Covariates[0].Labels = append(data.Covariates[0].Labels, []string{"east", "north", "west"}[i%3])
		data.Covariates[1].Values = append(data.Covariates[1].Values, float64(20+i*i%31))
		data.Targets[0].Values[i] += 3 * float64(i%3)
		data.SampleWeights, data.Folds = append(data.SampleWeights, float64(1+i%5)), append(data.Folds, fmt.Sprint(i%4))
	}
	data.Targets[0].Values[2] = math.NaN()
	return data
}

func (d Data) rows(rows []int) Data {
	some := Data{X: check.Pick(d.X, rows), SampleWeights: lists.Pick(d.SampleWeights, rows)}
	for _, t := range d.Targets {
		some.Targets = append(some.Targets, Target{Name: t.Name, Values: lists.Pick(t.Values, rows), Labels: lists.Pick(t.Labels, rows)})
	}
	for _, c := range d.Covariates {
		some.Covariates = append(some.Covariates, Covariate{Name: c.Name, Values: lists.Pick(c.Values, rows), Labels: lists.Pick(c.Labels, rows)})
	}
	return some
}

func TestCompareIsFitAndPredictOnTheUsersFolds(t *testing.T) {
	const n = 36
	data, b := trial(n, 50), check.Backend(t)
	bands, err := Bands(data, "1:3")
	check.OK(t, err)
	shared := estimators.Estimator{Kernel: estimators.Kernel{Kind: "rbf"}, Bands: bands, Structure: &estimators.Structure{}}
	candidates, err := Candidates([]string{"ridge"}, shared, data, Options{})
	check.OK(t, err)
	c, err := Compare(t.Context(), b, data, candidates, CompareOptions{})
	check.OK(t, err)
	if len(candidates) != 3 || c.Folds != 4 || entryOf(c.Targets[0], CovariatesOnly).Score >= entryOf(c.Targets[0], Baseline).Score {
		t.Fatalf("got %d folds and %+v", c.Folds, c.Targets[0])
	}
	fold := []int{1, 5, 9, 13, 17, 21, 25, 29, 33}
	for _, e := range candidates {
		model, _ := mustFit(t, data.rows(check.Others(n, fold)), e, Options{})
		path := filepath.Join(t.TempDir(), "model.npz")
		check.OK(t, model.Save(path))
		loaded, err := Load(path)
		check.OK(t, err)
		if !reflect.DeepEqual(loaded.calibrations, model.calibrations) || loaded.oldestFormat() != 2 {
			t.Errorf("%s: the loaded model differs from the saved one", Describe(e))
		}
		heldOut := data.rows(fold)
		predictions, err := loaded.Predict(t.Context(), b, heldOut.X, heldOut.Covariates...)
		check.OK(t, err)
		check.Near(t, Describe(e), check.Pick(c.HeldOut(Describe(e)).Scores, fold), predictions.Scores, 1e-9)

		heldOut.Covariates[0].Labels[3] = "south"
		_, err = loaded.Predict(t.Context(), b, heldOut.X, heldOut.Covariates...)
		wantRefusal(t, err, `the level "south"`)
		_, err = loaded.Predict(t.Context(), b, heldOut.X)
		wantRefusal(t, err, "needs the covariate site")
	}
}

func TestBalancedClassesAreSampleWeights(t *testing.T) {
	const n = 40
	data := classification(n, 5, 1, "rare", "common", "common", "common")
	weighted := data
	for i := range n {
		weighted.SampleWeights = append(weighted.SampleWeights, map[bool]float64{true: 2, false: 2.0 / 3}[i%4 == 0])
	}
	for _, e := range []estimators.Estimator{{}, {Name: "svm", C: new(0.5)}} {
		balanced, _ := mustFit(t, data, e, Options{BalanceClasses: true})
		byHand, _ := mustFit(t, weighted, e, Options{})
		check.Near(t, Describe(e), balanced.Weights(), byHand.Weights(), 1e-7)
	}
	_, err := FitCost(regression(n, 5), estimators.Estimator{}, Options{BalanceClasses: true})
	wantRefusal(t, err, "needs a target of classes")
	_, err = FitCost(data, estimators.Estimator{Name: "lda"}, Options{BalanceClasses: true})
	wantRefusal(t, err, "lda takes no sample weights or class weights")
}

func TestCompareRespectsRepeatsAcrossTheUsersFolds(t *testing.T) {
	const n = 60
	x, noise := gaussian(n, 150, 1), gaussian(n, 1, 2)
	data := Data{X: check.Entries(n, 150, func(i, j int) float64 { return x.At(i/2, j) }), Targets: []Target{{Name: "y"}}}
	for i := range n {
		data.Targets[0].Values, data.Folds = append(data.Targets[0].Values, noise.At(i/2, 0)), append(data.Folds, fmt.Sprint(i%5))
	}
	c, err := Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{{Name: "min-norm"}}, CompareOptions{})
	check.OK(t, err)
	if r2 := *entryOf(c.Targets[0], "min-norm").R2; r2 > 0.2 {
		t.Errorf("pure noise has R² = %v", r2)
	}
}

package labelled

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

var tunedRBF = estimators.Estimator{Kernel: estimators.Kernel{Kind: "rbf"}}

// fromFile returns the features of a file with its one target.
func fromFile(t *testing.T, path string, options roles.Options) Data {
	file, err := roles.Open(t.Context(), path, options)
	check.OK(t, err)
	t.Cleanup(func() { _ = file.Close() })
	target := file.Targets[0]
	return Data{X: file.X, Targets: []Target{{Name: target.Name, Values: target.Values, Labels: target.Labels}}}
}

// evenBands divides d columns into so many runs.
func evenBands(d, count int) (bands []estimators.Band) {
	for columns := range slices.Chunk(lists.Positions(d), d/count) {
		bands = append(bands, estimators.Band{Name: fmt.Sprint(columns[0]), Columns: columns})
	}
	return bands
}

func inTurn(n, count int) (labels []string) {
	for row := range n {
		labels = append(labels, fmt.Sprint(row%count))
	}
	return labels
}

// The constant has a true RMSE of 1.47 there, and the least leave-one-out error, 0.29, is that of a fit with 21.7.
func TestALuckyErrorAtThePeakIsNotChosen(t *testing.T) {
	model, report := mustFit(t, fromFile(t, "testdata/peak.npy", roles.Options{TargetFile: "testdata/peak-y.npy"}), estimators.Estimator{}, Options{})
	printed, length := *report.Targets[0].RMSE, mat.Norm(model.Weights(), 2) // the features are standard, so the length bounds what the weights can add
	t.Logf("the error is %.3g, and the weights have the length %.3g", printed, length)
	if printed < 0.75*1.47 || printed > 1.25*1.47 || length > 1 || report.OuterFolds != "" {
		t.Fail()
	}
}

func TestOuterFoldsAreRealRefits(t *testing.T) {
	const n, folds = 18, 3
	for name, c := range map[string]struct {
		e      estimators.Estimator
		d      int
		reason string
	}{
		"a narrow kernel": {tunedRBF, 3, ForGamma},
		"a wide kernel":   {tunedRBF, 80, ForGamma},
		"a polynomial":    {estimators.Estimator{Kernel: estimators.Kernel{Kind: "polynomial", Degree: 2}, NoIntercept: true}, 80, ForGamma},
		"wide bands":      {estimators.Estimator{Bands: []estimators.Band{{Name: "a", Columns: []int{0, 1}}, {Name: "b", Columns: lists.Positions(200)[120:]}}}, 200, ForBands},
		"standardised":    {estimators.Estimator{Standardize: true}, 30, ForScales},
		"a diagonal Σ":    {estimators.Estimator{Name: "min-variance", Covariance: covariance.Spec{Kind: "diagonal"}}, 30, ForScales},
	} {
		t.Run(name, func(t *testing.T) {
			data := regression(n, c.d)
			x, y, age := data.X.(*mat.Dense), data.Targets[0].Values, gaussian(n, 1, 7).RawMatrix().Data
			if c.reason == ForScales {
				x.Set(4, 1, 50)
			}
			data.Folds, data.Covariates = inTurn(n, folds), []Covariate{{Name: "age", Values: age}}
			model, report := mustFit(t, data, c.e, Options{})
			want := make([]float64, n)
			for fold := range folds {
				training := slices.DeleteFunc(lists.Positions(n), func(row int) bool { return row%folds == fold })
				refit, _ := mustFit(t, Data{
					X: check.Pick(x, training), Targets: []Target{{Name: "y", Values: lists.Pick(y, training)}},
					Covariates: []Covariate{{Name: "age", Values: lists.Pick(age, training)}},
				}, c.e, Options{})
				all, err := refit.Predict(t.Context(), check.Backend(t), x, data.Covariates...)
				check.OK(t, err)
				for row := fold; row < n; row += folds {
					want[row] = all.Scores.At(row, 0)
				}
			}
			check.Close(t, "the held-out predictions", mat.Col(nil, 0, report.HeldOut.Scores), want, 1e-7)
			check.Number(t, "the error", *report.Targets[0].RMSE, floats.Distance(want, y, 2)/math.Sqrt(n), 1e-7)
			widths, err := model.HalfWidths(0.9) // the largest of 18 errors
			check.OK(t, err)
			check.Number(t, "the interval", widths[0], floats.Distance(want, y, math.Inf(1)), 1e-7)
			if report.OuterFolds != c.reason {
				t.Errorf("the reason for outer folds is %q, want %q", report.OuterFolds, c.reason)
			}
		})
	}
}

func TestOuterFoldsAreThoseOfCompare(t *testing.T) {
	data := classification(30, 4, 1.5, "a", "b", "c")
	data.Groups = inTurn(30, 15)
	data.Targets = append(data.Targets, Target{Name: "y", Values: gaussian(30, 1, 5).RawMatrix().Data})
	data.Targets[1].Values[3] = math.NaN()
	_, report := mustFit(t, data, tunedRBF, Options{})
	comparison := mustCompare(t, data, CompareOptions{Seed: 1}, tunedRBF)
	wantNear(t, "the error rate", *report.Targets[0].Error, entryOf(comparison.Targets[0], Describe(tunedRBF)).Score)
	wantNear(t, "the RMSE", *report.Targets[1].RMSE, entryOf(comparison.Targets[1], Describe(tunedRBF)).Score)
	wantNear(t, "the constant's RMSE", *report.Targets[1].ConstantRMSE, entryOf(comparison.Targets[1], Baseline).Score)
}

func TestAClassifierTakesOuterFoldsInPlaceOfItsOwnRefits(t *testing.T) {
	data, e := classification(24, 4, 1.5, "a", "b"), estimators.Estimator{Name: "svm", C: new(1.0), Kernel: tunedRBF.Kernel}
	data.Folds = inTurn(24, 3)
	_, report := mustFit(t, data, e, Options{})
	check.Near(t, "the held-out scores", report.HeldOut.Scores, mustCompare(t, data, CompareOptions{}, e).HeldOut(Describe(e)).Scores, 1e-10)
	if report.Rank != 23 {
		t.Errorf("the rank is %d, want 23", report.Rank)
	}
}

func TestAWildOuterFoldLeavesTheOddsTheirSlope(t *testing.T) {
	const n = 100
	target, scores := coded{Output: Output{Classes: []string{"a", "b"}}, weights: slices.Repeat([]float64{1}, n), onOuterFolds: true}, gaussian(n, 1, 1)
	for row := range n { // the true log-odds of a score are that score
		target.values = append(target.values, float64(row%2))
		scores.Set(row, 0, scores.At(row, 0)+float64(row%2)-0.5)
	}
	scores.Set(0, 0, 40)
	scores.Set(1, 0, -40)
	if slope := (assessment{target, scores}).calibrate().Slopes[0]; slope < 0.5 || slope > 1.5 {
		t.Errorf("the slope is %v, want about 1", slope)
	}
}

func TestBandsFindNothingInNoise(t *testing.T) {
	const n, d, fresh = 60, 1100, 500
	for _, count := range []int{22, 50} {
		x, y := gaussian(n+fresh, d, uint64(count)), gaussian(n+fresh, 1, 1).RawMatrix().Data
		data := Data{X: x.Slice(0, n, 0, d), Targets: []Target{{Name: "y", Values: y[:n]}}}
		model, report := mustFit(t, data, estimators.Estimator{Bands: evenBands(d, count)}, Options{})
		widths, err := model.HalfWidths(0.9)
		check.OK(t, err)
		misses := floats.SubTo(make([]float64, fresh), y[n:], mat.Col(nil, 0, mustPredict(t, model, x.Slice(n, n+fresh, 0, d)).Scores))
		covered := float64(floats.Count(func(miss float64) bool { return math.Abs(miss) <= widths[0] }, misses)) / fresh
		t.Logf("%d bands: R² is %.2f, and the 90%% interval covers %.3f", count, *report.Targets[0].R2, covered)
		if *report.Targets[0].R2 > 0.05 || math.Abs(covered-0.9) > 0.08 { // two standard errors of a quantile of 60
			t.Fail()
		}
	}
}

func TestScalesCallForOuterFoldsOnlyWhereOneUnitDecides(t *testing.T) {
	const n, d = 40, 60
	fixedRBF := estimators.Kernel{Kind: "rbf", Gamma: 0.01}
	outlier := func(data *Data, x *mat.Dense) { x.Set(3, 5, 40) }
	singletons := func(_ *Data, x *mat.Dense) {
		for j := 1; j < 5; j++ {
			x.SetCol(j, make([]float64, n))
			x.Set(3, j, 1)
		}
	}
	for name, c := range map[string]struct {
		edit func(data *Data, x *mat.Dense)
		e    estimators.Estimator
		want string
	}{
		"ordinary columns":          {func(*Data, *mat.Dense) {}, estimators.Estimator{Standardize: true}, ""},
		"a given gamma":             {func(*Data, *mat.Dense) {}, estimators.Estimator{Standardize: true, Kernel: fixedRBF}, ""},
		"an outlier":                {outlier, estimators.Estimator{Standardize: true}, ForScales},
		"an outlier, unscaled":      {outlier, estimators.Estimator{}, ""},
		"an outlier beyond squares": {func(_ *Data, x *mat.Dense) { x.Set(3, 5, 1e12) }, estimators.Estimator{Standardize: true}, ForScales},
		"singletons":                {singletons, estimators.Estimator{Standardize: true}, ""},
		"singletons under a kernel": {singletons, estimators.Estimator{Standardize: true, Kernel: fixedRBF}, ForScales},
		"an outlying group": {func(data *Data, x *mat.Dense) {
			data.Groups = inTurn(n, 10)
			for row := 3; row < n; row += 10 {
				x.Set(row, 5, 40)
			}
		}, estimators.Estimator{Standardize: true}, ForScales},
		"two outliers, one in a target's gap": {func(data *Data, x *mat.Dense) {
			x.Set(3, 5, 40)
			x.Set(4, 5, -40)
			data.Targets = append(data.Targets, Target{Name: "z", Values: slices.Clone(data.Targets[0].Values)})
			data.Targets[1].Values[4] = math.NaN()
		}, estimators.Estimator{Standardize: true}, ForScales},
	} {
		data := regression(n, d)
		c.edit(&data, data.X.(*mat.Dense))
		if _, report := mustFit(t, data, c.e, Options{}); report.OuterFolds != c.want {
			t.Errorf("%s: the reason for outer folds is %q, want %q", name, report.OuterFolds, c.want)
		}
	}
}

func TestScalesOfSparseData(t *testing.T) {
	const n = 40
	for outlier, want := range map[int]string{2: "", 500: ForScales} {
		var text strings.Builder
		for row := range n { // the last column is nearly full, and the others have five entries
			value := 1
			if row == 3 {
				value = outlier
			}
			fmt.Fprintf(&text, "%v %d:%d %d:1 30:%d\n", math.Sin(float64(row)), 1+row%8, value, 9+row/5, row%7)
		}
		path := filepath.Join(t.TempDir(), "counts.libsvm")
		check.OK(t, os.WriteFile(path, []byte(text.String()), 0o600))
		data := fromFile(t, path, roles.Options{})
		if _, report := mustFit(t, data, estimators.Estimator{Standardize: true}, Options{}); report.OuterFolds != want || data.X.(*table.Matrix).Compressed() == nil {
			t.Errorf("with an entry of %d the reason for outer folds is %q, want %q", outlier, report.OuterFolds, want)
		}
	}
}

func TestOuterFoldsSkipALevelThatTheyHaveNotSeen(t *testing.T) {
	data := regression(30, 3)
	sites := inTurn(30, 2)
	sites[0], sites[3] = "far", "far"
	data.Targets[0].Values[0] += 100
	data.Targets[0].Values[3] += 100
	data.Folds, data.Covariates = inTurn(30, 3), []Covariate{{Name: "site", Labels: sites}}
	_, report := mustFit(t, data, tunedRBF, Options{})
	if got := report.Targets[0]; got.HeldOut != 28 || *got.RMSE > 3 {
		t.Errorf("%d samples are held out, with an error of %v", got.HeldOut, *got.RMSE)
	}
}

func TestTooFewGroupsForOuterFoldsLeaveNoError(t *testing.T) {
	data := regression(12, 3)
	data.Groups = inTurn(12, 2)
	_, report := mustFit(t, data, tunedRBF, Options{})
	if report.Targets[0].RMSE != nil || !strings.Contains(strings.Join(report.Notices, "\n"), "at least 3 samples, or 3 groups") {
		t.Errorf("got the error %v and the notices %q", report.Targets[0].RMSE, report.Notices)
	}
}

func TestCostCountsOuterFolds(t *testing.T) {
	for d, bounds := range map[int][2]float64{20: {6, 10}, 50000: {1.5, 4}} { // wide data is rotated once
		cost, err := FitCost(regression(20, d), tunedRBF, Options{})
		check.OK(t, err)
		if ratio := cost.HostFlops() / tunedRBF.Cost(20, d, 1).HostFlops(); ratio < bounds[0] || ratio > bounds[1] {
			t.Errorf("at d = %d the fit costs %.3g times one without outer folds", d, ratio)
		}
	}
}

// Real refits on random tenths give an RMSE of 15 to 69 on pac, and an error rate near 0.26 on microbiome.
func TestScalesOfPublicTables(t *testing.T) {
	for name, c := range map[string]struct {
		kernel    estimators.Kernel
		low, high float64
	}{"pac": {estimators.Kernel{}, 14, 70}, "microbiome": {tunedRBF.Kernel, 0.195, 0.325}} {
		path := "../../shared/data/tables/" + name + ".csv.gz"
		if _, err := os.Stat(path); err != nil {
			t.Skip(err)
		}
		_, report := mustFit(t, fromFile(t, path, roles.Options{Targets: []string{"y"}}), estimators.Estimator{Standardize: true, Kernel: c.kernel}, Options{})
		printed := *cmp.Or(report.Targets[0].RMSE, report.Targets[0].Error)
		t.Logf("%s has the error %.3g", name, printed)
		if printed < c.low || printed > c.high {
			t.Fail()
		}
	}
}

func TestQuickGivesTheSameModelWithoutAnOverfittedError(t *testing.T) {
	data := fromFile(t, "testdata/peak.npy", roles.Options{TargetFile: "testdata/peak-y.npy"})
	_, d := data.X.Dims()
	for name, c := range map[string]struct {
		e        estimators.Estimator
		hasError bool
	}{
		"bands":           {estimators.Estimator{Bands: evenBands(d, 2)}, false},
		"a tuned gamma":   {tunedRBF, false},
		"a given penalty": {estimators.Estimator{Lambda: new(0.5)}, false},
		"a tuned penalty": {estimators.Estimator{}, true},
		"components":      {estimators.Estimator{Name: "pcr"}, true},
	} {
		whole, _ := mustFit(t, data, c.e, Options{})
		c.e.Quick = true
		quick, report := mustFit(t, data, c.e, Options{})
		if !mat.EqualApprox(mustPredict(t, quick, data.X).Scores, mustPredict(t, whole, data.X).Scores, 1e-12) {
			t.Errorf("%s: the predictions differ", name)
		}
		if hasError := report.Targets[0].RMSE != nil; hasError != c.hasError || report.OuterFolds != "" {
			t.Errorf("%s: an error is reported: %v, with the outer folds %q", name, hasError, report.OuterFolds)
		}
	}
}

func TestQuickGivesClassesTheSameScoresAndLabelsByThose(t *testing.T) {
	data := fromFile(t, "testdata/peak.npy", roles.Options{TargetFile: "testdata/peak-y.npy"})
	n, _ := data.X.Dims()
	data.Targets = []Target{{Name: "class", Labels: inTurn(n, 2)}}
	for _, e := range []estimators.Estimator{tunedRBF, {Lambda: new(0.5)}, {Name: "svm", C: new(1.0)}} {
		whole, _ := mustFit(t, data, e, Options{})
		e.Quick = true
		quick, report := mustFit(t, data, e, Options{})
		if report.OuterFolds != "" || report.HeldOut != nil {
			t.Errorf("%s: samples were held out, with the outer folds %q", Describe(e), report.OuterFolds)
		}
		predicted := mustPredict(t, quick, data.X)
		check.Near(t, Describe(e), predicted.Scores, mustPredict(t, whole, data.X).Scores, 1e-9)
		for i, label := range predicted.Targets[0].Labels {
			if isSecond := label == quick.Outputs()[0].Classes[1]; isSecond != (predicted.Scores.At(i, 0) >= 0) {
				t.Errorf("%s: the score %v has the label %s", Describe(e), predicted.Scores.At(i, 0), label)
			}
		}
		_, err := quick.Probabilities(predicted.Scores)
		check.Refused(t, err, "without Estimator.Quick")
	}
}

package labelled_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

func reportOf(t *testing.T, data labelled.Data, e estimators.Estimator) *labelled.Report {
	t.Helper()
	_, report, err := labelled.Fit(t.Context(), check.Backend(t), data, e, labelled.Options{})
	check.OK(t, err)
	return report
}

// entryOf returns an estimator's place in a comparison of five folds, with the notices.
func entryOf(t *testing.T, data labelled.Data, e estimators.Estimator) (labelled.Entry, []string) {
	t.Helper()
	c, err := labelled.Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{e}, labelled.CompareOptions{Folds: 5})
	check.OK(t, err)
	entries := c.Targets[0].Entries
	return entries[slices.IndexFunc(entries, func(entry labelled.Entry) bool { return entry.Estimator == labelled.Describe(e) })], c.Notices
}

func TestRowsGroupedByClassAreNoSeries(t *testing.T) {
	const n, d, classes = 90, 500, 6
	for _, run := range []int{15, 5} { // each class in one run, or in each of three batches
		classOf, labels, folds := make([]int, n), make([]string, n), make([]string, n)
		for i := range n {
			classOf[i] = i / run % classes
			labels[i], folds[i] = fmt.Sprint("class ", classOf[i]), fmt.Sprint(i*7%5)
		}
		data := labelled.Data{
			X:       check.Add(check.Gaussian(1, n, d), 1, check.Pick(check.Gaussian(2, classes, d), classOf)),
			Targets: []labelled.Target{{Name: "class", Labels: labels}},
		}
		for _, data.Folds = range [][]string{nil, folds} {
			report := reportOf(t, data, estimators.Estimator{})
			svm, notices := entryOf(t, data, estimators.Estimator{Name: "svm"})
			if *report.Targets[0].Error != 0 || svm.Score != 0 || report.Notices != nil || notices != nil {
				t.Errorf("runs of %d: the errors are %v and %v, with the notices %q and %q", run, *report.Targets[0].Error, svm.Score, report.Notices, notices)
			}
		}
	}
}

// refitRMSE returns the error of ridge with an intercept on each fold, without the rows within a margin of it.
func refitRMSE(table *mat.Dense, lambda float64, folds [][]int, margin int) float64 {
	n, cols := table.Dims()
	squares := 0.0
	for _, fold := range folds {
		training := check.Pick(table, slices.DeleteFunc(lists.Positions(n), func(row int) bool {
			return slices.ContainsFunc(fold, func(held int) bool { return max(row-held, held-row) <= margin })
		}))
		rows, centred, means := training.RawMatrix().Rows, check.Centered(training), check.Means(training).RowView(0)
		weights := check.Ridge(centred.Slice(0, rows, 1, cols), centred.ColView(0), nil, float64(n)*lambda)
		for _, row := range fold {
			deviations := check.Add(table.RowView(row), -1, means)
			squares += math.Pow(deviations.At(0, 0)-check.Mul(deviations.Slice(1, cols, 0, 1).T(), weights).At(0, 0), 2)
		}
	}
	return math.Sqrt(squares / float64(n))
}

func TestASeriesGetsBothErrorsOfRealRefits(t *testing.T) {
	const n, lambda = 60, 0.1
	table, rows := series(0.95, check.Gaussian(1, n, 81)), lists.Positions(n)
	data, e := dataOf(table), estimators.Estimator{Lambda: new(lambda)}
	onStretches := refitRMSE(table, lambda, slices.Collect(slices.Chunk(rows, n/6)), n/6) // the margin is at its cap

	target := reportOf(t, data, e).Targets[0]
	check.Number(t, "the leave-one-out error", *target.RMSE, refitRMSE(table, lambda, slices.Collect(slices.Chunk(rows, 1)), 0), 1e-9)
	check.Number(t, "the error on stretches", *target.SeriesRMSE, onStretches, 1e-9)

	e.Series = true
	check.Number(t, "the error of a declared series", *reportOf(t, data, e).Targets[0].RMSE, onStretches, 1e-9)

	folds := make([][]int, 4)
	for _, row := range rows {
		folds[row%4], data.Folds = append(folds[row%4], row), append(data.Folds, fmt.Sprint(row%4))
	}
	_, _, err := labelled.Fit(t.Context(), check.Backend(t), data, e, labelled.Options{})
	check.Refused(t, err, "the folds cut through the series")

	e.Series = false
	check.Number(t, "the error on the user's folds", *reportOf(t, data, e).Targets[0].RMSE, refitRMSE(table, lambda, folds, 0), 1e-9)
}

func TestNoiseInASeriesIsNotPredictedOnStretches(t *testing.T) {
	sums := check.Gaussian(1, 151, 301)
	for name, table := range map[string]*mat.Dense{
		"wide":         series(0.95, check.Gaussian(1, 200, 301)),
		"tall":         series(0.95, check.Gaussian(1, 400, 13)),
		"a moving sum": check.Add(sums.Slice(0, 150, 0, 301), 1, sums.Slice(1, 151, 0, 301)),
	} {
		data := dataOf(table)
		report := reportOf(t, data, estimators.Estimator{})
		entry, notices := entryOf(t, data, estimators.Estimator{})
		if !says(report.Notices, "Estimator.Series") || !says(notices, "Estimator.Series") {
			t.Fatalf("%s: the notices are %q and %q", name, report.Notices, notices)
		}
		if target := report.Targets[0]; min(*target.SeriesRMSE, *entry.SeriesRMSE) < 0.8**target.ConstantRMSE {
			t.Errorf("%s: the errors are %v and %v, and the constant's %v", name, *target.SeriesRMSE, *entry.SeriesRMSE, *target.ConstantRMSE)
		}
		declared, _ := entryOf(t, data, estimators.Estimator{Series: true})
		check.Number(t, name+", declared", declared.Score, *entry.SeriesRMSE, 1e-12)
	}
}

func TestAStandardizedCandidateGetsItsOwnErrorOnStretches(t *testing.T) {
	data := dataOf(series(0.95, check.Gaussian(1, 60, 81)))
	scaled := estimators.Estimator{Standardize: true}
	declared, _ := entryOf(t, data, estimators.Estimator{Standardize: true, Series: true})
	for _, rival := range []string{"ridge", "min-norm"} {
		c, err := labelled.Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{scaled, {Name: rival}}, labelled.CompareOptions{Folds: 5})
		check.OK(t, err)
		got := lists.Filter(c.Targets[0].Entries, func(e labelled.Entry) bool { return e.Estimator == "ridge (standardized)" })[0].SeriesRMSE
		if got == nil {
			t.Fatalf("beside %s it has no error on stretches", rival)
		}
		check.Number(t, "the error beside "+rival, *got, declared.Score, 1e-12)
	}
}

func TestClassesInASeriesGetAnErrorOnStretches(t *testing.T) {
	table := series(0.9, check.Gaussian(1, 200, 301))
	data := dataOf(table)
	data.Targets = labelsOf(200, func(i int) bool { return table.At(i, 0) > 0 })
	target := reportOf(t, data, estimators.Estimator{}).Targets[0]
	entry, _ := entryOf(t, data, estimators.Estimator{})
	if *target.Error > 0.25 || *target.SeriesError < 0.35 || *entry.SeriesError < 0.35 {
		t.Errorf("the error is %v, and on stretches %v and %v", *target.Error, *target.SeriesError, *entry.SeriesError)
	}
}

// Noise is labelled by its position in a batch. Some samples are lost, and then each batch is centred.
func TestCentredBatchesThatLostSamplesGiveNothingAway(t *testing.T) {
	const count, seeds = 30, 3
	for _, c := range []struct {
		size, lost, d int
		places        float64
		covariate     bool
	}{
		{2, 1, 1000, 15, false}, {3, 1, 1000, 15, false}, {2, 4, 200, 15, false}, {3, 2, 200, 1, false},
		{2, 1, 200, 15, true}, {2, 1, 64, 15, false}, {2, 1, 40, 15, false}, {2, 1, 25, 15, false},
	} {
		var kept []int
		for sample := range count * c.size {
			if isLost := sample%c.size == 0 && sample/c.size < c.lost; !isLost {
				kept = append(kept, sample)
			}
		}
		n, chance := len(kept), 1/float64(c.size)
		indicators := check.Pick(check.Pick(batches(count, count), holdout.Consecutive(count*c.size, count)), kept)
		var ofFit, ofCompare, auc float64
		for seed := range seeds {
			data := labelled.Data{
				X:       roundedTo(c.places, regressedOut(indicators, check.Gaussian(seed, n, c.d))),
				Targets: labelsOf(n, func(i int) bool { return kept[i]%c.size == 0 }),
			}
			if c.covariate {
				data.Covariates = []labelled.Covariate{{Name: "age", Values: mat.Col(nil, 0, check.Gaussian(seed+99, n, 1))}}
			}
			report := reportOf(t, data, estimators.Estimator{})
			entry, _ := entryOf(t, data, estimators.Estimator{})
			if !says(report.Notices, "linear relations") {
				t.Errorf("%+v: the notices are %q", c, report.Notices)
			}
			ofFit, ofCompare, auc = ofFit+*report.Targets[0].Error/seeds, ofCompare+entry.Score/seeds, auc+*report.Targets[0].AUC/seeds
		}
		if math.Abs(ofFit-chance) > 0.15 || math.Abs(ofCompare-chance) > 0.15 || math.Abs(auc-0.5) > 0.15 {
			t.Errorf("%+v: the error is %.2f in fit and %.2f in compare, and the AUC %.2f", c, ofFit, ofCompare, auc)
		}
	}
}

func TestCovariatesThatWereRegressedOutOfTallDataAreNamed(t *testing.T) {
	for _, c := range []struct{ n, d, covariates int }{{200, 192, 7}, {120, 109, 10}, {100, 49, 49}} {
		covariates := check.Gaussian(2, c.n, c.covariates)
		data := dataOf(regressedOut(tableOf(batches(c.n, 1), covariates), check.Gaussian(1, c.n, c.d+1)))
		_, ofCompare := entryOf(t, data, estimators.Estimator{})
		if ofFit := reportOf(t, data, estimators.Estimator{}).Notices; !says(ofFit, "Estimator.Covariates") || !says(ofCompare, "Estimator.Covariates") {
			t.Errorf("%+v: the notices are %q and %q", c, ofFit, ofCompare)
		}
		for j := range c.covariates {
			data.Covariates = append(data.Covariates, labelled.Covariate{Name: fmt.Sprint(j), Values: mat.Col(nil, j, covariates)})
		}
		if target := reportOf(t, data, estimators.Estimator{}).Targets[0]; c.d+c.covariates < c.n-1 && *target.RMSE < 0.8**target.ConstantRMSE {
			t.Errorf("%+v: with the covariates the error is %v, and the constant's %v", c, *target.RMSE, *target.ConstantRMSE)
		}
	}
}

// The graphical lasso of such columns takes a hundred times the work of ridge.
func TestSmoothSpectraDoNotWaitForTheGraphicalLasso(t *testing.T) {
	data := dataOf(correlated(1, 0.999, 50, 901))
	candidates := []estimators.Estimator{{Name: "empirical", Budget: 1e9}, {}}
	c, err := labelled.Compare(t.Context(), check.Backend(t), data, candidates, labelled.CompareOptions{})
	check.OK(t, err)
	if len(c.Failures) != 1 || c.Failures[0].Estimator != "empirical" || len(c.Targets[0].Entries) != len(candidates) {
		t.Errorf("the failures are %+v, and the ranking %+v", c.Failures, c.Targets[0].Entries)
	}
}

// Nothing is left of such a relation in the other folds, but rounding.
func TestARelationWithinOneFoldChangesNoComparison(t *testing.T) {
	const n = 40
	sum := check.Gaussian(1, n, 101)
	sum.SetRow(0, mat.Col(nil, 0, check.Add(check.Add(sum.RowView(1), 1, sum.RowView(2)), -1, sum.RowView(3))))
	batch := check.Entries(n, 2, func(i, j int) float64 { return float64((min(i/10, 1) + j) % 2) })
	for name, table := range map[string]*mat.Dense{"a sum": sum, "a batch": regressedOut(batch, check.Gaussian(1, n, 101))} {
		data := dataOf(table)
		for row := range n {
			data.Folds = append(data.Folds, fmt.Sprint(row/10))
		}
		entry, notices := entryOf(t, data, estimators.Estimator{Name: "min-norm"})
		plain, _ := entryOf(t, data, estimators.Estimator{Name: "min-norm", Structure: &estimators.Structure{}})
		if !says(notices, "a linear relation") || math.Abs(entry.Score/plain.Score-1) > 0.1 {
			t.Errorf("%s: the error is %v, and %v without the search; %q", name, entry.Score, plain.Score, notices)
		}
		j := job{data: data, e: estimators.Estimator{Name: "min-norm"}}
		wantSameInAnyOrder(t, name, n, rand.New(rand.NewPCG(1, 0)), j.compared)
	}
}

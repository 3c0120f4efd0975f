package labelled_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

// A job is all that a fit or a comparison is given.
type job struct {
	data    labelled.Data
	e       estimators.Estimator
	options labelled.Options
}

const shuffledRows = 36

// The rows of these tables stand in an order that means something. The first column is the target.
var orderedTables = map[string]func() *mat.Dense{
	"a wide series": func() *mat.Dense { return withSignal(series(0.8, check.Gaussian(1, shuffledRows, 51))) },
	"a tall series": func() *mat.Dense { return withSignal(series(0.8, check.Gaussian(2, shuffledRows, 15))) },
	"replicates": func() *mat.Dense {
		return check.Add(repeated(2, withSignal(check.Gaussian(3, shuffledRows/2, 51))), 0.05, check.Gaussian(4, shuffledRows, 51))
	},
	"centred batches": func() *mat.Dense {
		return regressedOut(batches(shuffledRows, 6), withSignal(check.Gaussian(5, shuffledRows, 51)))
	},
}

func withSignal(table *mat.Dense) *mat.Dense {
	table.SetCol(0, mat.Col(nil, 0, check.Add(check.Add(table.ColView(1), 1, table.ColView(2)), 0.5, table.ColView(0))))
	return table
}

// inRuns labels the rows in runs of the given length.
func inRuns(length int) (labels []string) {
	for row := range shuffledRows {
		labels = append(labels, fmt.Sprint("run ", row/length))
	}
	return labels
}

var everyOption = map[string]func(j *job){
	"none":         func(*job) {},
	"lambda":       func(j *job) { j.e.Lambda = new(0.1) },
	"snr":          func(j *job) { j.e.SNR = new(2.0) },
	"no intercept": func(j *job) { j.e.NoIntercept = true },
	"standardize":  func(j *job) { j.e.Standardize = true },
	"independent":  func(j *job) { j.e.Structure = &estimators.Structure{} },
	"mixed":        func(j *job) { j.e.Precision = estimators.Mixed },
	"diagonal":     func(j *job) { j.e.Covariance.Kind = "diagonal" },
	"ledoit-wolf":  func(j *job) { j.e.Covariance.Kind = "ledoit-wolf" },
	"prior":        func(j *job) { j.e.Prior = covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": 0.5}} },
	"cost":         func(j *job) { j.e.C = new(0.1) },
	"rbf":          func(j *job) { j.e.Kernel.Kind = "rbf" },
	"polynomial":   func(j *job) { j.e.Kernel = estimators.Kernel{Kind: "polynomial", Gamma: 0.01} },
	"bands":        func(j *job) { j.e.Bands = []estimators.Band{{Name: "first", Columns: []int{0, 1, 2}}} },
	"groups":       func(j *job) { j.data.Groups = inRuns(3) },
	"folds":        func(j *job) { j.data.Folds = inRuns(7) },
	"covariates": func(j *job) {
		j.data.Covariates = []labelled.Covariate{{Name: "site", Labels: inRuns(13)}, {Name: "age", Values: mat.Col(nil, 0, check.Gaussian(6, shuffledRows, 1))}}
	},
	"weights": func(j *job) {
		j.data.SampleWeights = check.Entries(shuffledRows, 1, func(i, _ int) float64 { return float64(i % 7) }).RawMatrix().Data
	},
	"three classes": func(j *job) { j.data.Targets = []labelled.Target{{Name: "class", Labels: inRuns(12)}} },
	"balanced classes": func(j *job) {
		j.data.Targets, j.options.BalanceClasses = []labelled.Target{{Name: "class", Labels: inRuns(25)}}, true
		if j.e.Name == "svm" {
			j.e.C = new(0.1)
		}
	},
	"gaps": func(j *job) {
		labels := inRuns(18)
		labels[0], labels[20] = "", ""
		j.data.Targets = append(j.data.Targets, labelled.Target{Name: "with gaps", Labels: labels})
	},
	"impute": func(j *job) {
		j.options.Impute = true
		j.data.X.(*mat.Dense).Set(3, 0, math.NaN())
	},
}

// newJob returns a job, and whether its estimator takes the option.
func newJob(table string, kind estimators.Kind, option string) (job, bool) {
	j := job{data: dataOf(orderedTables[table]()), e: estimators.Estimator{Name: kind.Name}}
	if kind.Classifier {
		y := j.data.Targets[0].Values
		j.data.Targets = labelsOf(shuffledRows, func(i int) bool { return y[i] > 0 })
	}
	everyOption[option](&j)
	_, err := labelled.FitCost(j.data, j.e, j.options)
	return j, err == nil
}

// inOrder returns the data with its rows in another order.
func inOrder(data labelled.Data, order []int) labelled.Data {
	moved := labelled.Data{
		X: check.Pick(data.X, order), Groups: lists.Pick(data.Groups, order),
		Folds: lists.Pick(data.Folds, order), SampleWeights: lists.Pick(data.SampleWeights, order),
	}
	for _, t := range data.Targets {
		moved.Targets = append(moved.Targets, labelled.Target{Name: t.Name, Values: lists.Pick(t.Values, order), Labels: lists.Pick(t.Labels, order)})
	}
	for _, c := range data.Covariates {
		moved.Covariates = append(moved.Covariates, labelled.Covariate{Name: c.Name, Values: lists.Pick(c.Values, order), Labels: lists.Pick(c.Labels, order)})
	}
	return moved
}

// figures holds each number of an outcome under its name.
type figures map[string]float64

// addJSON adds the numbers of a report, but not those that read the rows as a series.
func (f figures) addJSON(t *testing.T, report any) {
	var add func(path string, value any)
	add = func(path string, value any) {
		switch value := value.(type) {
		case float64:
			if !strings.Contains(path, "series_") {
				f[path] = value
			}
		case []any:
			for k, element := range value {
				add(fmt.Sprint(path, "/", k), element)
			}
		case map[string]any:
			for key, element := range value {
				add(path+"/"+key, element)
			}
		}
	}
	text, err := json.Marshal(report)
	check.OK(t, err)
	var decoded any
	check.OK(t, json.Unmarshal(text, &decoded))
	add("report", decoded)
}

// addRows adds the entries of m, whose rows have the given numbers.
func (f figures) addRows(name string, m *mat.Dense, rows []int) {
	for at, row := range rows {
		for k, value := range m.RawRowView(at) {
			f[fmt.Sprint(name, "/", row, "/", k)] = value
		}
	}
}

// fitted returns the figures of a fit to the rows in some order. They are nil if it is refused.
func (j job) fitted(t *testing.T, order []int) figures {
	model, report, err := labelled.Fit(t.Context(), check.Backend(t), inOrder(j.data, order), j.e, j.options)
	if err != nil {
		check.Refused(t, err, "")
		return nil
	}
	f := figures{}
	f.addJSON(t, report)
	if report.HeldOut != nil {
		f.addRows("held out", report.HeldOut.Scores, order)
	}
	if weights := model.Weights(); weights != nil {
		f.addRows("weight", weights, lists.Positions(weights.RawMatrix().Rows))
	}
	n, d := j.data.X.Dims()
	predictions, err := model.Predict(t.Context(), check.Backend(t), check.Gaussian(7, n, d), j.data.Covariates...)
	check.OK(t, err)
	f.addRows("prediction", predictions.Scores, lists.Positions(n))
	return f
}

// compared is fitted for a comparison.
func (j job) compared(t *testing.T, order []int) figures {
	options := labelled.CompareOptions{Options: j.options, Folds: 3}
	comparison, err := labelled.Compare(t.Context(), check.Backend(t), inOrder(j.data, order), []estimators.Estimator{j.e}, options)
	if err != nil {
		check.Refused(t, err, "")
		return nil
	}
	f := figures{}
	f.addJSON(t, comparison)
	f.addRows("held out", comparison.HeldOut(labelled.Describe(j.e)).Scores, order)
	return f
}

// wantSameInAnyOrder compares the figures of n rows with those of a shuffle. It reports whether there were any.
func wantSameInAnyOrder(t *testing.T, what string, n int, random *rand.Rand, outcome func(*testing.T, []int) figures) bool {
	t.Helper()
	const rounding = 1e-6 // of an interpolator, where a smooth kernel's matrix has a condition near 1e10
	want, got := outcome(t, lists.Positions(n)), outcome(t, random.Perm(n))
	if len(got) != len(want) {
		t.Errorf("%s: there are %d figures, and %d after a shuffle", what, len(want), len(got))
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		bothMissing := math.IsNaN(want[name]) && math.IsNaN(got[name])
		if !bothMissing && !(math.Abs(got[name]-want[name]) <= rounding*max(1, math.Abs(want[name]))) {
			t.Errorf("%s: %s is %v, and %v after a shuffle", what, name, want[name], got[name])
			break
		}
	}
	return want != nil
}

var everyTable = flag.Bool("every-table", false, "fit and compare every estimator, with every option, on every shuffled table")

// Every estimator meets every option that it takes, on the tables in turn. Ridge is compared too.
func TestShufflingTheRowsChangesNothing(t *testing.T) {
	random, tables := rand.New(rand.NewPCG(1, 0)), slices.Sorted(maps.Keys(orderedTables))
	jobs, fitted := 0, 0
	for k, kind := range estimators.Kinds {
		for o, option := range slices.Sorted(maps.Keys(everyOption)) {
			for turn, table := range tables {
				j, takes := newJob(table, kind, option)
				if !takes || !*everyTable && turn != (k+o)%len(tables) {
					continue
				}
				what := fmt.Sprintf("%s with %s, on %s", kind.Name, option, table)
				if jobs++; wantSameInAnyOrder(t, what, shuffledRows, random, j.fitted) {
					fitted++
				}
				if *everyTable || kind.Name == "ridge" {
					wantSameInAnyOrder(t, "comparing "+what, shuffledRows, random, j.compared)
				}
			}
		}
	}
	if fitted < jobs*95/100 { // a hard margin refuses classes that overlap
		t.Errorf("only %d of %d jobs were fitted", fitted, jobs)
	}
	t.Logf("%d jobs", jobs)
}

// Whether such rows count as copies is a close call, which their order must not decide.
func TestShufflingNearCopiesUnderAKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for seed := range 12 {
		originals := repeated(2, withSignal(check.Gaussian(seed, shuffledRows/2, 4)))
		table := check.Add(originals, math.Pow(10, -1-float64(seed)/3), check.Gaussian(seed+99, shuffledRows, 4))
		j := job{data: dataOf(table), e: estimators.Estimator{Lambda: new(0.01), Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.3}}}
		wantSameInAnyOrder(t, fmt.Sprint("seed ", seed), shuffledRows, random, j.fitted)
	}
}

// These refits would take too long for each row, so the rows are dealt into folds.
func TestShufflingTheRowsOfALargeSoftMargin(t *testing.T) {
	const n = 400
	x, labels := check.Mixture(1, n, 3, 0.5)
	j := job{
		data: labelled.Data{X: x, Targets: labelsOf(n, func(i int) bool { return labels[i] > 0 })},
		e:    estimators.Estimator{Name: "svm", C: new(0.1), Kernel: estimators.Kernel{Kind: "laplace", Gamma: 1}},
	}
	if report := reportOf(t, j.data, j.e); report.LeftOut != "fold" {
		t.Fatalf("the rows were not dealt: %q", report.Notices)
	}
	wantSameInAnyOrder(t, "svm", n, rand.New(rand.NewPCG(1, 0)), j.fitted)
}

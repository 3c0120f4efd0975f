package labelled_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

func roundedTo(places float64, m *mat.Dense) *mat.Dense {
	unit := math.Pow(10, places)
	m.Apply(func(_, _ int, value float64) float64 { return math.Round(value*unit) / unit }, m)
	return m
}

func regressedOut(c, m *mat.Dense) *mat.Dense {
	return check.Add(m, -1, check.Mul(c, check.Ridge(c, m, nil, 0)))
}

// withoutCovariates regresses an intercept and so many random covariates out of m.
func withoutCovariates(seed, count int, m *mat.Dense) *mat.Dense {
	n, _ := m.Dims()
	return regressedOut(tableOf(batches(n, 1), check.Gaussian(-seed, n, count)), m)
}

// withIdleColumns puts a constant and a copy among the features of a table.
func withIdleColumns(table *mat.Dense) *mat.Dense {
	n, cols := table.Dims()
	return tableOf(tableOf(table.Slice(0, n, 0, 5), batches(n, 1)), table.Slice(0, n, 4, cols))
}

func batches(n, count int) *mat.Dense {
	return check.Entries(n, count, func(i, j int) float64 { return float64(1 - min((i+j)%count, 1)) })
}

func repeated(times int, m *mat.Dense) *mat.Dense {
	n, cols := m.Dims()
	return check.Entries(times*n, cols, func(i, j int) float64 { return m.At(i%n, j) })
}

func series(rho float64, m *mat.Dense) *mat.Dense {
	floats.Scale(1/math.Sqrt(1-rho*rho), m.RawRowView(0))
	for i := 1; i < m.RawMatrix().Rows; i++ {
		floats.AddScaled(m.RawRowView(i), rho, m.RawRowView(i-1))
	}
	return m
}

// correlated returns n × d features whose columns follow each other by rho.
func correlated(seed int, rho float64, n, d int) *mat.Dense {
	return mat.DenseCopyOf(series(rho, check.Gaussian(seed, d, n)).T())
}

// tableOf puts a target before the features.
func tableOf(y, x mat.Matrix) *mat.Dense {
	var table mat.Dense
	table.Augment(y, x)
	return &table
}

// Each makes a table of pure noise, whose first column is the target.
var structures = []struct {
	name, notice string
	table        func(seed int) *mat.Dense
}{
	{"batch means", "5 linear relations", func(seed int) *mat.Dense {
		return roundedTo(5, regressedOut(batches(90, 6), check.Gaussian(seed, 90, 601)))
	}},
	{"batch means to a decimal", "5 linear relations", func(seed int) *mat.Dense {
		return roundedTo(1, regressedOut(batches(90, 6), check.Gaussian(seed, 90, 601)))
	}},
	{"pairs", "29 linear relations", func(seed int) *mat.Dense { return regressedOut(batches(60, 30), check.Gaussian(seed, 60, 301)) }},
	{"covariates, nearly square", "linear relations", func(seed int) *mat.Dense { return regressedOut(batches(90, 8), check.Gaussian(seed, 90, 87)) }},
	{"batch means, just tall", "5 linear relations", func(seed int) *mat.Dense {
		return roundedTo(3, regressedOut(batches(90, 6), check.Gaussian(seed, 90, 85)))
	}},
	{"tall pairs, correlated columns", "49 linear relations", func(seed int) *mat.Dense {
		return regressedOut(batches(100, 50), tableOf(check.Gaussian(-seed, 100, 1), correlated(seed, 0.8, 100, 47)))
	}},
	{"tall pairs, idle columns", "49 linear relations", func(seed int) *mat.Dense {
		return withIdleColumns(regressedOut(batches(100, 50), check.Gaussian(seed, 100, 46)))
	}},
	{"covariates, more columns than they leave, rounded", "linear relations", func(seed int) *mat.Dense {
		return withIdleColumns(roundedTo(4, withoutCovariates(seed, 10, check.Gaussian(seed, 60, 51))))
	}},
	{"batch means and a timestamp", "5 linear relations", func(seed int) *mat.Dense {
		m := check.Gaussian(seed, 90, 601)
		m.SetCol(7, mat.Col(nil, 7, check.Scale(1e16, m)))
		return regressedOut(batches(90, 6), m)
	}},
	{"every row twice", "60 rows repeat", func(seed int) *mat.Dense { return repeated(2, check.Gaussian(seed, 60, 401)) }},
	{"thrice, measured again", "120 rows repeat", func(seed int) *mat.Dense {
		return check.Add(repeated(3, check.Gaussian(seed, 60, 401)), 0.05, check.Gaussian(-seed, 180, 401))
	}},
	{"tall, twice", "60 rows repeat", func(seed int) *mat.Dense { return repeated(2, check.Gaussian(seed, 60, 46)) }},
	{"batch means, twice", "5 linear relations", func(seed int) *mat.Dense {
		return repeated(2, regressedOut(batches(60, 6), check.Gaussian(seed, 60, 401)))
	}},
}

func dataOf(table *mat.Dense) labelled.Data {
	n, cols := table.Dims()
	return labelled.Data{X: mat.DenseCopyOf(table.Slice(0, n, 1, cols)), Targets: []labelled.Target{{Name: "y", Values: mat.Col(nil, 0, table)}}}
}

func says(notices []string, words string) bool {
	return slices.ContainsFunc(notices, func(notice string) bool { return strings.Contains(notice, words) })
}

func TestNoiseIsNeverPredicted(t *testing.T) {
	const least, seeds = 0.8, 1
	for _, c := range structures {
		for seed := 1; seed <= seeds; seed++ {
			data := dataOf(c.table(seed))
			_, report, err := labelled.Fit(t.Context(), check.Backend(t), data, estimators.Estimator{}, labelled.Options{})
			check.OK(t, err)
			if ratio := *report.Targets[0].RMSE / *report.Targets[0].ConstantRMSE; ratio < least || ratio > 1.5 || !says(report.Notices, c.notice) {
				t.Errorf("%s, seed %d: fit claims %.2f of the constant's error, with the notices %q", c.name, seed, ratio, report.Notices)
			}
			comparison, err := labelled.Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{{}, {Name: "min-norm"}}, labelled.CompareOptions{Folds: 5})
			check.OK(t, err)
			entries := comparison.Targets[0].Entries
			constant := entries[slices.IndexFunc(entries, func(e labelled.Entry) bool { return e.Estimator == labelled.Baseline })]
			if ratio := entries[0].Score / constant.Score; ratio < least || !says(comparison.Notices, c.notice) {
				t.Errorf("%s, seed %d: compare claims %.2f of the constant's error, with the notices %q", c.name, seed, ratio, comparison.Notices)
			}
		}
	}
}

func TestOrdinaryDataHasNoStructure(t *testing.T) {
	sortedByTarget := func(seed, n, d int) *mat.Dense {
		trend := check.Entries(n, 1, func(i, _ int) float64 { return 12 * float64(i) / float64(n) })
		return check.Add(check.Gaussian(seed, n, d+1), 1, check.Mul(trend, check.Entries(1, d+1, func(_, j int) float64 { return 3 / float64(1+min(j, 2)) })))
	}
	for name, table := range map[string]func(seed int) *mat.Dense{
		"wide":         func(seed int) *mat.Dense { return check.Gaussian(seed, 40, 200) },
		"square":       func(seed int) *mat.Dense { return check.Gaussian(seed, 40, 40) },
		"sorted, wide": func(seed int) *mat.Dense { return sortedByTarget(seed, 60, 200) },
		"sorted, tall": func(seed int) *mat.Dense { return sortedByTarget(seed, 100, 2) },
		"low rank": func(seed int) *mat.Dense {
			return check.Add(check.Mul(check.Gaussian(seed, 50, 4), check.Gaussian(-seed, 4, 200)), 1e-4, check.Gaussian(seed+99, 50, 200))
		},
		"a design": func(seed int) *mat.Dense {
			m := roundedTo(0, check.Scale(0.5, check.Gaussian(seed, 60, 4)))
			m.SetCol(0, mat.Col(nil, 0, check.Add(m.ColView(1), 0.01, check.Gaussian(-seed, 60, 1))))
			return m
		},
		"columns of many sizes": func(seed int) *mat.Dense {
			m := check.Gaussian(seed, 30, 60)
			m.Apply(func(_, j int, value float64) float64 { return value * math.Pow(1e4, float64(j%7)) }, m)
			return m
		},
	} {
		for seed := 1; seed <= 10; seed++ {
			_, report, err := labelled.Fit(t.Context(), check.Backend(t), dataOf(table(seed)), estimators.Estimator{Lambda: new(1.0)}, labelled.Options{})
			check.OK(t, err)
			isOfScales := func(notice string) bool { return strings.Contains(notice, "Estimator.Standardize") }
			if len(slices.DeleteFunc(report.Notices, isOfScales)) > 0 {
				t.Errorf("%s, seed %d: %q", name, seed, report.Notices)
			}
		}
	}
}

func TestAnExactSignalInTallDataIsKept(t *testing.T) {
	const n, d = 100, 60
	anyWeights := func(x *mat.Dense) (*mat.Dense, mat.Matrix) {
		return x, check.Mul(x, check.Gaussian(7, x.RawMatrix().Cols, 1))
	}
	shares := func(seed, count int) *mat.Dense {
		x := check.Gaussian(seed, n, count)
		x.MulElem(x, x)
		for i := range n {
			floats.Scale(1/floats.Sum(x.RawRowView(i)), x.RawRowView(i))
		}
		return x
	}
	pairs := func(seed int) (x, changes *mat.Dense) {
		before, changes := check.Gaussian(seed, n, 48), check.Gaussian(seed+1000, n, 48)
		return tableOf(before, check.Add(before, 0.2, changes)), changes
	}
	for name, draw := range map[string]func(seed int) (x *mat.Dense, y mat.Matrix){
		// The columns depend on each other, as they do once the rows have run out of dimensions.
		"a constant and a copy": func(seed int) (*mat.Dense, mat.Matrix) {
			return anyWeights(withIdleColumns(check.Gaussian(seed, n, d)))
		},
		"empty columns": func(seed int) (*mat.Dense, mat.Matrix) {
			return anyWeights(tableOf(mat.NewDense(n, d, nil), check.Gaussian(seed, n, d)))
		},
		"levels": func(seed int) (*mat.Dense, mat.Matrix) {
			return anyWeights(tableOf(batches(n, 7), check.Gaussian(seed, n, d)))
		},
		"rounded shares": func(seed int) (*mat.Dense, mat.Matrix) { return anyWeights(roundedTo(6, shares(seed, d))) },
		// The signal lies along the last singular vectors as much as noise does.
		"the last share": func(seed int) (*mat.Dense, mat.Matrix) {
			all := shares(seed, d+1)
			return mat.DenseCopyOf(all.Slice(0, n, 0, d)), all.ColView(d)
		},
		"a contrast": func(seed int) (*mat.Dense, mat.Matrix) {
			x := correlated(seed, 0.8, n, d)
			return x, check.Mul(x, check.Entries(d, 1, func(j, _ int) float64 { return float64(1 - 2*(j%2)) }))
		},
		"one change": func(seed int) (*mat.Dense, mat.Matrix) {
			x, changes := pairs(seed)
			return x, changes.ColView(0)
		},
		"all changes": func(seed int) (*mat.Dense, mat.Matrix) {
			x, changes := pairs(seed)
			return x, check.Mul(changes, check.Gaussian(7, 48, 1))
		},
	} {
		for seed := range 4 {
			x, y := draw(seed)
			_, report, err := labelled.Fit(t.Context(), check.Backend(t), dataOf(tableOf(y, x)), estimators.Estimator{}, labelled.Options{})
			check.OK(t, err)
			if target := report.Targets[0]; *target.RMSE > 1e-3**target.ConstantRMSE {
				t.Errorf("%s, seed %d: the error is %v, with the notices %q", name, seed, *target.RMSE, report.Notices)
			}
		}
	}
}

func labelsOf(n int, label func(i int) bool) []labelled.Target {
	labels := make([]string, n)
	for i := range labels {
		labels[i] = map[bool]string{false: "a", true: "b"}[label(i)]
	}
	return []labelled.Target{{Name: "class", Labels: labels}}
}

func TestLabelsWithoutSignalAreAsGoodAsACoin(t *testing.T) {
	const n, seeds = 42, 12
	for _, c := range []struct {
		name, estimator string
		centres         int
	}{{"plain", "ridge", 0}, {"plain", "zero", 0}, {"centred in batches", "ridge", 7}, {"centred in batches", "svm", 7}} {
		var ofFit, ofCompare float64
		for seed := range seeds {
			x, e := check.Gaussian(seed, n, 300), estimators.Estimator{Name: c.estimator}
			if c.centres > 0 {
				x = regressedOut(batches(n, c.centres), x)
			}
			data := labelled.Data{X: x, Targets: labelsOf(n, func(i int) bool { return i%2 == 0 })}
			_, report, err := labelled.Fit(t.Context(), check.Backend(t), data, e, labelled.Options{})
			check.OK(t, err)
			comparison, err := labelled.Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{e}, labelled.CompareOptions{})
			check.OK(t, err)
			entries := comparison.Targets[0].Entries
			ofFit += *report.Targets[0].Error / seeds
			ofCompare += entries[slices.IndexFunc(entries, func(e labelled.Entry) bool { return e.Estimator == c.estimator })].Score / seeds
		}
		if math.Abs(ofFit-0.5) > 0.1 || math.Abs(ofCompare-0.5) > 0.1 {
			t.Errorf("%s, %s: the mean error is %.2f in fit and %.2f in compare", c.name, c.estimator, ofFit, ofCompare)
		}
	}
}

func TestAClassThatIsNeverPredictedIsNamed(t *testing.T) {
	data := labelled.Data{X: check.Gaussian(1, 200, 300), Targets: labelsOf(200, func(i int) bool { return i%9 == 0 })}
	_, report, err := labelled.Fit(t.Context(), check.Backend(t), data, estimators.Estimator{}, labelled.Options{})
	check.OK(t, err)
	check.Number(t, "the constant's error", *report.Targets[0].ConstantError, 23.0/200, 1e-15)
	if !says(report.Notices, "predicted to be b") {
		t.Errorf("the notices are %q", report.Notices)
	}
}

func TestASlowEstimatorThatNobodyNamedIsLeftOut(t *testing.T) {
	data := dataOf(check.Gaussian(1, 60, 4))
	candidates, err := labelled.Candidates(nil, estimators.Estimator{}, data, labelled.Options{})
	check.OK(t, err)
	for k := range candidates {
		candidates[k].Budget /= 1e9 // as if the data were large
	}
	comparison, err := labelled.Compare(t.Context(), check.Backend(t), data, candidates, labelled.CompareOptions{})
	check.OK(t, err)
	if failures := comparison.Failures; len(failures) != len(candidates)-1 || comparison.Best != "ridge" || !strings.Contains(failures[0].Reason, "left out") {
		t.Errorf("the failures are %+v", failures)
	}
}

// The other folds know next to nothing of such a relation's effect, so they predict its rows wildly at any λ.
func TestARelationAlmostWithinOneFoldDoesNotDecideThePenalty(t *testing.T) {
	const n, d, folds = 100, 200, 10
	x := check.Gaussian(1, n, d)
	x.SetRow(0, check.Mul(check.Rows([]float64{0.5, 0.5, 1e-3, -1e-3}), check.Pick(x, []int{folds, 2 * folds, 1, 2})).RawRowView(0))
	numbers := labelled.Target{Name: "y", Values: mat.Col(nil, 0, check.Add(x.Slice(0, n, 0, 1), 0.3, check.Gaussian(2, n, 1)))}
	classes := labelled.Target{Name: "y", Labels: lists.Map(numbers.Values, func(y float64) string { return fmt.Sprint(y > 0) })}
	for name, target := range map[string]labelled.Target{"lasso": numbers, "logistic": classes} {
		data := labelled.Data{X: x, Targets: []labelled.Target{target}, Folds: lists.Generate(n, func(row int) string { return fmt.Sprint(row % folds) })}
		model, report, err := labelled.Fit(t.Context(), check.Backend(t), data, estimators.Estimator{Name: name, L1Ratio: new(1.0)}, labelled.Options{})
		check.OK(t, err)
		if weight := model.RawWeights().At(0, 0); weight < 0.8 || !says(report.Notices, "a linear relation") {
			t.Errorf("%s gives the true feature the weight %.2f, with the notices %q", name, weight, report.Notices)
		}
	}
}

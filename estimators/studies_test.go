package estimators

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A study is a fit's settings, with data whose last rows are new samples.
type study struct {
	Estimator
	n             int
	x, covariates *mat.Dense // of all rows
	y             *mat.Dense
}

const newRows = 4

func newStudy(seed, n, d int) study {
	x := check.Gaussian(seed, n+newRows, d)
	y := check.Add(check.Gaussian(seed+1, n, 3), 2, x.Slice(0, n, 0, 3))
	x.Apply(func(_, j int, value float64) float64 { return value*(1+float64(j%3)/2) + 1 }, x)
	return study{Estimator: Estimator{Structure: &Structure{}}, n: n, x: x, y: y}
}

// withCovariates adds a number and a factor of three levels.
func (st *study) withCovariates() {
	st.covariates = check.Entries(st.n+newRows, 4, func(i, j int) float64 {
		if j == 3 {
			return 40 + 9*math.Sin(float64(i*i))
		}
		return count(i%3 == j)
	})
	st.Covariates = mat.DenseCopyOf(st.covariates.Slice(0, st.n, 0, 4))
}

func (st study) fit(t *testing.T) *Model {
	t.Helper()
	model, err := st.Fit(t.Context(), check.Backend(t), st.x.Slice(0, st.n, 0, st.x.RawMatrix().Cols), st.y)
	check.OK(t, err)
	return model
}

// likeness returns the matrix K between all rows, over the λ of a target.
func (st study) likeness(target Target) *mat.Dense {
	all, _ := st.x.Dims()
	z := st.x
	if !st.NoIntercept {
		used := slices.DeleteFunc(check.Others(st.n, nil), func(i int) bool { return st.SampleWeights != nil && st.SampleWeights.At(i, 0) == 0 })
		z = check.Add(z, -1, check.Means(check.Pick(z, used)))
	}
	return check.Entries(all, all, func(i, j int) float64 {
		a, b := z.RawRowView(i), z.RawRowView(j)
		switch distance := floats.Distance(a, b, 2); st.Kernel.Kind {
		case "rbf":
			return math.Exp(-target.Gamma*distance*distance) / target.Lambda
		case "laplace":
			return math.Exp(-target.Gamma*distance) / target.Lambda
		case "polynomial":
			return math.Pow(target.Gamma*floats.Dot(a, b)+1, 2) / target.Lambda
		}
		if st.Bands != nil {
			return floats.Dot(a[:2], b[:2])/target.BandLambdas[0] + floats.Dot(a[2:], b[2:])/target.BandLambdas[1]
		}
		return floats.Dot(a, b) / target.Lambda
	})
}

// byHand predicts all rows from the bordered system of the rows of a target that are not left out.
func (st study) byHand(t *testing.T, k *mat.Dense, target int, out []int) []float64 {
	var rows []int
	var weights []float64
	total := 0.0
	for i := range st.n {
		weight := 1.0
		if st.SampleWeights != nil {
			weight = st.SampleWeights.At(i, 0)
		}
		if weight == 0 || math.IsNaN(st.y.At(i, target)) {
			continue
		}
		total += weight
		if !slices.Contains(out, i) {
			rows, weights = append(rows, i), append(weights, weight)
		}
	}
	free := st.covariates // whose levels sum to the intercept
	if free == nil && !st.NoIntercept {
		free = check.Entries(st.n+newRows, 1, func(int, int) float64 { return 1 })
	}
	terms := dense.SideBySide(mat.DenseCopyOf(check.Pick(k, rows).T()), free)
	m, order := len(rows), terms.RawMatrix().Cols
	system, side := mat.NewDense(order, order, nil), mat.NewVecDense(order, nil)
	for at, row := range rows {
		system.SetRow(at, terms.RawRowView(row))
		system.SetCol(at, terms.RawRowView(row))
		side.SetVec(at, st.y.At(row, target))
	}
	for at := range m {
		system.Set(at, at, system.At(at, at)+total/weights[at])
	}
	var solution mat.VecDense
	check.OK(t, solution.SolveVec(system, side))
	return mat.Col(nil, 0, check.Mul(terms, &solution))
}

// verify checks predictions against the dense formula, and held-out residuals against real refits.
func (st study) verify(t *testing.T, foldOf func(row int) []int, tolerance float64) *Model {
	model, all := st.fit(t), dense.SideBySide(st.x, st.covariates)
	predictions, err := model.Predict(all)
	check.OK(t, err)
	s := check.Scope(t)
	onDevice, err := model.PredictSource(s, gram.Resident(s.FromGonum(all)))
	check.OK(t, err)
	check.Near(t, "the predictions on the device", onDevice, predictions, 1e-11)
	for target, report := range model.Targets {
		k := st.likeness(report)
		check.Close(t, "the predictions", mat.Col(nil, target, predictions), st.byHand(t, k, target, nil), tolerance)
		for row := 0; row < st.n; row += 3 {
			got, y := report.Residuals[row], st.y.At(row, target)
			if math.IsNaN(y) || st.SampleWeights != nil && st.SampleWeights.At(row, 0) == 0 {
				if !math.IsNaN(got) {
					t.Errorf("row %d is a gap, and has the residual %v", row, got)
				}
				continue
			}
			check.Close(t, "a held-out residual", []float64{got, 1}, []float64{y - st.byHand(t, k, target, foldOf(row))[row], 1}, tolerance)
		}
	}
	return model
}

func alone(row int) []int { return []int{row} }

func TestOptionsTogetherAgainstDenseFormulas(t *testing.T) {
	const n = 30
	rules := map[string]Estimator{
		"linear":     {Lambda: new(0.3)},
		"rbf":        {Lambda: new(0.01), Kernel: Kernel{Kind: "rbf", Gamma: 0.02}},
		"laplace":    {Lambda: new(0.01), Kernel: Kernel{Kind: "laplace"}},
		"polynomial": {Lambda: new(0.1), Kernel: Kernel{Kind: "polynomial", Gamma: 0.1, Degree: 2}},
		"bands":      {Bands: []Band{{Name: "first", Columns: []int{0, 1}}}},
	}
	const weights, gaps, covariates, folds, origin = 1, 2, 4, 8, 16
	for name, rule := range rules {
		for _, d := range []int{4, 70} {
			for _, with := range []int{0, weights, gaps, covariates, weights | gaps | origin, gaps | covariates | folds, weights | gaps | covariates | folds} {
				t.Run(fmt.Sprintf("%s/d=%d/%05b", name, d, with), func(t *testing.T) {
					st, foldOf := newStudy(d, n, d), alone
					st.Lambda, st.Kernel, st.Bands, st.NoIntercept = rule.Lambda, rule.Kernel, rule.Bands, with&origin != 0
					if with&weights != 0 {
						st.SampleWeights = check.Entries(n, 1, func(i, _ int) float64 { return 0.5 + float64(i*i%7) })
					}
					if with&gaps != 0 {
						for _, row := range []int{0, 4, 9, 17} {
							st.y.Set(row, 0, math.NaN())
							st.y.Set(row, 2, math.NaN())
						}
					}
					if with&(weights|gaps) == weights|gaps {
						st.SampleWeights.Set(6, 0, 0)
					}
					if with&covariates != 0 {
						st.withCovariates()
					}
					if with&folds != 0 {
						for row := range n {
							st.Folds = append(st.Folds, row%5)
						}
						foldOf = func(row int) (out []int) {
							for other := row % 5; other < n; other += 5 {
								out = append(out, other)
							}
							return out
						}
					}
					tolerance := 1e-9
					if rule.Bands != nil { // a penalty may vanish, and the reference then loses digits
						tolerance = 1e-6
					}
					st.verify(t, foldOf, tolerance)
				})
			}
		}
	}
}

func TestWholeWeightsAreRepeatedRows(t *testing.T) {
	b := check.Backend(t)
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(4, 12).Draw(t, "n"), rapid.IntRange(1, 20).Draw(t, "d")
		x, y, weights := check.Gaussian(n, n, d), check.Gaussian(d+50, n, 1), mat.NewDense(n, 1, nil)
		var rows []int
		for i := range n {
			copies := rapid.IntRange(int(count(i < 2)), 3).Draw(t, "copies")
			weights.Set(i, 0, float64(copies))
			rows = append(rows, slices.Repeat([]int{i}, copies)...)
		}
		e := Estimator{Lambda: new(0.2), Quick: true, Structure: &Structure{}}
		repeated, err := e.Fit(t.Context(), b, check.Pick(x, rows), check.Pick(y, rows))
		check.OK(t, err)
		e.SampleWeights = weights
		weighted, err := e.Fit(t.Context(), b, x, y)
		check.OK(t, err)
		check.Near(t, "the weights", weighted.Weights(), repeated.Weights(), 1e-9)
		check.Close(t, "the intercept", append(weighted.Intercepts(), 1), append(repeated.Intercepts(), 1), 1e-9)
	})
}

func TestEveryRuleFitsATargetWithGapsAsIfAlone(t *testing.T) {
	const n, d = 24, 60
	x, labels := check.Mixture(1, n, d, 2)
	kept := check.Others(n, []int{1, 2, 7})
	y := check.Entries(n, 2, func(i, k int) float64 {
		if k == 1 && !slices.Contains(kept, i) {
			return math.NaN()
		}
		return labels[i]
	})
	for _, e := range []Estimator{{}, {Standardize: true}, {Name: "bayes"}, {Name: "min-norm"}, {Name: "svm"}, {Name: "svm", C: new(0.01)}, {Name: "average"}} {
		together, err := e.Fit(t.Context(), check.Backend(t), x, y)
		check.OK(t, err)
		own, err := e.Fit(t.Context(), check.Backend(t), check.Pick(x, kept), check.Pick(check.Column(labels...), kept))
		check.OK(t, err)
		check.Near(t, e.Name+"'s weights", together.Weights().ColView(1), own.Weights(), 1e-8)
		check.Number(t, e.Name+"'s error", together.Targets[1].RMSE(), own.Targets[0].RMSE(), 1e-8)
	}
}

func TestPatternsOfGapsReadXAsOftenAsNone(t *testing.T) {
	const n, d, targets = 20, 40000, 10
	s, y := check.Scope(t), check.Gaussian(2, n, targets)
	x := gram.Drawn(backend.Gaussian, 1, n, d)
	read := func() (columns int) {
		_, err := Estimator{}.FitSource(s, gram.Narrow(gram.New(n, d, func(s *backend.Scope, j0, j1 int) backend.Matrix {
			columns += j1 - j0
			return x.Columns(s, j0, j1)
		}), 1000), y)
		check.OK(t, err)
		return columns
	}
	whole := read()
	for k := range targets {
		y.Set(k, k, math.NaN())
	}
	if withGaps := read(); withGaps != whole {
		t.Errorf("read %d columns with gaps, and %d without", withGaps, whole)
	}
}

func TestBandsHalveTheErrorOfTheWeights(t *testing.T) {
	const n, useful, d = 100, 8, 208
	x, truth := check.Gaussian(1, n, d), mat.NewDense(d, 1, nil)
	truth.Copy(check.Gaussian(2, useful, 1))
	y := check.Add(check.Mul(x, truth), 1, check.Gaussian(3, n, 1))
	missed := func(e Estimator) float64 {
		model, err := e.Fit(t.Context(), check.Backend(t), x, y)
		check.OK(t, err)
		return mat.Norm(check.Add(model.Weights(), -1, truth), 2)
	}
	plain, banded := missed(Estimator{}), missed(Estimator{Bands: []Band{{Name: "useful", Columns: []int{0, 1, 2, 3, 4, 5, 6, 7}}}})
	t.Logf("the weights miss by %.3g with bands, and %.3g without", banded, plain)
	if banded > plain/2 {
		t.Fail()
	}
}

func TestOptionsThatClashAreRefusedByName(t *testing.T) {
	x, labels := check.Mixture(1, 12, 5, 1)
	rbf, bands, ones := Kernel{Kind: "rbf"}, []Band{{Name: "a", Columns: []int{0, 1}}}, check.Entries(12, 1, func(int, int) float64 { return 1 })
	for cause, e := range map[string]Estimator{
		"bayes takes no kernel":       {Name: "bayes", Kernel: rbf},
		"svm takes no band":           {Name: "svm", Bands: bands},
		"ridge takes no cost":         {C: new(1.0)},
		"cost must be":                {Name: "svm", C: new(0.0)},
		"svm takes no sample weights": {Name: "svm", SampleWeights: ones},
		"bands or a kernel":           {Kernel: rbf, Bands: bands},
		"bands or a lambda":           {Lambda: new(1.0), Bands: bands},
		"is in two bands, a and b":    {Bands: append(bands, Band{Name: "b", Columns: []int{1}})},
		"needs some of the 5 columns": {Bands: []Band{{Name: "a", Columns: []int{5}}}},
		"is not a kernel":             {Kernel: Kernel{Kind: "cosine"}},
		"has no degree":               {Kernel: Kernel{Kind: "rbf", Degree: 2}},
		"overflows":                   {Kernel: Kernel{Kind: "polynomial", Gamma: 1e200}},
		"not negative":                {SampleWeights: check.Scale(-1, ones)},
		"the folds cut through":       {Folds: slices.Repeat([]int{0, 1}, 6), Groups: []int{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5}},
	} {
		_, err := e.Fit(t.Context(), check.Backend(t), x, check.Column(labels...))
		check.Refused(t, err, cause)
	}
}

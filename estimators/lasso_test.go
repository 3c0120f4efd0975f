package estimators_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// sparseMinimum is the minimum under an L1 ratio, by coordinate descent on each damped Newton model.
func sparseMinimum(t *testing.T, e estimators.Estimator, x, y *mat.Dense) *mat.Dense {
	t.Helper()
	if e.Name == "lasso" {
		e.Threshold = new(math.Inf(1))
	}
	b := newTextbook(e, x, y)
	l1 := b.mu * *e.L1Ratio
	b.mu -= l1
	w, moved := mat.NewDense(b.columns.RawMatrix().Cols, y.RawMatrix().Cols, nil), 1.0
	for range 1000 {
		gradient, hessian := b.derivatives(w)
		slopes, values := gradient.RawVector().Data, w.RawMatrix().Data
		before, damping := slices.Clone(values), min(moved, 1)+1e-9
		for range 200 {
			for p, value := range values {
				bend := hessian.At(p, p) + damping
				next := value - (slopes[p]+damping*(value-before[p]))/bend
				if p < b.penalized*y.RawMatrix().Cols {
					next = math.Copysign(max(math.Abs(next)-l1/bend, 0), next)
				}
				if values[p] = next; next != value {
					floats.AddScaled(slopes, next-value, hessian.RawRowView(p))
				}
			}
		}
		if moved = floats.Distance(values, before, 2); moved < 1e-10 {
			return w
		}
	}
	t.Fatal("the reference did not converge")
	return nil
}

func eachSparseCase(t *testing.T, shapes [][2]int, run func(t *testing.T, e estimators.Estimator, x, y *mat.Dense)) {
	for _, ratio := range []float64{1, 0.3} {
		t.Run(fmt.Sprint("ρ = ", ratio), func(t *testing.T) {
			eachSmoothCase(t, shapes, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
				if e.L1Ratio = &ratio; e.Name == "huber" {
					e.Name, e.Threshold = "lasso", nil
				}
				run(t, e, x, y)
			})
		})
	}
}

// identified removes from a model's parameters what the objective leaves open: a shift of the
// free weights of all classes, and under the lasso the split between the first two columns if they are equal.
func identified(w *mat.Dense, e estimators.Estimator, x *mat.Dense) *mat.Dense {
	rows, classes := w.Dims()
	_, d := x.Dims()
	for j := d; j < rows && classes > 1; j++ {
		floats.AddConst(-floats.Sum(w.RawRowView(j))/float64(classes), w.RawRowView(j))
	}
	if *e.L1Ratio == 1 && d > 1 && mat.Equal(x.ColView(0), x.ColView(1)) {
		floats.Add(w.RawRowView(0), w.RawRowView(1))
		clear(w.RawRowView(1))
	}
	return w
}

func TestSparseWeightsMatchCoordinateDescent(t *testing.T) {
	for name, apply := range convexOptions {
		t.Run(name, func(t *testing.T) {
			eachSparseCase(t, [][2]int{{14, 20}, {40, 4}, {30, 1}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
				apply(&e, x, y)
				e.Quick = true
				got, want := identified(parameters(e, fit(t, e, x, y)), e, x), identified(sparseMinimum(t, e, x, y), e, x)
				check.Near(t, "the weights", got, want, 1e-6)
			})
		})
	}
}

// A column in which one sample decides the scale, and one that is constant without it, show whether each fold takes its own.
func TestSparseHeldOutResidualsAreRealRefits(t *testing.T) {
	const n, folds = 24, 3
	eachSparseCase(t, [][2]int{{n, 40}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
		x.Set(7, 0, 50)
		x.SetCol(1, lists.Spread([]float64{9}, []int{8}, n, 2))
		e.Standardize, e.Covariates, e.SampleWeights = true, check.Gaussian(5, n, 1), positiveWeights(n)
		e.Folds = lists.Generate(n, func(row int) int { return row * folds / n })
		model := fit(t, e, x, y)
		for fold := range folds {
			out := lists.Range(fold*n/folds, (fold+1)*n/folds)
			rows, refit := check.Others(n, out), e
			refit.Folds, refit.Covariates, refit.SampleWeights, refit.Quick = nil, check.Pick(e.Covariates, rows), check.Pick(e.SampleWeights, rows), true
			want, err := fit(t, refit, check.Pick(x, rows), check.Pick(y, rows)).Predict(check.Pick(dense.SideBySide(x, e.Covariates), out))
			check.OK(t, err)
			got := check.Entries(len(out), len(model.Targets), func(i, k int) float64 { return y.At(out[i], k) - model.Targets[k].Residuals[out[i]] })
			if len(model.Targets) > 1 { // a softmax ignores a shift of all classes
				got, want = check.Centered(got.T()), check.Centered(want.T())
			}
			check.Near(t, "the held-out scores", got, want, 1e-7)
		}
	})
}

func TestSparseFitsAreTheSameHoweverXIsHeld(t *testing.T) {
	const n, d = 30, 1100
	x, entries := check.Gaussian(1, n, d), gram.NewSparse(n, 0)
	for j := range d {
		for i := range n {
			if x.Set(i, j, max(x.At(i, j)-0.5, 0)); x.At(i, j) != 0 {
				entries.Append(i, x.At(i, j))
			}
		}
		entries.EndColumn()
	}
	y := check.Add(check.Mul(x.Slice(0, n, d-2, d), check.Column(4, -3)), 0.1, check.Gaussian(2, n, 1))
	e := estimators.Estimator{Name: "lasso", Standardize: true, Covariates: check.Gaussian(3, n, 1)}
	want := fit(t, e, x, y)
	got, err := e.FitSource(check.Scope(t), entries, y)
	check.OK(t, err)
	check.Near(t, "the weights of sparse data", got.Weights(), want.Weights(), 1e-9)
	check.Close(t, "its residuals", got.Targets[0].Residuals, want.Targets[0].Residuals, 1e-6)
}

func TestTheLassoFitsDataLargerThanMemory(t *testing.T) {
	const n, d = 100, 40000
	small := cpu.New(cpu.Options{Memory: 8 * n * d * 3 / 4})
	defer small.Close()
	if need := (estimators.Estimator{Name: "lasso"}).Cost(n, 100*d, 1).Memory; need > 8*n*100*d {
		t.Errorf("a tuned fit asks for %d bytes, which is more than X has", need)
	}
	s, x := testbackend.ScopeOn(t, small), gram.Narrow(gram.Drawn(backend.Rademacher, 1, n, d), 1024)
	y := s.ToGonum(x.Columns(s, d-1, d))
	model, err := estimators.Estimator{Name: "lasso", Lambda: new(0.25), NoIntercept: true, Quick: true}.FitSource(s, x, y)
	check.OK(t, err)
	check.Close(t, "the weights", mat.Col(nil, 0, model.Weights()), lists.Spread([]float64{0.75}, []int{d - 1}, d, 0), 1e-10)
}

func TestClassesShareTheScalesOfTheirFolds(t *testing.T) {
	const n, d, classes, folds = 24, 20000, 8, 10
	small := cpu.New(cpu.Options{Memory: 8 * d * classes * folds})
	defer small.Close()
	x, y := gram.Narrow(gram.Drawn(backend.Gaussian, 1, n, d), 256), signsOf(slices.Repeat(lists.Positions(classes), n/classes), classes)
	e := estimators.Estimator{Name: "logistic", Lambda: new(10.0), L1Ratio: new(1.0), Standardize: true, Ties: make([]int, classes)}
	_, err := e.FitSource(testbackend.ScopeOn(t, small), x, y)
	check.OK(t, err)
}

func TestTheLassoFitsEachTargetToItsOwnRows(t *testing.T) {
	const n = 20
	x, y := check.Gaussian(1, n, 30), check.Gaussian(2, n, 2)
	y.Set(3, 1, math.NaN())
	e, rows := estimators.Estimator{Name: "lasso", Lambda: new(0.1), L1Ratio: new(1.0)}, check.Others(n, []int{3})
	want := sparseMinimum(t, e, check.Pick(x, rows), check.Pick(y.ColView(1), rows))
	check.Near(t, "the weights", dense.PickColumns(parameters(e, fit(t, e, x, y)), []int{1}), want, 1e-6)
}

func TestTheLassoReportsNoSignalInNoise(t *testing.T) {
	const draws = 40
	var reported, least float64 // as shares of the constant's squared error
	for seed := range draws {
		target := fit(t, estimators.Estimator{Name: "lasso"}, check.Gaussian(seed, 20, 40), check.Gaussian(seed+draws, 20, 1)).Targets[0]
		constant := estimators.Target{Residuals: target.Baseline}.RMSE()
		reported += math.Pow(target.RMSE()/constant, 2) / draws
		least += math.Pow(slices.Min(lists.Map(target.Curve, func(c estimators.Candidate) float64 { return c.RMSE }))/constant, 2) / draws
	}
	if reported < 0.98 || least > reported-0.03 {
		t.Errorf("the reported error is %.3f of the constant's, and the least on the curve %.3f", reported, least)
	}
}

// The large columns are noise, and the held-out error rises while they enter.
func TestTheLassoWaitsForASmallColumnThatMatters(t *testing.T) {
	const n = 80
	x := check.Gaussian(1, n, 6)
	y := check.Add(x.ColView(0), 0.1, check.Gaussian(2, n, 1))
	x.SetCol(0, mat.Col(nil, 0, check.Scale(1e-5, x)))
	if got := fit(t, estimators.Estimator{Name: "lasso"}, x, y).Targets[0].RMSE(); got > 0.13 {
		t.Errorf("the held-out error is %.3g, where the noise is 0.1", got)
	}
}

func TestTheLassoIgnoresTheOffsetOfItsTarget(t *testing.T) {
	x, e := check.Gaussian(1, 20, 30), estimators.Estimator{Name: "lasso"}
	y := check.Entries(20, 1, func(i, _ int) float64 { return math.Round(64*x.At(i, 0)) / 64 })
	check.Near(t, "the weights", fit(t, e, x, check.Add(y, 1e9, check.Column(1))).Weights(), fit(t, e, x, y).Weights(), 1e-9)
}

func TestSettingsThatAnL1PenaltyRefuses(t *testing.T) {
	x, y, rbf := check.Gaussian(1, 4, 5), check.Column(1, -1, 1, -1), estimators.Kernel{Kind: "rbf"}
	for cause, e := range map[string]estimators.Estimator{
		"lasso with an L1 penalty takes no kernel":    {Name: "lasso", Kernel: rbf},
		"logistic with an L1 penalty takes no kernel": {Name: "logistic", L1Ratio: new(0.5), Kernel: rbf},
		"takes no band":            {Name: "lasso", Bands: []estimators.Band{{Columns: []int{0}}}},
		"which is for":             {L1Ratio: new(0.5)},
		"from 0 to 1":              {Name: "lasso", L1Ratio: new(1.5)},
		"it is ridge":              {Name: "lasso", L1Ratio: new(0.0)},
		"the elastic net needs":    {Name: "lasso", L1Ratio: new(0.5), Lambda: new(0.0)},
		"classes can be separated": {Name: "logistic", L1Ratio: new(1.0), Lambda: new(0.0)},
	} {
		_, err := e.Fit(t.Context(), check.Backend(t), x, y)
		check.Refused(t, err, cause)
	}
}

// In such units the ridge part holds the weights near 0 for many decades below the λ at which they leave it.
func TestTheElasticNetFitsATargetInLargeUnits(t *testing.T) {
	x := check.Gaussian(1, 60, 8)
	y := check.Scale(1e12, check.Add(check.Mul(x, check.Gaussian(2, 8, 1)), 0.1, check.Gaussian(3, 60, 1)))
	if got := fit(t, estimators.Estimator{Name: "lasso", L1Ratio: new(0.5)}, x, y).Targets[0].RMSE(); got > 0.13e12 {
		t.Errorf("the held-out error is %.3g, where the noise is 1e11", got)
	}
}

func TestATinyPenaltyGivesTheLimitOfTheLasso(t *testing.T) {
	x, y := check.Mul(check.Gaussian(1, 30, 60), check.AR1(60, 0.9)), check.Gaussian(2, 30, 1)
	at := func(lambda float64) *mat.Dense {
		return fit(t, estimators.Estimator{Name: "lasso", Lambda: &lambda, Quick: true}, x, y).Weights()
	}
	check.Near(t, "the weights", at(1e-300), at(0), 1e-6)
}

package estimators_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A textbook is the objective of logistic or Huber regression, written out in the weights themselves.
type textbook struct {
	columns   *mat.Dense // X, then any covariates, then any intercept
	penalized int
	y         *mat.Dense
	weights   []float64
	mu        float64
	threshold float64 // 0 for labels
}

func newTextbook(e estimators.Estimator, x, y *mat.Dense) textbook {
	n, d := x.Dims()
	b := textbook{dense.SideBySide(x, e.Covariates), d, y, slices.Repeat([]float64{1}, n), 0, *cmp.Or(e.Threshold, new(0.0))}
	if !e.NoIntercept {
		b.columns = dense.SideBySide(b.columns, dense.Constant(n, 1))
	}
	if e.SampleWeights != nil {
		b.weights = mat.Col(nil, 0, e.SampleWeights)
	}
	b.mu = *e.Lambda * floats.Sum(b.weights)
	return b
}

// ofSample returns the gradient and the Hessian of one sample's loss in its scores.
func (b textbook) ofSample(y, z []float64) (slopes []float64, bends *mat.Dense) {
	switch {
	case b.threshold > 0 && math.Abs(z[0]-y[0]) > b.threshold:
		return []float64{math.Copysign(b.threshold, z[0]-y[0])}, check.Column(0)
	case b.threshold > 0:
		return []float64{z[0] - y[0]}, check.Column(1)
	case len(z) == 1:
		p := 1 / (1 + math.Exp(-z[0]))
		return []float64{p - (1+y[0])/2}, check.Column(p * (1 - p))
	}
	p := lists.Map(z, func(score float64) float64 { return math.Exp(score - floats.LogSumExp(z)) })
	for c := range p {
		slopes = append(slopes, p[c]-(1+y[c])/2)
	}
	return slopes, check.Add(mat.NewDiagDense(len(p), p), -1, check.Mul(check.Column(p...), check.Rows(p)))
}

// derivatives returns those of the objective, in the entries of w row by row.
func (b textbook) derivatives(w *mat.Dense) (gradient *mat.VecDense, hessian *mat.Dense) {
	m, k := w.Dims()
	scores := check.Mul(b.columns, w)
	gradient, hessian = mat.NewVecDense(m*k, nil), mat.NewDense(m*k, m*k, nil)
	for i, weight := range b.weights {
		slopes, bends := b.ofSample(b.y.RawRowView(i), scores.RawRowView(i))
		row := b.columns.RawRowView(i)
		for p := range m * k {
			gradient.SetVec(p, gradient.AtVec(p)+weight*row[p/k]*slopes[p%k])
			line, ofScore := hessian.RawRowView(p), bends.RawRowView(p%k)
			for q := range line {
				line[q] += weight * row[p/k] * row[q/k] * ofScore[q%k]
			}
		}
	}
	for p := range b.penalized * k {
		gradient.SetVec(p, gradient.AtVec(p)+b.mu*w.At(p/k, p%k))
		hessian.Set(p, p, hessian.At(p, p)+b.mu)
	}
	return gradient, hessian
}

// step returns w after a step of Newton's method with some damping, and the gradient's length before it.
func (b textbook) step(w *mat.Dense, damping float64) (*mat.Dense, float64) {
	gradient, hessian := b.derivatives(w)
	length := mat.Norm(gradient, 2)
	for p := range gradient.Len() {
		hessian.Set(p, p, hessian.At(p, p)+damping*length+1e-7)
	}
	_ = gradient.SolveVec(hessian, mat.VecDenseCopyOf(gradient))
	m, k := w.Dims()
	return check.Add(w, -1, mat.NewDense(m, k, gradient.RawVector().Data)), length
}

// minimum starts at 0, and so finds the least weights where there is a choice.
func (b textbook) minimum(t *testing.T) *mat.Dense {
	t.Helper()
	w := mat.NewDense(b.columns.RawMatrix().Cols, b.y.RawMatrix().Cols, nil)
	for range 500 {
		next, length := b.step(w, 1)
		if length < 1e-11 {
			return w
		}
		w = next
	}
	t.Fatal("the reference did not converge")
	return nil
}

// without returns the objective in which some rows weigh nothing.
func (b textbook) without(rows []int) textbook {
	b.weights = slices.Clone(b.weights)
	for _, row := range rows {
		b.weights[row] = 0
	}
	return b
}

// parameters returns a model's weights and then its intercepts, as a textbook has them.
func parameters(e estimators.Estimator, model *estimators.Model) *mat.Dense {
	if e.NoIntercept {
		return model.Weights()
	}
	var all mat.Dense
	all.Stack(model.Weights(), check.Rows(model.Intercepts()))
	return &all
}

// smoothCase returns an estimator and its data. One class means numbers with outliers.
func smoothCase(seed, n, d, classes int) (e estimators.Estimator, x, y *mat.Dense) {
	x = check.Add(check.Gaussian(seed, n, d), 1, check.Gaussian(seed+1, 1, d))
	scores := check.Add(check.Gaussian(seed+2, n, classes), 1/math.Sqrt(float64(d)), check.Centered(check.Mul(x, check.Gaussian(seed+3, d, classes))))
	if classes == 1 {
		for row := 0; row < n; row += 7 {
			scores.Set(row, 0, 10*scores.At(row, 0))
		}
		return estimators.Estimator{Name: "huber", Lambda: new(0.3), Threshold: new(0.8)}, x, scores
	}
	labels := lists.Map(lists.Positions(n), func(row int) int { return floats.MaxIdx(scores.RawRowView(row)) })
	for row := range 2 * classes { // so that no class is absent
		labels[row] = row % classes
	}
	e = estimators.Estimator{Name: "logistic", Lambda: new(0.05), Ties: make([]int, classes)}
	if y = signsOf(labels, classes); classes == 2 {
		e.Ties, y = nil, dense.PickColumns(y, []int{1})
	}
	return e, x, y
}

func signsOf(labels []int, classes int) *mat.Dense {
	return check.Entries(len(labels), classes, func(row, class int) float64 {
		if labels[row] == class {
			return 1
		}
		return -1
	})
}

func eachSmoothCase(t *testing.T, shapes [][2]int, run func(t *testing.T, e estimators.Estimator, x, y *mat.Dense)) {
	for _, shape := range shapes {
		for classes := 1; classes <= 3; classes++ {
			t.Run(fmt.Sprintf("%d × %d, %d classes", shape[0], shape[1], classes), func(t *testing.T) {
				e, x, y := smoothCase(10*classes, shape[0], shape[1], classes)
				run(t, e, x, y)
			})
		}
	}
}

func positiveWeights(n int) *mat.Dense {
	return check.Entries(n, 1, func(row, _ int) float64 { return 0.5 + float64(row%4) })
}

// convexOptions change a case in the ways that every convex solver must bear.
var convexOptions = map[string]func(e *estimators.Estimator, x, y *mat.Dense){
	"plain":        func(*estimators.Estimator, *mat.Dense, *mat.Dense) {},
	"no intercept": func(e *estimators.Estimator, _, _ *mat.Dense) { e.NoIntercept = true },
	"small λ":      func(e *estimators.Estimator, _, _ *mat.Dense) { e.Lambda = new(1e-3) },
	"covariates and weights, one of them 0": func(e *estimators.Estimator, x, _ *mat.Dense) {
		n, _ := x.Dims()
		e.Covariates, e.SampleWeights = check.Add(check.Gaussian(5, n, 1), 0.3, x.ColView(0)), positiveWeights(n)
		e.SampleWeights.Set(n-1, 0, 0)
	},
	"a repeated and a constant column": func(_ *estimators.Estimator, x, _ *mat.Dense) {
		if n, d := x.Dims(); d > 2 {
			x.SetCol(1, mat.Col(nil, 0, x))
			x.SetCol(2, slices.Repeat([]float64{3}, n))
		}
	},
	"a class with one sample": func(e *estimators.Estimator, _, y *mat.Dense) {
		for row := 3; e.Name == "logistic" && row < y.RawMatrix().Rows; row++ {
			if labels := y.RawRowView(row); labels[len(labels)-1] > 0 {
				y.SetRow(row, y.RawRowView(0))
			}
		}
	},
}

func TestSmoothWeightsMatchTheTextbook(t *testing.T) {
	for name, apply := range convexOptions {
		t.Run(name, func(t *testing.T) {
			eachSmoothCase(t, [][2]int{{16, 24}, {20, 17}, {40, 4}, {30, 1}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
				apply(&e, x, y)
				check.Near(t, "the weights", parameters(e, fit(t, e, x, y)), newTextbook(e, x, y).minimum(t), 1e-6)
			})
		})
	}
}

func TestSmoothWithoutAPenalty(t *testing.T) {
	eachSmoothCase(t, [][2]int{{80, 3}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
		e.Lambda = new(0.0)
		x.SetCol(1, mat.Col(nil, 0, x))
		check.Near(t, "the weights", parameters(e, fit(t, e, x, y)), newTextbook(e, x, y).minimum(t), 1e-6)
	})
	e, x, y := smoothCase(1, 12, 30, 1)
	e.Lambda = new(0.0)
	check.Near(t, "wide Huber regression", fit(t, e, x, y).Weights(), fit(t, minNorm, x, y).Weights(), 1e-6)
}

func TestSmoothFitsOfOtherForms(t *testing.T) {
	eachSmoothCase(t, [][2]int{{16, 40}, {40, 4}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
		n, d := x.Dims()
		x.Apply(func(i, j int, value float64) float64 { return value * float64(min((i+j)%3, 1)) }, x)
		want, sparse := newTextbook(e, x, y).minimum(t), gram.NewSparse(n, n*d)
		for _, column := range dense.Columns(x) {
			for row, value := range column {
				if value != 0 {
					sparse.Append(row, value)
				}
			}
			sparse.EndColumn()
		}
		model, err := e.FitSource(check.Scope(t), sparse, y)
		check.OK(t, err)
		check.Near(t, "the weights of sparse data", parameters(e, model), want, 1e-6)

		kernel := e
		kernel.Kernel = estimators.Kernel{Kind: "polynomial", Degree: 1, Gamma: 1}
		scores, err := fit(t, kernel, x, y).Predict(x)
		check.OK(t, err)
		check.Near(t, "the scores under a linear kernel", scores, check.Mul(newTextbook(e, x, y).columns, want), 1e-6)

		gapped, kept := mat.DenseCopyOf(y), lists.Positions(n-2)
		for _, row := range check.Others(n, kept) {
			floats.AddConst(math.NaN(), gapped.RawRowView(row))
		}
		want = newTextbook(e, check.Pick(x, kept), check.Pick(y, kept)).minimum(t)
		check.Near(t, "the weights beside gaps", parameters(e, fit(t, e, x, gapped)), want, 1e-6)
	})
}

// The penalty of a column in huge units is nothing, so it is fitted as a covariate would be.
func TestSmoothFitsKeepTheirDigitsBesideAHugeColumn(t *testing.T) {
	eachSmoothCase(t, [][2]int{{24, 30}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
		column := check.Gaussian(7, 24, 1)
		got := fit(t, e, dense.SideBySide(x, check.Scale(1e9, column)), y).Weights()
		floats.Scale(1e9, got.RawRowView(30))
		e.Covariates = column
		check.Near(t, "the weights", got, check.Pick(newTextbook(e, x, y).minimum(t), lists.Positions(31)), 1e-6)
	})
}

// heldOutScores returns those of a model's report.
func heldOutScores(model *estimators.Model, y *mat.Dense) *mat.Dense {
	n, k := y.Dims()
	return check.Entries(n, k, func(row, c int) float64 { return y.At(row, c) - model.Targets[c].Residuals[row] })
}

func TestSmoothHeldOutScores(t *testing.T) {
	eachSmoothCase(t, [][2]int{{24, 25}, {240, 2}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
		n, _ := x.Dims()
		e.SampleWeights, e.Covariates, e.Structure = positiveWeights(n), check.Gaussian(5, n, 1), &estimators.Structure{}
		for _, count := range []int{n, n / 2, 12, 3} {
			e.Folds = lists.Map(lists.Positions(n), func(row int) int { return row % count })
			model := fit(t, e, x, y)
			book, rows := newTextbook(e, x, y), lists.Filter(lists.Positions(n), func(row int) bool { return e.Folds[row] == 2 })
			want, _ := book.without(rows).step(book.minimum(t), 0)
			if isRefitted := count == 3 || e.Name == "huber"; isRefitted {
				want = book.without(rows).minimum(t)
			}
			check.Near(t, fmt.Sprint("a fold among ", count), check.Pick(heldOutScores(model, y), rows), check.Mul(check.Pick(book.columns, rows), want), 1e-4)
		}
	})
}

// Under a small threshold few rows have any curvature, and one step would be thousands of times too long.
func TestHuberHeldOutScoresAtTheExtremes(t *testing.T) {
	e, x, y := smoothCase(1, 40, 60, 1)
	e.Threshold = new(1e-5)
	target := fit(t, e, x, y).Targets[0]
	check.Number(t, "the RMSE of a nearly constant fit", target.RMSE(), estimators.Target{Residuals: target.Baseline}.RMSE(), 0.1)

	e.Lambda, e.Threshold, e.Folds = new(0.0), nil, lists.Positions(40)
	check.Close(t, "an interpolator's residuals", fit(t, e, x, y).Targets[0].Residuals, fit(t, minNorm, x, y).Targets[0].Residuals, 1e-4)
}

func TestTunedSmoothFitsAreAtTheLeastOfTheirCurves(t *testing.T) {
	eachSmoothCase(t, [][2]int{{30, 20}, {80, 5}}, func(t *testing.T, e estimators.Estimator, x, y *mat.Dense) {
		e.Lambda, e.Threshold = nil, nil
		model := fit(t, e, x, y)
		target := model.Targets[0]
		best := slices.MinFunc(target.Curve, func(a, b estimators.Candidate) int { return cmp.Compare(a.Loss, b.Loss) })
		check.Number(t, "λ", target.Lambda, best.Value, 0)
		if e.Lambda = &target.Lambda; e.Name == "huber" {
			e.Threshold = &target.Threshold
		}
		check.Near(t, "the weights", parameters(e, model), newTextbook(e, x, y).minimum(t), 1e-6)
		if e.Name == "logistic" { // a refitted fold reports the λ that is best in the others
			check.Near(t, "the held-out scores", heldOutScores(model, y), heldOutScores(fit(t, e, x, y), y), 1e-6)
		}
	})
}

func TestSmoothFitsMeetTheirOptimalityConditions(t *testing.T) {
	for seed := range 40 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		e, x, y := smoothCase(seed, 10+random.IntN(40), 1+random.IntN(30), 1+random.IntN(4))
		e.Quick, e.Lambda = true, new(math.Pow(10, 2-10*random.Float64()))
		if e.Name == "huber" {
			e.Threshold = new(math.Pow(10, -4*random.Float64()))
		}
		book, w := newTextbook(e, x, y), parameters(e, fit(t, e, x, y))
		gradient, _ := book.derivatives(w)
		atZero, _ := book.derivatives(check.Scale(0, w))
		if share := mat.Norm(gradient, 2) / mat.Norm(atZero, 2); !(share < 1e-7) {
			t.Errorf("seed %d: %s has %g of its gradient left", seed, e.Name, share)
		}
	}
}

func TestSeparableClasses(t *testing.T) {
	for classes := 2; classes <= 3; classes++ {
		e, wide, y := smoothCase(1, 30, 40, classes)
		tall := check.Gaussian(2, 30, 2)
		marker := check.Entries(30, 1, func(row, _ int) float64 { return max(y.At(row, 0), 0) * float64(row%2) })
		unpenalized := e
		unpenalized.Lambda = new(0.0)
		for _, x := range []*mat.Dense{wide, dense.SideBySide(tall, y), dense.SideBySide(tall, marker)} {
			_, err := unpenalized.Fit(t.Context(), check.Backend(t), x, y)
			check.Refused(t, err, "can be separated")
		}
		unpenalized.Lambda = new(1e-20)
		_, err := unpenalized.Fit(t.Context(), check.Backend(t), wide, y)
		check.Refused(t, err, "too small beside the columns")
		for _, x := range []*mat.Dense{wide, tall} {
			e.Covariates, e.Lambda = marker, nil
			if notices := fit(t, e, x, y).Notices; !strings.Contains(strings.Join(notices, "\n"), "covariates alone tell the class") {
				t.Errorf("a covariate that separates got the notices %q", notices)
			}
		}
	}
}

func TestHuberIgnoresOutliers(t *testing.T) {
	const n, d, noise = 300, 10, 0.1
	x, truth := check.Gaussian(1, n, d), check.Gaussian(2, d, 1)
	y := check.Add(check.Mul(x, truth), noise, check.Gaussian(3, n, 1))
	for row := 0; row < n; row += 20 {
		y.Set(row, 0, 1e9)
	}
	model := fit(t, estimators.Estimator{Name: "huber"}, x, y)
	check.Near(t, "the weights", model.Weights(), truth, 0.02)
	if threshold := model.Targets[0].Threshold; math.Abs(threshold/(1.345*noise)-1) > 0.25 {
		t.Errorf("the threshold is %v, for noise of %v", threshold, noise)
	}
}

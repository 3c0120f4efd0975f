package descent_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/descent"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestMain(m *testing.M) { check.Main(m) }

type trace = descent.Trace[*mat.VecDense]

func descend(t testbackend.T, x, y *mat.Dense, options descent.Options, want descent.Status) *trace {
	t.Helper()
	got, err := descent.Fit(context.Background(), check.Backend(t), x, y.ColView(0), options)
	check.OK(t, err)
	if got.Status != want || len(got.Loss) != got.Steps+1 {
		t.Fatalf("it ended %s after %d steps with %d losses, want %s", got.Status, got.Steps, len(got.Loss), want)
	}
	return got
}

// everyWay runs a test in both forms, plain and conjugate.
func everyWay(t *testing.T, name string, options descent.Options, test func(*testing.T, descent.Options)) {
	for _, options.Form = range []descent.Form{descent.Primal, descent.Dual} {
		for _, options.Conjugate = range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/primal=%v/conjugate=%v", name, options.Form == descent.Primal, options.Conjugate), func(t *testing.T) { test(t, options) })
		}
	}
}

func TestLimits(t *testing.T) {
	const n, d = 12, 40
	sigma := covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": 0.7}}
	x, y := check.Mul(check.Gaussian(1, n, d), check.Power(check.AR1(d, 0.7), 0.5)), check.Scale(3, check.Gaussian(2, n, 1))
	precision, bayes := check.Power(check.AR1(d, 0.7), -1), check.Ridge(x, y, check.AR1(d, 0.3), d/2)
	shifted := check.Add(check.Scale(1.0/n, check.Mul(x.T(), x)), 0.3, check.AR1(d, 0))
	minNorm := check.Ridge(x, y, nil, 0)
	for name, c := range map[string]struct {
		options descent.Options
		limit   *mat.Dense
	}{
		"min-norm":     {descent.Options{}, minNorm},
		"min-variance": {descent.Options{Covariance: sigma}, check.Ridge(x, y, precision, 0)},
		"optimal": {
			descent.Options{Covariance: sigma, Start: descent.From(bayes.ColView(0))},
			check.Add(bayes, 1, check.Ridge(x, check.Add(y, -1, check.Mul(x, bayes)), precision, 0)),
		},
		"sample covariance": {descent.Options{Covariance: covariance.Given(shifted)}, minNorm},
		"ledoit-wolf":       {descent.Options{Covariance: covariance.Spec{Kind: "ledoit-wolf"}}, minNorm},
	} {
		for _, c.options.Loss = range []descent.Loss{descent.Squared{}, descent.Huber(0.5), descent.LogCosh{}} {
			everyWay(t, fmt.Sprintf("%s/%T", name, c.options.Loss), c.options, func(t *testing.T, options descent.Options) {
				got := descend(t, x, y, options, descent.Converged)
				check.Near(t, "the limit", got.Weights, c.limit, 1e-10)
				for step, loss := range got.Loss[1:] {
					if loss > got.Loss[step]*(1+1e-12) {
						t.Fatalf("step %d raised the loss from %v to %v", step+1, got.Loss[step], loss)
					}
				}
			})
		}
	}
}

func TestAnyShapeReachesLeastSquares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d, seed := rapid.IntRange(1, 12).Draw(t, "n"), rapid.IntRange(1, 12).Draw(t, "d"), rapid.IntRange(0, 1000).Draw(t, "seed")
		x := check.Pick(check.Conditioned(seed, n, d, 3), rapid.SliceOfN(rapid.IntRange(0, n-1), n, n).Draw(t, "rows"))
		y := check.Gaussian(seed+1, n, 1)
		got := descend(t, x, y, descent.Options{Conjugate: true, Form: descent.Primal}, descent.Converged)
		check.Near(t, "the limit", got.Weights, check.Ridge(x, y, nil, 0), 1e-9)
		got = descend(t, x, y, descent.Options{Conjugate: true, Form: descent.Dual}, descent.Converged)
		if gradient := mat.Norm(check.Mul(x.T(), check.Add(y, -1, check.Mul(x, got.Weights))), 2); gradient > 1e-7*mat.Norm(x, 2)*mat.Norm(y, 2) {
			t.Errorf("the dual form left the gradient %v", gradient)
		}
	})
}

func TestPreconditionerChoosesTheInterpolator(t *testing.T) {
	x, y := check.Rows([]float64{1, 1}), check.Column(1)
	everyWay(t, "", descent.Options{Preconditioner: covariance.Diagonal([]float64{1, 3})}, func(t *testing.T, options descent.Options) {
		check.Near(t, "the limit", descend(t, x, y, options, descent.Converged).Weights, check.Column(0.25, 0.75), 1e-12)
		if !options.Conjugate { // the longest step that converges is n/λ = 1/4
			options.Step = 0.24
			descend(t, x, y, options, descent.Converged)
			options.Step = 0.26
			descend(t, x, y, options, descent.Diverged)
			options.Step = 1e300
			descend(t, x, y, options, descent.Diverged)
		}
	})
}

func TestPathFollowsTheRecurrence(t *testing.T) {
	const n, d, step, steps = 6, 15, 0.01, 70
	x, y, w := check.Gaussian(1, n, d), check.Gaussian(2, n, 1), check.Gaussian(3, d, 1)
	options := descent.Options{
		Covariance: covariance.Given(check.AR1(d, 0.4)), Start: descent.From(w.ColView(0)),
		Step: step, Steps: steps, Record: []int{0, 1, 1, 32, steps, 500},
	}
	var path []*mat.Dense
	var losses []float64
	for precision := check.Power(check.AR1(d, 0.4), -1); len(path) <= steps; {
		residual := check.Add(check.Mul(x, w), -1, y)
		path, losses = append(path, w), append(losses, math.Pow(mat.Norm(residual, 2), 2)/n)
		w = check.Add(w, -2*step/n, check.Mul(precision, x.T(), residual))
	}
	for _, options.Form = range []descent.Form{descent.Primal, descent.Dual} {
		got := descend(t, x, y, options, descent.OutOfSteps)
		check.Close(t, "the losses", got.Loss, losses, 1e-13)
		check.Near(t, "the last weights", got.Weights, path[steps], 1e-13)
		for k, taken := range options.Record {
			check.Near(t, fmt.Sprint("the weights after ", taken), got.Path[k], path[min(taken, steps)], 1e-13)
		}
	}
}

// The two forms share no product, so each is the other's reference.
func TestFormsAgreeUnderEveryPreconditioner(t *testing.T) {
	const n, d = 40, 301
	x, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	for _, sigma := range []covariance.Spec{
		{},
		{Kind: "diagonal"},
		{Kind: "ar1", Parameters: map[string]float64{"rho": 0.5}},
		{Kind: "ledoit-wolf"},
		{Kind: "glasso", Parameters: map[string]float64{"alpha": 0.5}},
	} {
		primal := descend(t, x, y, descent.Options{Covariance: sigma, Steps: 5, Form: descent.Primal}, descent.OutOfSteps)
		dual := descend(t, x, y, descent.Options{Covariance: sigma, Steps: 5, Form: descent.Dual}, descent.OutOfSteps)
		check.Near(t, "the weights under "+sigma.Kind, primal.Weights, dual.Weights, 1e-12)
	}
}

func TestConjugateTakesFewerSteps(t *testing.T) {
	x, y := check.Conditioned(1, 10, 30, 10), check.Gaussian(2, 10, 1)
	plain, conjugate := descend(t, x, y, descent.Options{}, descent.Converged), descend(t, x, y, descent.Options{Conjugate: true}, descent.Converged)
	if conjugate.Steps > 20 || plain.Steps < 1000 {
		t.Errorf("%d plain and %d conjugate steps", plain.Steps, conjugate.Steps)
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	x, y := check.Gaussian(1, 5, 20), check.Gaussian(2, 5, 1)
	for _, scales := range [][2]float64{{1e90, 1}, {1e-90, 1}, {1e90, 1e-90}, {1e-90, 1e90}, {1e90, 1e90}} {
		everyWay(t, fmt.Sprint(scales), descent.Options{}, func(t *testing.T, options descent.Options) {
			got := descend(t, check.Scale(scales[0], x), check.Scale(scales[1], y), options, descent.Converged)
			check.Near(t, "the limit", check.Scale(scales[0]/scales[1], got.Weights), check.Ridge(x, y, nil, 0), 1e-10)
		})
	}
	for _, zeros := range [][2]float64{{0, 1}, {1, 0}} {
		got := descend(t, check.Scale(zeros[0], x), check.Scale(zeros[1], y), descent.Options{}, descent.Converged)
		check.Near(t, "the weights where there is nothing to fit", got.Weights, mat.NewDense(20, 1, nil), 0)
	}
}

func TestLogistic(t *testing.T) {
	tall, labels := check.Mixture(1, 60, 3, 0.5)
	everyWay(t, "overlapping classes", descent.Options{Loss: descent.Logistic{}}, func(t *testing.T, options descent.Options) {
		scores := check.Mul(tall, descend(t, tall, check.Column(labels...), options, descent.Converged).Weights)
		slopes := check.Entries(60, 1, func(i, _ int) float64 { return -labels[i] / (1 + math.Exp(labels[i]*scores.At(i, 0))) / 60 })
		check.Near(t, "the gradient", check.Mul(tall.T(), slopes), mat.NewDense(3, 1, nil), 1e-7)
	})

	s := check.Scope(t)
	wide, labels := check.Mixture(2, 8, 10, 2)
	margin, err := margin.SVM(s, s.Gram(s.FromGonum(wide)), labels, false)
	check.OK(t, err)
	svm := check.Mul(wide.T(), check.Column(margin.Coefficients...)).ColView(0)
	var cosines []float64
	for _, w := range descend(t, wide, check.Column(labels...), descent.Options{Loss: descent.Logistic{}, Steps: 3000, Record: []int{3, 30, 300, 3000}}, descent.OutOfSteps).Path {
		cosines = append(cosines, mat.Dot(w, svm)/mat.Norm(w, 2)/mat.Norm(svm, 2))
	}
	if !slices.IsSorted(cosines) || floats.Max(cosines) < 0.99 {
		t.Errorf("the cosines with the SVM are %v", cosines)
	}
}

// hooked is the squared loss, which first calls a function.
type hooked struct {
	descent.Squared
	hook func() error
}

func (l hooked) Evaluate(s *backend.Scope, r, y, values, slopes backend.Matrix) error {
	return errors.Join(l.hook(), l.Squared.Evaluate(s, r, y, values, slopes))
}

func TestInterruptAndFailingLoss(t *testing.T) {
	x, y := check.Gaussian(1, 5, 9), check.Gaussian(2, 5, 1).ColView(0)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls, failure := 0, errors.New("no value")
	_, err := descent.Fit(ctx, check.Backend(t), x, y, descent.Options{Step: 1e-9, Loss: hooked{hook: func() error {
		if calls++; calls == 100 {
			cancel()
		}
		return nil
	}}})
	if !errors.Is(err, context.Canceled) || calls > 200 {
		t.Errorf("got %v after %d steps", err, calls)
	}
	if _, err = descent.Fit(t.Context(), check.Backend(t), x, y, descent.Options{Loss: hooked{hook: func() error { return failure }}}); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestStepsNeitherWaitNorAllocate(t *testing.T) {
	x, y := check.Gaussian(1, 5, 9), check.Gaussian(2, 5, 1).ColView(0)
	var peaks []int64
	for _, steps := range []int{10, 1000} {
		b := check.Backend(t)
		_, err := descent.Fit(t.Context(), b, x, y, descent.Options{Step: 1e-9, Steps: steps, Form: descent.Dual, Loss: descent.Huber(1)})
		check.OK(t, err)
		if peaks = append(peaks, b.Peak.Load()); b.Waits.Load() > int64(10+steps/30) || slices.Max(peaks) != slices.Min(peaks) {
			t.Errorf("%d steps waited %d times, with the peaks %v", steps, b.Waits.Load(), peaks)
		}
	}
}

func TestBadInput(t *testing.T) {
	x, y := check.Gaussian(1, 3, 4), check.Gaussian(2, 3, 1)
	refused := func(cause string, x, y *mat.Dense, options descent.Options) {
		t.Helper()
		_, err := descent.Fit(t.Context(), check.Backend(t), x, y.ColView(0), options)
		check.Refused(t, err, cause)
	}
	refused("same rows", x, check.Column(1), descent.Options{})
	refused("X holds", check.Scale(math.NaN(), x), y, descent.Options{})
	refused("y holds", x, check.Scale(math.Inf(1), y), descent.Options{})
	refused("rescale", check.Scale(1e200, x), y, descent.Options{})
	refused("rescale", x, check.Scale(1e-200, y), descent.Options{})
	p := covariance.Diagonal([]float64{1, 2, 3, 4})
	for cause, options := range map[string]descent.Options{
		"the start is":      {Start: descent.From(y.ColView(0))},
		"order 2":           {Preconditioner: covariance.Diagonal([]float64{1, 2})},
		"not both":          {Preconditioner: p, Covariance: covariance.Spec{Kind: "diagonal"}},
		"positive definite": {Covariance: covariance.Given(check.Column(1, -1, 1, 1))},
		"no parameter":      {Covariance: covariance.Spec{Kind: "diagonal", Parameters: map[string]float64{"alpha": 1}}},
		"Huber":             {Loss: descent.Huber(0)},
		"negative":          {Step: math.NaN()},
		"ascend":            {Record: []int{2, 1}},
	} {
		refused(cause, x, y, options)
	}
}

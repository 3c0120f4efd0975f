package estimators_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMixedPrecisionKeepsTheAnswer(t *testing.T) {
	const n, d = 256, 1024
	noise, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	y.Apply(func(_, _ int, value float64) float64 { return math.Copysign(1, value) }, y)
	changed := func(entry func(value float64, j int) float64) mat.Matrix {
		return check.Entries(n, d, func(i, j int) float64 { return entry(noise.At(i, j), j) })
	}
	falling := func(exponent float64) mat.Matrix {
		return changed(func(value float64, j int) float64 { return value * math.Pow(float64(j+1), -exponent/2) })
	}
	minNorm := estimators.Estimator{Name: "min-norm"}
	for name, c := range map[string]struct {
		e      estimators.Estimator
		x      mat.Matrix
		double bool // it must go back
	}{
		"tuned ridge":             {estimators.Estimator{}, noise, false},
		"the SVM":                 {estimators.Estimator{Name: "svm", Quick: true}, noise, false},
		"a large offset":          {minNorm, changed(func(value float64, _ int) float64 { return value + 1e6 }), false},
		"an offset, no intercept": {estimators.Estimator{Name: "min-norm", NoIntercept: true}, changed(func(value float64, _ int) float64 { return value + 30 }), true},
		"d near n":                {minNorm, noise.Slice(0, n, 0, n+2), true},
		"a falling spectrum":      {minNorm, falling(1.5), true},
		"that, with a penalty":    {estimators.Estimator{Lambda: new(0.1)}, falling(1.5), false},
		"a steep spectrum":        {estimators.Estimator{}, falling(4), true},
		"an underflow":            {minNorm, changed(func(value float64, _ int) float64 { return value * 1e-17 }), true},
		"an overflow":             {minNorm, changed(func(value float64, _ int) float64 { return value * 1e30 }), true},
	} {
		want := fit(t, c.e, c.x, y)
		c.e.Precision = estimators.Mixed
		got := fit(t, c.e, c.x, y)
		check.Near(t, name+": the weights", got.Weights(), want.Weights(), 1e-4)
		if !c.e.Quick {
			check.Near(t, name+": the residuals", residualsOf(t, got), residualsOf(t, want), 1e-4)
		}
		double := slices.ContainsFunc(got.Notices, func(notice string) bool { return strings.Contains(notice, "used double") })
		if double && !c.double || !double && c.double && !check.Backend(t).Device().GPU { // a GPU may stay in float64
			t.Errorf("%s: the fit went back to double: %v", name, double)
		}
	}
	_, err := estimators.Estimator{Precision: "single"}.Fit(context.Background(), check.Backend(t), noise, y)
	check.Refused(t, err, "precision must be double or mixed")
}

func TestSmallIntegersKeepTheirDigits(t *testing.T) {
	const n, d = 256, 600
	noise, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	for _, offset := range []float64{1, 254} {
		x := check.Entries(n, d, func(i, j int) float64 { return offset + math.Round(math.Tanh(noise.At(i, j))) })
		want, _ := rule{mu: 0.1 * n}.solve(x, y, true)
		check.Near(t, "the weights", fit(t, estimators.Estimator{Lambda: new(0.1)}, x, y).Weights(), want, 1e-11)
	}
}

// gramSums notes in which precisions a stream has summed Gram matrices.
type gramSums struct {
	backend.Stream
	inFloat32, inFloat64 bool
}

func (g *gramSums) AddGrams(x, weights backend.Matrix, grams []backend.Matrix) {
	g.inFloat64 = true
	g.Stream.AddGrams(x, weights, grams)
}

func (g *gramSums) AddGramsMixed(a, b, weights backend.Matrix, grams []backend.Matrix) {
	g.inFloat32 = true
	g.Stream.AddGramsMixed(a, b, weights, grams)
}

// With no Gram matrix in float64, only refinement can give the digits of a quick fit,
// which stays in float64 throughout. A repeated row sends the fit back to float64.
func TestALargeSVMIsRefinedToTheAnswerOfFloat64(t *testing.T) {
	if check.Backend(t).Device().GPU {
		t.Skip("a GPU does not refine")
	}
	const n, d = 1500, 6000
	noise, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	x := check.Entries(n, d, func(i, j int) float64 { return noise.At(i, j) / math.Sqrt(float64(j+1)) })
	y.Apply(func(i, _ int, value float64) float64 { return math.Copysign(1, value+x.At(i, 0)) }, y)
	repeated := mat.DenseCopyOf(x)
	repeated.SetRow(1, x.RawRowView(0))
	y.Set(1, 0, y.At(0, 0))
	for name, c := range map[string]struct {
		e    estimators.Estimator
		x    mat.Matrix
		rank int
	}{
		"plain":          {estimators.Estimator{}, x, n - 1},
		"no intercept":   {estimators.Estimator{NoIntercept: true}, x, n},
		"covariates":     {estimators.Estimator{Covariates: check.Gaussian(3, n, 2), Standardize: true}, x, n - 3},
		"a repeated row": {estimators.Estimator{}, repeated, n - 2},
	} {
		c.e.Name = "svm"
		sums := &gramSums{Stream: check.Scope(t).Stream}
		s := backend.NewScope(sums)
		got, err := c.e.FitSource(s, gram.Resident(s.FromGonum(c.x)), y)
		s.Release()
		check.OK(t, err)
		if goesBack := c.x == repeated; !sums.inFloat32 || sums.inFloat64 != goesBack {
			t.Errorf("%s: summed in float32: %v, and in float64: %v", name, sums.inFloat32, sums.inFloat64)
		}
		c.e.Quick = true
		check.Near(t, name, got.Weights(), fit(t, c.e, c.x, y).Weights(), 1e-11)
		if got.Rank != c.rank {
			t.Errorf("%s: the rank is %d, want %d", name, got.Rank, c.rank)
		}
	}
}

// A repeated row sends the Gram matrix back to float64, after which a second try would learn nothing.
func TestALargeSVMIsRefusedAfterFewPasses(t *testing.T) {
	const n, d, mostPasses = 1500, 6000, 5
	x, labels := check.Mixture(1, n, d, 1)
	x.SetRow(1, x.RawRowView(0))
	s, read := check.Scope(t), 0
	whole := s.FromGonum(x)
	counted := gram.New(n, d, func(_ *backend.Scope, j0, j1 int) backend.Matrix {
		read += j1 - j0
		return whole.ColRange(j0, j1)
	})
	_, err := estimators.Estimator{Name: "svm"}.FitSource(s, counted, check.Column(labels...))
	check.Refused(t, err, "two identical samples")
	if read > mostPasses*d {
		t.Errorf("read X %.1f times", float64(read)/d)
	}
}

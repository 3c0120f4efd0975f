package estimators_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func compress(x *mat.Dense) *gram.Sparse {
	n, d := x.Dims()
	entries := gram.NewSparse(n, 0)
	for j := range d {
		for i, value := range mat.Col(nil, j, x) {
			if value != 0 {
				entries.Append(i, value)
			}
		}
		entries.EndColumn()
	}
	return entries
}

// thinned returns Gaussian noise without the entries below a size, and labels that alternate.
func thinned(seed, n, d int, size float64) (x, y *mat.Dense) {
	x = check.Gaussian(seed, n, d)
	x.Apply(func(_, _ int, value float64) float64 { return math.Copysign(max(math.Abs(value)-size, 0), value) }, x)
	return x, check.Entries(n, 1, func(i, _ int) float64 { return float64(i%2*2 - 1) })
}

var ofSparseData = []estimators.Estimator{
	{Lambda: new(0.01)}, {Name: "min-norm"}, {Name: "svm"}, {Name: "average"}, {Name: "lda"},
	{Name: "optimal", SNR: new(1.0), Covariance: covariance.Spec{Kind: "diagonal"}},
}

func TestStudiesTakeSparseDataAndMixedPrecision(t *testing.T) {
	const n, d = 260, 400
	x, _ := thinned(1, n, d, 1.5)
	noise := check.Gaussian(2, n, 2)
	y := check.Entries(n, 2, func(i, k int) float64 { return x.At(i, 0) + x.At(i, 1) + noise.At(i, k)/4 })
	withGaps := mat.DenseCopyOf(y)
	withGaps.Set(7, 1, math.NaN())
	for name, study := range map[string]struct {
		e estimators.Estimator
		y *mat.Dense
	}{
		"weights": {estimators.Estimator{SampleWeights: check.Entries(n, 1, func(i, _ int) float64 { return float64(1 + i%3) })}, y},
		"kernel":  {estimators.Estimator{Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.01}}, y},
		"gaps":    {estimators.Estimator{}, withGaps},
	} {
		want := fit(t, study.e, x, study.y)
		sparse, err := study.e.FitSource(check.Scope(t), compress(x), study.y)
		check.OK(t, err)
		study.e.Precision = estimators.Mixed
		mixed := fit(t, study.e, x, study.y)
		wantNotice(t, mixed, "used double")
		for _, got := range []*estimators.Model{sparse, mixed} {
			check.Near(t, name, mat.NewVecDense(n, got.Targets[0].Residuals), mat.NewVecDense(n, want.Targets[0].Residuals), 1e-9)
		}
	}
}

func TestSparseDataFitsAsDenseDataDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(12, 24).Draw(t, "n"), rapid.IntRange(150, 300).Draw(t, "d")
		x, y := thinned(rapid.IntRange(0, 1000).Draw(t, "seed"), n, d, 1.5)
		e := rapid.SampledFrom(ofSparseData).Draw(t, "estimator")
		e.NoIntercept, e.Standardize = rapid.Bool().Draw(t, "no intercept"), rapid.Bool().Draw(t, "standardize")
		e.Structure = &estimators.Structure{}
		full := mat.Col(nil, 0, check.Gaussian(1001, n, 1))
		for i, value := range full {
			full[i] = 1e3 + value
		}
		switch rapid.SampledFrom([]string{"none", "copies", "offset", "large column", "covariate"}).Draw(t, "trouble") {
		case "copies":
			x.SetRow(2, x.RawRowView(0))
		case "offset":
			x.SetCol(3, full)
		case "large column":
			x.Set(1, 3, 1e4)
		case "covariate":
			e.Covariates = check.Gaussian(1002, n, 1)
		}
		s, entries := check.Scope(t), compress(x)
		got, err := e.FitSource(s, entries, y)
		check.OK(t, err)
		want := fit(t, e, x, y)
		check.Near(t, "the weights", got.Weights(), want.Weights(), 1e-7)
		check.Near(t, "the residuals", residualsOf(t, got), residualsOf(t, want), 1e-7)
		if got.Rank != want.Rank {
			t.Errorf("the rank is %d, want %d", got.Rank, want.Rank)
		}
		if e.Covariates == nil {
			scores, err := got.PredictSource(s, entries)
			check.OK(t, err)
			wanted, err := want.Predict(x)
			check.OK(t, err)
			check.Near(t, "the predictions", scores, wanted, 1e-7)
		}
	})
}

// uploads counts the values that the host hands to a device.
type uploads struct {
	backend.Stream
	values int
}

func (u *uploads) Upload(values []float64) backend.Buffer {
	u.values += len(values)
	return u.Stream.Upload(values)
}

func TestSparseDataIsNeverWrittenOut(t *testing.T) {
	const n, d = 80, 20_000
	x, y := thinned(1, n, d, 2.8)
	x.SetRow(2, x.RawRowView(0))
	entries := compress(x)
	for _, e := range ofSparseData {
		for _, e.Standardize = range []bool{false, true} {
			stream := &uploads{Stream: check.Scope(t).Stream}
			e.Quick, e.Structure = true, &estimators.Structure{}
			_, err := e.FitSource(backend.NewScope(stream), entries, y)
			check.OK(t, err)
			if stream.values > n*d/2 {
				t.Errorf("%+v took %d values", e, stream.values)
			}
		}
	}
}

func TestTallSparseDataFitsAsDenseDataDoes(t *testing.T) {
	const n, d = 4400, 60
	x, y := thinned(1, n, d, 2)
	groups := make([]int, n)
	for i := range n {
		x.Set(i, 0, 1e4+float64(i%7))
		x.Set(i, 1, 0)
		groups[i] = i / 3
	}
	entries := compress(x)
	for _, e := range []estimators.Estimator{
		{Lambda: new(0.01)}, {Name: "min-norm", Standardize: true}, {Name: "min-norm", NoIntercept: true},
		{Lambda: new(0.01), Groups: groups, Covariates: check.Gaussian(2, n, 2)},
	} {
		got, err := e.FitSource(check.Scope(t), entries, y)
		check.OK(t, err)
		want := fit(t, e, x, y)
		check.Near(t, "the weights", got.Weights(), want.Weights(), 1e-9)
		check.Near(t, "the residuals", residualsOf(t, got), residualsOf(t, want), 1e-9)
		if got.Rank != d-1 || got.Solver != "gram-cholesky" {
			t.Errorf("%s has the rank %d, by %s", e.Name, got.Rank, got.Solver)
		}
	}
}

package estimators_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func weightsAndIntercept(model *estimators.Model) []float64 {
	return append(mat.Col(nil, 0, model.Weights()), model.Intercepts()[0])
}

func TestAGivenPenaltyKeepsItsDigitsOrTakesTheCarefulRoute(t *testing.T) {
	for _, c := range []struct {
		n, d                 int
		condition, mu, bound float64
		factored             bool
	}{
		{30, 8, 10, 1e-3, 1e-12, true},
		{30, 8, 1e4, 1e-12, 1e-10, true}, // the normal equations alone keep eight digits
		{30, 8, 1e7, 1e-20, 1e-7, false},
		{12, 30, 10, 1e-14, 1e-12, true},
		{12, 30, 1e6, 1e-3, 1e-11, true},
		{12, 30, 1e6, 1e-14, 1e-8, false},
	} {
		x, y := check.Conditioned(1, c.n, c.d, c.condition), check.Gaussian(2, c.n, 1)
		x.Scale(1/mat.Norm(x, 2), x)
		model := fit(t, estimators.Estimator{Lambda: new(c.mu / float64(c.n)), Quick: true}, x, y)
		if factored := model.Solver == "cholesky"; factored != c.factored {
			t.Errorf("%+v: the solver is %s", c, model.Solver)
		}
		check.Close(t, fmt.Sprintf("%+v", c), weightsAndIntercept(model), exactRidge(x, y, check.AR1(c.d, 0), c.mu), c.bound)
	}
}

func TestAGivenPenaltyHasTheHeldOutResidualsOfRefits(t *testing.T) {
	const n, d, lambda = 260, 1200, 0.5 // more rows than a block of the factor's inverse
	x, y, groups := check.Gaussian(1, n, d), check.Gaussian(2, n, 2), make([]int, n)
	for i := range groups {
		groups[i] = i * i % 7
	}
	model := fit(t, estimators.Estimator{Lambda: new(lambda), Groups: groups}, x, y)
	if model.Solver != "cholesky" || model.Rank != n-1 {
		t.Errorf("the solver is %s, and the rank %d", model.Solver, model.Rank)
	}
	want := heldOut(x, y, groups, func(x, y *mat.Dense) (w, b *mat.Dense) {
		centred := check.Centered(x)
		system := check.Add(check.Mul(centred, centred.T()), n*lambda, check.AR1(x.RawMatrix().Rows, 0))
		var alpha mat.Dense
		check.OK(t, alpha.Solve(system, check.Centered(y)))
		w = check.Mul(centred.T(), &alpha)
		return w, check.Add(check.Means(y), -1, check.Mul(check.Means(x), w))
	})
	check.Near(t, "the residuals", residualsOf(t, model), want, 1e-11)
}

// The routes meet at λ = 10⁻¹⁰, where a kernel's own rounding leaves a few digits.
func TestAKernelAtAGivenPenaltyAgreesAcrossItsRoutes(t *testing.T) {
	const n = 300
	x := check.Gaussian(1, n, 4)
	y := check.Entries(n, 1, func(i, _ int) float64 { return math.Sin(x.At(i, 0)) + x.At(i, 1)*x.At(i, 2) })
	at := func(lambda float64) *estimators.Model {
		return fit(t, estimators.Estimator{Lambda: &lambda, Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.05}}, x, y)
	}
	above, below := at(1e-10*(1+1e-9)), at(1e-10*(1-1e-9))
	if above.Solver != "cholesky" || below.Solver == "cholesky" {
		t.Errorf("the solvers are %s and %s", above.Solver, below.Solver)
	}
	fresh := check.Gaussian(2, 20, 4)
	check.Near(t, "the predictions", predict(t, above, fresh), predict(t, below, fresh), 1e-5)
	check.Near(t, "the residuals", residualsOf(t, above), residualsOf(t, below), 1e-3)
}

func TestAKernelFindsNearCopiesInAnyOrder(t *testing.T) {
	const n = 120
	x, y := check.Gaussian(1, n, 3), check.Gaussian(2, n, 1)
	repeats := func(x, y *mat.Dense) []int {
		return fit(t, estimators.Estimator{Lambda: new(0.1), Kernel: estimators.Kernel{Kind: "rbf", Gamma: 1}}, x, y).Structure.Repeats
	}
	if found := repeats(x, y); found != nil {
		t.Errorf("independent rows repeat: %v", found)
	}
	for name, original := range map[string]func(row int) int{
		"pairs far apart":   func(row int) int { return row % (n / 2) },
		"triples in a row":  func(row int) int { return row / 3 },
		"a few of the rows": func(row int) int { return row % (n - 20) },
	} {
		var rows []int
		for row := range n {
			rows = append(rows, original(row))
		}
		for _, jitter := range []float64{0, 1e-7, 1e-3} {
			if found := repeats(check.Add(check.Pick(x, rows), jitter, check.Gaussian(3, n, 3)), check.Pick(y, rows)); !slices.Equal(found, rows) {
				t.Errorf("%s, moved by %v: found %v", name, jitter, found)
			}
		}
	}
}

func TestQuickLeavesTheWeightsAsTheyAre(t *testing.T) {
	rules := []estimators.Estimator{
		{Lambda: new(0.1)}, {}, {Name: "min-norm"}, {Name: "bayes", SNR: new(2.0)}, {Name: "pcr"},
		{Lambda: new(0.1), Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.05}}, {Name: "min-norm", Kernel: estimators.Kernel{Kind: "laplace", Gamma: 0.2}},
	}
	rapid.Check(t, func(t *rapid.T) {
		const n = 24
		e, d := rapid.SampledFrom(rules).Draw(t, "rule"), rapid.SampledFrom([]int{5, 23, 24, 80}).Draw(t, "d")
		x, y := check.Add(check.Gaussian(d, n, d), rapid.SampledFrom([]float64{0, 1e3}).Draw(t, "offset"), check.Gaussian(4, 1, d)), check.Gaussian(1, n, 2)
		if rapid.Bool().Draw(t, "relations") { // two batches were centred, and then rounded
			for _, m := range []*mat.Dense{x, y} {
				half := m.Slice(0, n/2, 0, m.RawMatrix().Cols).(*mat.Dense)
				m.Copy(check.Centered(m))
				half.Copy(check.Centered(half))
				rest := m.Slice(n/2, n, 0, m.RawMatrix().Cols).(*mat.Dense)
				rest.Copy(check.Centered(rest))
				m.Apply(func(_, _ int, value float64) float64 { return math.Round(value*1e3) / 1e3 }, m)
			}
		}
		e.Standardize = rapid.Bool().Draw(t, "standardize")
		if rapid.Bool().Draw(t, "covariates") {
			e.Covariates = check.Gaussian(2, n, 2)
		}
		if rapid.Bool().Draw(t, "weights") {
			e.SampleWeights = check.Entries(n, 1, func(i, _ int) float64 { return 1 + float64(i%4) })
		}
		whole := fit(t, e, x, y)
		e.Quick = true
		columns, _ := whole.Dims()
		fresh := check.Gaussian(3, 5, columns)
		check.Near(t, "the predictions", predict(t, fit(t, e, x, y), fresh), predict(t, whole, fresh), 1e-9)
	})
}

// A copy that stays in while its row is held out would favour the least penalty.
func TestAQuickLogisticFitIsTunedWithoutCopies(t *testing.T) {
	e, x, y := smoothCase(1, 20, 60, 2)
	twice := slices.Repeat(lists.Positions(20), 2)
	x, y, e.Lambda = dense.PickRows(x, twice), dense.PickRows(y, twice), nil
	grouped := e
	grouped.Groups, e.Quick = twice, true
	check.Close(t, "the weights", weightsAndIntercept(fit(t, e, x, y)), weightsAndIntercept(fit(t, grouped, x, y)), 1e-6)
}

func TestAKernelUnderAPenaltyThatOverflowsIsAConstant(t *testing.T) {
	_, x, y := smoothCase(1, 20, 5, 2)
	e := estimators.Estimator{Name: "ridge", Lambda: new(math.MaxFloat64), Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.1}}
	target := fit(t, e, x, y).Targets[0]
	check.Close(t, "the residuals", target.Residuals, target.Baseline, 1e-12)
}

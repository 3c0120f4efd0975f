package estimators_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestLargeGroupsOfTallData(t *testing.T) {
	const n, d = 300, 4
	x, y, groups := check.Gaussian(1, n, d), check.Gaussian(2, n, 2), make([]int, n)
	for i := range groups {
		groups[i] = i % 3
		x.Set(i, 3, x.At(i, 3)*float64(groups[i]/2)) // only one group has this column
	}
	for _, p := range pairings(n, d) {
		p.Groups = groups
		p.verify(t, x, y, 1e-9)
	}
}

func TestTallDataTakesItsGramMatrixWhereThatIsAccurate(t *testing.T) {
	const n, d = 30_000, 40
	y, groups := check.Gaussian(2, n, 1), make([]int, n)
	for i := range groups {
		groups[i] = i % 2
	}
	for solver, blur := range map[string]float64{"gram-cholesky": 1, "qr": 1e-4} {
		x := check.Add(check.Gaussian(1, n, d), 1e6, check.Gaussian(3, 1, d))
		x.SetCol(0, mat.Col(nil, 0, check.Add(x.ColView(1), blur, check.Gaussian(4, n, 1))))
		model := fit(t, estimators.Estimator{Lambda: new(0.01), Groups: groups}, x, y)
		refit := func(x, y *mat.Dense) (w, b *mat.Dense) { return rule{mu: 0.01 * n}.solve(x, y, true) }
		w, _ := refit(x, y)
		check.Near(t, solver+": the weights", model.Weights(), w, 1e-10)
		check.Near(t, solver+": the residuals", residualsOf(t, model), heldOut(x, y, groups, refit), 1e-9)
		if model.Solver != solver {
			t.Errorf("the solver is %s, want %s", model.Solver, solver)
		}
		alone, last := fit(t, estimators.Estimator{Lambda: new(0.01)}, x, y), n-1
		w, b := refit(mat.DenseCopyOf(x.Slice(0, last, 0, d)), mat.DenseCopyOf(y.Slice(0, last, 0, 1)))
		check.Number(t, solver+": the last residual", alone.Targets[0].Residuals[last], y.At(last, 0)-mat.Dot(x.RowView(last), w.ColView(0))-b.At(0, 0), 1e-8)
	}
}

func TestTallFitHoldsXOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("draws 20 million numbers")
	}
	const n, d = 100_000, 200
	b := check.Backend(t)
	check.OK(t, backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
		_, err := estimators.Estimator{}.FitSource(s, gram.Drawn(backend.Gaussian, 1, n, d), check.Gaussian(1, n, 1))
		return err
	}))
	if peak := b.Peak.Load(); peak > 1.45*n*d {
		t.Errorf("it held %.2f times X", float64(peak)/n/d)
	}
}

func TestTunedLeastSquaresNeedsNoNotice(t *testing.T) {
	x := check.Gaussian(1, 30, 3)
	model := fit(t, estimators.Estimator{}, x, check.Mul(x, check.Column(1, 2, 3)))
	if model.Targets[0].Lambda != 0 || model.Notices != nil {
		t.Errorf("λ is %v, with the notices %q", model.Targets[0].Lambda, model.Notices)
	}
}

// Covariates are what columns of X become as their penalty vanishes.
func TestCovariatesAgainstRefits(t *testing.T) {
	const n, count = 14, 3
	for _, d := range []int{4, 30} {
		x, y, c := check.Gaussian(1, n, d), check.Gaussian(2, n, 2), check.Gaussian(3, n, count)
		x.SetCol(0, mat.Col(nil, 1, c)) // a feature that is a covariate too
		var both mat.Dense
		both.Augment(x, c)
		for _, p := range pairings(n, d)[:7] {
			refit := func(both, y *mat.Dense) (w, b *mat.Dense) {
				rows, _ := both.Dims()
				x, free := both.Slice(0, rows, 0, d), withOnes(mat.DenseCopyOf(both.Slice(0, rows, d, d+count)))
				less := func(m mat.Matrix) *mat.Dense { return check.Add(m, -1, check.Mul(free, check.Ridge(free, m, nil, 0))) }
				ofX, _ := p.solve(less(x), less(y), false)
				ofFree := check.Ridge(free, check.Add(y, -1, check.Mul(x, ofX)), nil, 0)
				w = new(mat.Dense)
				w.Stack(ofX, ofFree.Slice(0, count, 0, 2))
				return w, check.Pick(ofFree, []int{count})
			}
			p.Covariates = c
			model, what := fit(t, p.Estimator, x, y), fmt.Sprint(p.Name, " at d = ", d)
			w, b := refit(&both, y)
			check.Near(t, what+": the weights", model.Weights(), w, 1e-9)
			check.Close(t, what+": the intercepts", model.Intercepts(), b.RawRowView(0), 1e-9)
			check.Near(t, what+": the residuals", residualsOf(t, model), heldOut(&both, y, nil, refit), 1e-9)
		}
	}
}

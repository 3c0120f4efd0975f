package solve_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestMain(m *testing.M) { check.Main(m) }

func design(s *backend.Scope, x mat.Matrix, intercept bool) *solve.Design {
	return solve.New(s, gram.Narrow(gram.Resident(s.FromGonum(x)), 7), intercept)
}

func weights(s *backend.Scope, d *solve.Design, solver solve.Solver, y mat.Matrix) *mat.Dense {
	return s.ToGonum(gram.Collect(s, solver.Weights(s, d.Reduce(s, s.FromGonum(y)))).T())
}

func ar1(t testbackend.T, s *backend.Scope, d int, rho float64) covariance.Matrix {
	a, err := covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": rho}}.Covariance(s, d)
	check.OK(t, err)
	return a
}

func TestEveryRouteGivesTheFormula(t *testing.T) {
	routes := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		s, n, d, seed := check.Scope(t), rapid.IntRange(2, 12).Draw(t, "n"), rapid.IntRange(1, 30).Draw(t, "d"), rapid.IntRange(0, 1000).Draw(t, "seed")
		x, y := check.Conditioned(seed, n, d, rapid.SampledFrom([]float64{3, 1e5}).Draw(t, "condition")), check.Gaussian(seed+1, n, 2)
		if n > 2 && rapid.Bool().Draw(t, "a repeated row") {
			x.SetRow(1, x.RawRowView(0))
		}
		intercept, mu := rapid.Bool().Draw(t, "intercept"), rapid.SampledFrom([]float64{0, 1e-9, 0.1}).Draw(t, "mu")
		rows, metric := design(s, x, intercept), ar1(t, s, d, 0.5).Inverse()
		if intercept {
			x = check.Centered(x)
		}
		want, rank := check.Ridge(x, y, check.Power(check.AR1(d, 0.5), -1), mu), int(math.Round(mat.Trace(check.Ridge(x, x, nil, 0))))
		if got, err := rows.Rank(); got != rank || err != nil {
			t.Errorf("the rank is %d, %v; want %d", got, err, rank)
		}
		direct, err := rows.Solver(metric, mu)
		check.OK(t, err)
		spectrum, err := rows.Spectrum(metric)
		check.OK(t, err)
		routes[fmt.Sprintf("%T", direct)]++
		routes[spectrum.Route()]++
		for _, solver := range []solve.Solver{direct, spectrum.Penalized(mu)} {
			check.Near(t, fmt.Sprintf("the weights of %T", solver), weights(s, rows, solver, y), want, 1e-7)
			reduced := rows.Reduce(s, s.FromGonum(y))
			fitted := rows.Lift(s, s.Combine(backend.Linear, 1, reduced, -1, solver.Residual(s, reduced)))
			check.Near(t, fmt.Sprintf("the fit of %T", solver), s.ToGonum(fitted), check.Mul(x, want), 1e-7)
		}
	})
	if len(routes) != 6 && !testing.Short() {
		t.Errorf("some route was never taken: %v", routes)
	}
}

func TestTheGramMatrixServesARepeatedRowButNotANearCopy(t *testing.T) {
	const n, d = 12, 60
	for gap, want := range map[float64]string{0: "gram-eigh of rank 11", 1e-20: "qr-svd of rank 12"} {
		s, x := check.Scope(t), check.Gaussian(1, n, d)
		x.SetRow(1, x.RawRowView(0))
		x.SetCol(d-1, make([]float64, n))
		x.Set(1, d-1, gap)
		spectrum, err := design(s, x, false).Spectrum(covariance.Identity)
		check.OK(t, err)
		if got := fmt.Sprint(spectrum.Route(), " of rank ", spectrum.Rank()); got != want {
			t.Errorf("rows that differ by %g take %s, want %s", gap, got, want)
		}
	}
}

func TestInterpolationKeepsASmallResidual(t *testing.T) {
	for _, condition := range []float64{1e4, 1e8, 1e12} {
		s, x := check.Scope(t), check.Conditioned(1, 15, 40, condition)
		y, rows := check.Mul(x, check.Gaussian(2, 40, 1)), design(s, x, false)
		solver, err := rows.Solver(covariance.Identity, 0)
		check.OK(t, err)
		check.Near(t, fmt.Sprint("the fit at condition ", condition), check.Mul(x, weights(s, rows, solver, y)), y, 1e-12)
	}
}

func TestHoldOutsAgainstRefits(t *testing.T) {
	const n, mu = 90, 2.0
	var folds [][]int // they overlap, leave rows out, and fill several packs
	for k, size := range []int{9, 1, 30, 9, 20, 70, 2} {
		folds = append(folds, rand.New(rand.NewPCG(uint64(k), 0)).Perm(n)[:size])
	}
	for _, d := range []int{10, 80, 120} {
		s, x, y := check.Scope(t), check.Gaussian(1, n, d), check.Gaussian(2, n, 2)
		rows := design(s, x, false)
		first, err := rows.Spectrum(covariance.Identity)
		check.OK(t, err)
		second, err := rows.Spectrum(ar1(t, s, d, 0.5))
		check.OK(t, err)
		var ridge, optimal [][]float64
		for _, fold := range folds {
			keptX, keptY := check.Pick(x, check.Others(n, fold)), check.Pick(y, check.Others(n, fold))
			w := check.Ridge(keptX, keptY, nil, mu)
			both := check.Add(w, 1, check.Ridge(keptX, check.Add(keptY, -1, check.Mul(keptX, w)), check.AR1(d, 0.5), 0))
			one, two := check.Add(y, -1, check.Mul(x, w)), check.Add(y, -1, check.Mul(x, both))
			for _, row := range fold {
				ridge, optimal = append(ridge, one.RawRowView(row)), append(optimal, two.RawRowView(row))
			}
		}
		for then, want := range map[*solve.Spectrum][][]float64{nil: ridge, second: optimal} {
			validation, err := first.Validate(s, s.FromGonum(y), folds, then)
			check.OK(t, err)
			check.Near(t, fmt.Sprint("the residuals at d = ", d), mat.NewDense(2, len(want), validation.Residuals(s, mu)).T(), check.Rows(want...), 1e-10)
		}
	}
}

func TestFilteredAndProject(t *testing.T) {
	for _, condition := range []float64{3, 1e4} {
		s, x, y := check.Scope(t), check.Conditioned(1, 6, 20, condition), check.Gaussian(2, 6, 1)
		rows := design(s, x, false)
		spectrum, err := rows.Spectrum(covariance.Identity)
		check.OK(t, err)
		check.Close(t, "the eigenvalues", spectrum.Values, check.Eigenvalues(check.Mul(x, x.T())), 1e-14)
		oneStep := spectrum.Filtered(func(value float64) float64 { return value })
		check.Near(t, "a step of descent", weights(s, rows, oneStep, y), check.Mul(x.T(), y), 1e-12)
		v := s.ToGonum(gram.Collect(s, spectrum.Directions()))
		lost := condition // V = T·X magnifies the rounding of X by as much, and the Gram matrix by its square
		if spectrum.Route() == "gram-eigh" {
			lost *= condition
		}
		check.Near(t, "V·Vᵀ", check.Mul(v, v.T()), check.AR1(6, 0), check.Rounding(20, lost))
		check.Near(t, "V·Σ·Vᵀ", s.ToGonum(spectrum.Project(ar1(t, s, 20, 0.5))), check.Mul(v, check.AR1(20, 0.5), v.T()), 1e-12)
	}
}

func TestGridFollowsTheData(t *testing.T) {
	s := check.Scope(t)
	spectrum, err := design(s, check.Scale(1e20, check.Conditioned(1, 6, 20, 10)), false).Spectrum(covariance.Identity)
	check.OK(t, err)
	grid := spectrum.Grid()
	if grid[0] != 0 || grid[1] > 1e36 || grid[len(grid)-1] < 1e42 || grid[2]/grid[1] > math.Pow(10, 0.2501) {
		t.Errorf("eigenvalues from 1e38 to 1e40 have the grid %.2g", grid)
	}
}

func TestAMetricDoesNotRaiseTheRankOfTallData(t *testing.T) {
	const rho = 0.9999
	row := []float64{1, 1.01404178206592, 1.0280821599536334}
	for n := 3; n < 9; n++ {
		s, x, y := check.Scope(t), mat.NewDense(n, len(row), nil), check.Gaussian(n, n, 1)
		for i := range n {
			x.SetRow(i, row)
		}
		rows := design(s, x, false)
		solver, err := rows.Solver(ar1(t, s, len(row), rho).Inverse(), 0)
		check.OK(t, err)
		// Of the weights that predict the mean of y, the least lie along Σ⁻¹·row.
		var want mat.Dense
		check.OK(t, want.Solve(check.AR1(len(row), rho), x.RowView(0)))
		want.Scale(mat.Sum(y)/float64(n)/mat.Dot(x.RowView(0), want.ColView(0)), &want)
		check.Near(t, "the weights", weights(s, rows, solver, y), &want, 1e-9)
	}
}

// So many eigenvectors reach the samples in two blocks.
func TestLeaveOneOutOnOverAThousandRows(t *testing.T) {
	const n, d, mu = 1031, 1100, 50.0
	s, x, y := check.Scope(t), check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	spectrum, err := solve.New(s, gram.Resident(s.FromGonum(x)), true).Spectrum(covariance.Identity)
	check.OK(t, err)
	validation, err := spectrum.Validate(s, s.FromGonum(y), nil, nil)
	check.OK(t, err)
	got := validation.Residuals(s, mu)

	for _, out := range []int{0, n - 1} {
		xs, ys := check.Pick(x, check.Others(n, []int{out})), check.Pick(y, check.Others(n, []int{out}))
		centered := check.Centered(xs)
		var dual mat.Dense
		check.OK(t, dual.Solve(check.Add(check.Mul(centered, centered.T()), mu, check.AR1(n-1, 0)), check.Centered(ys)))
		row := check.Add(check.Pick(x, []int{out}), -1, check.Means(xs))
		predicted := check.Means(ys).At(0, 0) + check.Mul(row, centered.T(), &dual).At(0, 0)
		check.Number(t, fmt.Sprint("the residual of row ", out), got[out], y.At(out, 0)-predicted, 1e-10)
	}
}

func TestSecondStageByItsInverseAgainstRefits(t *testing.T) {
	const n, d, mu = 70, 100, 2.0
	s, x, y := check.Scope(t), check.Gaussian(1, n, d), check.Gaussian(2, n, 2)
	rows := design(s, x, false)
	first, err := rows.Spectrum(covariance.Identity)
	check.OK(t, err)
	second, err := rows.Solver(ar1(t, s, d, 0.5), 0)
	check.OK(t, err)
	order := rand.New(rand.NewPCG(1, 0)).Perm(n)
	for name, folds := range map[string][][]int{"rows alone": nil, "folds": {order[:9], order[5:8], order[10:]}} {
		out := folds
		if folds == nil {
			out = slices.Collect(slices.Chunk(check.Others(n, nil), 1))
		}
		var want [][]float64
		for _, fold := range out {
			keptX, keptY := check.Pick(x, check.Others(n, fold)), check.Pick(y, check.Others(n, fold))
			w := check.Ridge(keptX, keptY, nil, mu)
			w = check.Add(w, 1, check.Ridge(keptX, check.Add(keptY, -1, check.Mul(keptX, w)), check.AR1(d, 0.5), 0))
			residuals := check.Add(y, -1, check.Mul(x, w))
			for _, row := range fold {
				want = append(want, residuals.RawRowView(row))
			}
		}
		validation, err := first.Validate(s, s.FromGonum(y), folds, nil)
		check.OK(t, err)
		validation.ThenInterpolate(s, second.(*solve.Inverse))
		check.Near(t, name, mat.NewDense(2, len(want), validation.Residuals(s, mu)).T(), check.Rows(want...), 1e-10)
	}
}

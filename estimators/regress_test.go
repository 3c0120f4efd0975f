package estimators_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func ar1(rho float64) covariance.Spec {
	return covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": rho}}
}

type pairing struct {
	estimators.Estimator
	rule
}

// pairings returns the regression estimators for n × d data, each with its formula.
func pairings(n, d int) []pairing {
	precision, phi, mu := check.Power(check.AR1(d, 0.6), -1), check.AR1(d, -0.3), float64(d)/3
	return []pairing{
		{estimators.Estimator{Name: "min-norm"}, rule{}},
		{estimators.Estimator{Name: "ridge", Lambda: new(0.2)}, rule{mu: 0.2 * float64(n)}},
		{estimators.Estimator{Name: "min-bias", Prior: ar1(-0.3)}, rule{metric: phi}},
		{estimators.Estimator{Name: "min-variance", Covariance: ar1(0.6)}, rule{metric: precision}},
		{estimators.Estimator{Name: "descent", Covariance: ar1(0.6)}, rule{metric: precision}},
		{estimators.Estimator{Name: "bayes", SNR: new(3.0), Prior: ar1(-0.3)}, rule{metric: phi, mu: mu}},
		{estimators.Estimator{Name: "optimal", SNR: new(3.0), Prior: ar1(-0.3), Covariance: ar1(0.6)}, rule{phi, mu, precision}},
		{estimators.Estimator{Name: "optimal", SNR: new(0.0), Prior: ar1(-0.3), Covariance: ar1(0.6)}, rule{metric: precision}},
		{estimators.Estimator{Name: "optimal", SNR: new(math.Inf(1)), Prior: ar1(-0.3), Covariance: ar1(0.6)}, rule{metric: phi}},
		{estimators.Estimator{Name: "zero"}, rule{mu: math.Inf(1)}},
	}
}

// verify checks the weights against the formula, and the residuals against refits.
func (p pairing) verify(t testbackend.T, x, y *mat.Dense, tol float64) {
	t.Helper()
	model := fit(t, p.Estimator, x, y)
	refit := func(x, y *mat.Dense) (w, b *mat.Dense) { return p.solve(x, y, !p.NoIntercept) }
	w, b := refit(x, y)
	check.Near(t, p.Name+": the weights", model.Weights(), w, tol)
	check.Close(t, p.Name+": the intercepts", model.Intercepts(), b.RawRowView(0), tol)
	check.Near(t, p.Name+": the residuals", residualsOf(t, model), heldOut(x, y, p.Groups, refit), tol)
}

func TestAgainstRefits(t *testing.T) {
	const n = 11
	repeated, lonely := check.Gaussian(3, n, 20), check.Gaussian(4, n, 4)
	repeated.SetRow(7, repeated.RawRowView(2))
	repeated.SetRow(8, repeated.RawRowView(3))
	lonely.SetCol(1, []float64{0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0})
	for name, x := range map[string]*mat.Dense{
		"wide":                    check.Gaussian(1, n, 25),
		"tall":                    check.Gaussian(2, n, 3),
		"square":                  check.Gaussian(5, n, n),
		"one column short":        check.Gaussian(6, n, n-1),
		"two columns short":       check.Gaussian(7, n, n-2),
		"repeated rows":           repeated,
		"tall with leverage 1":    lonely,
		"wide of low rank":        check.Mul(check.Gaussian(8, n, 4), check.Gaussian(9, 4, 20)),
		"tall of low rank":        check.Mul(check.Gaussian(10, n, 3), check.Gaussian(11, 3, 6)),
		"wide, badly conditioned": check.Conditioned(12, n, 20, 1e4),
		"tall, badly conditioned": check.Conditioned(13, n, 5, 1e4),
	} {
		_, d := x.Dims()
		for _, groups := range [][]int{nil, {5, 5, 1, 9, 1, 1, 0, 5, 9, 7, 3}} {
			for _, noIntercept := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/groups=%v/noIntercept=%v", name, groups != nil, noIntercept), func(t *testing.T) {
					for _, p := range pairings(n, d) {
						p.Groups, p.NoIntercept = groups, noIntercept
						p.verify(t, x, check.Gaussian(20, n, 2), 1e-9)
					}
				})
			}
		}
	}
}

func TestAnyShapeAndRankAgainstRefits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d, seed := rapid.IntRange(3, 12).Draw(t, "n"), rapid.IntRange(1, 16).Draw(t, "d"), rapid.IntRange(0, 1000).Draw(t, "seed")
		x := check.Pick(check.Gaussian(seed, 2*n, d), rapid.SliceOfN(rapid.IntRange(0, 2*n-1), n, n).Draw(t, "rows"))
		all := pairings(n, d)
		p := all[rapid.IntRange(0, len(all)-1).Draw(t, "estimator")]
		if p.NoIntercept = rapid.Bool().Draw(t, "no intercept"); rapid.Bool().Draw(t, "grouped") {
			p.Groups = append(rapid.SliceOfN(rapid.IntRange(0, 4), n-1, n-1).Draw(t, "groups"), 5)
		}
		p.verify(t, x, check.Gaussian(seed+1, n, 2), 1e-9)
	})
}

func TestBadlyConditionedDataIsInterpolated(t *testing.T) {
	for _, condition := range []float64{1e2, 1e4, 1e8, 1e12} {
		x := check.Conditioned(1, 15, 40, condition)
		want := check.Mul(check.Ridge(x, x, nil, 0), check.Gaussian(2, 40, 1)) // in the span of the rows
		y := check.Mul(x, want)
		model := fit(t, throughZero, x, y)
		wantRank(t, model, 15)
		check.Near(t, fmt.Sprint("the weights at condition ", condition), model.Weights(), want, max(1e-11, 1e-15*condition))
		check.Near(t, fmt.Sprint("the fit at condition ", condition), check.Mul(x, model.Weights()), y, 1e-12)
		if (model.Solver == "qr-svd") != (condition > 1e3) {
			t.Errorf("condition %g took the solver %s", condition, model.Solver)
		}
	}
}

func TestSingularPrior(t *testing.T) {
	for _, d := range []int{6, 20} {
		x, y, entries := check.Gaussian(1, 10, d), check.Gaussian(2, 10, 1), make([]float64, d)
		copy(entries, []float64{1, 0, 2, 3})
		prior, phi := covariance.Given(check.Column(entries...)), mat.NewDiagDense(d, entries)
		pairing{estimators.Estimator{Name: "min-bias", Prior: prior}, rule{metric: phi}}.verify(t, x, y, 1e-10)
		pairing{estimators.Estimator{Name: "optimal", Prior: prior, SNR: new(2.0)}, rule{phi, float64(d) / 2, check.AR1(d, 0)}}.verify(t, x, y, 1e-10)
	}
}

func TestStandardizeAndEstimatedCovariances(t *testing.T) {
	const n, d = 10, 24
	x, y := check.Mul(check.Gaussian(1, n, d), check.Gaussian(2, d, d)), check.Gaussian(3, n, 1)
	precisions := mat.NewDiagDense(d, nil)
	for j := range d {
		precisions.SetDiag(j, 1/stat.PopVariance(mat.Col(nil, j, x), nil))
	}
	huge := covariance.Spec{Kind: "glasso", Parameters: map[string]float64{"alpha": 1e6}} // leaves the diagonal
	for _, p := range []pairing{
		{estimators.Estimator{Lambda: new(0.5), Standardize: true}, rule{metric: precisions, mu: 0.5 * n}},
		{estimators.Estimator{Name: "min-variance", Covariance: covariance.Spec{Kind: "diagonal"}}, rule{metric: precisions}},
		{estimators.Estimator{Name: "min-variance", Covariance: covariance.Spec{Kind: "ledoit-wolf"}}, rule{}},
		{estimators.Estimator{Name: "empirical", SNR: new(2.0), Covariance: huge}, rule{nil, d / 2, precisions}},
		{estimators.Estimator{Name: "empirical-prior", SNR: new(2.0), Covariance: huge, Prior: ar1(0.5)}, rule{check.AR1(d, 0.5), d / 2, precisions}},
	} {
		p.verify(t, x, y, 1e-10)
	}
}

// noisy returns data whose targets run from pure signal to pure noise.
func noisy(n, d int) (x, y *mat.Dense) {
	x = check.Mul(check.Gaussian(1, n, d), check.Power(check.AR1(d, 0.9), 0.5))
	y = check.Mul(x, check.Gaussian(2, d, 1), check.Rows([]float64{1, 0.2, 0}))
	return x, check.Add(y, 1, check.Mul(check.Gaussian(3, n, 1), check.Rows([]float64{0, 1, 1})))
}

func TestTuningTakesTheLeastError(t *testing.T) {
	for _, d := range []int{5, 40} {
		x, y := noisy(20, d)
		for _, e := range []estimators.Estimator{{}, {Name: "bayes"}, {Name: "optimal", Covariance: ar1(0.9)}} {
			model := fit(t, e, x, y)
			for k, target := range model.Targets {
				at := func(value float64) *estimators.Model {
					fixed := e
					if fixed.SNR = &value; e.Name == "" {
						fixed.Lambda, fixed.SNR = &value, nil
					}
					return fit(t, fixed, x, y.ColView(k))
				}
				chosen := target.SNR
				if e.Name == "" {
					chosen = target.Lambda
				}
				check.Near(t, "the weights at the chosen value", model.Weights().ColView(k), at(chosen).Weights(), 1e-10)
				for j, candidate := range target.Curve {
					shrinksMore := candidate.Value > chosen == (e.Name == "") // the others may lie below the floor
					if shrinksMore && candidate.RMSE < target.RMSE()*(1-1e-9) {
						t.Errorf("%v beats the chosen %v", candidate, chosen)
					}
					if j%10 == 1 && candidate.RMSE > 1e-13 { // an exact fit leaves only rounding to compare
						check.Number(t, "the curve", candidate.RMSE, at(candidate.Value).Targets[0].RMSE(), 1e-9)
					}
				}
			}
		}
	}
}

func TestTiedTargetsShareTheBestTotal(t *testing.T) {
	x, y := noisy(20, 40)
	free, tied := fit(t, estimators.Estimator{}, x, y).Targets, fit(t, estimators.Estimator{Ties: []int{7, 2, 7}}, x, y).Targets
	var totals []float64
	for j := range free[0].Curve {
		totals = append(totals, math.Hypot(free[0].Curve[j].RMSE, free[2].Curve[j].RMSE))
	}
	floor := floorByHand(x, free[0].Curve, y.ColView(0), y.ColView(2))
	totals = totals[floor:]
	shared := free[0].Curve[floor+floats.MinIdx(totals)].Value
	got, want := []float64{tied[0].Lambda, tied[1].Lambda, tied[2].Lambda}, []float64{shared, free[1].Lambda, shared}
	if !slices.Equal(got, want) || free[0].Lambda == free[2].Lambda {
		t.Errorf("the tied λ are %v, want %v; untied they are %v and %v", got, want, free[0].Lambda, free[2].Lambda)
	}
	check.Number(t, "the total error", math.Hypot(tied[0].RMSE(), tied[2].RMSE()), floats.Min(totals), 1e-12)
}

func TestNoticesOfEquality(t *testing.T) {
	wide, tall, y := check.Gaussian(1, 8, 20), check.Gaussian(1, 8, 3), check.Gaussian(2, 8, 1)
	wantNotice(t, fit(t, estimators.Estimator{Name: "optimal"}, wide, y), "equals min-norm")
	wantNotice(t, fit(t, estimators.Estimator{Lambda: new(0.0)}, wide, y), "equals min-norm")
	wantNotice(t, fit(t, estimators.Estimator{Name: "min-variance", Covariance: ar1(0.5)}, tall, y), "ordinary least squares")
	for _, e := range []estimators.Estimator{minNorm, {Name: "optimal", Covariance: ar1(0.5)}, {Lambda: new(1.0)}} {
		if notices := fit(t, e, wide, y).Notices; notices != nil {
			t.Errorf("%s has the notices %q", e.Name, notices)
		}
	}
}

// One mistyped entry gives its row a leverage that is nearly 1, but is not.
func TestLeverageNearOne(t *testing.T) {
	for _, outlier := range []float64{1e3, 1e6, 1e9} {
		x, y := check.Gaussian(1, 12, 3), check.Gaussian(2, 12, 2)
		x.Set(4, 1, outlier)
		for _, groups := range [][]int{nil, {0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6}} {
			for _, p := range pairings(12, 3)[:2] {
				for _, p.NoIntercept = range []bool{false, true} {
					p.Groups = groups
					want := heldOut(x, y, groups, func(x, y *mat.Dense) (w, b *mat.Dense) { return p.solve(x, y, !p.NoIntercept) })
					check.Near(t, fmt.Sprint(p.Name, " with the outlier ", outlier), residualsOf(t, fit(t, p.Estimator, x, y)), want, 1e-14*outlier)
				}
			}
		}
	}
}

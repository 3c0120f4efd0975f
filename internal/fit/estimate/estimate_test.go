package estimate_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMain(m *testing.M) { check.Main(m) }

func dense(s *backend.Scope, a covariance.Matrix, d int) *mat.Dense {
	return s.ToGonum(gram.Collect(s, a.Times(s, gram.Resident(s.Identity(d)))))
}

func TestLedoitWolfOnFourPoints(t *testing.T) {
	s, x := check.Scope(t), check.Rows([]float64{3, 0}, []float64{-3, 0}, []float64{0, 1}, []float64{0, -1})
	sigma, shrinkage, err := estimate.Shrunk(s, solve.New(s, gram.Resident(s.FromGonum(x)), false))
	check.OK(t, err)
	check.Number(t, "the shrinkage", shrinkage, 41.0/64, 1e-14)
	check.Near(t, "the estimate", dense(s, sigma, 2), mat.NewDiagDense(2, []float64{103.0 / 32, 57.0 / 32}), 1e-14)
}

func TestLedoitWolfFollowsItsFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n, d := check.Scope(t), rapid.IntRange(3, 14).Draw(t, "n"), rapid.IntRange(1, 14).Draw(t, "d")
		condition, scale := rapid.SampledFrom([]float64{2, 100, 1e6, 1e20}).Draw(t, "condition"), rapid.SampledFrom([]float64{1, 1e90, 1e-90}).Draw(t, "scale")
		x, intercept := check.Conditioned(rapid.IntRange(0, 1000).Draw(t, "seed"), n, d, condition), rapid.Bool().Draw(t, "intercept")
		sigma, _, err := estimate.Shrunk(s, solve.New(s, gram.Resident(s.FromGonum(check.Scale(scale, x))), intercept))
		check.OK(t, err)

		if intercept {
			x = check.Centered(x)
		}
		want := check.LedoitWolf(x)
		check.Near(t, "the estimate", dense(s, sigma, d), check.Scale(scale*scale, want), 1e-11)
		check.Near(t, "its inverse", dense(s, sigma.Inverse(), d), check.Scale(1/(scale*scale), check.Power(want, -1)), 1e-9)
	})
}

func TestResolve(t *testing.T) {
	s := check.Scope(t)
	resolve := func(kind string, parameters map[string]float64, x *mat.Dense) (covariance.Matrix, error) {
		return estimate.Resolve(s, covariance.Spec{Kind: kind, Parameters: parameters}, gram.Resident(s.FromGonum(x)))
	}
	x := check.Rows([]float64{2, 1}, []float64{-2, -1}) // S has the rows (4, 2) and (2, 1)
	for _, c := range []struct {
		kind       string
		parameters map[string]float64
		between    float64
	}{{"diagonal", nil, 0}, {"glasso", nil, 1}, {"glasso", map[string]float64{"alpha": 1.5}, 0.5}} {
		sigma, err := resolve(c.kind, c.parameters, x)
		check.OK(t, err)
		check.Near(t, c.kind, dense(s, sigma, 2), check.Rows([]float64{4, c.between}, []float64{c.between, 1}), glasso.DefaultTol)
	}

	_, err := resolve("ledoit-wolf", nil, x)
	check.Refused(t, err, "singular")
	_, err = resolve("diagonal", nil, mat.NewDense(2, 2, nil))
	check.Refused(t, err, "constant")
	for _, alpha := range []float64{0, -1, math.NaN()} {
		_, err = resolve("glasso", map[string]float64{"alpha": alpha}, x)
		check.Refused(t, err, "alpha")
	}
}

package model

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestFeatureRisksAreThoseOfTheFormulas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := featuresCell(rapid.IntRange(1, 12).Draw(t, "n"), rapid.IntRange(4, 9).Draw(t, "d"), rapid.IntRange(1, 20).Draw(t, "N"), "relu")
		cell.Risk = rapid.SampledFrom(risks).Draw(t, "risk")
		b := newBench(t, cell, shared...)
		data, d := b.data(), float64(cell.D)
		x, theta := data["X"], data["Theta"]
		l := literal{testCell: cell, x: x, y: data["y"], w: data["w"], sigma: identity(cell.D), prior: check.Scale(cell.Signal/d, identity(cell.D))}
		l.features, l.second, l.cross = check.Mul(x, theta.T()), check.Mul(theta, theta.T()), check.Scale(0.5/math.Sqrt(d), theta)
		l.features.Apply(func(_, _ int, v float64) float64 { return max(v/math.Sqrt(d), 0) }, l.features)
		if mat.Max(l.features) == 0 {
			t.Skip("the step of descent is undefined")
		}
		l.second.Apply(func(_, _ int, v float64) float64 {
			u := min(v/d, 1)
			return (math.Sqrt(1-u*u) + (math.Pi-math.Acos(u))*u) / (2 * math.Pi)
		}, l.second)
		l.start = check.Mul(check.Power(l.second, -1), l.cross, check.Ridge(x, identity(cell.N), l.prior, cell.Noise))
		for k, o := range b.trial(0) {
			l.verify(t, fmt.Sprintf("%+v", shared[k]), o, l.of(shared[k]))
		}
		wrong := newBench(t, cell, testMethod{Estimator: "optimal", SNR: new(0.5), Prior: new(spec("ar1", "rho", 0.8))})
		l.start = check.Mul(check.Power(l.second, -1), l.cross, check.Ridge(x, identity(cell.N), check.AR1(cell.D, 0.8), d/0.5))
		l.verify(t, "wrong beliefs", wrong.trial(0)[0], l.of(testMethod{Estimator: "optimal"}))
	})
}

// In one or two dimensions features repeat, or nearly, and E[z·zᵀ] is singular.
func TestFeaturesInLowDimension(t *testing.T) {
	for name, op := range map[string]backend.Op{"relu": backend.ReLU, "tanh": backend.Tanh} {
		for _, d := range []int{1, 2} {
			var weights *mat.Dense
			ridge := func(z *mat.Dense, y []float64) ([]float64, error) {
				weights = check.Ridge(z, check.Column(y...), nil, 1)
				return mat.Col(nil, 0, weights), nil
			}
			b := newBench(t, featuresCell(10, d, 300, name), testMethod{Fit: ridge})
			got, data, points := b.trial(0)[0].Excess, b.data(), []int{2, 20_000}[d-1]
			x := check.Entries(points, d, func(i, j int) float64 {
				return math.Sqrt(float64(d)) * math.Cos(2*math.Pi*float64(i)/float64(points)-float64(j)*math.Pi/2)
			})
			z := check.Mul(x, data["Theta"].T())
			z.Apply(func(_, _ int, v float64) float64 { return op.Eval(1/math.Sqrt(float64(d)), v, 0, 0) }, z)
			missed := check.Add(check.Mul(z, weights), -1, check.Mul(x, data["w"]))
			check.Number(t, fmt.Sprint(name, " at d = ", d), got, check.Mul(missed.T(), missed).At(0, 0)/float64(points), 1e-6)
		}
	}
}

func TestRiskThatRoundingDecidesIsWithheld(t *testing.T) {
	b := newBench(t, featuresCell(20, 2, 100, "tanh"), named(0.1, "optimal", "min-norm", "ridge")...)
	o, err := b.run(b.s, Draw{})
	check.OK(t, err)
	if o[0].Err != errRepeatedFeatures || o[1].Err != errRepeatedFeatures || o[2].Err != nil {
		t.Errorf("got %+v", o)
	}
}
